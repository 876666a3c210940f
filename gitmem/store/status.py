"""Whether a memory holds. It is derived from what memories say of each other, and never stored."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from gitmem.model import Memory, Undone, digest
from gitmem.text import words


class Link(NamedTuple):
    id: str
    type: str  # supersedes or disputes
    target: str
    turn: str  # and after a space its wording: successors that share either are no rivals


def settle(memory: Memory) -> None:
    """A memory falls with its last source, and stands again with any."""
    if memory.sources and not memory.undone.is_deliberate:
        memory.undone = Undone.NO if memory.standing_sources else memory.sources[-1].undone


def undone_by_user(memory: Memory, why: Undone) -> Memory:
    """An earlier reason that keeps it out stays. What its retraction had revived stays revived."""
    if memory.undone == Undone.RETRACTED:
        return replace(memory, undone=why, supersedes=[])
    return replace(memory, undone=memory.undone or why)


def links_of(memory: Memory) -> list[Link]:
    """Reverting a memory revives what it replaced; forgetting it does not."""
    if memory.undone.revives:
        return []
    turn = memory.sources[0].turn if memory.sources else ""
    named = [("supersedes", memory.supersedes, turn or memory.id), ("disputes", memory.disputes, memory.id)]
    wording = digest(*words(memory.text)) if memory.supersedes or memory.disputes else ""
    return [
        Link(memory.id, kind, to, f"{origin} {wording}")
        for kind, ids, origin in named
        for to in ids
        if to != memory.id
    ]


def statuses(links: Sequence[Link], undone: set[str]) -> dict[str, str]:
    """Every memory that is superseded or disputed."""
    disputed = {memory for pair in disputes(links, undone) for memory in pair}
    return dict.fromkeys(superseded(links), "superseded") | dict.fromkeys(disputed, "disputed")


def disputes(links: Sequence[Link], undone: set[str]) -> set[tuple[str, str]]:
    """Pairs that cannot both be right: two wordings of one memory, or two successors to one."""
    replaced, circular = _replacements(links)
    gone = undone | {old for _, old in replaced}
    pairs = set(circular)
    successors: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        if link.type == "disputes":
            pairs.add((link.id, link.target))
        if link.id not in gone:
            successors[link.target].append(link)
    for rivals in successors.values():
        pairs.update(
            (one.id, other.id)
            for one, other in combinations(rivals, 2)
            if set(one.turn.split()).isdisjoint(other.turn.split())
        )
    return {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1] and gone.isdisjoint(pair)}


def rivals_of(memory_id: str, links: Sequence[Link], undone: set[str]) -> set[str]:
    """Every other side of its dispute, however many there are."""
    pairs, sides = disputes(links, undone), {memory_id}
    while more := {side for pair in pairs if not sides.isdisjoint(pair) for side in pair} - sides:
        sides |= more
    return sides - {memory_id}


def superseded(links: Sequence[Link]) -> set[str]:
    return {old for _, old in _replacements(links)[0]}


def _replacements(links: Sequence[Link]) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
    """New and old: those that count, and those in a circle, as machines that resolved differently leave."""
    pairs = {(link.id, link.target) for link in links if link.type == "supersedes"}
    older: dict[str, list[str]] = defaultdict(list)
    newer: dict[str, list[str]] = defaultdict(list)
    for new, old in pairs:
        older[new].append(old)
        newer[old].append(new)
    circle: dict[str, str] = {}  # strongly connected components, by two depth-first passes
    seen: set[str] = set()
    for start in reversed(_finished(list(older), older, set())):
        circle |= dict.fromkeys(_finished([start], newer, seen), start)
    circular = {(new, old) for new, old in pairs if circle[new] == circle[old]}
    return pairs - circular, circular


def _finished(starts: list[str], edges: dict[str, list[str]], seen: set[str]) -> list[str]:
    """What can be reached and was not yet seen, each after all that it leads to."""
    order = []
    stack = [(start, False) for start in starts]
    while stack:
        node, done = stack.pop()
        if done:
            order.append(node)
        elif node not in seen:
            seen.add(node)
            stack += [(node, True), *((after, False) for after in edges.get(node, ()))]
    return order
