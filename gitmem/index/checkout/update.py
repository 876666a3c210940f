"""Keeps the index in step with a project's checkouts. An item that several of them hold is stored once."""

import os
import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.index.bm25 import CHECKOUT_WORDS
from gitmem.index.checkout.stamps import stamp_of
from gitmem.index.index import Index
from gitmem.index.items import Item
from gitmem.index.tables import add_item, remove_item
from gitmem.project.projects import Projects
from gitmem.text import printable

if TYPE_CHECKING:
    from gitmem.index.checkout.scan import Scan


def follow(projects: Projects, index: Index, workspaces: Callable[[], list[Path]]) -> None:
    """Index the docs and commits of a project's workspaces, and drop those of workspaces that are gone.

    When nothing has changed, this starts no process and reads no file of the checkout.
    """

    def work(db: sqlite3.Connection) -> None:
        folders = [at for at in map(str, workspaces()) if os.path.isdir(at) and printable(at) == at]
        known = {folder for (folder,) in db.execute("SELECT folder FROM checkouts")}
        for folder in folders:
            if folder not in known or _has_changed(db, folder):
                _update(projects, db, index.branch, folder)
        for folder in known.difference(folders):
            _store(db, index.branch, folder, None)

    if projects.privacy(projects.current(index.branch)) != "off":
        index.use(work)
    elif index.use(_has_ever_read_checkout):
        index.discard()  # deleted rows would leave their words behind


def _has_ever_read_checkout(db: sqlite3.Connection) -> bool:
    return bool(
        db.execute("SELECT items + removed FROM totals WHERE name = ?", (CHECKOUT_WORDS,)).fetchone()[0]
    )


def _has_changed(db: sqlite3.Connection, folder: str) -> bool:
    watched = db.execute("SELECT path, stamp FROM watched WHERE folder = ?", (folder,)).fetchall()
    return any(stamp_of(path) != stamp for path, stamp in watched)


def _update(projects: Projects, db: sqlite3.Connection, branch: str, folder: str) -> None:
    from gitmem.index.checkout.scan import Scan

    project = projects.at(Path(folder))  # another repository may have taken its place
    if not project or not project.checkout or project.branch != branch or projects.privacy(project) == "off":
        _store(db, branch, folder, None)
        return
    while not _store(db, branch, folder, Scan(db, folder, project.checkout)):
        pass


def _store(db: sqlite3.Connection, branch: str, folder: str, scan: "Scan | None") -> bool:
    """Replace what the index has for a folder by a scan, or by nothing.

    Return False, with nothing changed, if another process has meanwhile dropped a source that the scan counted on.
    """
    with db:
        db.execute("BEGIN IMMEDIATE")
        stored = {source for (source,) in db.execute("SELECT DISTINCT source FROM held")}
        if scan and not scan.held.keys() <= stored | scan.new.keys():
            return False
        for table in ("checkouts", "held", "watched"):
            db.execute(f"DELETE FROM {table} WHERE folder = ?", (folder,))
        if scan:
            db.execute("INSERT INTO checkouts VALUES (?, ?, ?)", (folder, str(scan.top), scan.head))
            db.executemany("INSERT INTO held VALUES (?, ?, ?)", ((folder, *it) for it in scan.held.items()))
            db.executemany(
                "INSERT INTO watched VALUES (?, ?, ?, ?)",
                ((folder, role, path, stamp) for path, (role, stamp) in scan.watched.items()),
            )
            for source, items in scan.new.items():
                numbers = [] if source in stored else [_find_or_add(db, branch, item) for item in items]
                db.executemany("INSERT OR IGNORE INTO parts VALUES (?, ?)", ((source, n) for n in numbers))
        _drop_unheld(db)
    return True


def _find_or_add(db: sqlite3.Connection, branch: str, item: Item) -> int:
    """Return an item's number, adding it if it is new. A section that an edit left alone keeps its vector."""
    statement = "SELECT number FROM items WHERE id = ? AND by = ? AND evidence = ? AND paths = ?"
    for (number,) in db.execute(statement, (item.id, item.by, item.evidence, item.paths)).fetchall():
        db.execute("UPDATE items SET position = ? WHERE number = ?", (item.position, number))
        return int(number)
    return add_item(db, branch, "", item)


def _drop_unheld(db: sqlite3.Connection) -> None:
    """Delete the docs and commits that no checkout holds any more."""
    db.execute("DELETE FROM parts WHERE source NOT IN (SELECT source FROM held)")
    statement = "SELECT number FROM items WHERE path = '' AND number NOT IN (SELECT number FROM parts)"
    for (number,) in db.execute(statement).fetchall():
        remove_item(db, number)
