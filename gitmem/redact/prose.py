"""Finds secrets that are stated in a sentence, such as "the password is X".

A cue is a word for a secret. The words around each cue are read one by one, and the further a word is from the
cue, the more it has to look like a secret.
"""

import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from gitmem.patterns import pattern
from gitmem.redact import values, words
from gitmem.redact.literals import SPACED, Value, quoted_at, without_closers
from gitmem.redact.names import Holds, holds
from gitmem.redact.text import MASK, Span, Text, any_of, thin_out
from gitmem.redact.words import TOPICS, word_set

_CUES = word_set(r"""
    passw(?:ord|d|rod) pass[\s-]?phrase passcode pass\b pwd?\b pin\b pasword clave\b mdp\b
    secret(?!\]) token key schlüssel jeton clé chave segredo ключ
    токен секрет 密[钥鑰] 秘钥 令牌 トークン キー シークレット cred(?:s\b|en[tc]ia)
    log(?:ged|ging)?\s?in\b sign(?:ed)?[\s-]?in\b account authenticate zugangsdaten identifiants логин
    账号 ログイン mnemonic seed\s(?:phrase|words) recovery\s(?:phrase|codes?)
""")
_CUE = any_of(sorted(_CUES, key=lambda cue: (-len(cue), cue)))
# A plain word can be told from a password only where `words` lists what a sentence may say about one.
_LISTED_LANGUAGES = (
    "passw",
    "passp",
    "pass ",
    "pass-",
    "passc",
    "pasword",
    "pw",
    "kennw",
    "contrase",
    "clave",
    "senha",
    "mot",
    "mdp",
)
_PIN_AS_NOUN = pattern(
    r"(?:^|[:,(/]|\b(?:the|my|your|our|his|her|a|new|sim|card|admin|door|device|and|with|\w+'s)) ?$"
)
_KEY_CUES = tuple(word_set("tok key schl jeton clé chave ключ токен 密钥 密鑰 秘钥 令牌 トー キー"))
_LOGIN_CUES = ("log", "sign", "auth", "cred", "acc", "zugang", "identif", "логин", "账号", "ログ")
_SECRET_CUES = ("secret", "segredo", "секрет", "シーク")

# Words that introduce a value.
_LINKS = words.LINKING_WORDS | word_set("""
    is was are be to as = : ： -> => → - — – 's ’s now remains becomes es era será por ist lautet war auf
    est sera c'est é para pra это на будет
""")
_COPULAS = words.LINKING_WORDS | word_set("is was 's ’s : ： = es ist lautet est c'est é это — -")
_LOGIN_LINKS = word_set("with and using : are is mit con avec")
_FILLERS = word_set("just still now simply literally actually currently always ahora jetzt maintenant agora")
_NOT_VALUES_AFTER = word_set("""
    commit sha hash in at branch ticket issue pr id version line file see since revision rev user username
    table column function class method test bucket host server cluster
""")
_TOKEN = pattern(
    rf"[ \t\xa0\u202f\u3000]*+([\u0e00-\u0eff]+|[^{SPACED}]|[:=]|['’]s\b|(?:(?!\s)[{SPACED}]){{1,400}})"
)
_CJK_LINK = pattern(r"(?:[是为為：はを成]|는|은)[ ]?$")
_CLAUSE_END = pattern(
    r"""[ \t]*(?:$|[\r\n.,;!)，。"]|\\n|\(|(?:and|but|for|on|if|so|y|und|et|e)\b|です|[—-] )"""
)
_NEXT_LINE = pattern(r"[ \t]*\r?\n\s{0,9}(?:```\w{0,12}\r?\n\s{0,9})?(?=\S{1,400}[ \t]*(?:\r?\n|$))")
_LINK_WORDS = (
    r"(?: (?:\(|(?:<-|←|=|as|is|was|for|como|als|comme|ist|est|es|é|как|это) )|作为|是|が|を)"
    r"(?:[\w'-]{1,20} ){0,3}$"
)
_LINK_BEFORE = pattern(_LINK_WORDS)
_BEFORE = pattern(r"(?<![!-'*-~])([!-'*-~]{4,200}+) ??" + _LINK_WORDS)
_PAIR = pattern(r"""[`"']?[\w.@+-]{2,60}[`"']?(?:[ ]?/[ ]?|:)(?!/)""")
_PHRASE = pattern(
    r"""(?:[ ](?:is|are|was)|:){1,2}\s{1,9}((?:[a-z]{3,12}[ ,]{1,2}){3,23}[a-z]{3,12})(?=[.\r\n]|$)"""
)
_GOES_ON = pattern(r"[a-z0-9_(\[/]|[.-][a-z]")
_ANOTHER = pattern(r"[\"'`]?,? (?:to|not|or|and now) ")
_QUALIFIED = pattern(
    r"pass(?:word|phrase) \(?(?:for|of|on|to) |(?:contraseña|senha|passe) [dp]"
    r"|passwort (?:für|vo)|пароль |密[码碼]"
)
_IN_SENTENCE = pattern(r"[^\x00-\x7f]|\b(?:the|my|is|our|and|with|mot|la|minha|mi|das|mein) ")
_NOT_A_PASSWORD = pattern(
    r"[\w.+-]+@[\w-]+\.[a-z.]+|[A-Za-z_.-]+[:=].*|.*\]\(.*|[a-z]+(?:_[a-z]+[0-9]*){2,}|@.*/.*|.*\\[nx].*"
)
# All but a password has a digit, a sign or odd capitals, and most sentences have none.
_DIGIT_OR_SYMBOL = pattern(r"[0-9!@#$%^&+]|[A-Z][a-z]?[A-Z][a-z]{1,3}[A-Z]")
_WORD_AND_NUMBER = pattern(r"[A-Za-z]+[-_]?v?[0-9]{1,3}")  # as products are named
_MOST_WORDS = 14
_HEX_TOKEN_LENGTHS = (32, 48)


class _Place(NamedTuple):
    """Where a word stands after its cue. `linked` says that a word such as "is" comes right before it."""

    previous: str
    distance: int
    linked: bool

    @property
    def is_near(self) -> bool:
        return self.linked or self.distance == 0


def find(text: Text) -> Iterator[Span]:
    """The spans of the values that stand near a cue."""
    for cue in chain(thin_out(_CUE.finditer(text.lower)), thin_out(words.password_words(text.lower))):
        end = cue.end() + text.lower.startswith("s", cue.end())
        if not _is_code(text, cue, end):
            yield from _around(text, cue, end)


def _around(text: Text, cue: re.Match[str], end: int) -> Iterator[Span]:
    word = cue[0]
    phrase = word.startswith(("mnemonic", "seed", "recovery", "pass")) and _PHRASE.match(text.raw, end)
    if phrase and values.is_passphrase(phrase[1].replace(",", " ")):
        yield phrase.span(1)
    has_symbol = _DIGIT_OR_SYMBOL.search(text.raw, end, end + 120)
    if word.startswith(_LOGIN_CUES):
        yield from _login(text, end, pairs_only=word == "account") if has_symbol else ()
    elif kind := _kind(text, cue):
        yield from _after(text, end, kind, word) if has_symbol or kind == Holds.PASSWORD else ()
        yield from _before(text, cue.start(), kind)


def _is_code(text: Text, cue: re.Match[str], end: int) -> bool:
    """Whether the cue is part of a longer word, a path or an assignment, which other rules read better."""
    if not cue[0][0].isascii():
        return False
    if _GOES_ON.match(text.lower, end) and not cue[0].startswith("cred"):
        return True
    before = text.lower[cue.start() - 1 : cue.start()]
    if before == '"' and text.raw.startswith('",', end):  # an item or a value in JSON
        return True
    if before in ("/", "$", "<", "{") or (before.isascii() and before.isalpha() and len(cue[0]) < 5):
        return True
    is_assigned = text.raw.startswith((" = ", "="), end)
    return is_assigned and bool(re.search(r"[._,(;?&-] ?$|^\s*$", text.before(cue.start(), 20)))


def _kind(text: Text, cue: re.Match[str]) -> Holds:
    """What the cue refers to here. "Pin" and "pass" are mostly verbs, and many keys are not secret."""
    word = cue[0]
    if word.startswith(_KEY_CUES):
        name = " ".join(text.before(cue.end(), 30).split()[-2:])
        if re.search(r"public|primary|foreign|cache|idempotency|gpg|host|sort|partition|pub", name):
            return Holds.NOTHING
        return Holds.TOKEN if word != "key" or holds(name) == Holds.TOKEN else Holds.MAYBE
    if word == "parola" and text.lower.startswith(" chiave", cue.end()):
        return Holds.NOTHING  # Italian for "keyword"
    if word == "pin":  # mostly the verb
        is_noun = text.raw.startswith("PIN", cue.start()) or _PIN_AS_NOUN.search(text.before(cue.start(), 20))
        is_verb = (
            text.lower.startswith((" to ", " it ", " the "), cue.end()) and text.raw[cue.start() + 1] == "i"
        )
        return (
            Holds.LIKELY
            if is_noun and not (is_verb and "the" not in text.before(cue.start(), 12))
            else Holds.NOTHING
        )
    if word == "pass":  # mostly the verb
        if re.search(r"\b(?:my|db|admin|root|wifi) $", text.before(cue.start(), 8)):
            return Holds.PASSWORD
        named = re.search(r"(?:\b(?:the|with|and|user \S+)|[,/]) ?$", text.before(cue.start(), 40))
        return Holds.LIKELY if named else Holds.NOTHING
    return Holds.LIKELY if word.startswith((*_SECRET_CUES, "recovery", "seed")) else Holds.PASSWORD


def _words(text: Text, position: int) -> Iterator[Value]:
    """The rest of the sentence, and a line below that it introduces."""
    last = ""
    for _ in range(_MOST_WORDS):
        if last in (":", "：", "is") and (below := _NEXT_LINE.match(text.raw, position)):
            position = below.end()
        if not (match := _TOKEN.match(text.raw, position)):
            return
        start, position = match.span(match.lastindex or 0)
        last = text.raw[start:position]
        if quoted := last[0] in "\"'`“‘«„「『\\" and last != "'s" and quoted_at(text.raw, start):
            position = quoted.end + 1
            yield quoted
            continue
        yield _trimmed(last, start)
        if last.endswith(":") and len(last) > 1:
            last = ":"
            yield Value(position - 1, position, last, False)
        if last.endswith((".", "。", "|")) and not last.endswith("..") and last != ".":
            return


def _trimmed(word: str, start: int) -> Value:
    """The word without the punctuation and Markdown around it."""
    if len(word) == 1 or word in _LINKS or (word[:1].isalnum() and word[-1].isalnum()):
        return Value(start, start + len(word), word, False)
    core = word.lstrip("(*\"'`")
    start += len(word) - len(core)
    bold = word.startswith("**")
    core = without_closers(core).rstrip("?\"'`")
    core = core.removesuffix("**") if bold or core.endswith("**") else core
    return Value(start, start + len(core), core, False)


def _after(text: Text, position: int, kind: Holds, cue: str) -> Iterator[Span]:
    """The first secret after a cue, and any that "or" or "to" joins to it."""
    previous, distance, linked, is_topic = "", 0, False, False
    for word in _words(text, position):
        lower = word.text.lower()
        if lower.startswith(MASK) and not _ANOTHER.match(text.raw, word.end):
            return
        if not lower or lower in _FILLERS:
            continue
        if lower in _LINKS or (not lower.isascii() and _CJK_LINK.search(lower)):
            previous, linked = lower, True
            continue
        is_topic |= distance == 0 and not linked and lower in TOPICS
        may_be_value = (
            not is_topic
            or (linked and values.looks_chosen(word.text))
            or values.is_random(word.text)
            or (values.looks_chosen(word.text) and not _WORD_AND_NUMBER.fullmatch(word.text))
        )
        if (
            may_be_value
            and previous not in _NOT_VALUES_AFTER
            and _is_value(text, word, kind, cue, _Place(previous, distance, linked))
        ):
            yield word.span
            if not _ANOTHER.match(text.raw, word.end):
                return
        previous, distance, linked = lower, distance + 1, False


def _is_value(text: Text, word: Value, kind: Holds, cue: str, place: _Place) -> bool:
    """Whether this word, at this place after the cue, is the secret."""
    value = word.text
    if len(value) < 4 or (not place.is_near and value.isalpha() and value.islower() and not word.quoted):
        return False
    if not (
        place.is_near or word.quoted or len(value) in _HEX_TOKEN_LENGTHS or values.is_password_like(value)
    ):
        return False  # as most words are, and the tests below are slow
    if values.is_placeholder(value):
        return False
    is_last = word.quoted or bool(_CLAUSE_END.match(text.raw, word.end))
    if not (place.linked or is_last) and re.fullmatch(r"[a-z]+[0-9][a-z]*", value) and kind != Holds.PASSWORD:
        return False  # a library's name, as in "the token bucket4j gives"
    if cue in ("pin", "pass") and not (value.rstrip("!").isdigit() or values.looks_chosen(value)):
        return False
    if values.is_name(value) and not (
        kind == Holds.PASSWORD and (place.linked or word.quoted or (place.is_near and is_last))
    ):
        return False
    if _looks_secret(value, kind, near=place.is_near, last=is_last and place.distance <= 4):
        return not _names_hash(text, word)
    if value.rstrip("!").isdigit():
        if kind == Holds.TOKEN:
            return place.linked and len(value) >= 14  # longer than a count or a time
        is_code = cue in ("pin", "pass") or (kind == Holds.PASSWORD and (is_last or len(value) >= 6))
        return is_code and place.is_near and place.distance <= 6
    if kind != Holds.PASSWORD or values.is_path(value) or values.is_code(value) or values.is_term(value):
        return False
    if word.quoted:
        return _is_quoted_password(text, word, place.linked, place.distance)
    return is_last and _is_stated(text, word, cue, place) and _is_plain_password(text, word, place.distance)


def _is_stated(text: Text, word: Value, cue: str, place: _Place) -> bool:
    """Whether the sentence says that this very word is the password."""
    is_latin = cue[0] < "\u0370"
    if is_latin and not cue.startswith(_LISTED_LANGUAGES):
        return False
    if place.previous in _COPULAS or _CJK_LINK.search(place.previous):
        return place.linked and place.previous != "="
    before = text.before(word.start, 60)
    if place.previous == "to":
        return bool(re.search(r"\b(?:(?:re)?set|changed?|updated?)\b", before))
    named_user = re.search(
        r"\b(?:user(?:name)?|as|login):? (?!(?:the|an?|our|my|your|its) )\S+ (?:and |with )?(?:the )?password $",
        before,
    )
    return place.distance == 0 and (not is_latin or bool(named_user))


def _looks_secret(value: str, kind: Holds, *, near: bool, last: bool = False) -> bool:
    """Whether the value looks secret enough for its place.

    `near` means right after the cue or a word such as "is". `last` means at the end of a clause.
    """
    if _NOT_A_PASSWORD.fullmatch(value) and not values.is_random(value):
        return False
    if kind == Holds.MAYBE:
        is_long = len(value) >= 16 and not values.UUID.search(value)
        return near and is_long and values.is_generated(value) and values.is_password_like(value)
    if not near and (values.HEX.fullmatch(value) or values.UUID.fullmatch(value)):
        return kind >= Holds.TOKEN and len(value) in _HEX_TOKEN_LENGTHS and not value.isdigit()
    if not values.is_password_like(value):
        return near and values.is_unwordlike(value) and not values.is_code(value)
    if kind == Holds.PASSWORD:
        is_slug = re.fullmatch(r"[a-z0-9]+(?:[-_.][a-z0-9]+)+", value)
        return near or last or not is_slug or values.is_generated(value) or values.looks_chosen(value)
    return (near and len(value) >= 7) or (len(value) >= 16 and values.is_random(value))


def _names_hash(text: Text, word: Value) -> bool:
    """Whether the word is a hash or an id, going by the words before it."""
    if not (values.HEX.fullmatch(word.text) or values.UUID.fullmatch(word.text)):
        return False
    return bool(
        re.search(r"commit|\bsha|\bhash|\bids?\b|fingerprint|\bfix|\brevert", text.before(word.start, 40))
    )


def _is_quoted_password(text: Text, word: Value, linked: bool, distance: int) -> bool:
    value = word.text
    if holds(value) and re.search(r"[_ A-Z]", value):  # a field's name, or a message
        return False
    if value.lower() in ("null", "none", "undefined", "true", "false") or re.search(
        r"^[\s,:)-]|[=(){}]", value
    ):
        return False
    if text.raw[word.start - 1] == "`" and (values.is_vocabulary(value) or re.search(r"_|[a-z][A-Z]", value)):
        return False
    return distance == 0 or (linked and distance <= 6 and not re.match(r"[A-Z][a-z]+ ", value))


def _is_plain_password(text: Text, word: Value, distance: int) -> bool:
    """Tells `the password is swordfish` from `the password is wrong`."""
    value = word.text.rstrip("!")
    if not re.fullmatch(r"[A-Za-z]+(?:[-_.][A-Za-z]+)*", value) or values.is_vocabulary(value):
        return False
    if distance and not _QUALIFIED.search(text.before(word.start, 70)):
        return False
    is_after_label = text.raw.endswith(": ", 0, word.start) and not distance and value.isalpha()
    is_field = text.raw[word.end : word.end + 1] in tuple(",;)") or not _IN_SENTENCE.search(
        text.before(word.start, 40)
    )
    return not (is_after_label and is_field) and not re.search(r"(?i).pass|.token|.secret", value)


def _before(text: Text, position: int, kind: Holds) -> Iterator[Span]:
    """A secret before its cue, as in `use X as the password`."""
    if kind < Holds.LIKELY or not _LINK_BEFORE.search(text.raw, max(0, position - 40), position):
        return
    if not (match := _BEFORE.search(text.raw, max(0, position - 120), position)):
        return
    word = quoted_at(text.raw, match.start(1)) or _trimmed(match[1], match.start(1))
    is_named = word.quoted and kind == Holds.PASSWORD and " as " in match[0] and word.text.isalpha()
    if (
        is_named or _looks_secret(word.text, kind, near=" for " not in match[0], last=True)
    ) and not _names_hash(text, word):
        yield word.span


def _login(text: Text, position: int, *, pairs_only: bool) -> Iterator[Span]:
    """The password in `log in with admin / X` or `sign in as bob with X`."""
    previous = ""
    for word in _words(text, position):
        value = word
        if pair := _PAIR.match(word.text):
            value = _trimmed(word.text[pair.end() :], word.start + pair.end())
        if value.text.startswith(MASK):
            return
        if pairs_only and re.fullmatch(r"[\w-]+/[a-z-]+[0-9]*", word.text):
            return  # a repository, as in acme/shop2
        introduced = pair or previous == "/" or (previous in _LOGIN_LINKS and not pairs_only)
        if (
            introduced
            and not values.is_path(word.text if "." in value.text else "")
            and _is_login_password(value.text, paired=previous == "/" or ":" in word.text)
        ):
            yield value.span
            return
        previous = word.text.lower()


def _is_login_password(value: str, *, paired: bool) -> bool:
    is_id = values.HEX.fullmatch(value) or values.UUID.fullmatch(value)
    return (
        not is_id
        and (paired or not (values.is_name(value) or values.is_term(value)))
        and _looks_secret(value, Holds.PASSWORD, near=paired)
    )
