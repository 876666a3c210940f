"""Keeps one project's index in step with its memory branch and with global memory, by the diffs of their trees.

Each project has a file of its own, so that its ranking and its speed do not depend on the others.
"""

import sqlite3
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from gitmem.index import forgotten, items, outdated, team
from gitmem.index.items import Item
from gitmem.index.schema import versioned_schema
from gitmem.index.tables import add_item, remove_item
from gitmem.model import Memory, Note, PartialNote, stamp
from gitmem.store import layout, records
from gitmem.store.cache import Cache
from gitmem.store.catalog import Catalog
from gitmem.store.future_times import Dating, horizon

T = TypeVar("T")
Progress = Callable[[list[str]], Iterable[str]]  # wraps a list of work, to show a progress bar


class Index:
    """The index at the heads that `catalog` shows. With no file, it lives in memory.

    Of the team memories in it, it shows those of the checkout that has this `team_branch`.
    """

    def __init__(
        self,
        catalog: Catalog,
        branch: str,
        file: Path | None,
        progress: Progress = iter,
        team_branch: str = "",
    ) -> None:
        self._team_branch = team_branch
        self.branch = branch
        self._branches = list(dict.fromkeys([branch, layout.GLOBAL]))
        self._catalog = catalog
        self._cache = Cache(file, versioned_schema())
        self.progress = progress

    def use(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Bring the index up to date and call `work` on it. If it proves damaged, rebuild it and call again."""

        def when_current(db: sqlite3.Connection) -> T:
            self._catch_up(db)
            team.catch_up(db, self._catalog, self.branch)
            team.show_only(db, self._team_branch)
            return work(db)

        return self._cache.use(when_current)

    def update(self) -> None:
        self.use(bool)

    def close(self) -> None:
        self._cache.close()

    def discard(self) -> None:
        """Delete the file. The next use rebuilds it."""
        self._cache.discard()

    def _catch_up(self, db: sqlite3.Connection) -> None:
        def heads() -> dict[str, str | None]:
            return {branch: self._catalog.head_of(branch) for branch in self._branches}

        def known() -> dict[str, str | None]:
            """A head is empty if the clock was put back since it was read: its times may now be in the future."""
            return dict(db.execute("SELECT branch, iif(followed > ?, '', head) FROM heads", (horizon(),)))

        if known() == heads():
            return
        with db:
            db.execute("BEGIN IMMEDIATE")
            old, new = known(), heads()  # again: another process may have done the work meanwhile
            if old == new:
                return
            for branch, head in new.items():
                if old.get(branch) == "":
                    db.execute("UPDATE files SET blob = '' WHERE branch = ?", (branch,))
                changed = self._changed_files(db, branch, old.get(branch), head)
                changed |= self._later_files(branch, changed)
                dating = Dating(self._catalog.repo, head)
                for path in self.progress(sorted(changed, key=layout.reading_order)):
                    self._index_file(db, branch, path, changed[path], dating)
                outdated.record_wordings(db, self._catalog.repo, branch, old.get(branch), head)
                db.execute("REPLACE INTO heads VALUES (?, ?, ?)", (branch, head, stamp()))
            dating = Dating(self._catalog.repo, new[self.branch])
            for chat in sorted(forgotten.update(db, self._catalog, self._branches)):
                files = self._catalog.files(self.branch, ("note", layout.note_key(chat)))
                for path in sorted(files, key=layout.reading_order):
                    self._index_file(db, self.branch, path, files[path], dating)
            db.execute("DELETE FROM marks")
            db.executemany(
                "REPLACE INTO marks VALUES (?, ?, ?, ?, ?, ?)",
                outdated.marks(db, self._catalog, self._branches),
            )

    def _changed_files(
        self, db: sqlite3.Connection, branch: str, old: str | None, new: str | None
    ) -> dict[str, str | None]:
        """Return the new blob of each path that changed, or None if it was deleted."""
        repo = self._catalog.repo
        if old and repo.has(old):
            return {path: blob for path, _, blob in repo.diff(old, new)}
        # There is no old commit to compare with, as after a purge, so each file is compared with its row.
        known = dict(db.execute("SELECT path, blob FROM files WHERE branch = ?", (branch,)))
        present = {path: blob for path, _, blob in repo.diff(None, new)}
        return {path: present.get(path) for path in known | present if known.get(path) != present.get(path)}

    def _later_files(self, branch: str, changed: Iterable[str]) -> dict[str, str]:
        """Return the files of a long chat that follow a changed one, since their passages' positions may shift."""
        parts = sorted(filter(layout.part_number, changed), key=layout.reading_order, reverse=True)
        earliest = {key: layout.reading_order(path) for path in parts if (key := layout.key_of(path))}
        return {
            path: blob
            for key, start in earliest.items()
            for path, blob in self._catalog.files(branch, key).items()
            if layout.reading_order(path) > start
        }

    def _index_file(
        self, db: sqlite3.Connection, branch: str, path: str, blob: str | None, dating: Dating
    ) -> None:
        """Replace one file's items. Only those that differ are touched, so a turn costs the same in a long chat."""
        record = records.read(self._catalog.repo, {path: blob}) if blob and layout.key_of(path) else None
        db.execute("DELETE FROM unstruck WHERE path = ?", (path,))
        if isinstance(record, Note):
            record = forgotten.strike(db, path, record)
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
                remove_item(db, number)
        for item in sorted(wanted, key=lambda item: item.position):
            add_item(db, branch, path, item)
        db.execute("REPLACE INTO files VALUES (?, ?, ?)", (branch, path, blob))


def _first_position(db: sqlite3.Connection, branch: str, note: Note) -> int:
    """Return where the passages of one file of a chat begin. The files before it have been indexed already."""
    for number in range(note.parts_before if isinstance(note, PartialNote) else 0, 0, -1):
        statement = "SELECT max(position) FROM items INDEXED BY items_by_path WHERE path = ? AND branch = ?"
        if last := db.execute(statement, (layout.part_path(note.path, number), branch)).fetchone()[0]:
            return int(last) + 1
    return 1
