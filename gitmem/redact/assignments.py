"""Finds values that are assigned to a secret's name, in env files, JSON, YAML, TOML, XML, code and flags."""

import re
from collections.abc import Iterator

from gitmem.patterns import pattern
from gitmem.redact import values
from gitmem.redact.literals import Value, is_secret, literal_at, quoted_at
from gitmem.redact.names import Holds, Name, secret_names
from gitmem.redact.text import Span, Text
from gitmem.redact.words import CODE

_CLOSE = r"""(?:\x1b\[[0-9;]{0,12}[mk]){0,4}(?:\\{0,7}["'`]|&quot;)?\]?\*{0,2}"""
_ASSIGN = pattern(
    _CLOSE
    + r"""(?:(?:\??:[ ]?|[ ])(?:&?(?:'static[ ])?str(?:ing)?|bytes|secretstr|(?:optional|final)\[str\]
        |str[ ]\|[ ]none)(?=[ ]?=)|\[[0-9]*\])?
        [ \t]{0,40}(?P<sign>:=|=>|[!=]==?(?=[ ]?["'])|[?+]?=|:(?!:|//)|：|%3d|<-)
        (?:\*\*(?=[ ]))?[ \t]{0,40}""",
    re.X,
)
# Other ways to pair a name with a value; each ends where the value starts.
_PAIRED = pattern(
    r"""\\?["']?[ ]{1,9}(?:value|content|default)=                         # <add key="Password" value=
      | \\?["']?,?\s{1,40}\\?["']?(?:value|default)\\?["']?[ ]?[:=][ ]*    # name: DB_PASSWORD, value:
      | ["']?[ ]\{\s{1,40}(?:\w{1,20}[ ]{1,20}=[^\n]{1,100}\s{1,20}){0,3}?default[ ]{1,20}=[ ]
      | ["']?[\])]?[ ]?(?:\|\||\?\?|\?:|or)[ ]?(?=["'])                    # env.PASSWORD ||
      | \((?=\\?["'])                                                      # setPassword(
      | ["']\]?\)\.(?:fill|type|send_?keys)\(""",
    re.X,
)
_SECOND_ARGUMENT = pattern(r"""["'],[ ]?(?:default=)?(?=["'])""")
_SETTER = pattern(r"""(?:env|get|set|put|define|fetch|add|fill|type|config|header)\w*\(["'][#\w]?$""")
_ELEMENT = pattern(
    r"""(?:["']|[ ][^<>\n]{1,100})?>(?:</key>\s{0,40}<string>|\s{0,40}<value>)?\s{0,40}
        (?:<!\[cdata\[(.{1,4000}?)\]\]>|([^<>\n]{1,4000}+)\s{0,40}</)""",
    re.X,
)
_CELL = pattern(r"[`*]{0,3}[ ]{0,40}[|│][ ]{0,40}(?=\S{1,400}[ ]{0,80}[|│])")
_SPACE = pattern(r"""["']?[ \t]{1,40}(?![-=:|<>&;])|["'],[ ]?(?=["'])""")
_DIRECTIVE = pattern(
    r"(?:^\s*(?:env|arg)|\bsetx?|\bsetenv|set -[a-z]+|#define|\blogin \S+|\bconfig(?:ure)?(?: --\w+)?) $"
)
_LINE_END = pattern(r"[ \t;]{0,40}(?:\r?\n|$|#)")
_BLOCK = pattern(r"(?:[|>][+-]?)?[ ]{0,9}\r?\n([ \t]{1,80})(?![ \t]|[\w.-]{1,60}:\s)(?:- )?")
_ITEM = pattern(r"""\s{0,80},?\s{0,80}(?=["'])""")
_REST_OF_LINE = pattern(r"(?:[ ][^\s#=:|&;<>`\"(){}\\]{1,40}){1,23}+(?=[ ]{0,40}(?:\r?\n|$|#))")
_LONGEST_OPEN_BLOCK = 300
_ENDS_STRING = pattern(r"[\s),;]|$")
_SHELL_DEFAULT = pattern(r"[-=]?([^\s{}?$+\"'`]{1,400})\}")
_NOT_A_FLAG = pattern(r"--?(?:no|ask|show|prompt|with|use|reset|skip)-")


def find(text: Text) -> Iterator[Span]:
    """The spans of the secret values. A name inside a value that was already found is skipped."""
    done = 0
    for name in secret_names(text):
        if name.end > done:
            for span in _values_of(text, name):
                done = max(done, span[1])
                yield span


def _values_of(text: Text, name: Name) -> Iterator[Span]:
    if sign := _ASSIGN.match(text.lower, name.end):
        yield from _assigned(text, name, sign)
    elif (value := _paired(text, name)) and is_secret(value, _kind(text, name, value), code=False):
        yield value.span


def _kind(text: Text, name: Name, value: Value) -> Holds:
    """What the name holds, now that its value is known: some names then mean less, or more, than they seemed to."""
    word = name.text.lower()
    if name.holds == Holds.MAYBE:
        is_id = values.UUID.search(value.text) or (values.HEX.fullmatch(value.text) and len(value.text) == 40)
        if name.text.isupper() and word.endswith("_key"):
            return Holds.LIKELY
        return Holds.NOTHING if is_id and not word.endswith(("_key", "-key")) else Holds.MAYBE
    if word.endswith(("pin", "otp", "code")) and value.text.isdigit():
        return Holds.PASSWORD
    if word.endswith("pin") and not (name.text.endswith("PIN") and values.looks_chosen(value.text)):
        return Holds.NOTHING  # a pinned version, or a pin of a chip
    if re.fullmatch("existing.*secret", word) or (
        value.text.lower() in CODE and re.match("use|has|is|require", word)
    ):
        return Holds.NOTHING  # the name of a Kubernetes Secret, or a switch
    if word == "pass" and text.raw[name.end : name.end + 1] == ":" and not value.quoted:
        return Holds.MAYBE if name.text.isupper() else Holds.LIKELY  # a test's verdict, or "second pass:"
    return name.holds


def _assigned(text: Text, name: Name, sign: re.Match[str]) -> Iterator[Span]:
    """The secrets after a name and a sign such as `=`: a block, a list or a single value."""
    position = sign.end()
    if _is_closing_quote(text, name, sign) or text.lower.endswith("${", 0, name.start):
        yield from _shell_default(text, name, position)
    elif block := _BLOCK.match(text.raw, position):
        yield from _block(text, name, block)
    elif text.raw.startswith("[", position) and _ITEM.match(text.raw, position + 1):
        yield from _items(text, name, position + 1)
    elif (
        sign["sign"] == "="
        and sign[0].startswith("= ")
        and name.text.isupper()
        and _is_assignment(text, position)
    ):
        return
    elif value := literal_at(text.raw, position):
        yield from _single(text, name, value, tight=sign[0] == "=")


def _is_assignment(text: Text, position: int) -> bool:
    return bool(re.match(r"[A-Z_]+=", text.raw[position : position + 60]))


def _is_closing_quote(text: Text, name: Name, sign: re.Match[str]) -> bool:
    """Whether the quote after the sign ends the string that the name is in, as in `input("Password: ")`."""
    quote = text.raw[sign.end() : sign.end() + 1]
    if quote not in ("'", '"', "`") or quote in sign[0]:
        return False
    if _ENDS_STRING.match(text.raw, sign.end() + 1):
        return text.before(name.start, 200).count(quote) % 2 == 1
    return False


def _shell_default(text: Text, name: Name, position: int) -> Iterator[Span]:
    """The default in `${PASSWORD:-default}`."""
    if match := _SHELL_DEFAULT.match(text.raw, position):
        value = Value(match.start(1), match.end(1), match[1], True)
        if is_secret(value, name.holds):
            yield value.span


def _single(text: Text, name: Name, value: Value, *, tight: bool) -> Iterator[Span]:
    """One value after a sign. `tight` says that the sign is `=` with no spaces, as in an env file."""
    before = text.before(name.start, 60)
    opens_line = not before.removeprefix("export").strip(" \t-+")
    ends_line = bool(_LINE_END.match(text.raw, value.end)) and text.raw[value.end : value.end + 1] != ";"
    setting = (
        (name.text.isupper() and (tight or ends_line) and not re.fullmatch(r"[A-Z_]+", value.text))
        or (tight and (name.text.startswith("-") or "." in name.text or before.endswith((";", "?", "&"))))
        or (
            opens_line and ends_line and name.holds == Holds.PASSWORD and _is_plain_setting(text, name, value)
        )
    )
    if not value.quoted and re.fullmatch(r"!(?:vault|Ref|Sub|GetAtt|ENV|secret|env_var)", value.text):
        return  # a YAML tag
    if value.text == name.text and not value.quoted and not ends_line:
        return  # password=password
    kind = _kind(text, name, value)
    rest = None if value.quoted or kind != Holds.PASSWORD else _REST_OF_LINE.match(text.raw, value.end)
    if rest and opens_line and values.is_passphrase(value.text + rest[0]):
        yield value.start, rest.end()
    elif is_secret(value, kind, code=not setting) and (setting or not _opens_sentence(text, value)):
        yield value.span


def _is_plain_setting(text: Text, name: Name, value: Value) -> bool:
    """Whether this is a value in YAML, as in `password: my_db_pass`, and not a field's type."""
    return (
        text.raw.startswith(": ", name.end)
        and bool(re.fullmatch(r"[a-z][a-z_]+", value.text))
        and not values.is_vocabulary(value.text)
    )


def _opens_sentence(text: Text, value: Value) -> bool:
    """Whether the value is only the first word of a sentence, as in `Password: users choose it`."""
    if (
        value.quoted
        or not re.fullmatch(r"[^\W\d_]+(?:[-/][^\W\d_]+)?", value.text)
        or values.is_random(value.text)
    ):
        return False
    if not value.text.isascii() and not value.text.islower():
        return True
    goes_on = re.match(r" [^\W\d_]+(?![\w:=])", text.raw[value.end : value.end + 30])
    return bool(goes_on) and text.raw[value.start - 1] != "="


def _block(text: Text, name: Name, block: re.Match[str]) -> Iterator[Span]:
    """A value on the lines below its name."""
    if block[0][0] in "|>" and name.holds >= Holds.TOKEN:
        lines = re.compile(rf"[^\r\n]*+(?:\r?\n{block[1]}[^\r\n]*+)*+").match(text.raw, block.end())
        # Every name in a block that is not masked reads it again, so a long one always is.
        if lines and (len(lines[0]) > _LONGEST_OPEN_BLOCK or not values.is_placeholder(lines[0])):
            yield lines.span()
    elif (value := literal_at(text.raw, block.end())) and is_secret(value, min(name.holds, Holds.LIKELY)):
        yield value.span


def _items(text: Text, name: Name, position: int) -> Iterator[Span]:
    """The secrets in a list of strings."""
    kind = min(name.holds, Holds.LIKELY)
    while (gap := _ITEM.match(text.raw, position)) and (value := quoted_at(text.raw, gap.end())):
        if text.items_read.get(position, Holds.NOTHING) >= kind:
            return  # a name inside an item has led back into a list that was read to its end
        text.items_read[position] = kind
        if is_secret(value, kind):
            yield value.span
        position = value.end + 1


def _paired(text: Text, name: Name) -> Value | None:
    """The value of a name that no sign follows."""
    if gap := _PAIRED.match(text.lower, name.end):
        value = literal_at(text.raw, gap.end())
        is_lookup = gap[0] == "(" and not re.search(r"(?:^|\.)(?:set|with)|\.password$", name.text.lower())
        return None if is_lookup and value and not values.is_password_like(value.text) else value
    if (element := _ELEMENT.match(text.lower, name.end)) and re.search(
        r"<[^/>]*$", text.before(name.start, 60)
    ):
        start, end = element.span(element.lastindex or 0)
        return Value(start, end, text.raw[start:end], True)
    if (gap := _SECOND_ARGUMENT.match(text.raw, name.end)) and _SETTER.search(text.before(name.start, 30)):
        return None if name.text.startswith("-") else quoted_at(text.raw, gap.end())  # a flag's other name
    if re.match(r"""["'],[ ]?["']\w{1,40}["']:""", text.raw[name.end : name.end + 50]):
        return None  # the next key of a mapping
    if gap := _CELL.match(text.raw, name.end) or _SPACE.match(text.raw, name.end):
        return _spaced(text, name, gap.end())
    return None


def _spaced(text: Text, name: Name, position: int) -> Value | None:
    """The value after a space or a bar: `--password x`, `ENV TOKEN x`, `requirepass x` or a table's row."""
    before = text.before(name.start, 60)
    is_flag = name.text.startswith("-") and not _NOT_A_FLAG.match(name.text)
    is_directive = name.text in ("requirepass", "masterauth") or _DIRECTIVE.search(before)
    is_field = "_" in name.text or not before.strip(" \t|│`*")
    if not (is_flag or is_directive or is_field) or not (value := literal_at(text.raw, position)):
        return None
    if (
        value.is_too_long and text.raw[position - 1] in "|│"
    ):  # a row without spaces, which may hold more names
        return value
    if is_flag and re.fullmatch(r"-[A-Za-z]|--[a-z-]+(?:=.*)?", value.text):
        return None  # the next flag
    if is_flag:
        described = values.is_vocabulary(value.text) or value.text in ("flag", "argument", "parameter")
        return value if value.quoted or not described else None
    if is_directive:
        return None if values.is_vocabulary(value.text) or not value.text.isascii() else value
    return value if values.is_password_like(value.text) else None
