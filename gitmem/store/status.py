"""A memory's status, which is derived from the links between memories and never stored."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from gitmem.model import DROPS, TAKES_BACK, Memory, Source, Undone, digest
from gitmem.text import words


class Link(NamedTuple):
    """One memory's claim on another."""

    id: str
    # supersedes, which restates, DROPS or TAKES_BACK may qualify; disputes or, from a remark, doubts; or settles,
    # which answers either of those two
    type: str
    target: str
    # Two successors of one memory are rivals unless they have the same origin or the same wording.
    origin: str  # the turn that said the successor, or else its id; empty if it takes no memory's place
    wording: str  # a hash of its words


def settle(memory: Memory) -> None:
    """Set `undone` from the sources: a memory is undone when all are, unless the user undid it directly."""
    if memory.sources and not memory.undone.is_deliberate:
        memory.undone = Undone.NO if memory.standing_sources else memory.sources[-1].undone


def undone_by_user(memory: Memory, why: Undone) -> Memory:
    """Return the memory as undone for this reason. One that is already undone keeps its reason, unless retracted.

    A retraction revives what the memory had replaced, and that must stay revived, so the links are dropped.
    """
    if memory.undone == Undone.RETRACTED:
        return replace(memory, undone=why, supersedes=[])
    return replace(memory, undone=memory.undone or why)


def links_of(memory: Memory) -> list[Link]:
    """Return a memory's links. A reverted one has none, so what it replaced revives. A forgotten one keeps them."""
    if memory.undone.revives:
        return []
    first = next(iter(memory.sources), Source(memory.id))
    if memory.kind == "remark":
        named = [("supersedes", memory.supersedes, ""), ("doubts", memory.disputes, "")]
    else:
        is_rewording = first.id != memory.id  # a merge gives the second wording of a memory a new id
        settled = memory.settles + [name for source in memory.standing_sources for name in source.settles]
        named = [
            ("supersedes", memory.supersedes, first.turn or memory.id),
            ("disputes", memory.disputes, memory.id if is_rewording else ""),
            ("settles", settled, ""),
            ("restates", [name for name in memory.restates if name in memory.supersedes], ""),
        ]
    named += [(memory.evidence, memory.supersedes, "")] if memory.evidence in (DROPS, TAKES_BACK) else []
    wording = digest(*words(memory.text)) if memory.supersedes or memory.disputes else ""
    return [
        Link(memory.id, kind, to, origin, wording)
        for kind, ids, origin in named
        for to in ids
        if to != memory.id
    ]


def in_force(links: list[Link]) -> list[Link]:
    """Return the links without the replacements made by a memory that was taken back."""
    if not (taken := {old for _, old in _of_type(TAKES_BACK, links)}):
        return links
    restated = _of_type("restates", links)
    taken |= {old for new, old in restated if new in taken}
    return [
        link
        for link in links
        if link.type != "supersedes" or link.id not in taken or (link.id, link.target) in restated
    ]


def dropped(links: Sequence[Link], forgotten: set[str]) -> set[str]:
    """Return the memories that a remark had forgotten, and the other wordings of those and of the `forgotten`."""
    found = {link.target for link in links if link.type in (DROPS, TAKES_BACK)}
    return found | {old for new, old in _of_type("restates", links) if new in found or new in forgotten}


def open_doubts(links: Sequence[Link], undone: set[str]) -> set[tuple[str, str]]:
    """Return each memory with each remark or rival that speaks against it, unless the user has settled that."""
    rivals = disputes(links, undone)
    remarked = {(memory, remark) for remark, memory in _of_type("doubts", links) if remark not in undone}
    return (rivals | {(other, one) for one, other in rivals} | remarked) - _of_type("settles", links)


def disputes(links: Sequence[Link], undone: set[str]) -> set[tuple[str, str]]:
    """Return the pairs that cannot both be right: two wordings of one memory, or two successors to one."""
    replaced, circular = _replacements(links)
    gone = undone | {old for _, old in replaced}
    pairs = set(circular)
    successors: dict[str, list[Link]] = defaultdict(list)
    for link in links:
        if link.type == "disputes":
            pairs.add((link.id, link.target))
        if link.origin and link.id not in gone:
            successors[link.target].append(link)
    for rivals in successors.values():
        pairs.update(
            (one.id, other.id)
            for one, other in combinations(rivals, 2)
            if one.origin != other.origin and one.wording != other.wording
        )
    return {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1] and gone.isdisjoint(pair)}


def rivals_of(memory_id: str, links: Sequence[Link], undone: set[str]) -> set[str]:
    """Return every other side of a memory's dispute, however many there are."""
    pairs, sides = disputes(links, undone), {memory_id}
    while more := {side for pair in pairs if not sides.isdisjoint(pair) for side in pair} - sides:
        sides |= more
    return sides - {memory_id}


def superseded(links: Sequence[Link]) -> set[str]:
    return {old for _, old in _replacements(links)[0]}


def successors_of(links: Iterable[Link], stands: Callable[[str], bool]) -> dict[str, str]:
    """Map the id of each memory that these links replace to the one that `stands` in its place.

    Any number of others may have come between the two.
    """
    replaced: dict[str, list[str]] = {}
    for link in links:
        if link.type == "supersedes":
            replaced.setdefault(link.id, []).append(link.target)
    found: dict[str, str] = {}
    for current in filter(stands, replaced):
        waiting = list(replaced[current])
        while waiting:
            if (name := waiting.pop()) not in found:
                found[name] = current
                waiting += replaced.get(name, [])
    return found


def _of_type(kind: str, links: Sequence[Link]) -> set[tuple[str, str]]:
    return {(link.id, link.target) for link in links if link.type == kind}


def _replacements(links: Sequence[Link]) -> tuple[set[tuple[str, str]], set[tuple[str, str]]]:
    """Split the (new, old) pairs into those that count and those that form a cycle.

    A cycle arises when two machines resolve one dispute in opposite ways. Its members stay disputed.
    """
    pairs = _of_type("supersedes", links)
    older: dict[str, list[str]] = defaultdict(list)
    newer: dict[str, list[str]] = defaultdict(list)
    for new, old in pairs:
        older[new].append(old)
        newer[old].append(new)
    circle: dict[str, str] = {}  # strongly connected components, by Kosaraju's two depth-first passes
    seen: set[str] = set()
    for start in reversed(_post_order(list(older), older, set())):
        circle |= dict.fromkeys(_post_order([start], newer, seen), start)
    circular = {(new, old) for new, old in pairs if circle[new] == circle[old]}
    return pairs - circular, circular


def _post_order(starts: list[str], edges: dict[str, list[str]], seen: set[str]) -> list[str]:
    """Return the unseen nodes that can be reached, in depth-first post-order."""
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
