"""Adds an item to the tables of an index, or removes it from them."""

import sqlite3

from gitmem.index.bm25 import CHECKOUT_WORDS, MEMORY_WORDS
from gitmem.index.items import CITED_KINDS, Item


def add_item(db: sqlite3.Connection, branch: str, path: str, item: Item) -> int:
    """Store an item with its terms, and return its number."""
    added = db.execute(f"INSERT INTO items VALUES (NULL, ?, ?{', ?' * len(item)})", (branch, path, *item))
    number, table, stored = added.lastrowid or 0, _table_of(item.kind), item.stored_terms()
    db.execute("INSERT INTO item_terms VALUES (?, ?)", (number, stored))
    db.execute(f"INSERT INTO {table} (rowid, terms) VALUES (?, ?)", (number, stored))
    db.execute(
        "UPDATE totals SET items = items + 1, length = length + ?, first = coalesce(first, ?) WHERE name = ?",
        (len(item.text), number, table),
    )
    return number


def remove_item(db: sqlite3.Connection, number: int) -> None:
    """Delete an item, with its terms and its vector."""
    statement = "SELECT kind, text, terms FROM items JOIN item_terms USING (number) WHERE number = ?"
    for kind, text, stored in db.execute(statement, (number,)).fetchall():
        table = _table_of(kind)
        db.execute(f"INSERT INTO {table} ({table}, rowid, terms) VALUES ('delete', ?, ?)", (number, stored))
        db.execute(
            "UPDATE totals SET items = items - 1, length = length - ?, removed = removed + 1 WHERE name = ?",
            (len(text), table),
        )
    for table in ("items", "item_terms", "vectors"):
        db.execute(f"DELETE FROM {table} WHERE number = ?", (number,))


def _table_of(kind: str) -> str:
    return CHECKOUT_WORDS if kind in CITED_KINDS else MEMORY_WORDS
