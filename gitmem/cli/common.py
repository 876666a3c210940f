"""The options that commands share, and opening the store for the project they mean."""

from pathlib import Path
from typing import Annotated

from gitmem.app.core import Core
from gitmem.cli.parameters import Argument, Option
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.memory import lookup
from gitmem.memory.history import History
from gitmem.model import KINDS
from gitmem.project.projects import Project
from gitmem.store.catalog import Catalog
from gitmem.store.repair.recover import recover
from gitmem.store.store import Store

ProjectOption = Annotated[
    str | None, Option("--project", "-p", metavar="PATH|NAME", help="Instead of the current folder's.")
]
JsonOption = Annotated[bool, Option("--json", help="Print JSON alone.")]
YesOption = Annotated[bool, Option("--yes", "-y", help="Do not ask.")]
KindOption = Annotated[str | None, Option("--kind", "-k", metavar="KIND", help=f"{', '.join(KINDS)}.")]
AtOption = Annotated[str | None, Option("--at", metavar="REV|DATE", help="As memory stood then.")]
MemoryId = Annotated[str, Argument(metavar="ID", help="A memory's id, or its first few characters.")]


def open_core() -> Core:
    home = Home.from_environment()
    recover(home)
    core = Core(Store(home))
    core.resume_abandoned_work()
    return core


def project_meant(core: Core, given: str | None) -> Project | None:
    """None in the home folder, which is no project."""
    return core.projects.named(given) if given else core.projects.around(Path.cwd())


def project_needed(core: Core, given: str | None) -> Project:
    if project := project_meant(core, given):
        return project
    raise GitmemError(
        "This folder is no project. Run this in a project's folder, or give --project PATH|NAME."
    )


def catalog_at(core: Core, project: Project | None, at: str | None) -> Catalog:
    repo, branches = core.store.repo, lookup.branches_of(project)
    if at:
        return History(repo, branches).catalog_at(at)
    if any(not repo.commit(head).action for head in filter(None, map(repo.head, branches))):
        with core.changing():  # which records what was pushed straight into the store
            pass
    return core.store.catalog
