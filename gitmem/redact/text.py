"""What every rule works with: the text being scanned, spans in it, and the masks that replace them."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from gitmem.patterns import pattern

MASK = "[secret]"
PRIVATE = "[private]"

_DENSE_CUES = 12

Span = tuple[int, int]


def fold(text: str) -> str:
    """The text in lower case with every character at its old offset, which `lower` breaks for the dotted I."""
    return text.replace("İ", "i").lower().replace("ς", "σ")


class Text:
    """A text being scanned. Rules look for cues in `lower`, which is faster than ignoring case in a pattern."""

    def __init__(self, raw: str) -> None:
        self.raw = raw
        self.lower = fold(raw)
        self.items_read: dict[int, int] = {}  # places in lists, and how strictly each was judged

    def before(self, position: int, width: int) -> str:
        """What precedes on the same line, in lower case. The bound keeps a scan linear."""
        return self.lower[max(0, position - width) : position].rpartition("\n")[2]


def occurrences(text: str, cue: str) -> Iterator[int]:
    """The offset of each occurrence of `cue`."""
    position = text.find(cue)
    while position >= 0:
        yield position
        position = text.find(cue, position + len(cue))


def any_of(patterns: Iterable[str]) -> re.Pattern[str]:
    """One pattern for many that each start with a plain character. Grouping by it doubles the speed."""
    rests: dict[str, list[str]] = {}
    for source in patterns:
        split = 2 if source[0] == "\\" else 1
        rests.setdefault(source[:split], []).append(source[split:])
    return pattern("|".join(f"{first}(?:{'|'.join(rest)})" for first, rest in rests.items()))


def thin_out(cues: Iterable[re.Match[str]]) -> Iterator[re.Match[str]]:
    """The cues, except that of a dense run, which is no sentence or command, only the last few are kept."""
    waiting: deque[re.Match[str]] = deque()
    for cue in cues:
        waiting.append(cue)
        if (
            len(waiting) > _DENSE_CUES
            and cue.start() - (first := waiting.popleft()).start() > _DENSE_CUES * 14
        ):
            yield first
    yield from waiting


def last_group(match: re.Match[str]) -> Span:
    """The span of whichever alternative matched."""
    return match.span(match.lastindex or 0)


def merged(spans: Iterable[Span]) -> list[Span]:
    """The spans in order, with those that touch or overlap joined."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        elif start < end:
            result.append((start, end))
    return result


def replaced(text: str, spans: Iterable[Span], mask: str = MASK) -> str:
    """The text with a mask in place of each span."""
    parts, position = [], 0
    for start, end in merged(spans):
        parts += [text[position:start], mask]
        position = end
    return "".join([*parts, text[position:]])
