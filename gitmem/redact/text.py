"""Text under a scan, and the spans found in it."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from gitmem.patterns import pattern

MASK = "[secret]"
PRIVATE = "[private]"

_CROWD = 12

Span = tuple[int, int]


def fold(text: str) -> str:
    """Lower case with every character at its old offset: only the dotted I would grow."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


class Text:
    """Rules look for cues in `lower`, which is much faster than a pattern that ignores case."""

    def __init__(self, raw: str) -> None:
        self.raw = raw
        self.lower = fold(raw)
        self.items_read: dict[int, int] = {}  # places in lists, and how strictly each was judged

    def before(self, position: int, width: int) -> str:
        """What precedes on the same line, in lower case. The bound keeps a scan linear."""
        return self.lower[max(0, position - width) : position].rpartition("\n")[2]


def places(text: str, cue: str) -> Iterator[int]:
    position = text.find(cue)
    while position >= 0:
        yield position
        position = text.find(cue, position + len(cue))


def any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """Patterns that start with a plain character. Grouped by it, they are searched twice as fast."""
    rests: dict[str, list[str]] = {}
    for source in patterns:
        split = 2 if source[0] == "\\" else 1
        rests.setdefault(source[:split], []).append(source[split:])
    return pattern("|".join(f"{first}(?:{'|'.join(rest)})" for first, rest in rests.items()))


def uncrowded(cues: Iterable[re.Match[str]]) -> Iterator[re.Match[str]]:
    """Of a heap of cues, which is no sentence or command, only the last few are worth the time."""
    waiting: deque[re.Match[str]] = deque()
    for cue in cues:
        waiting.append(cue)
        if len(waiting) > _CROWD and cue.start() - (first := waiting.popleft()).start() > _CROWD * 14:
            yield first
    yield from waiting


def last_group(match: re.Match[str]) -> Span:
    """The span of whichever alternative matched."""
    return match.span(match.lastindex or 0)


def merged(spans: Iterable[Span]) -> list[Span]:
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        elif start < end:
            result.append((start, end))
    return result


def replaced(text: str, spans: Iterable[Span], mark: str = MASK) -> str:
    parts, position = [], 0
    for start, end in merged(spans):
        parts += [text[position:start], mark]
        position = end
    return "".join([*parts, text[position:]])
