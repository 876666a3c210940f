"""Helpers for reading JSON that an editor wrote, where any field may be absent or of another type.

The hooks import this.
"""

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

# Far below the depth at which Python can still read a value but no longer write or print it.
MAX_NESTING = 200


class _Decoding:
    """The settings of `json.JSONDecoder(strict=False)`, in the form that its scanner reads."""

    strict = False
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def loads(text: str) -> "Any":
    """Parses JSON with the scanner of `json`, without importing that, since it loads the slow `re`."""
    text = text.strip(" \t\r\n")
    try:
        from _json import make_scanner

        value, end = make_scanner(_Decoding)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except Exception:  # bad JSON, or a Python with another scanner: `json` says which
        pass
    import json

    return json.loads(text, strict=False)


def parse_object(text: str) -> "dict[str, Any]":
    """Parses a JSON object, or raises FormatError with the reason."""
    from gitmem.errors import FormatError  # the tool hook has no time to load it

    try:
        value = loads(text)
    except (ValueError, RecursionError):
        raise FormatError("it is cut short or is not JSON" if text.strip() else "it is empty") from None
    if not isinstance(value, dict):
        raise FormatError("it is not a JSON object")
    if text.count("[") + text.count("{") > MAX_NESTING and _nests_too_deep(value):
        raise FormatError(f"it nests deeper than {MAX_NESTING}")
    return value


def _nests_too_deep(value: object) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_NESTING):
        inner = (item for outer in level for item in (outer.values() if isinstance(outer, dict) else outer))
        if not (level := [item for item in inner if isinstance(item, dict | list)]):
            return False
    return True


def object_in(value: object) -> "dict[str, Any]":
    """Returns the value if it is an object, or the object that a string encodes. Otherwise an empty one."""
    if isinstance(value, str):
        from gitmem.errors import FormatError

        try:
            return parse_object(value)
        except FormatError:
            return {}
    return value if isinstance(value, dict) else {}


def list_in(value: object) -> "list[Any]":
    return value if isinstance(value, list) else []


def text_in(fields: "dict[str, Any]", *names: str) -> str:
    """Returns the first of these fields that holds text."""
    return next((value for name in names if isinstance(value := fields.get(name), str) and value), "")


def texts_in(value: object) -> "Iterator[str]":
    """Yields every string in a value, however deep."""
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item


def as_text(value: object) -> str:
    """Renders a value as lines of text. Strings are unescaped, so that redaction sees them as they are."""
    pending, parts = [value], []
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            for name, inner in reversed(item.items()):
                nested = isinstance(inner, dict | list)
                pending += [inner, f"{name}:"] if nested else [f"{name}: {inner}"]
        elif isinstance(item, list):
            pending += reversed(item)
        elif item is not None:
            parts.append(str(item))
    return "\n".join(parts)
