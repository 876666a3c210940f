"""A database of the fingerprints of every secret that this machine has met. It holds none of the values."""

import hashlib
import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from gitmem.patterns import pattern
from gitmem.redact.known import SHORTEST, is_whole_word
from gitmem.redact.text import Span, fold

T = TypeVar("T")

EVERYWHERE = ""
_SCHEMA = """
CREATE TABLE IF NOT EXISTS salt (only INTEGER PRIMARY KEY, salt BLOB);
CREATE TABLE IF NOT EXISTS secrets (anchor INT, scope INT, offset INT, length INT, digest INT,
    PRIMARY KEY (anchor, scope, offset, length, digest)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS stored (digest INTEGER PRIMARY KEY);
"""
_RUN = pattern(r"[a-z0-9]+|[^\x00-\x7f\W]+")
# A run that follows an escape such as \n or %3D, or a flag such as -p, with nothing between.
_GLUED_RUN = pattern(r"(?:\\[nrt]|%[0-9a-f]{2}|-[pu])([a-z0-9]+)")
_MOST_PER_KEY = 32


class Registry:
    """Finds known values in a text, at a cost that does not depend on how many there are.

    Each value is filed under a key (the column `anchor`), which is a hash of its longest run of letters and
    digits. So a text takes one lookup for each of its distinct runs. A value is known in a scope: EVERYWHERE, or
    a name such as a chat's.
    """

    def __init__(self, path: Path, on_damage: Callable[[], None] = lambda: None) -> None:
        self._path = path
        self._on_damage = on_damage
        self._salt = b""

    def find(self, text: str, scopes: Iterable[str]) -> list[Span]:
        """The spans of the values that are known in any of these scopes."""
        folded = fold(text)
        found: list[Span] = self._read(lambda db: list(self._matches(db, folded, scopes)), [])
        return [span for span in found if is_whole_word(folded, span)]

    def lacking(self, values: Iterable[str], scope: str) -> set[str]:
        """Those of the values that are not yet known in this scope."""
        wanted = set(values)
        return self._read(lambda db: {v for v in wanted if not self._has(db, fold(v), scope)}, wanted)

    def add(self, values: Iterable[tuple[str, str]]) -> None:
        """Records pairs of a value and its scope."""
        pairs = {(fold(value), scope) for value, scope in values if len(value) >= SHORTEST}

        def insert(db: sqlite3.Connection) -> None:
            for value, scope in pairs:
                if not self._has(db, value, scope):
                    self._insert(db, value, scope)

        if pairs:
            self._use(insert)

    def note_stored(self, words: Iterable[str]) -> None:
        """Records words that went into the store unmasked, in case one turns out to be a secret."""
        if folded := set(map(fold, words)):
            statement = "INSERT OR IGNORE INTO stored VALUES (?)"
            self._use(lambda db: db.executemany(statement, [(self._hash(word),) for word in folded]))

    def were_stored(self, values: Iterable[str]) -> set[str]:
        """Those of the values that `note_stored` has recorded."""
        query = "SELECT 1 FROM stored WHERE digest = ?"
        return self._read(
            lambda db: {value for value in values if db.execute(query, [self._hash(fold(value))]).fetchone()},
            set(),
        )

    def _has(self, db: sqlite3.Connection, value: str, scope: str) -> bool:
        return (0, len(value)) in self._matches(db, value, [scope])

    def _insert(self, db: sqlite3.Connection, value: str, scope: str) -> None:
        """Files the value under its longest run whose key is not yet full."""
        for run in sorted(_RUN.finditer(value), key=lambda run: -len(run[0])):
            place = self._key_of(run[0]), self._hash(scope)
            (taken,) = db.execute(
                "SELECT count(*) FROM secrets WHERE anchor = ? AND scope = ?", place
            ).fetchone()
            if taken < _MOST_PER_KEY:
                row = *place, run.start(), len(value), self._hash(value)
                db.execute("INSERT OR IGNORE INTO secrets VALUES (?, ?, ?, ?, ?)", row)
                return

    def _matches(self, db: sqlite3.Connection, text: str, scopes: Iterable[str]) -> Iterator[Span]:
        starts = defaultdict(list)
        for runs, group in ((_RUN, 0), (_GLUED_RUN, 1)):
            for run in runs.finditer(text):
                starts[run[group]].append(run.start(group))
        starts_by_key: defaultdict[int, list[int]] = defaultdict(list)
        for word, places in starts.items():
            starts_by_key[self._key_of(word)] += places
        rows = db.execute(
            "SELECT anchor, offset, length, digest FROM secrets WHERE anchor IN (SELECT value FROM json_each(?))"
            " AND scope IN (SELECT value FROM json_each(?))",
            [json.dumps(list(starts_by_key)), json.dumps(list(map(self._hash, scopes)))],
        )
        for key, offset, length, digest in rows.fetchall():
            for start in (place - offset for place in starts_by_key[key] if place >= offset):
                if self._hash(text[start : start + length]) == digest:
                    yield start, start + length

    def _hash(self, text: str) -> int:
        data = text.encode("utf-8", "surrogatepass")
        return int.from_bytes(hashlib.blake2b(data, key=self._salt, digest_size=8).digest(), signed=True)

    def _key_of(self, run: str) -> int:
        """A hash that is kept short, so that it says little about that part of the value."""
        return self._hash(run) & 0xFFFFFF

    def _read(self, work: Callable[[sqlite3.Connection], T], empty: T) -> T:
        return self._use(work) if self._path.exists() else empty

    def _use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Runs the work in a transaction. A damaged file is reported through `on_damage`, and started anew."""
        try:
            return self._transaction(work)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise OSError(None, str(error), str(self._path)) from error  # busy, read-only or full
        self._path.unlink(missing_ok=True)
        self._on_damage()
        return self._transaction(work)

    def _transaction(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if not self._path.exists():
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._path.touch(0o600)
        with closing(sqlite3.connect(self._path, timeout=30)) as db, db:
            db.executescript(_SCHEMA)
            if not db.execute("SELECT 1 FROM salt").fetchone():
                db.execute("INSERT OR IGNORE INTO salt VALUES (1, ?)", [os.urandom(32)])
            (self._salt,) = db.execute("SELECT salt FROM salt").fetchone()
            return work(db)
