"""One project's index, with global memory in it, following the branch heads by their tree diffs.

Each project has a file of its own, so that its ranking and its speed owe nothing to the others.
"""

import sqlite3
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from gitmem.index import items, terms
from gitmem.index.items import SUMMARY, Item
from gitmem.index.outdated import MOST_STATEMENTS, echoing_turns, note_wordings, outdated_turns
from gitmem.model import Memory, Note, PartialNote, Undone, stamp
from gitmem.store import layout, records
from gitmem.store.cache import Cache
from gitmem.store.catalog import Catalog
from gitmem.store.future_times import Dating, horizon
from gitmem.store.status import Link

T = TypeVar("T")
Progress = Callable[[list[str]], Iterable[str]]

# Read through the view `findable`: it leaves out what was undone, and adds the status. `offered` is the part
# of it that comes from memory. Docs and commits have no `path`; gitmem.index.checkout fills their tables. Their
# terms are kept apart, so that a long manual does not make a chat's words look common to the prompt hook.
_SCHEMA = """
CREATE TABLE heads (branch TEXT PRIMARY KEY, head TEXT, followed TEXT);
CREATE TABLE wordings (branch TEXT, id TEXT, text TEXT, PRIMARY KEY (branch, id, text));
CREATE TABLE files (branch TEXT, path TEXT, blob TEXT, PRIMARY KEY (branch, path));
CREATE TABLE items (number INTEGER PRIMARY KEY AUTOINCREMENT, branch TEXT, path TEXT, id TEXT, kind TEXT,
    text TEXT, chat TEXT, turn TEXT, position INT, said TEXT, paths TEXT, by TEXT, confidence REAL, evidence TEXT);
CREATE INDEX items_by_path ON items (path);
CREATE INDEX items_by_id ON items (id);
CREATE INDEX items_by_chat ON items (chat, position);
CREATE INDEX items_by_file ON items (paths) WHERE paths > '';
CREATE TABLE vectors (number INTEGER PRIMARY KEY, vector BLOB);
CREATE TABLE vocabulary (number INTEGER PRIMARY KEY, word TEXT UNIQUE, vector BLOB);
CREATE VIRTUAL TABLE words USING fts5 (terms, cited, content = '', tokenize = 'porter unicode61 remove_diacritics 2');
CREATE VIRTUAL TABLE cited_words USING fts5 (terms, content = '', tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TABLE cited_counts AS SELECT 0 AS added, 0 AS removed;
CREATE TABLE checkouts (folder TEXT PRIMARY KEY, top TEXT, head TEXT);
CREATE TABLE watched (folder TEXT, role TEXT, path TEXT, stamp TEXT, PRIMARY KEY (folder, role, path)) WITHOUT ROWID;
CREATE TABLE held (folder TEXT, source TEXT, path TEXT, PRIMARY KEY (folder, source)) WITHOUT ROWID;
CREATE TABLE parts (source TEXT, number INT, PRIMARY KEY (number, source)) WITHOUT ROWID;
CREATE TABLE marks (chat TEXT, name TEXT, status TEXT, successor TEXT, PRIMARY KEY (chat, name)) WITHOUT ROWID;
CREATE VIEW findable AS SELECT items.*, coalesce(status, 'active') AS status, coalesce(successor, '') AS successor
    FROM items LEFT JOIN marks
    ON marks.chat = iif(position < 0, '', items.chat) AND name = iif(position < 0, id, turn)
    WHERE status IS NOT 'forgotten';
CREATE VIEW offered AS SELECT * FROM findable WHERE kind NOT IN ('doc', 'commit');
"""
# `words` keeps no text, and deleting from it takes the very terms that went in. So any change to the code
# that makes them is a change of schema.
_RECIPE = zlib.crc32(b"".join(Path(module.__file__ or "").read_bytes() for module in (items, terms)))


class Index:
    def __init__(self, catalog: Catalog, branch: str, file: Path | None, progress: Progress = iter) -> None:
        """It shows the heads that `catalog` shows. With no file, it lives in memory."""
        self.branch = branch
        self._branches = list(dict.fromkeys([branch, layout.GLOBAL]))
        self._catalog = catalog
        self._cache = Cache(file, f"{_SCHEMA}-- {_RECIPE}")
        self.progress = progress
        self.follow_checkouts: Callable[[], None] = lambda: None  # a search calls it first

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Calls `work` on the index once it is current."""

        def when_current(db: sqlite3.Connection) -> T:
            self._follow(db)
            return work(db)

        return self._cache.use(when_current)

    def update(self) -> None:
        self.use(bool)

    def close(self) -> None:
        self._cache.close()

    def discard(self) -> None:
        self._cache.discard()

    def _follow(self, db: sqlite3.Connection) -> None:
        def heads() -> dict[str, str | None]:
            return {branch: self._catalog.head_of(branch) for branch in self._branches}

        def known() -> dict[str, str | None]:
            """Once the clock has been put back, all is read anew: some of it may now lie in the future."""
            return dict(db.execute("SELECT branch, iif(followed > ?, '', head) FROM heads", (horizon(),)))

        if known() == heads():
            return
        with db:
            db.execute("BEGIN IMMEDIATE")
            old, new = known(), heads()
            if old == new:
                return
            for branch, head in new.items():
                if old.get(branch) == "":
                    db.execute("UPDATE files SET blob = '' WHERE branch = ?", (branch,))
                changed = self._changed(db, branch, old.get(branch), head)
                changed |= self._later_files(branch, changed)
                dating = Dating(self._catalog.repo, head)
                for path in self.progress(sorted(changed, key=layout.reading_order)):
                    self._replace(db, branch, path, changed[path], dating)
                note_wordings(db, self._catalog.repo, branch, old.get(branch), head)
                db.execute("REPLACE INTO heads VALUES (?, ?, ?)", (branch, head, stamp()))
            db.execute("DELETE FROM marks")
            db.executemany("REPLACE INTO marks VALUES (?, ?, ?, ?)", self._marks(db))

    def _changed(
        self, db: sqlite3.Connection, branch: str, old: str | None, new: str | None
    ) -> dict[str, str | None]:
        repo = self._catalog.repo
        if old and repo.has(old):
            return {path: blob for path, _, blob in repo.diff(old, new)}
        known = dict(db.execute("SELECT path, blob FROM files WHERE branch = ?", (branch,)))
        present = {path: blob for path, _, blob in repo.diff(None, new)}
        return {path: present.get(path) for path in known | present if known.get(path) != present.get(path)}

    def _later_files(self, branch: str, changed: Iterable[str]) -> dict[str, str]:
        """When a part of a long chat changes, the positions in all its later files may shift."""
        parts = sorted(filter(layout.part_number, changed), key=layout.reading_order, reverse=True)
        earliest = {key: layout.reading_order(path) for path in parts if (key := layout.key_of(path))}
        return {
            path: blob
            for key, start in earliest.items()
            for path, blob in self._catalog.files(branch, key).items()
            if layout.reading_order(path) > start
        }

    def _replace(
        self, db: sqlite3.Connection, branch: str, path: str, blob: str | None, dating: Dating
    ) -> None:
        """Only the items that differ are touched, so one more turn costs the same in a long chat."""
        record = records.read(self._catalog.repo, {path: blob}) if blob and layout.key_of(path) else None
        wanted = set(
            items.of_memory(record)
            if isinstance(record, Memory)
            else items.of_note(record, _first_position(db, branch, record))
            if isinstance(record, Note)
            else []
        )
        wanted = {item._replace(said=dating.of(path, item.said)) for item in wanted}
        columns = ", ".join(Item._fields)
        rows = db.execute(
            f"SELECT number, {columns} FROM items WHERE path = ? AND branch = ?", (path, branch)
        )
        for number, *fields in rows.fetchall():
            if (item := Item(*fields)) in wanted:
                wanted.remove(item)
            else:
                remove_item(db, number, item)
        for item in sorted(wanted, key=lambda item: item.position):
            add_item(db, branch, path, item)
        db.execute("REPLACE INTO files VALUES (?, ?, ?)", (branch, path, blob))

    def _marks(self, db: sqlite3.Connection) -> list[tuple[str, str, str, str]]:
        """What is not simply active: memories by id, and turns by chat and key. Later rows prevail.

        A turn that taught what was undone goes whole, since the agent's reply tends to repeat the user's words.
        """
        marked, hidden = [], []
        for branch in self._branches:
            statuses = self._catalog.statuses(branch)
            successors = _successors(self._catalog.links(branch), statuses)
            statuses = {name: status for name, status in statuses.items() if status != "forgotten"}
            marked += [("", name, status, successors.get(name, "")) for name, status in statuses.items()]
            for chat, turn, holding in sorted(set(outdated_turns(db, self._catalog, branch, successors))):
                marked += [(chat, turn, "superseded", holding), (chat, SUMMARY, "superseded", holding)]
            replaced = [name for name, status in statuses.items() if status == "superseded"]
            for name, chat, turn, undone in sorted(self._catalog.cited_turns(branch, replaced)):
                if not undone.keeps_out:
                    marked.append((chat, turn, "superseded", successors.get(name, "")))
                    marked.append((chat, SUMMARY, "superseded", successors.get(name, "")))
                elif undone != Undone.MOVED:
                    hidden += [(chat, turn, "forgotten", ""), (chat, SUMMARY, "forgotten", "")]
            echoes = echoing_turns(db, self._catalog.rejected(branch, MOST_STATEMENTS))
            hidden += [(chat, turn, "forgotten", "") for chat, turn in sorted(echoes)]
        return marked + hidden


def _first_position(db: sqlite3.Connection, branch: str, note: Note) -> int:
    """Where the passages of one file of a note begin. The files before it have been indexed already."""
    for number in range(note.parts_before if isinstance(note, PartialNote) else 0, 0, -1):
        statement = "SELECT max(position) FROM items INDEXED BY items_by_path WHERE path = ? AND branch = ?"
        if last := db.execute(statement, (layout.part_path(note.path, number), branch)).fetchone()[0]:
            return int(last) + 1
    return 1


def add_item(db: sqlite3.Connection, branch: str, path: str, item: Item) -> int:
    added = db.execute(f"INSERT INTO items VALUES (NULL, ?, ?{', ?' * len(item)})", (branch, path, *item))
    number, found_by = added.lastrowid or 0, item.terms
    for table, column in _places_of_terms(item):
        db.execute(f"INSERT INTO {table} (rowid, {column}) VALUES (?, ?)", (number, found_by))
    if item.kind in items.CITED_KINDS:
        db.execute("UPDATE cited_counts SET added = added + 1")
    return number


def remove_item(db: sqlite3.Connection, number: int, item: Item) -> None:
    db.execute("DELETE FROM items WHERE number = ?", (number,))
    db.execute("DELETE FROM vectors WHERE number = ?", (number,))
    for table, column in _places_of_terms(item):
        statement = f"INSERT INTO {table} ({table}, rowid, {column}) VALUES ('delete', ?, ?)"
        db.execute(statement, (number, item.terms))
    if item.kind in items.CITED_KINDS:
        db.execute("UPDATE cited_counts SET removed = removed + 1")


def _places_of_terms(item: Item) -> list[tuple[str, str]]:
    is_cited = item.kind in items.CITED_KINDS
    return [("words", "cited"), ("cited_words", "terms")] if is_cited else [("words", "terms")]


def _successors(links: list[Link], statuses: dict[str, str]) -> dict[str, str]:
    """For each superseded memory, the one that holds in its place, however many came between."""
    replaced: dict[str, list[str]] = {}
    for link in sorted(links):
        if link.type == "supersedes" and statuses.get(link.target) in ("superseded", "forgotten"):
            replaced.setdefault(link.id, []).append(link.target)
    successors: dict[str, str] = {}
    for holding in (name for name in replaced if statuses.get(name) not in ("superseded", "forgotten")):
        waiting = list(replaced[holding])
        while waiting:
            if (name := waiting.pop()) not in successors:
                successors[name] = holding
                waiting += replaced.get(name, [])
    return successors
