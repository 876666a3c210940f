"""The store as an import sees it."""

import os
from functools import cached_property
from pathlib import Path

from gitmem import known_secrets
from gitmem.errors import GitmemError
from gitmem.project.projects import Project, Projects
from gitmem.redact.registry import Registry
from gitmem.rules.workspaces import Workspaces
from gitmem.store import erasures, layout
from gitmem.store.purges import all_erased

GLOBAL_MEMORY = Project(layout.GLOBAL, "global memory")


class Destination:
    """Where one import writes: the store, its projects, and what purges have erased from it."""

    def __init__(self, projects: Projects, workspaces: Workspaces, dry_run: bool) -> None:
        self.store = projects.store
        self.projects = projects
        self.workspaces = workspaces
        self.dry_run = dry_run
        self._opened: dict[Path | str, Project] = {}

    @cached_property
    def erased(self) -> erasures.Erasure:
        """All that was ever purged, which no import may bring back."""
        return all_erased(self.store)

    @cached_property
    def secrets(self) -> Registry:
        """The secrets known on this machine, which are masked in whatever is imported."""
        return known_secrets.registry(self.store.home)

    def is_kept_out(self, project: Project) -> bool:
        return self.projects.privacy(project) == "off"

    def refuse_if_kept_out(self, project: Project) -> None:
        if self.is_kept_out(project):
            raise GitmemError(f"{project.name} is kept out of gitmem. `gitmem privacy synced` lets it in.")

    def open(self, project: Project) -> Project:
        """Registers a project that is about to be written to, so that its checkout gets a rules file."""
        if self.dry_run:
            return project
        place = project.checkout.folder if project.checkout else project.branch
        if place not in self._opened:
            self.refuse_if_kept_out(project)
            with self.store.lock():
                self._opened[place] = self.projects.register(project)
                self.workspaces.add(self._opened[place])
        return self._opened[place]

    def with_checkout(self, project: Project) -> Project:
        """The project with a checkout that it has today, if any, so that its ignore files apply."""
        folders = filter(os.path.isdir, self.workspaces.folders(project.branch))
        found = filter(None, map(self.projects.at, folders))
        return next((each for each in found if each.branch == project.branch and not each.doubt), project)
