"""A source file as anchors see it: its symbols and its shingles.

A shingle is a 24-bit hash of three neighbouring tokens, so `total = price * count` has two: of `total price *` and
of `price * count`. Layout, quotes and line endings do not affect them. An anchor stores a few, in its fields `marks`,
`added` and `removed`, and by those its code is recognised later without any of it being stored.
"""

import re
from binascii import crc32
from collections.abc import Callable
from functools import cached_property

from gitmem.code import outline
from gitmem.code.outline import Outline, Symbol

_TOKEN = re.compile(rb"[\w\x80-\xff]+|[<>=!]=|[<>+*%-]")
_EDGE = [b"^", b"^"]
_CONTEXT_BYTES = 400


class Content:
    """One version of one file. All that is derived from it is computed on first use."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.has_grammar = outline.suffix_of(path) in outline.GRAMMARS

    @cached_property
    def outline(self) -> Outline:
        return outline.outline(self.path, self.data)

    @cached_property
    def spans(self) -> dict[str, list[Symbol]]:
        """Where each symbol is defined. Overloads share a name, so there may be several places."""
        spans: dict[str, list[Symbol]] = {}
        for symbol in self.outline.symbols:
            spans.setdefault(symbol.name, []).append(symbol)
        return spans

    @cached_property
    def tokens(self) -> list[bytes]:
        return _TOKEN.findall(self.data)

    @cached_property
    def words(self) -> set[str]:
        """Every word that could be a symbol's name."""
        text = self.data.decode(errors="replace")
        return set(re.findall(r"#?[\w$]+" if self.has_grammar else r"[\w-]+", text))

    @cached_property
    def shingles(self) -> set[int]:
        return _shingles(_EDGE + self.tokens + _EDGE) if self.tokens else set()

    @cached_property
    def last_names(self) -> set[str]:
        return {last_name(name) for name in self.spans}

    @cached_property
    def _plainly_defined(self) -> set[str]:
        return outline.plainly_defined(self.data)

    def mentions(self, name: str) -> bool:
        word = name.encode()
        return word in self.data and re.search(rb"(?<!\w)%s(?!\w)" % re.escape(word), self.data) is not None

    def defines(self, symbol: str) -> bool:
        """Whether the file defines the symbol. Without a grammar for the file, a mention is enough."""
        if not self.has_grammar:
            return self.mentions(symbol)
        if last_name(symbol).encode() not in self.data:
            return False
        return symbol in self._plainly_defined or symbol in self.spans

    def defines_anywhere(self, name: str) -> bool:
        """Whether the file defines this name, in whatever class."""
        return self.defines(name) or (name.encode() in self.data and name in self.last_names)

    def share_of(self, sample: str) -> float:
        """Returns which fraction of a stored sample of shingles this file has."""
        shingles = [int(shingle, 16) for shingle in re.findall(r"\b[0-9a-f]{6}\b", sample)]
        return sum(shingle in self.shingles for shingle in shingles) / len(shingles) if shingles else 0

    @cached_property
    def own_tokens(self) -> dict[str, list[bytes]]:
        """The tokens of each symbol, without those of its members."""
        own: dict[str, list[bytes]] = {}
        symbols = self.outline.symbols
        for at, symbol in enumerate(symbols):
            tokens, start = own.setdefault(symbol.name, []), symbol.start
            for member in (symbols[later] for later in range(at + 1, len(symbols))):
                if member.start >= symbol.end:
                    break
                tokens += _TOKEN.findall(self.data, start, member.start)
                start = max(start, member.end)
            tokens += _TOKEN.findall(self.data, start, symbol.end)
        return own

    def shingles_around(self, name: str) -> set[int]:
        """Returns a symbol's shingles and those across its edges, which alone change when code is added at its end."""
        shingles: set[int] = set()
        for _, start, end in self.spans.get(name, ()):
            before = _EDGE + _TOKEN.findall(self.data, max(start - _CONTEXT_BYTES, 0), start)
            after = _TOKEN.findall(self.data, end, end + _CONTEXT_BYTES) + _EDGE
            shingles |= _shingles(before[-2:] + _TOKEN.findall(self.data, start, end) + after[:2])
        return shingles

    def shingles_only_in(self, name: str) -> set[int]:
        """Returns the shingles that only this symbol has. None includes its name, so they survive a renaming."""
        inside: set[int] = set()
        rest = self.data
        for _, start, end in reversed(self.spans.get(name, [])):
            inside |= _shingles(_TOKEN.findall(rest[start:end].replace(last_name(name).encode(), b"\xff")))
            rest = rest[:start] + b" " + rest[end:]
        return (inside & self.shingles) - _shingles(_TOKEN.findall(rest))

    def redacted(self, redact: Callable[[str], str]) -> "Content":
        return Content(self.path, redact(self.data.decode(errors="replace")).encode(errors="replace"))


def sample(shingles: set[int], size: int) -> str:
    """Returns some shingles as they are stored. It takes the smallest, so that two machines choose the same."""
    return " ".join(f"{shingle:06x}" for shingle in sorted(shingles)[:size])


def last_name(symbol: str) -> str:
    """Returns `method` for `Class.method`."""
    return symbol.rpartition(".")[2]


def is_distinctive(symbol: str) -> bool:
    """Whether a name is made of several words, and so is unlikely to be prose or another thing's name."""
    return re.search(r"[^\W_][_.-]+[^\W_]|[a-z0-9][A-Z]", symbol) is not None


def _shingles(tokens: list[bytes]) -> set[int]:
    triples = map(b" ".join, zip(tokens, tokens[1:], tokens[2:], strict=False))
    return {shingle & 0xFFFFFF for shingle in map(crc32, triples)}
