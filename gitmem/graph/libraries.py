"""The libraries that a chat's commands added, removed and exchanged."""

from gitmem.graph import facts
from gitmem.graph.commands import library_changes
from gitmem.graph.facts import PROJECT, Entity, Facts, Item


def derive(found: Facts, turns: list[list[Item]], memories: list[Item]) -> None:
    for turn in turns:
        first: dict[Entity, bool] = {}
        last: dict[Entity, tuple[Item, bool]] = {}
        for item in turn:
            if item.kind == "shell" and item.evidence in ("ok", "unknown"):
                for name, is_added in library_changes(item.text.partition("\n")[0]):
                    library = facts.technology(name, "library")
                    first.setdefault(library, is_added)
                    last[library] = (item, is_added)
        # Removed and added again is a repair; added and removed again is a trial.
        changed = {library: change for library, change in last.items() if change[1] == first[library]}
        added = {library: item for library, (item, is_added) in changed.items() if is_added}
        removed = {library: item for library, (item, is_added) in changed.items() if not is_added}
        for library, item in added.items():
            found.mention(library, item, "adopted")
            found.link(PROJECT, "depends_on", library, item)
        for library, item in removed.items():
            found.mention(library, item, "dropped")
        if removed:
            _replacements(found, turn, added, removed, memories)


def _replacements(
    found: Facts,
    turn: list[Item],
    added: dict[Entity, Item],
    removed: dict[Entity, Item],
    memories: list[Item],
) -> None:
    """Only where it is plain what took the place of what."""
    new, old = ([each for each in side if not each.name.startswith("@types/")] for side in (added, removed))
    if len(old) != 1:
        return
    if len(new) == 1:
        asked = [item for item in turn if item.kind == "prompt"][:1]
        found.link(new[0], "supersedes", old[0], *asked, added[new[0]])
    for memory in memories:
        if memory.turn == turn[0].turn and memory.kind in ("decision", "preference"):
            found.mention(facts.memory(memory), memory)
            found.link(facts.memory(memory), "supersedes", old[0], memory)
