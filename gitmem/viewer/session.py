"""The open store on its one thread, and what a request asks of it."""

import asyncio
import threading
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from functools import cached_property
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from gitmem.app.core import Core
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.memory import lookup
from gitmem.memory.history import History
from gitmem.project.projects import UNFILED, Project
from gitmem.store import layout
from gitmem.store.store import Store
from gitmem.text import printable

T = TypeVar("T")


class Session:
    """SQLite connections and file locks belong to one thread. It is a daemon, so Ctrl-C waits for no lock."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._core: Core | None = None
        self._jobs: SimpleQueue[tuple[Callable[[Core], Any], Future[Any]]] = SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    async def run(self, job: Callable[[Core], T]) -> T:
        done: Future[T] = Future()
        self._jobs.put((job, done))
        return await asyncio.wrap_future(done)

    def _work(self) -> None:
        while True:
            job, done = self._jobs.get()
            if done.set_running_or_notify_cancel():
                try:
                    done.set_result(job(self._open()))
                except Exception as error:  # raised again where it is awaited
                    done.set_exception(error)

    def _open(self) -> Core:
        if self._core is None or not self._home.repository.exists():
            self._core = Core(Store(self._home))
        self._core.store.reread_config()
        return self._core


class Asked:
    """One request's parameters, and the project that they mean."""

    def __init__(self, core: Core, start: Project | None, fields: Mapping[str, str]) -> None:
        self.core = core
        self.store = core.store
        self.catalog = core.store.catalog
        self.fields = {name: printable(value) for name, value in fields.items()}
        self._start = start

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    def one_of(self, name: str, choices: Collection[str]) -> str:
        """The first choice, if none is given."""
        if self[name] and self[name] not in choices:
            raise GitmemError(
                f"There is no {name} {self[name][:40]!r}. Use {', '.join(filter(None, choices))}."
            )
        return self[name] or next(iter(choices))

    def number(self, name: str, default: int = 1) -> int:
        given = self[name] or str(default)
        if not (given.isdecimal() and len(given) < 8 and int(given)):
            raise GitmemError(f"{name} must be a whole number from 1 to 9999999, not {given[:40]!r}.")
        return int(given)

    @cached_property
    def projects(self) -> list[Project]:
        """The one that the viewer was started in is listed even before it has any memory."""
        known = {project.branch: project for project in self.core.projects.all()}
        if self._start:
            known.setdefault(self.core.projects.current(self._start.branch).branch, self._start)
        unfiled = {UNFILED.branch: UNFILED} if self.store.repo.head(UNFILED.branch) else {}
        return sorted((known | unfiled).values(), key=lambda each: (each is UNFILED, each.name.casefold()))

    @cached_property
    def project(self) -> Project | None:
        """None for global memory. It has a checkout if this machine knows one, so that statuses follow the code."""
        projects, start = self.core.projects, self._start
        named = self["project"] or (start.branch if start else layout.GLOBAL)
        if named == layout.GLOBAL:
            return None
        branch = projects.current(named).branch
        found = next((each for each in self.projects if each.branch == branch), None)
        found = found or projects.named(named, relative=False)
        folders: list[Path] = [each.checkout.folder for each in (found, start) if each and each.checkout]
        folders += self.core.workspaces.folders(found.branch)
        checked_out = (projects.at(folder) for folder in folders if folder.is_dir())
        return next((each for each in checked_out if each and each.branch == found.branch), found)

    @property
    def branch(self) -> str:
        return self.project.branch if self.project else layout.GLOBAL

    @property
    def history(self) -> History:
        return History(self.store.repo, lookup.branches_of(self.project))

    def project_needed(self) -> Project:
        if self.project is None:
            raise GitmemError("This belongs to a project, and global memory is none. Choose a project.")
        return self.project

    def refuse_if_kept_out(self) -> None:
        if self.project and self.core.projects.privacy(self.project) == "off":
            raise GitmemError(
                f"{self.project.name} is kept out of gitmem. `gitmem privacy synced` lets it in."
            )
