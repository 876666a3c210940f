"""An index as numpy arrays, kept in memory between searches and extended as the index grows.

An item has a *number* in SQLite and a *row* in the arrays. An item that is deleted or undone keeps its row, but is
no longer `visible`. Visible items also have a *slot*, which puts the passages of a chat next to each other.
"""

import sqlite3
import zlib
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gitmem.index.bm25 import Postings
from gitmem.index.index import Index
from gitmem.index.items import ITEM_KINDS
from gitmem.model import today
from gitmem.search.embedding import DIMENSIONS, Model, Packed
from gitmem.store import layout

Rows = NDArray[np.intp]
Mask = NDArray[np.bool_]

REACH = 4  # passages on either side that count as neighbours
_KINDS = {kind: code for code, kind in enumerate(ITEM_KINDS)}
_COLUMNS = {
    "number": np.int64,
    "day": np.float64,  # Julian
    "position": np.int32,
    "length": np.float32,
    "is_global": np.bool_,
    "kind": np.int8,
    "chat": np.int32,
    "tiebreak": np.uint32,  # a hash of the id, so that ties break alike on every machine
}
_ITEMS_AFTER = """SELECT number, coalesce(julianday(said), 0), position, length(text), branch = ?, kind,
    CASE WHEN chat > '' THEN chat WHEN kind = 'doc' THEN paths WHEN kind = 'commit' THEN turn ELSE id END,
    id, {vector} FROM {source} WHERE number > ? ORDER BY number"""
# Whatever changes the index changes one of these.
_VERSION = """SELECT head FROM heads UNION ALL SELECT head FROM team_heads
    UNION ALL SELECT max(number) FROM vectors
    UNION ALL SELECT items || ' ' || removed FROM totals"""
_NOT_ACTIVE = """SELECT number, status FROM statuses CROSS JOIN items
    ON items.chat = statuses.chat AND turn = name AND position >= 0
    UNION ALL SELECT number, status FROM statuses CROSS JOIN items ON id = name AND position < 0
    WHERE statuses.chat = ''
    UNION ALL SELECT number, 'forgotten' FROM team_items AS team
    WHERE NOT EXISTS (SELECT 1 FROM findable WHERE findable.number = team.number)"""


class Corpus:
    """The arrays of one index. `corpus["day"]` gives a column, with a value for each row."""

    def __init__(self, db: sqlite3.Connection, model: Model | None) -> None:
        self.db = db
        self.model = model  # without one, search goes by words alone
        self.chats: dict[str, int] = {}  # a doc, a commit and a memory that no chat taught count as chats
        self.words: list[str] = []  # those that have a vector
        self.word_vectors: Packed = np.empty((0, DIMENSIONS), np.int8)
        self.vectors: Packed = np.empty((0, DIMENSIONS), np.int8)  # with spare rows at the end
        self._columns: dict[str, NDArray[Any]] = {name: np.empty(0, kind) for name, kind in _COLUMNS.items()}
        self._stored: Mask = np.empty(0, np.bool_)  # the rows whose items SQLite still has
        self._version: object = None

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._columns[column]

    @property
    def is_mostly_deleted(self) -> bool:
        return len(self) > 2 * int(np.count_nonzero(self._stored))

    def of_kinds(self, kinds: Sequence[str]) -> Mask:
        return np.isin(self["kind"], [_KINDS[kind] for kind in kinds if kind in _KINDS])

    def rows_of(self, numbers: Sequence[int] | NDArray[np.int64]) -> Rows:
        """Return the row of each item, or -1 for one that is not visible."""
        rows: Rows = self._row_by_number.take(np.asarray(numbers, np.intp), mode="clip")
        return rows

    def where(self, clause: str, *values: object) -> Rows:
        """Return the visible rows of the items that meet an SQL condition."""
        rows = self.rows_of(self._numbers(f"items WHERE {clause}", *values))
        return rows[rows >= 0]

    def occurrences(self, postings: Postings) -> tuple[Rows, NDArray[np.intp]]:
        """Return the visible rows that have a term, and how often each has it."""
        rows = self.rows_of(np.fromstring(postings.listed, np.int64, sep=","))
        return np.unique(rows[rows >= 0], return_counts=True)

    def update(self) -> None:
        """Read what has changed in the index since the last call."""
        version = [*self.db.execute(_VERSION), today()]  # a memory can expire with no change to the file
        if version == self._version:
            return
        try:
            self._read_items()
            self._read_words()
            self._read_statuses()
        except (TypeError, ValueError, KeyError, AttributeError, OverflowError) as error:
            raise sqlite3.DatabaseError("it holds what was never written") from error  # so it is rebuilt
        self._assign_slots()
        self._version = version

    def _numbers(self, source: str, *values: object) -> NDArray[np.int64]:
        # One string crosses from SQLite ten times as fast as a tuple for each row.
        (joined,) = self.db.execute(f"SELECT group_concat(rowid) FROM {source}", values).fetchone()
        return np.fromstring(joined or "", np.int64, sep=",")

    def _read_items(self) -> None:
        """Append the items that are new. Where vectors are used, an item waits until it has one."""
        last, filled = int(self["number"].max(initial=0)), len(self)
        statement = _ITEMS_AFTER.format(vector="NULL", source="items")
        if self.model:
            statement = _ITEMS_AFTER.format(vector="vector", source="vectors JOIN items USING (number)")
            self._reserve(
                self.db.execute("SELECT count(*) FROM vectors WHERE number > ?", (last,)).fetchone()[0]
            )
        parts = {name: [column] for name, column in self._columns.items()}
        found = self.db.execute(statement, (layout.GLOBAL, last))
        while rows := found.fetchmany(2000):
            *plain, kinds, chats, ids, vectors = zip(*rows, strict=True)
            coded = (
                [_KINDS[kind] for kind in kinds],
                [self.chats.setdefault(chat, len(self.chats)) for chat in chats],
                [zlib.crc32(name.encode()) for name in ids],
            )
            for (name, kind), values in zip(_COLUMNS.items(), (*plain, *coded), strict=True):
                parts[name].append(np.array(values, kind))
            if self.model:
                self.vectors[filled : filled + len(rows)] = _as_matrix(vectors)
            filled += len(rows)
        self._columns = {name: np.concatenate(arrays) for name, arrays in parts.items()}
        self._stored = np.concatenate([self._stored, np.ones(filled - len(self), np.bool_)])

    def _reserve(self, added: int) -> None:
        """Make room for more vectors, with some to spare, so that a new turn does not copy them all."""
        if len(self) + added > len(self.vectors):
            grown = np.empty(((len(self) + added) * 3 // 2, DIMENSIONS), np.int8)
            grown[: len(self)] = self.vectors[: len(self)]
            self.vectors = grown

    def _read_words(self) -> None:
        statement = "SELECT word, vector FROM vocabulary WHERE number > ? ORDER BY number"
        if self.model and (rows := self.db.execute(statement, (len(self.words),)).fetchall()):
            self.word_vectors = np.concatenate(
                [self.word_vectors, _as_matrix([vector for _, vector in rows])]
            )
            self.words += [str(word) for word, _ in rows]

    def _read_statuses(self) -> None:
        numbers = self["number"]
        if self.db.execute("SELECT count(*) FROM items").fetchone()[0] != np.count_nonzero(self._stored):
            self._stored = np.isin(numbers, self._numbers("items INDEXED BY items_by_id"))
        statuses = self.db.execute(_NOT_ACTIVE).fetchall()
        self.superseded = np.isin(numbers, [number for number, status in statuses if status == "superseded"])
        hidden = np.isin(numbers, [number for number, status in statuses if status == "forgotten"])
        self.visible: Mask = self._stored & ~hidden
        self.count = int(np.count_nonzero(self.visible))
        # The last entry stays -1, for `rows_of` to clip any newer number to.
        self._row_by_number = np.full(int(numbers.max(initial=0)) + 2, -1, np.intp)
        self._row_by_number[numbers[self.visible]] = np.flatnonzero(self.visible)

    def _assign_slots(self) -> None:
        """Line passages up in their chats' order. REACH empty slots set apart each chat, summary and memory."""
        rows = np.flatnonzero(self.visible)
        chats, positions = self["chat"][rows].astype(np.int64), self["position"][rows]
        order = np.argsort((chats << 32) + positions, kind="stable")
        rows, chats = rows[order], chats[order]
        alone = (positions[order] < 0) | (self["kind"][rows] == _KINDS["chat"])
        starts = (np.diff(chats, prepend=-1) != 0) | alone | np.roll(alone, 1)
        slots = np.arange(len(rows)) + REACH * np.cumsum(starts)
        self.slot: Rows = np.zeros(len(self), np.intp)
        self.slot[rows] = slots
        self.row_in_slot: Rows = np.full(int(slots.max(initial=0)) + REACH + 1, -1, np.intp)
        self.row_in_slot[slots] = rows
        self.chat_lengths = np.bincount(chats, self["length"][rows], len(self.chats))
        self.average_length = max(float(self.chat_lengths.sum()), 1) / max(self.count, 1)


_loaded: WeakKeyDictionary[Index, Corpus] = WeakKeyDictionary()


def corpus_of(index: Index, db: sqlite3.Connection, model: Model | None) -> Corpus:
    """Return an index's corpus, brought up to date."""
    corpus = _loaded.pop(index, None)
    # A new connection may be to a new file, whose numbers mean other items.
    if corpus is None or corpus.db is not db or corpus.model is not model or corpus.is_mostly_deleted:
        corpus = Corpus(db, model)
    corpus.update()
    _loaded[index] = corpus
    return corpus


def _as_matrix(vectors: Sequence[bytes]) -> Packed:
    return np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), DIMENSIONS)
