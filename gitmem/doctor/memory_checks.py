"""What is made from memory: the catalog, the indexes and the rules files; and the files that are left out."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from gitmem.doctor import judgement
from gitmem.doctor.findings import Finding, Patient, ok, problem
from gitmem.editors.rules_file import RULES_PATH, text_for, why_reduced
from gitmem.index.index import Index
from gitmem.memory import lookup
from gitmem.project.projects import Project
from gitmem.redact.paths import IGNORE_FILES
from gitmem.rules import render
from gitmem.store import layout
from gitmem.store.catalog import Catalog
from gitmem.text import count


def index(patient: Patient) -> Iterator[Finding]:
    """Damage that SQLite cannot see is found by building this project's anew in memory."""
    if damaged := [file for file in patient.home.cache.rglob("*.db") if not _is_sound(file)]:
        yield problem(f"{', '.join(map(str, damaged[:5]))} is damaged.", fix=partial(_rebuild, patient))
        return
    core, branches = patient.core, lookup.branches_of(patient.project)
    for failure in patient.recorded("index"):
        yield problem(failure.message, fix=partial(_rebuild, patient))
    heads = core.store.repo.heads()
    fresh = Catalog(core.store.repo, None, heads.get)
    held = _contents(core.store.catalog, core.indexes.of(branches[0]), branches)
    if held == _contents(fresh, Index(fresh, branches[0], None), branches):
        yield ok(f"It holds what the branches do: {count(len(held[-1]), 'item')} here.")
    elif heads == core.store.repo.heads():
        yield problem("The index does not hold what the branches do.", fix=partial(_rebuild, patient))
    else:
        yield Finding("skipped", "Memory changed during the check.")


def _is_sound(file: Path) -> bool:
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", timeout=50, uri=True)) as db:
            return bool(db.execute("PRAGMA integrity_check").fetchone()[0] == "ok")
    except (sqlite3.DatabaseError, MemoryError, UnicodeDecodeError):
        return False


def _contents(catalog: Catalog, index: Index, branches: list[str]) -> list[set[object]]:
    searchable = "SELECT id, text, status FROM offered WHERE number IN (SELECT rowid FROM words)"
    return [
        {entry for branch in branches for entry in catalog.entries(branch)},
        {repr(chat) for branch in branches for chat in catalog.chats(branch)},
        index.use(lambda db: set(db.execute(searchable))),
    ]


def _rebuild(patient: Patient) -> None:
    for file in patient.home.cache.rglob("*.db"):
        file.unlink(missing_ok=True)
    patient.core.refresh()


def rules_files(patient: Patient) -> Iterator[Finding]:
    core = patient.core
    failures = patient.recorded("rules")
    for failure in failures:
        yield problem(
            failure.message, "Then run `gitmem doctor --fix`.", partial(_rewrite, patient, failure.area)
        )
    project, folder = patient.project, patient.workspace
    if failures:
        return
    if (patient.home.state / "uninstalled").exists():
        yield Finding("skipped", "gitmem is uninstalled.")
    elif not project or not folder or core.projects.privacy(project) == "off":
        yield Finding("skipped", "This folder gets no rules file.")
    elif opened := [known for known in core.workspaces.folders() if known.is_relative_to(folder)]:
        for known in filter(Path.is_dir, opened):
            if (there := core.projects.at(known)) and there.branch == project.branch:
                yield _rules_file(patient, there, known)
    else:
        yield Finding("skipped", "This folder gets its rules file when the editor opens it.")


def _rules_file(patient: Patient, project: Project, folder: Path) -> Finding:
    file, store = folder / RULES_PATH, patient.core.store
    fix = partial(_rewrite, patient, f"rules {folder}")
    with store.lock():  # a worker may be between its commit and the rules file
        if not file.is_file():
            return problem(f"{file} is missing.", fix=fix)
        wanted = render.render(store.catalog, project, store.config, render.health_line(patient.home)).text
        if file.read_bytes() != text_for(folder, wanted).encode():
            return problem(f"{file} is out of date, or was edited.", fix=fix)
    return ok(why_reduced(folder) or f"{file} is current.")


def _rewrite(patient: Patient, area: str) -> None:
    core = patient.core
    core.visit(core.projects.at(Path(area.removeprefix("rules "))))
    core.refresh()


def skipped_files(patient: Patient) -> Iterator[Finding]:
    """Of the projects used here: reading all the others would take long on a machine that has just joined."""
    core = patient.core
    branches = sorted({layout.GLOBAL, *lookup.branches_of(patient.project), *core.workspaces.branches()})
    faults = list(judgement.skipped_files(patient, branches))
    yield from faults
    if not faults:
        yield ok(f"Every file on {count(len(branches), 'branch', 'branches')} can be read.")


def ignore_files(patient: Patient) -> Iterator[Finding]:
    folders = dict.fromkeys(filter(None, [patient.workspace, *patient.core.workspaces.folders()]))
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
