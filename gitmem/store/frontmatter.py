"""YAML front matter, which is read forgivingly and written in one form.

Parsers `take` each field that they know out of the mapping. What remains is unknown to this gitmem, and is kept.
"""

import re
from datetime import UTC, date, datetime
from typing import Any

import yaml

from gitmem.errors import FormatError
from gitmem.model import Undone, stamp
from gitmem.text import decode, one_line, printable

MAX_BYTES = 1 << 20
MAX_NESTING = 20
_FRONT = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$\n?", re.DOTALL | re.MULTILINE)

Fields = dict[str, Any]


class _Dumper(yaml.CSafeDumper):
    """A YAML writer that never uses aliases, since `_check_shape` refuses them."""

    def ignore_aliases(self, data: object) -> bool:
        return True


_Dumper.add_representer(Undone, lambda dumper, reason: dumper.represent_str(reason.value))


class _Loader(yaml.CSafeLoader):
    """A safe YAML reader that survives huge numbers."""

    def whole_number(self, node: yaml.ScalarNode) -> int | str:
        """Read an integer. One too long for Python to print stays text."""
        return self.construct_yaml_int(node) if len(node.value) <= 100 else str(node.value)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.whole_number)


def split(data: bytes) -> tuple[Fields, str]:
    """Split a file into its front matter and its body, or raise FormatError."""
    try:
        text = printable(decode(data, "strict"))
    except UnicodeDecodeError:
        raise FormatError("it is not UTF-8 text") from None
    if "\n>>>>>>> " in text and "\n<<<<<<< " in "\n" + text:
        raise FormatError("it holds an unresolved git conflict")
    if match := _FRONT.match(text):
        return _load(match[1]), text[match.end() :]
    if text.lstrip().startswith("---\n"):
        raise FormatError("its front matter has no closing ---")
    return {}, text


def join(fields: Fields, body: str) -> bytes:
    """Put front matter and a body together as a file."""
    front = yaml.dump(
        fields, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=False, width=9999
    )
    return f"---\n{front}---\n\n{body.strip()}\n".encode()


def present(**fields: Any) -> Fields:
    """Return the fields that have a value, since defaults are not written."""
    return {key: value for key, value in fields.items() if value}


def take(fields: Fields, name: str) -> Any:
    """Remove a field and return its value, in whatever letter case its name was written."""
    if name in fields:
        return fields.pop(name)
    return next((fields.pop(key) for key in list(fields) if str(key).lower() == name), None)


def take_text(fields: Fields, name: str) -> str:
    value = take(fields, name)
    return "" if value is None or value is False else one_line(printable(str(value)))


def take_flag(fields: Fields, name: str) -> bool:
    return take_text(fields, name).lower() in ("true", "yes", "1")


def take_list(fields: Fields, name: str) -> list[str]:
    value = take(fields, name) or []
    return [one_line(printable(str(item))) for item in (value if isinstance(value, list) else [value])]


def take_time(fields: Fields, name: str) -> str:
    value = take(fields, name)
    if not value:
        return ""
    try:
        moment = datetime.fromisoformat(value.isoformat() if isinstance(value, date) else str(value))
        return stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        raise FormatError(f"`{name}` is not a time such as 2026-12-01T09:15:00Z") from None


def take_day(fields: Fields, name: str) -> str:
    text = take_text(fields, name)
    try:
        return text and date.fromisoformat(text[:10]).isoformat()
    except ValueError:
        raise FormatError(f"`{name}` is not a date such as 2027-09-30") from None


def _load(front: str) -> Fields:
    if len(front) > MAX_BYTES:
        raise FormatError("its front matter is larger than 1 MB")
    try:
        _check_shape(front)
        fields = yaml.load(front, Loader=_Loader)
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        cause = getattr(error, "problem", None) or "a value is out of range"
        raise FormatError(f"its front matter is not YAML: {cause}") from None
    except (LookupError, AttributeError, TypeError):  # how PyYAML fails on `!!bool maybe`
        raise FormatError("its front matter is not YAML: a value does not fit its !!tag") from None
    if not isinstance(fields, dict | None):
        raise FormatError("its front matter is not a list of `name: value` lines")
    return fields or {}


def _check_shape(front: str) -> None:
    """Refuse aliases, which can expand without bound, and deep nesting, which overflows the C parser's stack."""
    depth = 0
    for event in yaml.parse(front, Loader=yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_NESTING or isinstance(event, yaml.AliasEvent):
            raise FormatError(f"its front matter uses aliases, or nests deeper than {MAX_NESTING}")
