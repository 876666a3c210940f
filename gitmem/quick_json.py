"""JSON through the standard library's C half, without the `re` that its Python half imports."""

from _json import encode_basestring_ascii, make_scanner

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Settings:
    strict = False
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def read_object(data: bytes) -> "dict[str, Any]":
    """Empty unless the data begins with a JSON object."""
    text = data.decode("utf-8-sig" if data[:3] == b"\xef\xbb\xbf" else "utf-8", "replace").lstrip()
    try:
        value, _ = make_scanner(_Settings)(text, 0)  # type: ignore[arg-type]
    except (ValueError, StopIteration, RecursionError, SystemError):  # the last when `json` is not loaded
        return {}
    return value if isinstance(value, dict) else {}


def written(value: object) -> str:
    """In ASCII, on one line."""
    if isinstance(value, str):
        return encode_basestring_ascii(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{written(name)}: {written(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(written, value)) + "]"
    return "null" if value is None else str(value).lower()
