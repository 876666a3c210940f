"""Checks of what is made from memory (the indexes and the rules files), and of the files that are left out."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem import state
from gitmem.doctor.findings import Installation, Result, ok, problem
from gitmem.editors.rules_file import RULES_PATH, is_wanted, text_for, why_reduced
from gitmem.memory import lookup
from gitmem.project.projects import Project
from gitmem.search import embedding_files
from gitmem.store import layout
from gitmem.store.catalog import Catalog
from gitmem.text import count

if TYPE_CHECKING:
    from gitmem.index.index import Index


def index(here: Installation) -> Iterator[Result]:
    """Checks every database. Damage that SQLite cannot see is found by building this project's anew in memory."""
    from gitmem.index.index import Index

    if damaged := [file for file in here.home.cache.rglob("*.db") if not _passes_integrity_check(file)]:
        yield problem(f"{', '.join(map(str, damaged[:5]))} is damaged.", fix=partial(rebuild_indexes, here))
        return
    app, branches = here.app, lookup.branches_of(here.project)
    heads = app.store.repo.heads()
    fresh = Catalog(app.store.repo, None, heads.get)
    held = _contents(app.store.catalog, app.indexes.of(branches[0]), branches)
    if held == _contents(fresh, Index(fresh, branches[0], None), branches):
        yield ok(f"It holds what the branches do: {count(len(held[-1]), 'item')} here.")
    elif heads == app.store.repo.heads():
        yield problem("The index does not hold what the branches do.", fix=partial(rebuild_indexes, here))
    else:
        yield Result("skipped", "Memory changed during the check.")


def _passes_integrity_check(file: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", timeout=50, uri=True)) as db:
            return bool(db.execute("PRAGMA integrity_check").fetchone()[0] == "ok")
    except (sqlite3.DatabaseError, MemoryError, UnicodeDecodeError):
        return False


def _contents(catalog: Catalog, index: "Index", branches: list[str]) -> list[set[object]]:
    searchable = "SELECT id, text, status FROM offered WHERE number IN (SELECT rowid FROM words)"
    return [
        {entry for branch in branches for entry in catalog.entries(branch)},
        {repr(chat) for branch in branches for chat in catalog.chats(branch)},
        index.use(lambda db: set(db.execute(searchable))),
    ]


def rebuild_indexes(here: Installation) -> None:
    for file in here.home.cache.rglob("*.db"):
        file.unlink(missing_ok=True)
    here.app.refresh()


def embeddings(here: Installation) -> Iterator[Result]:
    """Having no model is a choice. A damaged one has no fix, since nothing is downloaded unasked."""
    if not (folder := embedding_files.find_folder()):
        yield ok(embedding_files.HINT)
    elif embedding_files.is_intact(folder):
        yield ok(f"The model in {folder} is intact.")
    else:
        yield problem(embedding_files.damaged(folder))


def rules_files(here: Installation) -> Iterator[Result]:
    """Compares each rules file in this checkout with what memory now gives."""
    app = here.app
    project, folder = here.project, here.workspace
    if state.UNINSTALLED.exists(here.home):
        yield Result("skipped", "gitmem is uninstalled.")
    elif not project or not folder or app.projects.privacy(project) == "off":
        yield Result("skipped", "This folder gets no rules file.")
    elif opened := [known for known in app.workspaces.folders() if known.is_relative_to(folder)]:
        for known in filter(Path.is_dir, opened):
            if (there := app.projects.at(known)) and there.branch == project.branch:
                yield _rules_file(here, there, known)
    else:
        yield Result("skipped", "This folder gets its rules file when the editor opens it.")


def _rules_file(here: Installation, project: Project, folder: Path) -> Result:
    from gitmem.rules import render
    from gitmem.rules.workspaces import file_text

    file, store = folder / RULES_PATH, here.app.store
    fix = partial(rewrite_rules, here, folder)
    if not is_wanted(folder):
        return ok(
            f"{folder} needs no rules file until Cursor opens it. The other editors get the rules by a hook."
        )
    with store.lock():  # a worker may be between its commit and the rules file
        if not file.is_file():
            return problem(f"{file} is missing.", fix=fix)
        wanted = render.render(store.catalog, project, store.config, render.health_line(here.home))
        if file.read_bytes() != text_for(folder, file_text(here.home, project, wanted)).encode():
            return problem(f"{file} is out of date, or was edited.", fix=fix)
    return ok(why_reduced(folder) or f"{file} is current.")


def rewrite_rules(here: Installation, folder: Path) -> None:
    app = here.app
    app.add_workspace(app.projects.at(folder))
    app.refresh()


def skipped_here(here: Installation, branches: list[str] | None = None) -> Iterator[Result]:
    """Names the memory files that cannot be read, by default of this project and global memory."""
    for branch in branches or lookup.branches_of(here.project):
        for path, fault in here.app.store.catalog.faults(branch):
            yield problem(
                f"{path} on {branch} is skipped: {fault}.",
                "Mend or delete it in a clone of your memory, push, and run `gitmem sync`.",
            )


def skipped_files(here: Installation) -> Iterator[Result]:
    """The same for every project that is used on this machine. All the others would take too long."""
    app = here.app
    branches = sorted({layout.GLOBAL, *lookup.branches_of(here.project), *app.workspaces.branches()})
    faults = list(skipped_here(here, branches))
    yield from faults
    if not faults:
        yield ok(f"Every file on {count(len(branches), 'branch', 'branches')} can be read.")


def ignore_files(here: Installation) -> Iterator[Result]:
    """Reads the ignore files of every workspace, since one that is unreadable changes what is captured."""
    from gitmem.redact.paths import IGNORE_FILES

    folders = dict.fromkeys(filter(None, [here.workspace, *here.app.workspaces.folders()]))
    files = [folder / name for folder in folders for name in IGNORE_FILES if os.path.lexists(folder / name)]
    unread = [(file, cause) for file in files if (cause := _why_unreadable(file))]
    for file, cause in unread:
        effect = "every file there counts as private" if os.path.isfile(file) else "it keeps nothing out"
        yield problem(f"{file} cannot be read ({cause}), so {effect}.", "Make it readable, or delete it.")
    if not unread:
        yield ok(f"{count(len(files), 'ignore file')} read.")


def _why_unreadable(file: Path) -> str:
    try:
        file.read_bytes()
    except OSError as error:
        return error.strerror or type(error).__name__
    return ""
