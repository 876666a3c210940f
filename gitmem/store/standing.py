"""Whether a memory holds. It is derived from what memories say of each other, and never stored."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from gitmem.model import Memory

# The user's own acts on a whole memory. The other reasons follow from its sources.
DELIBERATE = ("forgotten", "deleted", "moved")


class Link(NamedTuple):
    id: str
    type: str  # supersedes or disputes
    target: str
    turn: str


def settle(memory: Memory) -> None:
    """A memory falls with its last source, and stands again with any."""
    if memory.sources and memory.undone not in DELIBERATE:
        memory.undone = "" if memory.standing_sources else memory.sources[-1].undone


def links_of(memory: Memory) -> list[Link]:
    """Reverting a memory revives what it replaced; forgetting it does not."""
    if memory.undone and memory.undone not in DELIBERATE:
        return []
    turn = memory.sources[0].turn if memory.sources else ""
    named = [("supersedes", memory.supersedes), ("disputes", memory.disputes)]
    return [
        Link(memory.id, kind, to, turn or memory.id) for kind, ids in named for to in ids if to != memory.id
    ]


def statuses(links: Sequence[Link], undone: set[str]) -> dict[str, str]:
    """Every memory that is superseded or disputed."""
    disputed = {memory for pair in disputes(links, undone) for memory in pair}
    return dict.fromkeys(superseded(links), "superseded") | dict.fromkeys(disputed, "disputed")


def disputes(links: Sequence[Link], undone: set[str]) -> set[tuple[str, str]]:
    """Pairs that cannot both be right: two wordings of one memory, or two successors to one."""
    gone = undone | superseded(links)
    replaced = {(link.id, link.target) for link in links if link.type == "supersedes"}
    pairs = {pair for pair in replaced if pair[::-1] in replaced}
    successors: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        if link.type == "disputes":
            pairs.add((link.id, link.target))
        if link.id not in gone:
            successors[link.target].append(link)
    for rivals in successors.values():
        pairs.update((one.id, other.id) for one, other in combinations(rivals, 2) if one.turn != other.turn)
    return {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1] and gone.isdisjoint(pair)}


def superseded(links: Sequence[Link]) -> set[str]:
    replaced = {(link.id, link.target) for link in links if link.type == "supersedes"}
    return {old for new, old in replaced if (old, new) not in replaced}
