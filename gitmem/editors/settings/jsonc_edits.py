"""Splices values into and out of JSON text. Each addition has a removal that restores the text exactly."""

import json
import re
from dataclasses import dataclass
from typing import Any

from gitmem.editors.settings.jsonc_syntax import JsonItem, JsonNode, after_comments

# Uninstalling has to tell an empty list or a file that we made from the user's own. Editors reject unknown
# keys and strict parsers reject comments, so the marker is spacing that no formatter writes: around the colon
# of a key that we add, and after the opening brace of a root. If it is lost, an empty container stays behind.
_OUR_COLON = " :  "
_OUR_ROOT = re.compile(r"\{ \r?\n")


@dataclass(frozen=True)
class _Layout:
    """A file's line ending and indentation, which additions follow."""

    newline: str
    step: str

    @classmethod
    def of(cls, text: str) -> "_Layout":
        indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        return cls("\r\n" if "\r\n" in text else "\n", indented[1] if indented else "  ")

    def render(self, key: str | None, value: Any, indent: str | None) -> str:
        """Writes a value with its key, if any. With no `indent`, on one line."""
        name = "" if key is None else json.dumps(key) + _OUR_COLON
        if indent is None:
            return name + json.dumps(value)
        return name + json.dumps(value, indent=self.step).replace("\n", self.newline + indent)


def is_our_key(text: str, item: JsonItem) -> bool:
    return text[item.key_end : item.node.start] == _OUR_COLON


def is_our_root(text: str, root: JsonNode) -> bool:
    return bool(_OUR_ROOT.match(text, root.start))


def is_bare(text: str, container: JsonNode) -> bool:
    """Whether a list or object holds neither items nor comments."""
    return not text[container.start + 1 : container.end - 1].strip()


def add_root(text: str | None, key: str, value: Any) -> str:
    """Adds the root object. `text` is None for a missing file; an empty file gets a blank line to tell it apart."""
    layout = _Layout.of(text or "")
    lines = ["{ ", layout.step + layout.render(key, value, layout.step), "}", ""]
    return layout.newline.join(lines if text is None else [text, *lines])


def remove_root(text: str, root: JsonNode) -> str | None:
    """Undoes `add_root`. Returns None if the file was missing before."""
    before, after = text[: root.start], re.sub(r"\A\r?\n", "", text[root.end :])
    if after:
        return before + after
    return re.sub(r"\r?\n\Z", "", before) if before else None


def add(text: str, container: JsonNode, holder: JsonItem | None, key: str | None, value: Any) -> str:
    """Adds a last item, laid out like the one before it or else like `holder`, the container's own item."""
    if not container.items:
        return _add_first(text, container, holder, key, value)
    layout, last = _Layout.of(text), container.items[-1]
    indent = _indent(text, last.start) if _starts_line(text, last.start) else None
    item = layout.render(key, value, indent)
    end = last.node.end if last.comma is None else last.comma + 1
    before, after = (",", "") if last.comma is None else ("", ",")
    if indent is None:
        return f"{text[:end]}{before} {item}{after}{text[end:]}"
    at = after_comments(text, end, same_line=True)
    return f"{text[:end]}{before}{text[end:at]}{layout.newline}{indent}{item}{after}{text[at:]}"


def _add_first(text: str, container: JsonNode, holder: JsonItem | None, key: str | None, value: Any) -> str:
    layout, outer = _Layout.of(text), _indent(text, container.start)
    if holder and not _starts_line(text, holder.start) and is_bare(text, container):
        return text[: container.start + 1] + layout.render(key, value, None) + text[container.start + 1 :]
    inner = outer + layout.step
    closing = layout.newline + outer if is_bare(text, container) else ""
    at = after_comments(text, container.start + 1)
    return f"{text[:at]}{layout.newline}{inner}{layout.render(key, value, inner)}{closing}{text[at:]}"


def replace(text: str, item: JsonItem, value: Any) -> str:
    indent = _indent(text, item.start) if _starts_line(text, item.start) else None
    return text[: item.node.start] + _Layout.of(text).render(None, value, indent) + text[item.node.end :]


def remove(text: str, container: JsonNode, item: JsonItem) -> str:
    """Takes out the item, one comma and the space before it. Comments around it stay."""
    index = container.items.index(item)
    previous_comma = container.items[index - 1].comma if index else None
    gap = container.start + 1 if previous_comma is None else previous_comma + 1
    cut = after_comments(text, gap)
    before, after = text[:cut], text[item.node.end :]
    if item.comma is not None:
        after = text[item.node.end : item.comma] + text[item.comma + 1 :]
    elif previous_comma is not None:
        before = text[:previous_comma] + text[gap:cut]
    if cut == container.start + 1 and _starts_line(text, item.start) and after.lstrip()[0] in "]}":
        return before + re.sub(rf"\A\r?\n{_indent(text, container.start)}", "", after)
    if _ends_in_line_comment(text, gap, cut) and not after.startswith(("\r", "\n")):
        return before + text[cut : item.start] + after.lstrip(" \t")
    return before + after


def _ends_in_line_comment(text: str, start: int, end: int) -> bool:
    # Only a line comment would swallow what is put straight after it.
    return after_comments(text[start:end] + "x", 0) > end - start


def _line_up_to(text: str, at: int) -> str:
    return text[text.rfind("\n", 0, at) + 1 : at]


def _starts_line(text: str, at: int) -> bool:
    return not _line_up_to(text, at).strip(" \t")


def _indent(text: str, at: int) -> str:
    line = _line_up_to(text, at)
    return line[: len(line) - len(line.lstrip(" \t"))]
