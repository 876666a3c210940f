"""Runs every rule over a text and masks what they find. To add a rule, write a function and list it in _RULES."""

from collections.abc import Iterator

from gitmem.redact import assignments, commands, identity, private, prose, structures, tokens, web
from gitmem.redact.text import MASK, PRIVATE, Span, Text, merged, occurrences, replaced

_RULES = (
    tokens.find,
    tokens.find_private_keys,
    web.find,
    assignments.find,
    commands.find,
    prose.find,
    structures.find_table_cells,
    structures.find,
    web.find_login_pairs,
    identity.find,
)
_MOST_PASSES = 6
_REACH = 1000


def secrets_in(text: str) -> list[Span]:
    """The spans of the secrets in a text. They may overlap, but none cuts through a mask."""
    scanned = Text(text)
    spans = {span for rule in _RULES for span in rule(scanned)}
    return around_masks(text, list(spans))


def around_masks(text: str, spans: list[Span]) -> list[Span]:
    """Widens spans to the masks that they touch, and drops those that hold nothing else."""
    if not spans:
        return spans
    masks = [(start, start + len(mask)) for mask in (MASK, PRIVATE) for start in occurrences(text, mask)]
    inside = {position: mask for mask in masks for position in range(mask[0] + 1, mask[1])}
    widened = ((inside.get(start, (start,))[0], inside.get(end, (end,))[-1]) for start, end in spans)
    return [(start, end) for start, end in widened if text[start:end] not in ("", MASK, PRIVATE)]


def without_private(text: str) -> str:
    """The text with `[private]` in place of each private block."""
    return replaced(text, private.blocks(text), PRIVATE) if "<" in text else text


def redact(text: str) -> str:
    """The text with each secret replaced by MASK, and each private block by `[private]`."""
    text = without_private(text)
    return masked(text, secrets_in(text))


def masked(text: str, spans: list[Span]) -> str:
    """The text with these spans masked.

    A mask can bring a cue and a value within reach of each other, so the text around each is scanned again.
    """
    for _ in range(_MOST_PASSES):
        if not spans:
            break
        text = without_private(replaced(text, spans))
        spans = list(_near_masks(text))
    return text


def _near_masks(text: str) -> Iterator[Span]:
    reaches = ((max(0, mask - 2 * _REACH), mask + 2 * _REACH) for mask in occurrences(text, MASK))
    for left, right in merged(reaches):
        for start, end in secrets_in(text[left:right]):
            # At a cut, a rule sees only half of what it needs.
            if (not left or start >= _REACH) and (right >= len(text) or left + end <= right - _REACH):
                yield left + start, left + end
