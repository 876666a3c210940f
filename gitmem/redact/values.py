"""Judges what a value looks like: random, a placeholder, code, or something that a person chose as a password."""

import re

from gitmem.patterns import pattern
from gitmem.redact.text import MASK, PRIVATE
from gitmem.redact.words import CODE, COMMONPLACE, GRAMMAR, ORDINARY, PREDICATES

UUID = pattern(r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
HEX = pattern(r"(?:0x)?[0-9a-fA-F]+")
PIECE = pattern(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+")
_WORDS = pattern(r"[A-Z]?(?=[a-z]{0,3}[aeiouy])[a-z]{3,}|[AEIOU][a-z]{2,}")
_DIGEST = pattern(r"(?<![A-Za-z0-9])(?:[0-9a-f]{4,}+|[0-9A-F]{4,}+)(?![A-Za-z0-9])")
_DIGIT_OR_SIGN = pattern(r"[0-9]|[A-Za-z][!@#$%^&*+~?][A-Za-z!@#$%^&*]|[A-Za-z][#$%^&@]$")
_LONGEST_PLACEHOLDER = 300

_REFERENCE = pattern(
    r"""\$(?:[A-Z_][A-Z0-9_]*+|[a-z_]++[0-9]?|[a-z]++(?:[A-Z][a-z]++)++|(?:[A-Z][a-z]++)++|[0-9])
          (?:(?:[.:/\[]|->).*)?
      | \$[({].* | \{\{.* | \#\{.* | \{(?![A-Za-z_]*[0-9]\w)[\w.\[\]'"()]*\} | <%.* | %\w+%
      | (?:%(?:\(\w+\))?[sdvq]:?)+ | @[a-z_]+
      | <[^<>]*>? | \[[A-Za-z _-]*\] | (?:op|vault|secretsmanager|ssm)://.* | arn:aws.* | env[:(].*
      | (?:process\.env|import\.meta|os\.environ|secrets\.|var\.).*""",
    re.X,
)
_PLACEHOLDER = pattern(
    r"""[\W_]* | (?:[a-z0-9]{1,8}[_-]){0,3}(?:x{3}[x_.-]*+|[*•…]++) | [\w-]{0,20}(?:\.\.\.|…)
      | (?:[a-z]+[_-]){0,3}(?:your|insert|replace|enter|paste|tu|votre|dein)[_ -][a-z0-9_ .-]*
      | your[a-z]+ | [a-z_ -]*[_ -](?:here|placeholder) | (?:你的|您的|ваш|あなたの).*""",
    re.X,
)
_EXPRESSION = pattern(
    r"""[&*!]?[A-Za-z_$][A-Za-z_]*+[0-9]{0,3}(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*+)*+
        (?:!?\((?:$|[)'"\[{]|[\w.$]++(?:$|[(),=\[]))|\[(?:$|['":-]|[\w.]++[\],\[(:])|<[A-Za-z]++[<>,]).*""",
    re.X,
)
_ATTRIBUTE = pattern(r"[&*]?[A-Za-z_$][A-Za-z_]*+[0-9]?(?:(?:\??\.|::|->)[A-Za-z_$]++[0-9]?)++[!?]?")
_PATH = pattern(
    r"""(?:~|\.{1,2}|[A-Za-z]:)[/\\][\w./\\ @-]* | /[a-z._][a-z0-9._-]*+(?:/[\w.:{}\[\]-]*+)*+
      | \.[a-z][a-z.]* | [a-z][a-z0-9+]*://.* | [a-z_@][a-z0-9_.-]*+(?:/[a-z0-9_.-]*+)++
      | [\w./\\-]*\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|cs|php|sh|md|txt|json|ya?ml|toml|ini|conf|cfg|env|xml
        |html|css|vue|sql|pem|key|crt|pub|p12|jks|log|local|properties|com|org|net|io|dev)(?::[\d:-]+)?""",
    re.X,
)
# Names of algorithms, versions and quantities: digits do not make them passwords.
_TERM = pattern(
    r"""(?:(?:(?:hmac-|scram-)?sha|md|aes|rsa|[hrep]s|utf|base|pbkdf|ed|x|pkcs|rfc|iso|cve|secp|ts|ora)[-_]?[0-9]{1,5}
        |(?:argon|oauth|tls|ssl|ipv|http|u?int|float|win|wpa|ec|auth|log|sqlite|python|py|node|es|vue|php|java|gpt
          |psycopg|boto|fido|latin|chacha|ntlmv|mysql|postgres|web
          |office|windows|ios|android|macos|ubuntu|debian|utf8mb|arm|amd|p)[-_.]?[0-9]{1,2}(?:\.[0-9.]+)?
        |s3|k8s|i18n|e2e|b2b|neo4j)(?:id|[a-z])?(?:[-_](?:[a-z]{1,10}|[a-z]{0,4}[0-9]{1,5})){0,2}
      | v?[0-9]++(?:[.:,/-][0-9]++)++[a-z%+]{0,2} | [0-9]{1,4}\+?-?[a-z]{1,2}(?:-[0-9.]+[a-z]{1,2})?
      | [0-9]++\+?(?:-[a-z]++)++ | [0-9]+(?:bits?|chars?|days?|hours?|mins?|bytes?) | 1password | \#[0-9]+
      | [0-9]{4}-[0-9t:.z+-]+
      | (?:application|audio|font|image|message|model|multipart|text|video)/[a-z0-9.+-]+   # a media type
      | @?[a-z][a-z0-9_./-]*(?:@[v^~]?|[=~><]=|:v?|-v?)[0-9]+(?:\.[0-9x*]+)+(?:-[a-z0-9.]+)?  # a pinned version
      | [a-z0-9_./-]+@(?:v[0-9]+|latest|next|main) | [a-z]{1,12}(?:\+\+|\#)[0-9]{0,2}
      | (?:[a-z]{2}(?:-gov)?|europe|asia)-(?:north|south|east|west|central){1,2}-?[0-9](?:-?[a-f])?  # a region
      | (?:cl|o|p|r)[0-9]+k_base | [a-z]{2,12}-v[0-9]{1,2} | [qh][1-4]-20[0-9]{2}
      | x86[_-]64 | [a-z][0-9][a-z]{0,2}\.(?:nano|micro|small|medium|[0-9]*x?large)""",
    re.X,
)
_ADDRESS = pattern(r"(?:[\w.+-]+@)?[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,12}(?::[0-9]+)?|[0-9.]+:[0-9]+")
_TICKET = pattern(r"[A-Z]{2,10}-[0-9]{1,6}")
_INFLECTED = pattern(r"[a-z-]{2,}(?:ed|ing|ly|[ai]ble|ive|less|ful|ous|tions?|ments?|ity|ness|ical)")


def is_random(value: str) -> bool:
    """Whether it is mixed case that reads as no words. Hashes and UUIDs, which have one case, do not count."""
    if len(value) < 12 or value.islower() or value.isupper():
        return False
    value = _DIGEST.sub("", value[:400])
    upper, lower = sum(map(str.isupper, value)), sum(map(str.islower, value))
    size = upper + lower + sum(map(str.isdigit, value))
    if size < 12 or min(upper, lower) < size / 9:
        return False
    wordy = sum(map(len, _WORDS.findall(value))) / size
    piece_length = size / len(PIECE.findall(value) or " ")
    return (wordy < 0.62 and piece_length < 2.8) or (wordy < 0.35 and piece_length < 3.4)


def is_generated(value: str) -> bool:
    """Whether a machine made it: it is random, a hash or a UUID."""
    if len(value) < 12 or " " in value:
        return False
    if is_random(value) or UUID.search(value):
        return True
    return any(_mixes_digits(part) for part in re.findall(r"[A-Za-z0-9]{12,}", value[:400]))


def _mixes_digits(part: str) -> bool:
    if HEX.fullmatch(part):
        return len(part) >= 16 or not part.isdigit()
    return len(re.findall(r"[0-9]+", part)) >= (3 if _WORDS.search(part) and not part.islower() else 2)


def is_placeholder(value: str) -> bool:
    """Whether it only stands for a secret: a mask, a variable, or something like `your-key-here`."""
    if value.startswith((MASK, PRIVATE)) and not re.search(r"\w", value[len(MASK) :].removeprefix("]")[:1]):
        return True
    if len(value) > _LONGEST_PLACEHOLDER:
        return False
    return bool(_REFERENCE.fullmatch(value) or _PLACEHOLDER.fullmatch(value.lower()))


def is_code(value: str) -> bool:
    """Whether it is a call, a subscript or an attribute."""
    if not (_EXPRESSION.fullmatch(value) or _ATTRIBUTE.fullmatch(value)):
        return False
    return not is_random(re.split(r"[(\[<]", value, maxsplit=1)[0])


def is_path(value: str) -> bool:
    return len(value) < _LONGEST_PLACEHOLDER and bool(_PATH.fullmatch(value)) and not is_random(value)


def is_term(value: str) -> bool:
    """Whether it names an algorithm, a version or a quantity, such as `sha256`."""
    return bool(_TERM.fullmatch(value.lower()))


def is_vocabulary(word: str) -> bool:
    """Whether the word describes a password, rather than being one."""
    word = word.lower()
    return word in CODE or word in GRAMMAR or word in PREDICATES or bool(_INFLECTED.fullmatch(word[:40]))


def is_password_like(value: str) -> bool:
    """Whether it is letters with digits or symbols, unlike any word, name or path."""
    if len(value) < 6 or not (_DIGIT_OR_SIGN.search(value) or is_random(value)):
        return False
    if not re.search(r"[A-Za-z]", value) or re.search(r"\s", value):
        return False
    if is_placeholder(value) or is_code(value) or is_path(value) or is_term(value) or value.startswith("--"):
        return False
    return not re.fullmatch(r"[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++(?:=.*)?", value)


def is_address(value: str) -> bool:
    """Whether it is a host's name or an email address."""
    return len(value) < _LONGEST_PLACEHOLDER and bool(_ADDRESS.fullmatch(value))


def is_name(value: str) -> bool:
    """Whether it is shaped like the name of a host, a package, a ticket or a symbol, digits or not."""
    if len(value) > 100 or is_generated(value):
        return False
    if _TICKET.fullmatch(value) or is_address(value):
        return True
    is_slug = re.fullmatch(r"[a-z]+[0-9]{0,4}(?:[-_.:/](?:[a-z]*[0-9]{0,4}|[0-9]+[a-z]))+", value)
    is_symbol = re.fullmatch(r"[A-Za-z][a-z]+(?:[A-Z][a-z]+|V?[0-9]{1,2})+", value)
    return bool(is_slug or is_symbol) and any(map(_is_commonplace, PIECE.findall(value)))


def _is_commonplace(piece: str) -> bool:
    piece = piece.lower()
    return (
        piece in COMMONPLACE
        or piece in ORDINARY
        or (len(piece) > 2 and is_vocabulary(piece))
        or is_term(piece)
    )


def looks_chosen(value: str) -> bool:
    """Whether it looks like a password even with no cue: not a tag, an id or a name with a number."""
    if not is_password_like(value) or is_name(value) or HEX.fullmatch(value) or UUID.fullmatch(value):
        return False
    if re.fullmatch(r"[a-z]+[-_][0-9]{2,3}[a-z0-9]*", value) and not re.search(r"[-_][0-9]+$", value):
        return True
    return not re.fullmatch(r"[a-z0-9]+(?:[-_.:/][a-z0-9]+)+|[A-Z][A-Z0-9_-]+", value)


def is_strong(value: str) -> bool:
    """Whether it is too unusual to mean anything else, so that it can be masked in every chat and project."""
    if not is_distinctive(value) or is_path(value) or is_name(value):
        return False
    if HEX.fullmatch(value) and not value.isdigit() and len(value) in (7, 8, 40):
        return False  # it may be a commit's hash
    if is_generated(value) or is_unwordlike(value) or is_passphrase(value):
        return True
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[^\x00-\x7f]+", value)
    if not words:
        return len(value) >= 9 and len(set(value)) >= 5 and not value.startswith("12345")
    if all(map(_is_commonplace, words)):  # admin123, unlike Admin#48213
        return len(value) >= 10 and bool(re.search(r"[0-9]{4}", value)) and "1234" not in value
    if re.search(r"[0-9!@#$%^&*+~?]", value):
        return " " not in value or len(value) >= 12
    return len(value) >= 16 and not any(map(_is_commonplace, words))


def is_unwordlike(value: str) -> bool:
    """Whether it is letters that nobody would write as a word: unpronounceable, or many words chained."""
    if re.fullmatch(r"[a-z]{3,}(?:[-.][a-z]{3,}){3,}", value):
        return sum(map(is_vocabulary, re.split(r"[-.]", value))) <= 1
    return bool(
        re.fullmatch(r"(?=.*[b-df-hj-np-tv-xz]{5})(?!.*(?:ngths|sch|pass))[A-Za-z]{8,64}", value[:65])
    )


def is_passphrase(line: str) -> bool:
    """Whether it is a row of words that make no sentence."""
    words = line.split()
    if len(words) < 4 or not line.isascii() or not all(map(str.isalnum, words)):
        return False
    return not GRAMMAR.intersection(line.lower().split()) and sum(map(is_vocabulary, words)) <= len(words) / 4


def is_distinctive(value: str) -> bool:
    """Whether it is unlikely to occur in a chat except as a repeat of the secret."""
    lower = value.lower()
    if len(value) < 6 or lower in ORDINARY or is_placeholder(value) or is_term(value) or len(set(value)) < 3:
        return False
    if is_address(value) and "@" not in value and any(map(_is_commonplace, PIECE.findall(value))):
        return False
    if value.isascii() and value.isalpha():
        return len(value) >= 9 and not is_vocabulary(value)
    if re.fullmatch(r"[a-z]+[ _-][a-z]+", lower[:60]):
        return len(value) >= 10 and not all(
            word in ORDINARY or word in ("test", "key", "token", "api", "access") or is_vocabulary(word)
            for word in re.split(r"[ _-]", lower)
        )
    return True
