"""Stores a vector for each item of an index, and for each word in use. With no model, it stores none.

numpy is imported only when there is something to embed.
"""

import re
import sqlite3

from gitmem.index.index import Index, Progress
from gitmem.search.embedding_files import has_model
from gitmem.word_lists import STOP_WORDS

BATCH = 200  # items; larger batches are hardly faster, and raise the MCP server's memory
_WORD = re.compile("[A-Za-z][a-z]{2,}")
_LAST_EMBEDDED = "SELECT coalesce(max(number), 0) FROM vectors"  # items are embedded in order


def embed_missing(index: Index) -> int:
    """Embeds ahead of time, to spare the next search the wait. Returns the number of items embedded."""
    return index.use(lambda db: fill(db, index.progress))


def fill(db: sqlite3.Connection, progress: Progress) -> int:
    """Embeds the items that have no vector yet, and returns their number."""
    if not has_model():
        return 0
    (missing,) = db.execute(f"SELECT count(*) FROM items WHERE number > ({_LAST_EMBEDDED})").fetchone()
    seen = set(STOP_WORDS)
    return sum(_embed_batch(db, seen) for _ in progress([str(at) for at in range(0, missing, BATCH)]))


def _embed_batch(db: sqlite3.Connection, seen: set[str]) -> int:
    """Embeds the next items. That is done outside the transaction, so that a commit never waits for it."""
    from gitmem.search.embedding import model, pack

    statement = f"SELECT number, text FROM items WHERE number > ({_LAST_EMBEDDED}) ORDER BY number LIMIT ?"
    rows = db.execute(statement, (BATCH,)).fetchall()
    texts = {number: str(text).lower() for number, text in rows}
    new = {word.lower() for word in set(_WORD.findall(" ".join(str(text) for _, text in rows)))} - seen
    seen |= new
    words = sorted(filter(model().knows, new))
    of_items, of_words = (map(bytes, pack(model().embed(each))) for each in (list(texts.values()), words))
    with db:
        db.execute("BEGIN IMMEDIATE")
        db.executemany(
            "INSERT OR IGNORE INTO vectors SELECT number, ? FROM items WHERE number = ?",
            zip(of_items, texts, strict=True),
        )
        db.executemany(
            "INSERT OR IGNORE INTO vocabulary VALUES (NULL, ?, ?)", zip(words, of_words, strict=True)
        )
    return len(texts)
