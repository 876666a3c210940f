"""The hooks' read-only access to a project's index, in time that hardly grows with its size."""

import os
import sqlite3
import time

from gitmem.index.bm25 import CHECKOUT_WORDS, MEMORY_WORDS, Bm25, Postings

_LOCK_SECONDS = 0.1  # SQLite shuts readers out for a moment while another process closes the file
_MOST_SUCCESSORS = 10  # in a chain of memories that replaced each other
_LENGTH = "iif(position < 0 OR kind IN ('doc', 'commit'), 2500, 1300)"  # characters read of an item
_COLUMNS = f"""number, id, kind, substr(text, 1, {_LENGTH}), chat, turn, position, said, status, successor,
    evidence, substr(terms, 1, 2 * {_LENGTH})"""


def open_index(file: str, deadline: float) -> sqlite3.Connection:
    """Open an index read-only, so that it waits for no writer. A statement is interrupted at the deadline."""
    path = os.path.abspath(file).replace(os.sep, "/")
    path = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    uri = f"file://{'' if path[0] == '/' else '/'}{path}?mode=ro"
    db = sqlite3.connect(uri, timeout=_LOCK_SECONDS, uri=True)
    db.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
    db.execute("BEGIN")  # one snapshot, whatever the worker commits meanwhile
    return db


class RecallItem:
    """An item of the index that might be recalled. `gitmem.index.items.Item` explains its fields."""

    def __init__(self, row: tuple[int, str, str, str, str, str, int, str, str, str, str, str]) -> None:
        self.number, self.id, self.kind, self.text, self.chat, self.turn, self.position = row[:7]
        self.said, self.status, self.successor, self.evidence = row[7:11]
        # The terms of its text, each with a space on either side, so that " term " finds a whole one.
        self.terms = " " + row[11].partition("\n")[0] + " "


class Lookup:
    """Reads either the memories and chats of an index or, with `checkout`, its docs and commits."""

    def __init__(self, db: sqlite3.Connection, own_chat: str, checkout: bool = False) -> None:
        self.bm25 = Bm25(db, CHECKOUT_WORDS if checkout else MEMORY_WORDS)
        self._db = db
        self._own_chat = own_chat or "\0"  # which no chat is called
        self._view = "findable" if checkout else "offered"
        self._most_occurrences = 180 + min(self.bm25.size // 500, 700)  # read of one term
        self._postings: dict[str, Postings] = {}

    def heads(self) -> dict[str, str | None]:
        """Return the commit of each memory branch that the index shows."""
        return dict(self._db.execute("SELECT branch, head FROM heads"))

    def postings(self, term: str) -> Postings:
        if term not in self._postings:
            self._postings[term] = self.bm25.postings(term, self._most_occurrences)
        return self._postings[term]

    def places(self, numbers: list[int]) -> list[tuple[int, str, int]]:
        """Return the number, chat and position of these items, in order, unless hidden or from the own chat."""
        statement = f"SELECT number, chat, position FROM offered WHERE {among(numbers)} AND chat != ?"
        found = {row[0]: row for row in self._db.execute(statement, (self._own_chat,))}
        return [found[number] for number in numbers if number in found]

    def passages(self, chat: str, first: int, last: int) -> list[RecallItem]:
        """Return a chat's passages from one position to another, inclusive."""
        return self.where(
            "chat = ? AND position BETWEEN ? AND ? ORDER BY position", chat, max(first, 0), last
        )

    def memories_from(self, chat: str) -> list[RecallItem]:
        return self.where("chat = ? AND position < 0 LIMIT 40", chat)

    def successor(self, item: RecallItem) -> RecallItem | None:
        """Return the memory that now holds in place of a superseded item."""
        for _ in range(_MOST_SUCCESSORS):
            found = self.where("id = ? AND position < 0", item.successor) if item.successor else []
            if not found or found[0].status != "superseded":
                return found[0] if found else None
            item = found[0]
        return None

    def where(self, clause: str, *values: object) -> list[RecallItem]:
        statement = f"SELECT {_COLUMNS} FROM {self._view} CROSS JOIN item_terms USING (number) WHERE {clause}"
        return list(map(RecallItem, self._db.execute(statement, values)))


def among(numbers: list[int]) -> str:
    """Return the SQL condition that an item has one of these numbers."""
    return f"number IN ({','.join(map(str, numbers))})"
