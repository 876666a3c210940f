"""Parses JSON with comments and trailing commas, noting where each value stands in the text."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

MAX_DEPTH = 64

_COMMENT = r"//[^\r\n]*|/\*.*?\*/"
_GAP = re.compile(rf"(?:[ \t\r\n]+|(?P<comment>{_COMMENT}))*+", re.DOTALL)
_SAME_LINE = re.compile(rf"(?:[ \t]*(?:{_COMMENT}))*+", re.DOTALL)
_SCALAR = re.compile(r'"(?:[^"\\]|\\.)*+"|-?[0-9][0-9.eE+-]*|true|false|null')


@dataclass
class JsonNode:
    """A value, with its start and end in the text."""

    start: int
    end: int
    value: Any
    items: list["JsonItem"] = field(default_factory=list)


@dataclass
class JsonItem:
    """A member of an object or an element of a list. It starts at its key, if it has one."""

    key: str | int
    start: int
    key_end: int
    node: JsonNode
    comma: int | None


def parse(text: str) -> JsonNode | None:
    """Returns the root value, or None if there are only comments. Raises json.JSONDecodeError."""
    start = _skip(text, 0)
    if start == len(text):
        return None
    root = _value(text, start, 0)
    if (rest := _skip(text, root.end)) != len(text):
        raise json.JSONDecodeError("text after the end", text, rest)
    return root


def after_comments(text: str, at: int, *, same_line: bool = False) -> int:
    """Returns the end of the comments that follow `at`, or `at` itself if none do."""
    if same_line:
        return _match(_SAME_LINE, text, at).end()
    return max(at, _match(_GAP, text, at).end("comment"))


def _match(optional: re.Pattern[str], text: str, at: int) -> re.Match[str]:
    found = optional.match(text, at)
    assert found, "the pattern matches the empty string"
    return found


def _skip(text: str, at: int) -> int:
    return _match(_GAP, text, at).end()


def _value(text: str, at: int, depth: int) -> JsonNode:
    return _container(text, at, depth + 1) if text.startswith(("{", "["), at) else _scalar(text, at)


def _scalar(text: str, at: int) -> JsonNode:
    found = _SCALAR.match(text, at)
    if not found:
        raise json.JSONDecodeError("expected a value", text, at)
    try:
        return JsonNode(at, found.end(), json.loads(found[0]))
    except ValueError:
        raise json.JSONDecodeError("a malformed string or number", text, at) from None


def _container(text: str, start: int, depth: int) -> JsonNode:
    if depth > MAX_DEPTH:
        raise json.JSONDecodeError(f"nested more than {MAX_DEPTH} deep", text, start)
    closer = "}" if text[start] == "{" else "]"
    items: list[JsonItem] = []
    at = _skip(text, start + 1)
    while not text.startswith(closer, at):
        if items and items[-1].comma is None:
            raise json.JSONDecodeError(f"expected , or {closer}", text, at)
        key, key_end, value_at = _key(text, at) if closer == "}" else (len(items), at, at)
        node = _value(text, value_at, depth)
        after = _skip(text, node.end)
        comma = after if text.startswith(",", after) else None
        items.append(JsonItem(key, at, key_end, node, comma))
        at = after if comma is None else _skip(text, comma + 1)
    members = {item.key: item.node.value for item in items}
    return JsonNode(start, at + 1, members if closer == "}" else list(members.values()), items)


def _key(text: str, at: int) -> tuple[str | int, int, int]:
    """Returns a member's key, where that ends, and where its value starts."""
    if not text.startswith('"', at):
        raise json.JSONDecodeError("expected a quoted key or }", text, at)
    key = _scalar(text, at)
    colon = _skip(text, key.end)
    if not text.startswith(":", colon):
        raise json.JSONDecodeError("expected :", text, colon)
    return key.value, key.end, _skip(text, colon + 1)
