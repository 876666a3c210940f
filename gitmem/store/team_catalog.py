"""The part of the catalog that holds team memory. `gitmem.team.view` fills it from a checkout's files.

Each checkout's team memories are listed under a *team branch*, a name that git does not have. So every query of the
catalog works on them, and no word of theirs enters the repository.
"""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from gitmem.model import Memory, Source, Undone, digest
from gitmem.store.cache import Cache
from gitmem.store.catalog_rows import TABLES, Rows, insert, memory_rows

SCHEMA = """CREATE TABLE teams (branch TEXT PRIMARY KEY, project TEXT, top TEXT, inputs TEXT, head TEXT);
CREATE TABLE team_files (branch TEXT, path TEXT, stamp TEXT, checksum TEXT, id TEXT, memory TEXT, fault TEXT,
    PRIMARY KEY (branch, path));
CREATE INDEX team_files_by_id ON team_files (branch, id);
CREATE TABLE team_marks (branch TEXT, id TEXT, status TEXT, own TEXT, PRIMARY KEY (branch, id));
"""
_TABLES = (*TABLES, "team_files")  # those with rows for each file


class TeamFile(NamedTuple):
    """One file, as it was last read."""

    stamp: str
    checksum: str  # of its path, id and content, by which another checkout is spared parsing it
    id: str
    memory: Memory | None
    fault: str = ""


class Mark(NamedTuple):
    """Why a team memory is not given to this user's agent."""

    # forgotten (muted), superseded by another of the team's, or with `own`: duplicate, outdated or overruled
    status: str
    own: str = ""  # the user's memory that says the same, that it was shared from, or that contradicts it


class TeamCatalog:
    """The team branches in the catalog."""

    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def heads(self, project: str) -> dict[str, str]:
        """Return a project's team branches, each with a hash of what it gives."""
        return dict(self._rows("SELECT branch, head FROM teams WHERE project = ?", project))

    def tops(self) -> dict[str, str]:
        """Return the checkout of every team branch."""
        return dict(self._rows("SELECT branch, top FROM teams"))

    def inputs(self, branch: str) -> str:
        """Return the hash of all that a branch was made from. It is empty if there is no such branch."""
        return "".join(row[0] for row in self._rows("SELECT inputs FROM teams WHERE branch = ?", branch))

    def files(self, branch: str) -> dict[str, TeamFile]:
        sql = "SELECT path, stamp, checksum, id, memory, fault FROM team_files WHERE branch = ? ORDER BY path"
        return {
            path: TeamFile(stamp, checksum, name, _memory(memory), fault)
            for path, stamp, checksum, name, memory, fault in self._rows(sql, branch)
        }

    def memory(self, branch: str, memory_id: str) -> Memory | None:
        rows = self._rows("SELECT memory FROM team_files WHERE branch = ? AND id = ?", branch, memory_id)
        return _memory(rows[0][0]) if rows else None

    def error_marks(self, branch: str) -> list[str]:
        """Return the hashes of the errors that the team's fixes mend."""
        sql = """SELECT value FROM team_files, json_each(memory, '$.extra.errors')
            WHERE branch = ? AND memory LIKE '%"errors": ["%'"""
        return [mark for (marks,) in self._rows(sql, branch) for mark in marks.split()]

    def faults(self, branch: str) -> dict[str, str]:
        return dict(self._rows("SELECT path, fault FROM team_files WHERE branch = ? AND fault != ''", branch))

    def marks(self, branch: str) -> dict[str, Mark]:
        rows = self._rows("SELECT id, status, own FROM team_marks WHERE branch = ?", branch)
        return {name: Mark(status, own) for name, status, own in rows}

    def given(self, branch: str) -> dict[str, str]:
        """Return the id of each memory that has no mark, by its checksum."""
        sql = """SELECT checksum, id FROM team_files WHERE branch = ?1 AND fault = ''
            AND id NOT IN (SELECT id FROM team_marks WHERE branch = ?1)"""
        return dict(self._rows(sql, branch))

    def put(
        self,
        branch: str,
        project: str,
        top: str,
        inputs: str,
        files: Mapping[str, TeamFile],
        marks: Mapping[str, Mark],
    ) -> None:
        """Make a branch hold just these files and marks. Only the rows of files that differ are touched."""
        head = digest(*(each.checksum for each in files.values() if each.id not in marks))

        def write(db: sqlite3.Connection) -> None:
            with db:
                db.execute("BEGIN IMMEDIATE")
                self._put_files(db, branch, files)
                db.execute("DELETE FROM team_marks WHERE branch = ?", (branch,))
                rows = ((branch, name, *mark) for name, mark in marks.items())
                db.executemany("INSERT INTO team_marks VALUES (?, ?, ?, ?)", rows)
                db.execute("REPLACE INTO teams VALUES (?, ?, ?, ?, ?)", (branch, project, top, inputs, head))

        self._cache.use(write)

    def drop(self, branch: str) -> None:
        def write(db: sqlite3.Connection) -> None:
            with db:
                db.execute("BEGIN IMMEDIATE")
                for table in (*_TABLES, "team_marks", "teams"):
                    db.execute(f"DELETE FROM {table} WHERE branch = ?", (branch,))

        if self.inputs(branch):
            self._cache.use(write)

    def _put_files(self, db: sqlite3.Connection, branch: str, files: Mapping[str, TeamFile]) -> None:
        rows = db.execute("SELECT path, stamp, checksum FROM team_files WHERE branch = ?", (branch,))
        stored = {path: (stamp, checksum) for path, stamp, checksum in rows}
        for path in [path for path in stored if path not in files or files[path].checksum != stored[path][1]]:
            del stored[path]
            for table in _TABLES:
                db.execute(f"DELETE FROM {table} WHERE branch = ? AND path = ?", (branch, path))
        for path, each in files.items():
            if path not in stored:
                whole = json.dumps(asdict(each.memory)) if each.memory else ""
                added: Rows = [("team_files", (each.stamp, each.checksum, each.id, whole, each.fault))]
                insert(db, branch, path, added + (memory_rows(each.memory, str) if each.memory else []))
            elif each.stamp != stored[path][0]:
                db.execute(
                    "UPDATE team_files SET stamp = ? WHERE branch = ? AND path = ?",
                    (each.stamp, branch, path),
                )

    def _rows(self, sql: str, *values: object) -> list[Any]:
        return self._cache.use(lambda db: db.execute(sql, values).fetchall())


def _memory(stored: str) -> Memory | None:
    if not stored:
        return None
    fields = json.loads(stored)
    sources = [Source(**source | {"undone": Undone.NO}) for source in fields["sources"]]
    return Memory(**fields | {"sources": sources, "undone": Undone.NO})
