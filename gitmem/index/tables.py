"""Adds an item to the tables of an index, or removes it from them."""

import sqlite3

from gitmem.index.bm25 import CHECKOUT_WORDS, MEMORY_WORDS, STATEMENT_WORDS
from gitmem.index.items import CITED_KINDS, Item


def add_item(db: sqlite3.Connection, branch: str, path: str, item: Item) -> int:
    """Store an item with its terms, and return its number."""
    added = db.execute(f"INSERT INTO items VALUES (NULL, ?, ?{', ?' * len(item)})", (branch, path, *item))
    number, stored = added.lastrowid or 0, item.stored_terms()
    db.execute("INSERT INTO item_terms VALUES (?, ?)", (number, stored))
    for table in _tables_of(item.kind, item.position):
        db.execute(f"INSERT INTO {table} (rowid, terms) VALUES (?, ?)", (number, stored))
        db.execute(
            "UPDATE totals SET items = items + 1, length = length + ?, first = coalesce(first, ?) WHERE name = ?",
            (len(item.text), number, table),
        )
    return number


def remove_item(db: sqlite3.Connection, number: int) -> None:
    """Delete an item, with its terms and its vectors."""
    statement = (
        "SELECT kind, position, text, terms FROM items JOIN item_terms USING (number) WHERE number = ?"
    )
    for kind, position, text, stored in db.execute(statement, (number,)).fetchall():
        for table in _tables_of(kind, position):
            db.execute(
                f"INSERT INTO {table} ({table}, rowid, terms) VALUES ('delete', ?, ?)", (number, stored)
            )
            db.execute(
                "UPDATE totals SET items = items - 1, length = length - ?, removed = removed + 1 WHERE name = ?",
                (len(text), table),
            )
    for table in ("items", "item_terms", "vectors", "memory_vectors"):
        db.execute(f"DELETE FROM {table} WHERE number = ?", (number,))


def _tables_of(kind: str, position: int) -> list[str]:
    if kind in CITED_KINDS:
        return [CHECKOUT_WORDS]
    return [MEMORY_WORDS, STATEMENT_WORDS] if position < 0 else [MEMORY_WORDS]
