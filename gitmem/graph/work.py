"""Derives the part of the graph that only a viewer needs: tools, files, symbols and causes."""

import sqlite3

from gitmem.graph import facts, fixes
from gitmem.graph.choices import known, named_in
from gitmem.graph.commands import programs
from gitmem.graph.facts import PROJECT, Entity, Facts, Row
from gitmem.model import RULES_CONFIDENCE
from gitmem.store.anchors import Anchor, anchors_in, symbols_of
from gitmem.store.catalog import Catalog

_TOOLCHAINS = ("go", "make")  # everyday words anywhere but on a command line


def derive(found: Facts, db: sqlite3.Connection, items: list[Row], catalog: Catalog) -> None:
    """Record what a chat worked with. Its errors and fixes are already in `db`."""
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
            _memory(found, db, item, catalog)
    _symbols(found, [item for item in items if item.kind == "file_edit"], catalog)


def _tools(item: Row) -> list[Entity]:
    line = item.text.partition("\n")[0]
    if item.kind == "mcp":
        return [] if "memory_" in line else [Entity(f"tool:{line}", "tool", facts.label(line))]
    names = (name for name in programs(line) if facts.key_of(name) in known() or name in _TOOLCHAINS)
    return [facts.technology(name, "tool") for name in names]


def _memory(found: Facts, db: sqlite3.Connection, memory: Row, catalog: Catalog) -> None:
    """Record a lesson's cause, and the code that a trusted memory is anchored to."""
    stored = catalog.memory(memory.branch, memory.id)
    if stored is None:
        return
    fixed = "SELECT end FROM graph_links WHERE start = ? AND type = 'fixes'"
    fixes.derive_cause(
        found, memory, stored, [end for (end,) in db.execute(fixed, (facts.memory(memory).id,))]
    )
    anchors = [anchor for source in stored.standing_sources for anchor in anchors_in(source)]
    # A source's paths are all that its turn edited. That is a lesson's fix, but says little about a decision.
    if memory.kind == "lesson" and not anchors:
        anchors = [Anchor(path) for source in stored.standing_sources for path in source.paths]
    for anchor in anchors if memory.confidence >= RULES_CONFIDENCE else []:
        if not facts.is_side_file(anchor.path):
            symbols = [facts.symbol(anchor.path, anchor.symbol)] if anchor.symbol else []
            found.mention(facts.memory(memory), memory)
            for entity in (facts.file(anchor.path), *symbols):
                found.mention(entity, memory)
                found.link(entity, "implements", facts.memory(memory), memory)


def _symbols(found: Facts, edits: list[Row], catalog: Catalog) -> None:
    """Record the symbols that these edits changed. The note alone would not do, as it holds undone turns too."""
    note = catalog.note(edits[0].branch, edits[0].chat) if edits else None
    changed = {turn.key: symbols_of(turn) for turn in (note.turns if note else [])}
    for edit in edits:
        for name in changed.get(edit.turn, {}).get(edit.text, []):
            found.mention(symbol := facts.symbol(edit.text, name), edit)
            found.link(facts.file(edit.text), "implements", symbol, edit)
