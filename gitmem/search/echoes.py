"""The agent's restatements of what the user has taken out of memory: a proposal before it, a recap after it."""

import sqlite3
from collections.abc import Iterable

from gitmem.search.terms import terms
from gitmem.text import overlaps

MOST_STATEMENTS = 100  # of each branch, the latest
_SHORTEST = 4  # words; fewer are in many a reply by chance
_TELLING_WORDS = 4
_CANDIDATES = """SELECT chat, turn, text FROM items WHERE kind IN ('reply', 'chat')
    AND number IN (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT 200)"""


def echoing_turns(db: sqlite3.Connection, statements: Iterable[str]) -> set[tuple[str, str]]:
    """Chat and key of each."""
    return {(chat, turn) for statement in statements for chat, turn, _ in restatements(db, statement)}


def restatements(db: sqlite3.Connection, statement: str) -> list[tuple[str, str, str]]:
    """The chat, turn and text of each reply or summary that repeats the statement."""
    wanted = list(dict.fromkeys(terms(statement)))
    if len(wanted) < _SHORTEST:
        return []
    longest = sorted(wanted, key=len, reverse=True)[:_TELLING_WORDS]
    all_but_one = (" AND ".join(f'"{word}"' for word in longest if word != spared) for spared in longest)
    rows = db.execute(_CANDIDATES, (" OR ".join(f"({words})" for words in all_but_one),))
    return [row for row in rows if _restates(row[2], statement)]


def _restates(text: str, statement: str) -> bool:
    return len(text) * 2 > len(statement) and overlaps(statement, text)
