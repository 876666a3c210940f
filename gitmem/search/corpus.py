"""An index as arrays with a row per item, kept in memory between searches and extended as the index grows."""

import sqlite3
import zlib
from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from gitmem.index.index import Index
from gitmem.index.items import ITEM_KINDS
from gitmem.search.embedding import DIMENSIONS, Packed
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
    "lot": np.uint32,  # breaks ties alike on every machine
}
_NEW_ITEMS = """SELECT number, coalesce(julianday(said), 0), position, length(text), branch = ?, kind,
    CASE WHEN chat > '' THEN chat WHEN kind = 'doc' THEN paths WHEN kind = 'commit' THEN turn ELSE id END,
    id, vector FROM vectors JOIN items USING (number) WHERE number > ? ORDER BY number"""
_STATE = """SELECT head FROM heads UNION ALL SELECT max(number) FROM vectors
    UNION ALL SELECT removed FROM cited_counts"""
_MARKED = """SELECT number, status FROM marks CROSS JOIN items
    ON items.chat = marks.chat AND turn = name AND position >= 0
    UNION ALL SELECT number, status FROM marks CROSS JOIN items ON id = name AND position < 0 WHERE marks.chat = ''"""


class Corpus:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.columns: dict[str, NDArray[Any]] = {name: np.empty(0, kind) for name, kind in _COLUMNS.items()}
        self.chats: dict[str, int] = {}  # a doc, a commit and a memory that no chat taught count as chats
        self.words: list[str] = []
        self.word_vectors: Packed = np.empty((0, DIMENSIONS), np.int8)
        self.vectors: Packed = np.empty((0, DIMENSIONS), np.int8)  # with spare rows at the end
        self._stored: Mask = np.empty(0, np.bool_)
        self._state: object = None

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns[column]

    @property
    def is_mostly_gone(self) -> bool:
        return len(self) > 2 * int(np.count_nonzero(self._stored))

    def of_kinds(self, kinds: Sequence[str]) -> Mask:
        return np.isin(self["kind"], [_KINDS[kind] for kind in kinds if kind in _KINDS])

    def rows_of(self, numbers: Sequence[int] | NDArray[np.int64]) -> Rows:
        """-1 for an item that is not offered."""
        rows: Rows = self._row_by_number.take(np.asarray(numbers, np.intp), mode="clip")
        return rows

    def select(self, source: str, *values: object) -> Rows:
        """The offered rows among `SELECT rowid FROM <source>`."""
        rows = self.rows_of(self._numbers(source, *values))
        return rows[rows >= 0]

    def follow(self) -> None:
        state = self.db.execute(_STATE).fetchall()
        if state == self._state:
            return
        try:
            self._read_items()
            self._read_words()
            self._read_standing()
        except (TypeError, ValueError, KeyError, AttributeError, OverflowError) as error:
            raise sqlite3.DatabaseError("it holds what was never written") from error
        self._line_up()
        self._state = state

    def _numbers(self, source: str, *values: object) -> NDArray[np.int64]:
        # One string crosses from SQLite ten times as fast as a tuple for each row.
        (joined,) = self.db.execute(f"SELECT group_concat(rowid) FROM {source}", values).fetchone()
        return np.fromstring(joined or "", np.int64, sep=",")

    def _read_items(self) -> None:
        last, filled = int(self["number"].max(initial=0)), len(self)
        (added,) = self.db.execute("SELECT count(*) FROM vectors WHERE number > ?", (last,)).fetchone()
        if filled + added > len(self.vectors):
            grown = np.empty(((filled + added) * 3 // 2, DIMENSIONS), np.int8)
            grown[:filled] = self.vectors[:filled]
            self.vectors = grown
        parts = {name: [column] for name, column in self.columns.items()}
        found = self.db.execute(_NEW_ITEMS, (layout.GLOBAL, last))
        while rows := found.fetchmany(2000):
            *plain, kinds, chats, ids, vectors = zip(*rows, strict=True)
            coded = (
                [_KINDS[kind] for kind in kinds],
                [self.chats.setdefault(chat, len(self.chats)) for chat in chats],
                [zlib.crc32(name.encode()) for name in ids],
            )
            for (name, kind), values in zip(_COLUMNS.items(), (*plain, *coded), strict=True):
                parts[name].append(np.array(values, kind))
            self.vectors[filled : filled + len(rows)] = _unpacked(vectors)
            filled += len(rows)
        self.columns = {name: np.concatenate(arrays) for name, arrays in parts.items()}
        self._stored = np.concatenate([self._stored, np.ones(filled - len(self), np.bool_)])

    def _read_words(self) -> None:
        statement = "SELECT word, vector FROM vocabulary WHERE number > ? ORDER BY number"
        if rows := self.db.execute(statement, (len(self.words),)).fetchall():
            self.word_vectors = np.concatenate([self.word_vectors, _unpacked([vector for _, vector in rows])])
            self.words += [str(word) for word, _ in rows]

    def _read_standing(self) -> None:
        numbers = self["number"]
        (self.indexed,) = self.db.execute("SELECT count(*) FROM items").fetchone()
        if self.indexed != np.count_nonzero(self._stored):
            self._stored = np.isin(numbers, self._numbers("items INDEXED BY items_by_id"))
        marks = self.db.execute(_MARKED).fetchall()
        self.superseded = np.isin(numbers, [number for number, status in marks if status == "superseded"])
        hidden = np.isin(numbers, [number for number, status in marks if status == "forgotten"])
        self.offered: Mask = self._stored & ~hidden
        self.count = int(np.count_nonzero(self.offered))
        self._row_by_number = np.full(int(numbers.max(initial=0)) + 2, -1, np.intp)
        self._row_by_number[numbers[self.offered]] = np.flatnonzero(self.offered)

    def _line_up(self) -> None:
        """Passages take slots in the order of their chats. Empty slots keep chats and memories apart."""
        rows = np.flatnonzero(self.offered)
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


_warm: WeakKeyDictionary[Index, Corpus] = WeakKeyDictionary()


def corpus_of(index: Index, db: sqlite3.Connection) -> Corpus:
    """A new connection may be to a new file, whose numbers mean other items."""
    corpus = _warm.pop(index, None)
    if corpus is None or corpus.db is not db or corpus.is_mostly_gone:
        corpus = Corpus(db)
    corpus.follow()
    _warm[index] = corpus
    return corpus


def _unpacked(vectors: Sequence[bytes]) -> Packed:
    return np.frombuffer(b"".join(vectors), np.int8).reshape(len(vectors), DIMENSIONS)
