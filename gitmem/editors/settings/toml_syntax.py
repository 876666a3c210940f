"""Finds where each table header, key and comment stands in TOML text that is known to be valid."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Keys = tuple[str, ...]

_TOKEN = re.compile(
    r'"""(?:[^"\\]|\\[\s\S]|"(?!""))*+"{3,5}'
    r"|'''[\s\S]*?'{3,5}"
    r'|"(?:[^"\\]|\\.)*+"'
    r"|'[^']*'"
    r"|#[^\r\n]*"
    r"|[\[\]{}=,.\n]"
    r"|[^ \t\r\n\[\]{}=,.#'\"]+"
)


@dataclass(frozen=True)
class TomlEntry:
    """A table's header, a `key = value` on a line of its own, or such a pair inside an inline table."""

    kind: Literal["header", "line", "member"]
    keys: Keys  # from the top of the document
    start: int
    value_start: int
    end: int


def tokens(text: str) -> Iterator[re.Match[str]]:
    return _TOKEN.finditer(text)


def comments(text: str) -> list[str]:
    return [token[0] for token in tokens(text) if token[0].startswith("#")]


def entries(text: str) -> list[TomlEntry]:
    """Lists the entries in the order in which they end. What is inside an array is not listed."""
    return _Scanner(text).document()


class _Scanner:
    """Walks through a document's tokens once, and collects its entries."""

    def __init__(self, text: str) -> None:
        self._tokens = [token for token in tokens(text + "\n") if not token[0].startswith("#")]
        self._at = 0
        self._found: list[TomlEntry] = []

    def document(self) -> list[TomlEntry]:
        table: Keys = ()
        while self._at < len(self._tokens):
            first = self._tokens[self._at]
            if first[0] == "\n":
                self._at += 1
            elif first[0] == "[":
                table = self._keys_until("\n")
                self._found.append(TomlEntry("header", table, first.start(), self._end(), self._end()))
            else:
                self._pair("line", table)
        return self._found

    def _pair(self, kind: Literal["line", "member"], table: Keys) -> None:
        start = self._tokens[self._at].start()
        keys = table + self._keys_until("=")
        self._at += 1
        value_start = self._tokens[self._at].start()
        if self._next() == "{":
            self._inline_table(keys)
        else:
            self._skip_value()
        self._found.append(TomlEntry(kind, keys, start, value_start, self._end()))

    def _inline_table(self, keys: Keys) -> None:
        while self._next() != "}":
            if self._next() in ("{", ",", "\n"):
                self._at += 1
            else:
                self._pair("member", keys)
        self._at += 1

    def _skip_value(self) -> None:
        depth = 0
        while depth or self._next() not in (",", "}", "\n"):
            depth += (self._next() in ("[", "{")) - (self._next() in ("]", "}"))
            self._at += 1

    def _keys_until(self, stop: str) -> Keys:
        keys = []
        while (word := self._next()) != stop:
            if word not in ("[", "]", "."):
                keys.append(tomllib.loads(f"key = {word}")["key"] if word[0] in "'\"" else word)
            self._at += 1
        return tuple(keys)

    def _next(self) -> str:
        return self._tokens[self._at][0]

    def _end(self) -> int:
        return self._tokens[self._at - 1].end()
