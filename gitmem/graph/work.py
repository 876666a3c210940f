"""The tools, files and symbols that a chat worked with, and the technologies that the user spoke of."""

from gitmem.graph import facts
from gitmem.graph.commands import programs
from gitmem.graph.facts import PROJECT, Entity, Facts, Item
from gitmem.graph.names import known, named_in
from gitmem.model import RULES_CONFIDENCE
from gitmem.store.anchors import anchors_of, symbols_of
from gitmem.store.catalog import Catalog

_TOOLCHAINS = ("go", "make")  # everyday words anywhere but on a command line


def derive(found: Facts, items: list[Item], catalog: Catalog) -> None:
    for item in items:
        if item.kind == "prompt":
            for entity in named_in(item.text):
                found.mention(entity, item)
        elif item.kind == "file_edit":
            found.mention(facts.file(item.text), item)
        elif item.kind in ("shell", "mcp") and item.evidence != "failed":
            for tool in _tools(item):
                found.mention(tool, item)
                found.link(PROJECT, "uses", tool, item)
        elif item.kind in ("decision", "lesson") and item.evidence != "failed":
            _implementation(found, item, catalog)
    _symbols(found, [item for item in items if item.kind == "file_edit"], catalog)


def _tools(item: Item) -> list[Entity]:
    line = item.text.partition("\n")[0]
    if item.kind == "mcp":
        return [] if "memory_" in line else [Entity(f"tool:{line}", "tool", facts.label(line))]
    names = (name for name in programs(line) if facts.key_of(name) in known() or name in _TOOLCHAINS)
    return [facts.technology(name, "tool") for name in names]


def _implementation(found: Facts, memory: Item, catalog: Catalog) -> None:
    if memory.confidence < RULES_CONFIDENCE or not memory.paths:
        return
    record = catalog.memory(memory.branch, memory.id)
    found.mention(facts.memory(memory), memory)
    for path, names in (anchors_of(record) if record else {}).items():
        for entity in (facts.file(path), *(facts.symbol(path, name) for name in names)):
            found.mention(entity, memory)
            found.link(entity, "implements", facts.memory(memory), memory)


def _symbols(found: Facts, edits: list[Item], catalog: Catalog) -> None:
    """Through the offered edits alone, since the note also holds the turns that were undone."""
    note = catalog.note(edits[0].branch, edits[0].chat) if edits else None
    changed = {turn.key: symbols_of(turn) for turn in (note.turns if note else [])}
    for edit in edits:
        for name in changed.get(edit.turn, {}).get(edit.text, []):
            found.mention(symbol := facts.symbol(edit.text, name), edit)
            found.link(facts.file(edit.text), "implements", symbol, edit)
