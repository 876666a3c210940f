"""A program that describes workspaces to a hook: `python -m gitmem.answers.survey HOME FOLDER...`.

A hook runs it for folders that the worker has not yet seen, since a hook cannot open the store itself.
"""

import json
import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

from gitmem import patterns
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.index.location import index_file
from gitmem.project.projects import Project, Projects
from gitmem.rules import moments, render
from gitmem.rules.workspaces import describe
from gitmem.store import layout
from gitmem.store.catalog import Catalog
from gitmem.store.store import Store
from gitmem.team.folder import MANY_FILES, Listing

_QUICK_TO_INDEX = 200  # chats and memories


def main(home: Home, folders: list[str]) -> None:
    """Print a line of JSON for each workspace, and another once its index is current.

    The rules come first so that the hook has them even if it must end this process. No lock is taken and no
    state is written.
    """
    store = Store(home)
    if _is_being_written(home.cache / "catalog.db"):  # building one in memory beats waiting for it
        store.catalog = Catalog(store.repo, None, store.repo.head)
    projects, entries = Projects(store), []
    for folder in folders:
        project = projects.at(Path(folder))
        if project and projects.privacy(project) != "off":
            if _has_much_to_parse(store.catalog, project):
                # A catalog at fixed heads shows no team memory.
                own = Catalog(store.repo, home.cache / "catalog.db", store.repo.heads().get)
                rendered = render.render(own, project, store.config)
                early = {"folder": folder, "rules": rendered.text, "searchable": False}
                print(json.dumps(describe(own, project, rendered) | early), flush=True)
            rendered = render.render(store.catalog, project, store.config)
            entry = describe(store.catalog, project, rendered) | {"folder": folder, "rules": rendered.text}
            with suppress(OSError):
                entry["table"] = moments.save(home, folder, project, rendered)
                moments.save_errors(home, folder, store.catalog, project)
            entries.append(entry)
            print(json.dumps(entries[-1] | {"searchable": False}), flush=True)
    for entry in entries:
        if _make_searchable(store, entry["branch"]):
            print(json.dumps(entry), flush=True)


def _has_much_to_parse(catalog: Catalog, project: Project) -> bool:
    """Whether a checkout has so many unread team files that the user's own rules should not wait for them."""
    is_unread = project.checkout and not catalog.team.inputs(project.team_branch)
    return bool(
        project.checkout and is_unread and len(Listing(str(project.checkout.top)).stamps) > MANY_FILES
    )


def _make_searchable(store: Store, branch: str) -> bool:
    """Bring the index up to date if that is quick, and return whether it is current.

    An index that is behind must not be searched, since it may offer what has been undone.
    """
    file, catalog = Path(index_file(str(store.home.path), branch)), store.catalog
    if _indexed_heads(file) == _heads(catalog, branch):
        return True
    teams = catalog.team.heads(branch)
    size = catalog.count_chats(branch) + sum(map(catalog.count_holding, [branch, layout.GLOBAL, *teams]))
    # After a pull, a worker is often indexing the same team files, and is soon done.
    if (
        not size
        or _is_being_written(file, wait=1 if teams else 0)
        or (not file.exists() and size > _QUICK_TO_INDEX)
    ):
        return False
    from gitmem.index.indexes import Indexes

    Indexes(store).of(branch).update()
    return True


def _heads(catalog: Catalog, branch: str) -> dict[str, str | None]:
    return {name: catalog.head_of(name) for name in (branch, layout.GLOBAL)} | catalog.team.heads(branch)


def _indexed_heads(file: Path) -> dict[str, str | None]:
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", timeout=0, uri=True)) as db:
            return dict(db.execute("SELECT branch, head FROM heads UNION ALL SELECT * FROM team_heads"))
    except sqlite3.Error:
        return {}


def _is_being_written(file: Path, wait: float = 0) -> bool:
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", timeout=wait, uri=True)) as db:
            db.execute("BEGIN IMMEDIATE")
    except sqlite3.Error as error:
        return error.sqlite_errorname.startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))
    return False


if __name__ == "__main__":
    try:
        with patterns.cached_in((home := Home(Path(sys.argv[1]))).cache, saves=False):
            main(home, sys.argv[2:])
    except GitmemError:  # such as unreadable settings, which the worker reports in full
        sys.exit(0)
