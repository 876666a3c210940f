"""Reads the value that follows a name, and says whether it is a secret."""

import re
from functools import lru_cache
from typing import NamedTuple

from gitmem.patterns import pattern
from gitmem.redact import values
from gitmem.redact.names import Holds, holds
from gitmem.redact.text import Span, fold
from gitmem.redact.words import CODE, GRAMMAR, password_words

# Scripts that put spaces around a value; CJK text runs right up to it. (Ranges of CJK compile slowly.)
SPACED = "\x00-\u0dff\u10a0-\u139f\u1e00-\u1fff\u200c\u2010-\u2027\u2192"

_QUOTED = pattern(
    r"""(?:[bfru@$NL]|Secret(?:Str|String)?\(|String::from\(|\[\]byte\(|Some\()?
        (?: \"\"\"(.{1,4000}?)\"\"\" | '''(.{1,4000}?)''' | "((?:[^"\\\n]|\\.){0,8000}+)"
          | '((?:[^'\\\n]|\\.|''(?=\w)){0,8000}+)' | `([^`\n]{1,8000}+)`
      | \\{1,7}["']([^\n]{0,2000}?)\\{1,7}["']
          | &quot;([^\n]{0,400}?)&quot; | [“‘«„「『]\ ?([^\n]{1,200}?)\ ?[”’»“」』] )""",
    re.X | re.S,
)
# Ends at a space, an escaped line break, a closing tag, or the next `name=` of a list.
_BARE = pattern(
    r"""\\*["'`]?((?:\$\{\{[^}\n]{0,200}\}\}|\\\ |(?!\\[nr"]|</|<br|["'`](?![A-Za-z0-9])|[&;,][\w.-]{1,40}=
        |;\w{1,20}\ \w{1,20}=|,["'])[^\s，。；、）])++)""",
    re.X,
)
_DEFAULT = pattern(r"\$\{[\w.]+:[-=]?([^{}?$][^{}]*)\}")
_LONGEST_CODE = 300
_IDENTIFIER = pattern(r"[&*:]?[A-Za-z_][A-Za-z_]*[0-9]?[!?]?")


class Value(NamedTuple):
    """A value in a text, with its offsets. Quotes are not part of it."""

    start: int
    end: int
    text: str
    quoted: bool

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def is_too_long(self) -> bool:
        """Whether it is too long to be code. It is then masked whole, and not read again for each name in it."""
        return not self.quoted and len(self.text) > _LONGEST_CODE


def quoted_at(text: str, position: int) -> Value | None:
    """The quoted string that starts at this position, in the quoting of any usual language."""
    if not (match := _QUOTED.match(text, position)):
        return None
    group = match.lastindex or 0
    return Value(match.start(group), match.end(group), match[group], True)


def literal_at(text: str, position: int) -> Value | None:
    """The quoted or bare value that starts at this position. Of `${NAME:-default}` it is the default."""
    literal = quoted_at(text, position)
    if not literal and (match := _BARE.match(text, position)):
        value = without_closers(match[1])
        literal = Value(match.start(1), match.start(1) + len(value), value, False)
    if literal and (default := _DEFAULT.fullmatch(literal.text)):
        return Value(literal.start + default.start(1), literal.start + default.end(1), default[1], True)
    return literal


def without_closers(value: str) -> str:
    """Drops the punctuation of the sentence or the code around a value."""
    if not value.endswith((",", ";", ".", ":", "\\", ")", "]", "}")):
        return value
    closers = ",;.:\\" + "".join(close for open_, close in ("()", "[]", "{}") if open_ not in value)
    return value.rstrip(closers)


def is_secret(value: Value, kind: Holds, *, code: bool = True) -> bool:
    """Whether the value is a secret, given what its name holds.

    `code` says that a bare word here may be a variable, which it cannot be in an env file or on a command line.
    """
    if len(value.text) > _LONGEST_CODE:
        return value.is_too_long or _judge(value, kind, code)
    return _judge_short(value.text, value.quoted, kind, code)


@lru_cache(maxsize=1024)
def _judge_short(text: str, quoted: bool, kind: Holds, code: bool) -> bool:
    """`_judge` with a cache, since logs and tables repeat their values."""
    return _judge(Value(0, len(text), text, quoted), kind, code)


def _judge(value: Value, kind: Holds, code: bool) -> bool:
    text = value.text
    if not kind or values.is_placeholder(text) or (not value.quoted and _is_syntax(text, code)):
        return False
    if kind == Holds.PASSWORD:
        return not _is_description(value)
    if values.is_path(text) and (code or not re.fullmatch(r"\w+/[\w-]+", text)):  # not user/password
        return False
    if kind == Holds.MAYBE:
        return len(text) >= 16 and values.is_generated(text)
    if kind == Holds.LIKELY and values.is_name(text):
        return False
    if values.is_generated(text) or values.is_password_like(text) or values.is_unwordlike(text):
        return True
    return kind == Holds.TOKEN and _is_plain_token(value, code)


def _is_syntax(text: str, code: bool) -> bool:
    """Whether a bare value is a keyword, a type, a variable or an expression."""
    if text.lower().rstrip("?![]") in CODE or (
        text[0] in "{[(" and not values.is_password_like(text.lstrip("{[("))
    ):
        return True
    if not code:
        is_constant = re.fullmatch(r"[A-Za-z_.]+\.[A-Z_]{4,}", text)
        return (
            bool(is_constant)
            or text.startswith(("os.", "process.", "settings.", "config.", "self."))
            or ("(" in text and values.is_code(text) and not re.search(r"[0-9]", text))
        )
    if _IDENTIFIER.fullmatch(text) and not values.is_random(text):
        return bool(holds(text) or re.search(r"_|[a-z][A-Z][a-z]+[!?]?$", text)) or values.is_vocabulary(text)
    return values.is_code(text) or values.is_term(text)


def _is_description(value: Value) -> bool:
    """Whether the value is a label, a message or a file, under a name such as `password`."""
    words = value.text.lower().split()
    if not re.search(r"[0-9]", value.text) and password_words(fold(value.text[:200])):
        return True  # a translation
    if len(words) > 1:
        return any(holds(word) == Holds.PASSWORD for word in words) and (
            value.text[0].isupper() and not re.search(r"[0-9]\w", value.text)
        )
    if value.text in ("Password", "string") or (not value.quoted and value.text.lower() in GRAMMAR):
        return True
    if value.text.isdigit():
        return len(value.text) < 4
    return value.text.startswith(("/", "./", "~/", "http")) and values.is_path(value.text)


def _is_plain_token(value: Value, code: bool) -> bool:
    text = value.text
    if text.isdigit():
        return len(text) >= 6
    if " " in text or not text.isascii() or values.is_term(text) or values.is_vocabulary(text):
        return False
    if re.fullmatch(r"[A-Z]+(?:_[A-Z0-9]+)+", text):
        return False
    return len(text) >= (4 if not code else 8 if value.quoted else 12)
