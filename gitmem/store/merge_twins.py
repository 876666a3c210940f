"""Keeping one of two write-ups that machines made of the same passage, in different words, while they were apart."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from gitmem.model import Memory, Undone
from gitmem.terms import keywords
from gitmem.text import overlaps, words

_ALIKE = 0.6  # the share of the shorter one's keywords that the other must have


def without_twins(
    ours: Sequence[Memory], theirs: Sequence[Memory], judged: Collection[str]
) -> Iterator[Memory]:
    """Yield the memories that change when each pair of twins becomes one. Which side is ours makes no difference.

    One that the user vouched for stays, and so does one that is `judged`: another supersedes or disputes it.
    """
    by_turn: dict[str, list[Memory]] = defaultdict(list)
    for memory in filter(_is_write_up, theirs):
        by_turn[memory.sources[0].turn].append(memory)
    pairs = [
        sorted(
            (one, other),
            key=lambda each: (_must_stay(each, judged), each.confidence, len(each.text), each.id),
        )
        for one in filter(_is_write_up, ours)
        for other in by_turn[one.sources[0].turn]
        if _likeness(one, other) >= _ALIKE
    ]
    paired: set[str] = set()
    for twin, kept in sorted(pairs, key=lambda pair: (-_likeness(*pair), pair[0].id, pair[1].id)):
        if paired.isdisjoint((twin.id, kept.id)) and not _must_stay(twin, judged):
            paired |= {twin.id, kept.id}
            # A retracted memory replaces nothing, so the other takes over what it replaced.
            yield replace(kept, supersedes=sorted({*kept.supersedes, *twin.supersedes}))
            yield replace(
                twin, undone=Undone.RETRACTED, sources=[replace(twin.sources[0], undone=Undone.RETRACTED)]
            )


def _is_write_up(memory: Memory) -> bool:
    return memory.by == "model" and not memory.undone and any(source.turn for source in memory.sources[:1])


def _must_stay(memory: Memory, judged: Collection[str]) -> bool:
    return memory.is_vouched_for or memory.id in judged or len(memory.sources) > 1


def _likeness(one: Memory, other: Memory) -> float:
    """Return the share of keywords that two memories have in common, or 0 if their passages or numbers differ."""
    numbers = [{word for word in words(each.text) if word.isdigit()} for each in (one, other)]
    if numbers[0] != numbers[1] or not overlaps(one.sources[0].quote, other.sources[0].quote):
        return 0
    shorter, longer = sorted((keywords(one.text), keywords(other.text)), key=len)
    return len(shorter & longer) / max(len(shorter), 1)
