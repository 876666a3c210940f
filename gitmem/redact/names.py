"""Judges which names of variables, fields and flags hold a secret, and finds them in a text."""

import heapq
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from gitmem.patterns import pattern
from gitmem.redact.text import Text
from gitmem.redact.values import PIECE
from gitmem.redact.words import password_words, word_set


class Holds(IntEnum):
    """How surely a name holds a secret. The higher, the less its value has to look like one."""

    NOTHING = 0
    MAYBE = 1  # `key`, `session`: only a generated value
    LIKELY = 2  # `PASSWORD_ADMIN`: also one that looks like a password
    TOKEN = 3  # `api_key`: anything but a short or plain word
    PASSWORD = 4  # any literal


class Name(NamedTuple):
    """A secret's name in a text, with its offsets."""

    start: int
    end: int
    text: str
    holds: Holds


_CUE = pattern(
    r"p(?:ass(?:w|ph|c|(?![a-z]))|s?w(?:d|(?![a-z]))|(?:at|in|sk|epper)(?![a-z]))|secret|token|key"
    r"|auth(?!or(?!i))|cred(?!it)|s(?:ess|alt|id\b|ig(?:nature|\b)|eed)|mnemonic|otp\b|jwt|bearer|hmac|login"
    r"|licen[cs]e|contrase|senha|kennwort|clave|mdp|codes?\b"
)
_NAME_END = pattern(r"(?:[a-z0-9_ñ]|[.-](?=[a-z0-9])){0,80}")
_NAME_START = pattern(r"[a-z0-9_.-]*")

_PASSWORD = pattern(
    r".*(?:password|passwd|passphrase|passcode|passwort|kennwort|secret)|(?:db|pg|admin|root|user|require|store"
    r"|key|ssh|smtp|mail|ftp|sql|mysql|bind|new|old)?(?:pass|pwd|pw)|pswd?|psk|contrase|contrasena|senha|mdp"
    r"|mnemonic|masterauth"
)
_TOKEN = pattern(
    r".*token|(?:api|access|secret|private|auth|app|master|license|account)key|credentials?|creds?|auth|pat|jwt"
    r"|bearer|pepper|authorization|t?otp|pin|clave|secrets|passwords"
)
_MAYBE = word_set("key keys tokens salt sig signature session sessionid sid hmac seed license licence login")
_SECRET_KEYS = word_set("""
    api access secret private priv auth app application master license licence account encryption encrypt enc
    signing sign client consumer shared subscription service role admin deploy session jwt hmac aes crypto
    webhook write ingest ingestion integration routing functions storage recovery product activation preshared
""")
_OPEN_KEYS = word_set("""
    public pub primary foreign sort partition cache idempotency row object unique lookup index query host gpg
    translation s3 dedupe dedup routing lock page next continuation max min num total count eos bos pad unk
""")
_PAT_ISSUERS = word_set("github gh gitlab git azure devops ado docker")
_SECRET_CODES = word_set("auth authorization access recovery backup verification security otp mfa fa pin")
# After the secret word, these change nothing...
_QUALIFIERS = word_set("""
    prod production dev development staging stage test local live value val string str text plain
    plaintext raw base b hex new old current default primary secondary confirm confirmation data v wo a
""")
# ...and these make it the name of something about the secret.
_ABOUT = word_set("""
    file path dir url uri endpoint name names id ids length len size count limit type kind field label header
    prefix suffix pattern regex policy ttl expiry expires expiration timeout at time env var ref arn version
    algorithm alg method mode provider enabled required stdin error message format usage index address host
    port user username email domain fingerprint commit sha revision rev ring store location class placeholder
    encoding region issuer audience bucket scope scopes realm tenant driver backend engine namespace project
""")
# Names whose value is no secret, even in a file of secrets.
_HARMLESS = word_set("""
    name host hostname server port user username region zone bucket dbname schema env environment stage
    domain project namespace cluster queue topic model version tag image branch commit sha revision level mode
    id email locale timezone tz driver provider issuer audience org team prefix
""")


def words_of(name: str) -> list[str]:
    return [word.lower() for word in PIECE.findall(name) if not word.isdigit()]


def is_harmless(name: str) -> bool:
    """Whether the name, such as `DB_HOST`, holds no secret even in a file of secrets."""
    words = words_of(name)
    return bool(words) and words[-1] in _HARMLESS and not holds(name)


@lru_cache(maxsize=4096)
def holds(name: str) -> Holds:
    """What a name such as `STRIPE_SECRET_KEY` holds. Its last word counts most."""
    words = words_of(name)
    while len(words) > 1 and words[-1] in _QUALIFIERS:
        words.pop()
    if not words or name in ("PWD", "OLDPWD", "NOPASSWD"):
        return Holds.NOTHING
    if last := _word_holds(words[-1], words[-2] if len(words) > 1 else ""):
        return last
    if words[-2:] in (["secret", "id"], ["session", "id"]):
        return Holds.MAYBE if words[-2] == "secret" else Holds.NOTHING
    if words[-1] in _ABOUT:
        return Holds.NOTHING
    inner = max(map(_word_holds, words, ["", *words]))
    return Holds.LIKELY if inner >= Holds.TOKEN else Holds.NOTHING


def _word_holds(word: str, previous: str) -> Holds:
    if _PASSWORD.fullmatch(word) or (word == "phrase" and previous in ("seed", "pass", "recovery", "secret")):
        return Holds.PASSWORD
    if word in ("key", "keys") and previous in _SECRET_KEYS:
        return Holds.TOKEN
    if previous in _OPEN_KEYS:
        return Holds.NOTHING
    if word == "pat" and previous and previous not in _PAT_ISSUERS:
        return Holds.MAYBE  # a pattern, more often than a personal access token
    if _TOKEN.fullmatch(word) or (word in ("code", "codes") and previous in _SECRET_CODES):
        return Holds.TOKEN
    return Holds.MAYBE if word in _MAYBE or word.endswith(("sessid", "sessionid", "key")) else Holds.NOTHING


def secret_names(text: Text) -> Iterator[Name]:
    """The names in the text that may hold a secret, in order."""
    return heapq.merge(_english_names(text), _foreign_names(text))


def _foreign_names(text: Text) -> Iterator[Name]:
    """Names that end in another language's word for "password"."""
    for cue in password_words(text.lower):
        head = _NAME_START.match(text.before(cue.start(), 80)[::-1])
        start = cue.start() - (head.end() if head else 0)
        # After a bare label, a plain word may be "required" in a language whose words are not listed here.
        is_label = start == cue.start() and not text.raw.startswith(("=", " =", '"', "'"), cue.end())
        yield Name(
            start, cue.end(), text.raw[start : cue.end()], Holds.LIKELY if is_label else Holds.PASSWORD
        )


def _english_names(text: Text) -> Iterator[Name]:
    position = 0
    while cue := _CUE.search(text.lower, position):
        head = _NAME_START.match(text.lower[max(position, cue.start() - 80) : cue.start()][::-1])
        tail = _NAME_END.match(text.lower, cue.end())
        assert head and tail
        start, position = cue.start() - head.end(), tail.end()
        if text.raw[start - 1 : start + 1] in ("\\n", "\\t"):
            start += 1
        name = text.raw[start:position]
        if kind := holds(name):
            yield Name(start, position, name, kind)
