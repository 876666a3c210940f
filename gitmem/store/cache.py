"""A SQLite file of derived data, which starts afresh when it is damaged or has another schema."""

import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from gitmem.errors import GitmemError
from gitmem.store.schema_version import user_version

T = TypeVar("T")
_DISK_ERRORS = (
    "SQLITE_FULL",
    "SQLITE_IOERR",
    "SQLITE_CANTOPEN",
    "SQLITE_READONLY",
)
_CUT_SHORT = "SQLITE_IOERR_SHORT_READ"
# Garbage can also pose as a huge length, or end up in the text of SQLite's own error.
_DAMAGE = (sqlite3.DatabaseError, MemoryError, UnicodeDecodeError)
_BUSY_SECONDS = 50


class Cache:
    """A connection to a file that can be deleted at any time, even while it is open. With no file it is in memory."""

    def __init__(self, file: Path | None, schema: str) -> None:
        self._file = file
        self._schema = schema
        self._db: sqlite3.Connection | None = None
        self._opened: tuple[int, int] | None = None

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Run `work` on the database. After damage it is run again on an empty one, so it must fill in what it
        lacks.
        """
        try:
            return work(self._connection())
        except _DAMAGE as error:
            if self._identity() == self._opened:  # else another process has already replaced it
                self._report_environment(error)
                self.discard()
        try:
            return work(self._connection())
        except sqlite3.DatabaseError as error:
            self._report_environment(error)
            raise

    def close(self) -> None:
        if self._db:
            self._db.close()
        self._db = None

    def discard(self) -> None:
        """Close the database and delete its files."""
        self.close()
        self._remove("-wal", "-shm", "")

    def _remove(self, *suffixes: str) -> None:
        for suffix in suffixes if self._file else ():
            Path(f"{self._file}{suffix}").unlink(missing_ok=True)

    def _report_environment(self, error: Exception) -> None:
        """Raise a clear error if the cause is a lock or the disk, which starting afresh would not mend."""
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise GitmemError(
                f"Another gitmem process is still writing {self._file}. Try again soon."
            ) from None
        if name.startswith(_DISK_ERRORS) and name != _CUT_SHORT:
            raise GitmemError(f"{self._file} cannot be used: {error}. Check that disk.") from None

    def _identity(self) -> tuple[int, int] | None:
        """Return what tells this file from a later one at the same path."""
        with suppress(FileNotFoundError, NotADirectoryError):
            if self._file:
                status = self._file.stat()
                return status.st_dev, status.st_ino
        return None

    def _connection(self) -> sqlite3.Connection:
        if self._db and self._identity() != self._opened:  # deleted or replaced under a long-lived process
            self.close()
        if self._db is None:
            if self._file:
                self._file.parent.mkdir(0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    self._file.touch(0o600, exist_ok=False)
                    self._remove("-wal", "-shm")  # a deleted file's, which another process may still hold
            db = sqlite3.connect(self._file or ":memory:", timeout=_BUSY_SECONDS, isolation_level=None)
            self._opened = self._identity()
            try:
                self._prepare(db)
            except BaseException:
                db.close()
                raise
            self._db = db
        return self._db

    def _prepare(self, db: sqlite3.Connection) -> None:
        """Create the tables in a new file, and refuse a file whose schema is another."""
        db.executescript("PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;")
        version = user_version(self._schema)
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
        for _ in range(100):  # this pragma does not wait for other connections
            with suppress(sqlite3.OperationalError):
                db.execute("PRAGMA journal_mode = WAL")
                return
            time.sleep(0.02)
