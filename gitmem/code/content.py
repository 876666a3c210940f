"""A file's content as anchors see it: symbols and marks, which no layout, quoting or line ending changes."""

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
    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.has_grammar = outline.suffix_of(path) in outline.GRAMMARS

    @cached_property
    def outline(self) -> Outline:
        return outline.outline(self.path, self.data)

    @cached_property
    def spans(self) -> dict[str, list[Symbol]]:
        """Overloads share a name."""
        spans: dict[str, list[Symbol]] = {}
        for symbol in self.outline.symbols:
            spans.setdefault(symbol.name, []).append(symbol)
        return spans

    @cached_property
    def tokens(self) -> list[bytes]:
        return _TOKEN.findall(self.data)

    @cached_property
    def words(self) -> set[str]:
        """All that could be a symbol's name."""
        text = self.data.decode(errors="replace")
        return set(re.findall(r"#?[\w$]+" if self.has_grammar else r"[\w-]+", text))

    @cached_property
    def marks(self) -> set[int]:
        return _marks(_EDGE + self.tokens + _EDGE) if self.tokens else set()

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
        if not self.has_grammar:
            return self.mentions(symbol)
        if last_name(symbol).encode() not in self.data:
            return False
        return symbol in self._plainly_defined or symbol in self.spans

    def defines_anywhere(self, name: str) -> bool:
        """In whatever class."""
        return self.defines(name) or (name.encode() in self.data and name in self.last_names)

    def share_of(self, sample: str) -> float:
        """How much of a stored sample of marks is here."""
        marks = [int(mark, 16) for mark in re.findall(r"\b[0-9a-f]{6}\b", sample)]
        return sum(mark in self.marks for mark in marks) / len(marks) if marks else 0

    @cached_property
    def own_tokens(self) -> dict[str, list[bytes]]:
        """Of each symbol, without those of its members."""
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

    def marks_around(self, name: str) -> set[int]:
        """With its seams, since an insertion at its very end removes nothing else."""
        marks: set[int] = set()
        for _, start, end in self.spans.get(name, ()):
            before = _EDGE + _TOKEN.findall(self.data, max(start - _CONTEXT_BYTES, 0), start)
            after = _TOKEN.findall(self.data, end, end + _CONTEXT_BYTES) + _EDGE
            marks |= _marks(before[-2:] + _TOKEN.findall(self.data, start, end) + after[:2])
        return marks

    def marks_only_in(self, name: str) -> set[int]:
        """Without its name, so that they survive a renaming."""
        inside: set[int] = set()
        rest = self.data
        for _, start, end in reversed(self.spans.get(name, [])):
            inside |= _marks(_TOKEN.findall(rest[start:end].replace(last_name(name).encode(), b"\xff")))
            rest = rest[:start] + b" " + rest[end:]
        return (inside & self.marks) - _marks(_TOKEN.findall(rest))

    def redacted(self, redact: Callable[[str], str]) -> "Content":
        return Content(self.path, redact(self.data.decode(errors="replace")).encode(errors="replace"))


def sample(marks: set[int], size: int) -> str:
    """The smallest, so that two machines choose the same."""
    return " ".join(f"{mark:06x}" for mark in sorted(marks)[:size])


def last_name(symbol: str) -> str:
    return symbol.rpartition(".")[2]


def is_distinctive(symbol: str) -> bool:
    """Made of several words, and so unlikely to be another thing's name, or a word of prose."""
    return re.search(r"[^\W_][_.-]+[^\W_]|[a-z0-9][A-Z]", symbol) is not None


def _marks(tokens: list[bytes]) -> set[int]:
    triples = map(b" ".join, zip(tokens, tokens[1:], tokens[2:], strict=False))
    return {mark & 0xFFFFFF for mark in map(crc32, triples)}
