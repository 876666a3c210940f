"""Defines the graph's tables in an index file, and tracks which parts of them are out of date.

Facts are kept by layer and unit. A unit is a chat, a memory or a manifest, and is derived again as a whole.
"""

import json
import sqlite3
from collections.abc import Iterable

from gitmem.graph.facts import Facts

VERSION = 2  # Raise it when other facts are derived from the same items, so that all are derived again.
# Search needs the first two. Work is derived only when someone looks at the graph.
CHATS, MEMORIES, WORK, MANIFESTS = "chats", "memories", "work", "manifests"
_TABLES = {
    "graph_state": "(version INT, last INT, heads TEXT)",
    "graph_mentions": "(layer, unit, entity, kind, name, role, number INT)",
    "graph_links": "(layer, unit, start, type, end, number INT)",
    "graph_stale": "(layer, unit, PRIMARY KEY (layer, unit)) WITHOUT ROWID",
    "graph_gone": "(id, chat, position)",
    "graph_statuses": "(chat TEXT, name TEXT, status TEXT, successor TEXT)",
    "graph_libraries": "(key TEXT PRIMARY KEY)",
}
_REST = (
    "CREATE INDEX graph_mentions_by_unit ON graph_mentions (layer, unit)",
    "CREATE INDEX graph_mentions_by_entity ON graph_mentions (entity)",
    "CREATE INDEX graph_mentions_by_number ON graph_mentions (number)",
    "CREATE INDEX graph_mentions_of_libraries ON graph_mentions (entity) WHERE kind = 'library'",
    "CREATE INDEX graph_links_by_unit ON graph_links (layer, unit)",
    "CREATE INDEX graph_links_by_start ON graph_links (start)",
    "CREATE INDEX graph_links_by_end ON graph_links (end, type)",
    """CREATE TRIGGER IF NOT EXISTS graph_follows AFTER DELETE ON items
        BEGIN INSERT INTO graph_gone VALUES (old.id, old.chat, old.position); END""",
)
_POSITION = """SELECT (SELECT coalesce(max(number), 0) FROM items),
    (SELECT coalesce(group_concat(head), '') FROM heads)"""
_CHANGED = """WITH changed AS (SELECT * FROM (SELECT * FROM statuses EXCEPT SELECT * FROM graph_statuses)
        UNION SELECT * FROM (SELECT * FROM graph_statuses EXCEPT SELECT * FROM statuses))
    SELECT iif(position < 0, id, ''), chat FROM items WHERE number > ?
    UNION SELECT iif(position < 0, id, ''), chat FROM graph_gone
    UNION SELECT '', chat FROM changed
    UNION SELECT id, items.chat FROM changed CROSS JOIN items ON id = name WHERE changed.chat = ''"""


def note_changes(db: sqlite3.Connection) -> None:
    """Mark the units whose items were added, deleted, undone or superseded since the last call."""
    if state(db) == (VERSION, *db.execute(_POSITION).fetchone()):
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        version, last, _ = state(db)
        if version != VERSION:
            _start_afresh(db)
            last = 0
        changed = db.execute(_CHANGED, (last,)).fetchall()
        memories = {memory for memory, _ in changed if memory}
        replaced = (
            "SELECT name FROM statuses WHERE chat = '' AND successor IN (SELECT value FROM json_each(?))"
        )
        memories.update(name for (name,) in db.execute(replaced, (json.dumps(list(memories)),)).fetchall())
        mark_stale(db, MEMORIES, memories)
        mark_stale(db, CHATS, {chat for _, chat in changed if chat})
        mark_stale(db, WORK, {chat or memory for memory, chat in changed if chat or memory})
        for table in ("graph_gone", "graph_statuses", "graph_state"):
            db.execute(f"DELETE FROM {table}")
        db.execute("INSERT INTO graph_statuses SELECT * FROM statuses")
        db.execute(f"INSERT INTO graph_state SELECT ?, * FROM ({_POSITION})", (VERSION,))


def mark_stale(db: sqlite3.Connection, layer: str, units: Iterable[str]) -> None:
    db.executemany("INSERT OR IGNORE INTO graph_stale VALUES (?, ?)", ((layer, unit) for unit in units))


def stale(db: sqlite3.Connection, layer: str, limit: int) -> list[str]:
    statement = "SELECT unit FROM graph_stale WHERE layer = ? LIMIT ?"
    return [unit for (unit,) in db.execute(statement, (layer, limit))]


def replace(db: sqlite3.Connection, layer: str, unit: str, found: Facts) -> None:
    """Store what was derived for a unit, in place of what it had."""
    for table in ("graph_mentions", "graph_links", "graph_stale"):
        db.execute(f"DELETE FROM {table} WHERE layer = ? AND unit = ?", (layer, unit))
    mentions = ((layer, unit, *entity, role, number) for entity, role, number in found.mentions)
    db.executemany("INSERT INTO graph_mentions VALUES (?, ?, ?, ?, ?, ?, ?)", mentions)
    links = ((layer, unit, *link) for link in found.links)
    db.executemany("INSERT INTO graph_links VALUES (?, ?, ?, ?, ?, ?)", links)


def state(db: sqlite3.Connection) -> tuple[int, int, str]:
    """Return the version, the last item and the heads, as they were when changes were last noted."""
    exists = db.execute("SELECT 1 FROM sqlite_master WHERE name = 'graph_state'").fetchone()
    return (exists and db.execute("SELECT * FROM graph_state").fetchone()) or (-1, 0, "")


def _start_afresh(db: sqlite3.Connection) -> None:
    for table, columns in _TABLES.items():
        db.execute(f"DROP TABLE IF EXISTS {table}")
        db.execute(f"CREATE TABLE {table} {columns}")
    for statement in _REST:
        db.execute(statement)
