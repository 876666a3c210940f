"""Splices settings into and out of TOML text, keeping every other byte.

tomlkit's own editing is not used: it moves the settings that follow dotted keys into a new table, and deletes the
comments that follow a table along with it.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from gitmem.editors.settings.toml_syntax import Keys, TomlEntry, comments, entries, tokens


def ways_to_set(text: str, keys: Keys, value: Any) -> Iterator[str]:
    """Yields edited texts, the tidiest first. Which of them TOML allows depends on how the tables were declared."""
    found = entries(text)
    above = [entry for entry in found if entry.keys == keys[: len(entry.keys)]]
    above.sort(key=lambda entry: -len(entry.keys))
    if above and above[0].kind != "header":
        nearest = above[0]
        if nearest.keys == keys:
            yield text[: nearest.value_start] + render(value) + text[nearest.end :]
        else:
            yield _add_member(text, nearest, found, _pair(keys[len(nearest.keys) :], value))
        return
    newline = "\r\n" if "\r\n" in text else "\n"
    if isinstance(value, dict):
        table = newline.join([f"[{'.'.join(keys)}]", *(_pair((key,), item) for key, item in value.items())])
        if not text:
            yield table + newline
        else:
            yield text + newline + (table + newline if text.endswith("\n") else newline + table)
    for header in above:
        at = _end_of_line(text, header.end)
        yield text[:at] + newline + _pair(keys[len(header.keys) :], value) + text[at:]
    yield _pair(keys, value) + newline + text


def remove(text: str, keys: Keys) -> str:
    """Takes out everything at or below `keys`, wherever it was written. Comments stay."""
    while below := [entry for entry in entries(text) if entry.keys[: len(keys)] == keys]:
        last = below[-1]
        text = _remove_member(text, last) if last.kind == "member" else _remove_line(text, last)
    return text


def render(value: Any) -> str:
    """Writes a string, a list or a table with bare keys as TOML, on one line."""
    if isinstance(value, dict):
        return "{ " + ", ".join(_pair((key,), item) for key, item in value.items()) + " }"
    # JSON's escapes are TOML's, except for surrogate pairs.
    return json.dumps(value, ensure_ascii=False)


def _pair(keys: Keys, value: Any) -> str:
    return f"{'.'.join(keys)} = {render(value)}"


def _add_member(text: str, table: TomlEntry, found: list[TomlEntry], pair: str) -> str:
    ends = [entry.end for entry in found if table.value_start < entry.start < table.end]
    at = max(ends, default=table.value_start + 1)
    return text[:at] + (", " if ends else "") + pair + text[at:]


def _remove_member(text: str, member: TomlEntry) -> str:
    significant = [token for token in tokens(text) if token[0][0] not in "#\n"]
    before = next(token for token in reversed(significant) if token.end() <= member.start)
    after = next(token for token in significant if token.start() >= member.end)
    head, tail = text[: member.start], text[member.end :]
    if before[0] == ",":
        head = text[: before.start()] + text[before.end() : member.start].rstrip(" \t")
    elif after[0] == ",":
        tail = text[member.end : after.start()] + text[after.end() :].lstrip(" \t")
    return head + _comments_within(text, member) + tail


def _remove_line(text: str, entry: TomlEntry) -> str:
    head = text[: entry.start].rstrip(" \t") + _comments_within(text, entry)
    tail = text[entry.end :].lstrip(" \t")
    if tail.startswith("#"):
        return head + tail
    if entry.kind == "header":
        head = re.sub(r"(?<=\n)\r?\n\Z", "", head)  # the blank line that set the table apart
    return head + tail.partition("\n")[2] if tail else re.sub(r"\r?\n\Z", "", head)


def _comments_within(text: str, entry: TomlEntry) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    return "".join(comment + newline for comment in comments(text[entry.start : entry.end]))


def _end_of_line(text: str, at: int) -> int:
    return at + len(text[at:].partition("\n")[0].removesuffix("\r"))
