"""Reading a project's index, in time that hardly grows with its size."""

import math
import os
import time
from _sqlite3 import connect

from gitmem.recall.words import Word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sqlite3 import Connection

_COLUMNS = """number, id, kind, substr(text, 1, iif(position < 0 OR kind IN ('doc', 'commit'), 2500, 1300)),
    chat, turn, position, said, status, successor, evidence"""
_CLOSING_SECONDS = 0.1  # SQLite shuts readers out for a moment while a process closes the file
_UNSEEN_ITEMS = 300  # a small store is weighed as if it also held this many items on other subjects
_COMMON_WEIGHT = 0.35
_UNSPACED_WEIGHT = 0.6  # a word gives several overlapping pairs of characters
_NAME_WEIGHT = 1.5


class Item:
    """A memory or a passage."""

    def __init__(self, row: tuple[int, str, str, str, str, str, int, str, str, str, str]) -> None:
        self.number, self.id, self.kind, self.text, self.chat, self.turn, self.position = row[:7]
        self.said, self.status, self.successor, self.evidence = row[7:]


class Term:
    """A word, with what the index says of it."""

    def __init__(self, word: Word, spread: float, holders: list[int], size: int) -> None:
        self.word = word
        self.spread = spread  # how many items hold it
        self.holders = holders  # none when there are too many
        self._size = size + _UNSEEN_ITEMS
        self._prior = _COMMON_WEIGHT if word.common else _NAME_WEIGHT if word.is_name else 1
        self._prior *= _UNSPACED_WEIGHT if word.unspaced else 1
        self.weight = self.weight_beyond(set())

    def weight_beyond(self, numbers: set[int]) -> float:
        """About 1 for a word that no item but these holds. A chat's own subject is not made cheap by repeating."""
        elsewhere = self.spread - (len(numbers.intersection(self.holders)) if numbers else 0)
        return self._prior * max(1 - math.log(elsewhere + 1) / math.log(self._size), 0)


def open_index(file: str, deadline: float) -> "Connection":
    """Read-only, so it waits for no writer. A statement that passes the deadline is interrupted."""
    path = os.path.abspath(file).replace(os.sep, "/")
    path = path.replace("%", "%25").replace("?", "%3f").replace("#", "%23")
    db = connect(f"file://{'' if path[0] == '/' else '/'}{path}?mode=ro", timeout=_CLOSING_SECONDS, uri=True)
    db.set_progress_handler(lambda: time.monotonic() > deadline, 1000)
    db.execute("BEGIN")  # one snapshot, whatever the worker commits meanwhile
    return db


class Lookup:
    def __init__(self, db: "Connection", own_chat: str, cited: bool = False) -> None:
        """It sees either memories and chats or, with `cited`, the project's docs and commits."""
        self._db = db
        self._own_chat = own_chat or "\0"
        self._last: int = db.execute("SELECT coalesce(max(number), 0) FROM items").fetchone()[0]
        added, removed = db.execute("SELECT added, removed FROM cited_counts").fetchone()
        self.size: int = added - removed if cited else max(self._last - added, 0)
        self._view, self._table = ("findable", "cited_words") if cited else ("offered", "words")
        self._matching = "terms : ({})" if added > removed and not cited else "{}"
        self._is_spread_evenly = not cited
        self._most_holders = 150 + min(self.size // 600, 600)
        self._terms: dict[str, Term] = {}

    def heads(self) -> dict[str, str | None]:
        return dict(self._db.execute("SELECT branch, head FROM heads"))

    def term(self, word: Word) -> Term:
        if word.query not in self._terms:
            self._terms[word.query] = self._weighed(word)
        return self._terms[word.query]

    def likeliest(self, terms: list[Term], limit: int) -> list[tuple[int, str, int]]:
        """The number, chat and position of the items that hold most of the terms, best first."""
        votes = self.votes(terms, limit)
        statement = f"SELECT number, chat, position FROM offered WHERE number IN ({_listed(list(votes))}) AND chat != ?"
        return sorted(
            self._db.execute(statement, (self._own_chat,)), key=lambda row: (-votes[row[0]], -row[0])
        )

    def votes(self, terms: list[Term], limit: int) -> dict[int, float]:
        """By number, best first."""
        votes: dict[int, float] = {}
        for term in terms:
            for number in term.holders:
                votes[number] = votes.get(number, 0) + term.weight
        for number, weight in self._holding_several(terms).items():
            votes[number] = votes.get(number, 0) + weight
        best = sorted(sorted(votes, reverse=True), key=votes.__getitem__, reverse=True)[:limit]
        return {number: votes[number] for number in best}

    def numbered(self, numbers: list[int]) -> list[Item]:
        return self.items(f"number IN ({_listed(numbers)})")

    def passages(self, chat: str, first: int, last: int) -> list[Item]:
        return self.items(
            "chat = ? AND position BETWEEN ? AND ? ORDER BY position", chat, max(first, 0), last
        )

    def memories_from(self, chat: str) -> list[Item]:
        return self.items("chat = ? AND position < 0 LIMIT 40", chat)

    def successor(self, item: Item) -> Item | None:
        """The memory that holds now in place of a superseded item."""
        for _ in range(10):
            found = self.items("id = ? AND position < 0", item.successor) if item.successor else []
            if not found or found[0].status != "superseded":
                return found[0] if found else None
            item = found[0]
        return None

    def items(self, clause: str, *values: object) -> list[Item]:
        return [
            Item(row)
            for row in self._db.execute(f"SELECT {_COLUMNS} FROM {self._view} WHERE {clause}", values)
        ]

    def _weighed(self, word: Word) -> Term:
        """A frequent word's spread is estimated from how far into the index its first holders reach."""
        spread, last, listed = self._db.execute(
            "SELECT count(*), max(rowid), group_concat(rowid) FROM "
            f"(SELECT rowid FROM {self._table}(?) LIMIT ?)",
            (self._matching.format(word.query), self._most_holders),
        ).fetchone()
        holders = []
        if spread == self._most_holders:
            spread *= self._last / last if self._is_spread_evenly else 2
        elif spread:
            holders = list(map(int, listed.split(",")))
        return Term(word, spread, holders, self.size)

    def _holding_several(self, terms: list[Term]) -> dict[int, float]:
        """In a large store, words that are each too frequent to list may still be rare together."""
        frequent = [t for t in terms if not t.holders and 0 < t.spread < self.size / 30 and not t.word.common]
        frequent = sorted(frequent, key=lambda term: term.spread)[:4]
        held: dict[int, set[Term]] = {}
        for at, one in enumerate(frequent):
            for other in frequent[:at]:
                both = self._matching.format(f"{one.word.query} AND {other.word.query}")
                statement = f"SELECT rowid FROM {self._table}(?) ORDER BY rowid DESC LIMIT 40"
                for (number,) in self._db.execute(statement, (both,)):
                    held.setdefault(number, set()).update((one, other))
        return {number: sum(term.weight for term in terms) for number, terms in held.items()}


def _listed(numbers: list[int]) -> str:
    return ",".join(map(str, numbers))
