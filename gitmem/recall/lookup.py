"""The hooks' read-only access to a project's index, in time that hardly grows with its size."""

import os
import sqlite3
import time

from gitmem.constants import RULES_CONFIDENCE
from gitmem.index.bm25 import CHECKOUT_WORDS, MEMORY_WORDS, STATEMENT_WORDS, Bm25, Postings
from gitmem.index.team import show_only

TYPE_CHECKING = False  # importing `typing` would slow the prompt hook
if TYPE_CHECKING:
    from collections.abc import Sequence

_LOCK_SECONDS = 0.1  # SQLite shuts readers out for a moment while another process closes the file
_UNSUPPORTED = 0.4  # the gate gives no more to what a chat does not support, which may have been planted
_MOST_SUCCESSORS = 10  # in a chain of memories that replaced each other
_LENGTH = "iif(position < 0 OR kind IN ('doc', 'commit'), 2500, 1300)"  # characters read of an item
_COLUMNS = f"""number, id, kind, substr(text, 1, {_LENGTH}), chat, turn, position, said, status, successor,
    evidence, substr(terms, 1, 2 * {_LENGTH}), confidence, doubt"""


def open_index(file: str, deadline: float, team: "Sequence[str]" = ("", "")) -> sqlite3.Connection:
    """Open an index read-only, so that it waits for no writer. A statement is interrupted at the deadline.

    `team` is a checkout's team branch and its head. No other team memory can be read.
    """
    path = os.path.abspath(file).replace(os.sep, "/")
    path = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    uri = f"file://{'' if path[0] == '/' else '/'}{path}?mode=ro"
    db = sqlite3.connect(uri, timeout=_LOCK_SECONDS, uri=True)
    db.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
    db.execute("PRAGMA temp_store = MEMORY")
    db.execute("BEGIN")  # one snapshot, whatever the worker commits meanwhile
    if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'team_heads'").fetchone():  # it may be half made
        show_only(db, *team)
    return db


class RecallItem:
    """An item of the index that might be recalled. `gitmem.index.items.Item` explains its fields."""

    def __init__(
        self, row: tuple[int, str, str, str, str, str, int, str, str, str, str, str, float, str]
    ) -> None:
        self.number, self.id, self.kind, self.text, self.chat, self.turn, self.position = row[:7]
        self.said, self.status, self.successor, self.evidence = row[7:11]
        self.doubt = row[13]
        self.is_unsure = self.position < 0 and row[12] < RULES_CONFIDENCE
        # The terms of its text, and those that only help to find it. Each has a space on either side, so that
        # " term " finds a whole one.
        own, _, others = row[11].partition("\n")
        self.terms, self.hints = f" {own} ", f" {others} "


class Lookup:
    """Reads the items of one full-text table of an index."""

    def __init__(self, db: sqlite3.Connection, own_chat: str, words: str = MEMORY_WORDS) -> None:
        self.bm25 = Bm25(db, words)
        self._db = db
        self._own_chat = own_chat or "\0"  # which no chat is called
        self._view = "findable" if words == CHECKOUT_WORDS else "offered"
        self._most_occurrences = 180 + min(self.bm25.size // 500, 700)  # read of one term
        self._postings: dict[str, Postings] = {}

    def heads(self) -> dict[str, str | None]:
        """Return the commit of each memory branch that the index shows."""
        return dict(self._db.execute("SELECT branch, head FROM heads"))

    def has_chats(self) -> bool:
        return self.bm25.size > Bm25(self._db, STATEMENT_WORDS).size

    def postings(self, term: str) -> Postings:
        if term not in self._postings:
            self._postings[term] = self.bm25.postings(term, self._most_occurrences)
        return self._postings[term]

    def places(self, numbers: list[int]) -> list[tuple[str, int]]:
        """Return the chat and position of these passages, in order, unless hidden or from the own chat."""
        statement = f"SELECT number, chat, position FROM offered WHERE {among(numbers)} AND chat != ?"
        found = {row[0]: row[1:] for row in self._db.execute(statement, (self._own_chat,)) if row[2] >= 0}
        return [found[number] for number in numbers if number in found]

    def passages(self, chat: str, first: int, last: int) -> list[RecallItem]:
        """Return a chat's passages from one position to another, inclusive."""
        return self.where(
            "chat = ? AND position BETWEEN ? AND ? ORDER BY position", chat, max(first, 0), last
        )

    def later_prompts(self, chat: str, position: int) -> list[str]:
        """Return how a chat's next prompts after a position begin."""
        statement = """SELECT substr(text, 1, 300) FROM offered WHERE chat = ? AND position > ? AND kind = 'prompt'
            ORDER BY position LIMIT 150"""
        return [text for (text,) in self._db.execute(statement, (chat, position))]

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
        rows = self._db.execute(statement, values)
        return [RecallItem(row) for row in rows if row[6] >= 0 or row[12] > _UNSUPPORTED]


def among(numbers: list[int]) -> str:
    """Return the SQL condition that an item has one of these numbers."""
    return f"number IN ({','.join(map(str, numbers))})"
