"""Brings the graph up to date with the index, deriving again only what has changed."""

import sqlite3
from collections.abc import Callable
from functools import partial
from itertools import groupby

from gitmem.graph import commands, facts, fixes, tables
from gitmem.graph.facts import PROJECT, Facts, Row
from gitmem.graph.tables import CHATS, MANIFESTS, MEMORIES, WORK
from gitmem.model import KINDS
from gitmem.store.catalog import Catalog
from gitmem.terms import tokens

BATCH = 100
_IS_MEMORY = f"kind IN {KINDS}"


def for_search(db: sqlite3.Connection) -> None:
    """Update the layers that search follows links in."""
    tables.note_changes(db)
    _refresh(db, CHATS, partial(_of_chat, db))
    keys = _follow_libraries(db)
    _refresh(db, MEMORIES, partial(_of_memory, db, keys))


def in_full(db: sqlite3.Connection, catalog: Catalog, manifests: dict[str, list[str]]) -> None:
    """Update every layer. `manifests` has the libraries that each manifest names now."""
    from gitmem.graph import work

    def of_work(found: Facts, unit: str) -> None:
        work.derive(
            found, db, _items(db, "chat = ?", unit) or _items(db, f"id = ? AND {_IS_MEMORY}", unit), catalog
        )

    tables.note_changes(db)
    _store_manifests(db, manifests)
    for_search(db)
    _refresh(db, WORK, of_work)


def _refresh(db: sqlite3.Connection, layer: str, derive: Callable[[Facts, str], None]) -> None:
    """Derive a layer's stale units, outside the write lock so that a commit's index update never waits."""
    while units := tables.stale(db, layer, BATCH):
        derived = {unit: Facts() for unit in units}
        with db:
            db.execute("BEGIN")
            noted = tables.state(db)
            for unit, found in derived.items():
                derive(found, unit)
        with db:
            db.execute("BEGIN IMMEDIATE")
            if tables.state(db) == noted:  # else another process has seen later changes
                for unit, found in derived.items():
                    tables.replace(db, layer, unit, found)


def _items(db: sqlite3.Connection, where: str, value: str) -> list[Row]:
    statement = f"SELECT {', '.join(Row._fields)} FROM offered WHERE {where} ORDER BY position, id"
    items = [Row._make(row) for row in db.execute(statement, (value,))]
    if not all(isinstance(text, str) for item in items for text in (item.text, item.paths)):
        raise sqlite3.DatabaseError("it holds what was never written")
    return items


def _of_chat(db: sqlite3.Connection, found: Facts, chat: str) -> None:
    items = _items(db, "chat = ?", chat)
    memories = [item for item in items if item.kind in KINDS]
    passages = (item for item in items if item.kind not in (*KINDS, "chat"))
    turns = [list(turn) for _, turn in groupby(passages, lambda item: item.turn)]
    fixes.derive(found, turns, memories)
    commands.derive(found, turns, memories)


def _of_memory(db: sqlite3.Connection, keys: set[str], found: Facts, name: str) -> None:
    from gitmem.graph import choices

    for memory in _items(db, f"id = ? AND {_IS_MEMORY}", name):
        successors = _items(db, f"id = ? AND {_IS_MEMORY}", memory.successor)
        choices.derive(found, memory, next(iter(successors), None), keys)


def _follow_libraries(db: sqlite3.Connection) -> set[str]:
    """Return the keys of the project's libraries, and mark the memories that name one that came or went."""
    listed = db.execute("SELECT DISTINCT entity FROM graph_mentions WHERE kind = 'library'")
    keys = {entity.partition(":")[2] for (entity,) in listed}
    if changed := keys ^ {key for (key,) in db.execute("SELECT key FROM graph_libraries")}:
        words = {word for key in changed for word in tokens(key)[:1]}
        memories = db.execute(f"SELECT id, text FROM items WHERE position < 0 AND {_IS_MEMORY}").fetchall()
        naming = [name for name, text in memories if words.intersection(tokens(str(text)))]
        with db:
            db.execute("BEGIN IMMEDIATE")
            tables.mark_stale(db, MEMORIES, naming)
            db.execute("DELETE FROM graph_libraries")
            db.executemany("INSERT INTO graph_libraries VALUES (?)", ((key,) for key in keys))
    return keys


def _store_manifests(db: sqlite3.Connection, manifests: dict[str, list[str]]) -> None:
    stored = set(db.execute("SELECT unit, name FROM graph_mentions WHERE layer = ?", (MANIFESTS,)))
    changed = stored ^ {(path, name) for path, names in manifests.items() for name in names}
    for path in {path for path, _ in changed}:
        found = Facts()
        for name in manifests.get(path, []):
            found.mention(library := facts.technology(name, "library"), None, "adopted")
            found.link(PROJECT, "depends_on", library, None)
        with db:
            db.execute("BEGIN IMMEDIATE")
            tables.replace(db, MANIFESTS, path, found)
