"""What a memory chooses, gives up and replaces."""

from collections.abc import Collection
from itertools import product

from gitmem.distill.extract.claims import claim, rivals
from gitmem.distill.extract.language import english
from gitmem.distill.extract.terms import terms
from gitmem.graph import facts
from gitmem.graph.facts import Entity, Facts, Item
from gitmem.graph.names import named_in
from gitmem.model import RULES_CONFIDENCE


def derive(found: Facts, memory: Item, successor: Item | None, libraries: Collection[str]) -> None:
    entity = facts.memory(memory)
    if successor:
        found.mention(entity, memory)
        found.mention(facts.memory(successor), successor)
        found.link(facts.memory(successor), "supersedes", entity, successor)
    if memory.confidence < RULES_CONFIDENCE or not (named := named_in(memory.text, libraries)):
        return
    found.mention(entity, memory)
    for each in named:
        found.mention(each, memory)
    if memory.kind == "lesson":  # it may as well blame a tool as recommend it
        return
    wanted, refused, dropped = _sides(memory, named)
    for each in wanted:
        found.link(entity, "uses", each, memory)
    if memory.status == "superseded":
        later = _sides(successor, named_in(successor.text, libraries))[0] if successor else []
        kept, had = {each.id for each in later}, {each.id for each in wanted}
        for new, old in product(later, wanted):
            if old.id not in kept and new.id not in had and _are_rivals(new, old):
                found.link(new, "supersedes", old, successor)  # for this job: it may still have others
        return
    for old in refused:
        heirs = [new for new in wanted if _are_rivals(new, old)]
        if heirs or old in dropped:
            found.mention(old, memory, "dropped")
            found.link(entity, "supersedes", old, memory)
        for new in heirs or (wanted if old in dropped and len(wanted) == 1 else []):
            found.link(new, "supersedes", old, memory)


def _sides(memory: Item, named: list[Entity]) -> tuple[list[Entity], list[Entity], list[Entity]]:
    """Those that it is for, is against, and gives up. One that is only part of its reason is on no side."""
    said, language = claim(memory.text)
    wanted, refused, dropped = (
        [each for each in named if (own := terms(each.name, language)) and own <= side]
        for side in (said.wanted, said.refused, said.dropped)
    )
    return wanted, refused, dropped


def _are_rivals(one: Entity, other: Entity) -> bool:
    both = terms(one.name, english()) | terms(other.name, english())
    return len(both) == 2 and any(both <= group.members for group in rivals(english()))
