"""A SQLite file of derived data, which starts afresh when it is damaged or has another schema."""

import sqlite3
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from gitmem.errors import GitmemError

T = TypeVar("T")
_ENVIRONMENT = (
    "SQLITE_BUSY",
    "SQLITE_LOCKED",
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_CANTOPEN",
    "SQLITE_READONLY",
)


class Cache:
    def __init__(self, file: Path | None, schema: str) -> None:
        """With no file, it lives in memory."""
        self._file = file
        self._schema = schema
        self._db: sqlite3.Connection | None = None

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """`work` must fill in whatever it finds missing: after damage it is called again on an empty file."""
        try:
            return work(self._connection())
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "").startswith(_ENVIRONMENT):
                raise GitmemError(f"{self._file} cannot be used: {error}. Check that disk.") from None
            self.discard()
            return work(self._connection())

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def discard(self) -> None:
        self.close()
        for suffix in ("", "-wal", "-shm") if self._file else ():
            Path(f"{self._file}{suffix}").unlink(missing_ok=True)

    def _connection(self) -> sqlite3.Connection:
        if self._db is None:
            if self._file:
                self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(self._file or ":memory:", timeout=50, isolation_level=None)
            self._prepare(self._db)
        return self._db

    def _prepare(self, db: sqlite3.Connection) -> None:
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;")
        version = zlib.crc32(self._schema.encode()) >> 1
        if db.execute("PRAGMA user_version").fetchone()[0] == version:
            return
        with db:
            db.execute("BEGIN IMMEDIATE")
            found = db.execute("PRAGMA user_version").fetchone()[0]
            if found == 0:
                for statement in self._schema.split(";\n"):
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {version}")
            elif found != version:
                raise sqlite3.DatabaseError("another release wrote it")
        db.execute("PRAGMA journal_mode = WAL")
