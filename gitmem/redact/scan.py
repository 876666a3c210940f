"""Runs every rule over a text."""

from collections.abc import Iterator

from gitmem.redact import (
    assignments,
    commands,
    identity,
    keys,
    logins,
    private,
    prose,
    structures,
    tables,
    tokens,
    web,
)
from gitmem.redact.text import MASK, PRIVATE, Span, Text, merged, places, replaced

_RULES = (
    tokens.find,
    keys.find,
    web.find,
    assignments.find,
    commands.find,
    prose.find,
    tables.find,
    structures.find,
    logins.find,
    identity.find,
)
_MOST_PASSES = 6
_REACH = 1000


def secrets_in(text: str) -> list[Span]:
    """Spans may overlap. None of them cuts through a mark."""
    scanned = Text(text)
    spans = {span for rule in _RULES for span in rule(scanned)}
    return around_marks(text, list(spans))


def around_marks(text: str, spans: list[Span]) -> list[Span]:
    """Widens spans to the marks that they touch, and drops those that hold nothing else."""
    if not spans:
        return spans
    marks = [(start, start + len(mark)) for mark in (MASK, PRIVATE) for start in places(text, mark)]
    inside = {position: mark for mark in marks for position in range(mark[0] + 1, mark[1])}
    widened = ((inside.get(start, (start,))[0], inside.get(end, (end,))[-1]) for start, end in spans)
    return [(start, end) for start, end in widened if text[start:end] not in ("", MASK, PRIVATE)]


def without_private(text: str) -> str:
    return replaced(text, private.blocks(text), PRIVATE) if "<" in text else text


def redact(text: str) -> str:
    """The text with each secret replaced by MASK, and each private block by `[private]`."""
    text = without_private(text)
    return masked(text, secrets_in(text))


def masked(text: str, spans: list[Span]) -> str:
    """A mask can bring a cue and a value within reach of each other, so its surroundings are read again."""
    for _ in range(_MOST_PASSES):
        if not spans:
            break
        text = without_private(replaced(text, spans))
        spans = list(_near_masks(text))
    return text


def _near_masks(text: str) -> Iterator[Span]:
    reaches = ((max(0, mask - 2 * _REACH), mask + 2 * _REACH) for mask in places(text, MASK))
    for left, right in merged(reaches):
        for start, end in secrets_in(text[left:right]):
            # At a cut, a rule sees only half of what it needs.
            if (not left or start >= _REACH) and (right >= len(text) or left + end <= right - _REACH):
                yield left + start, left + end
