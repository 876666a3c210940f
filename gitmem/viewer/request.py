"""One request to the viewer: its parameters, and the project that they mean."""

from collections.abc import Collection, Mapping
from functools import cached_property

from gitmem.app import projects
from gitmem.app.core import App
from gitmem.app.history import history_of
from gitmem.errors import GitmemError
from gitmem.memory.history import History
from gitmem.project.projects import UNFILED, Project
from gitmem.store import layout
from gitmem.text import printable


class PageRequest:
    """A request's parameters. One that was not given reads as the empty string."""

    def __init__(self, app: App, start: Project | None, fields: Mapping[str, str]) -> None:
        self.app = app
        self.fields = {name: printable(value) for name, value in fields.items()}
        self._start = start

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    def one_of(self, name: str, choices: Collection[str]) -> str:
        """Return a parameter that must be one of `choices`. The first is the default."""
        if self[name] and self[name] not in choices:
            raise GitmemError(
                f"There is no {name} {self[name][:40]!r}. Use {', '.join(filter(None, choices))}."
            )
        return self[name] or next(iter(choices))

    def number(self, name: str, default: int = 1) -> int:
        """Return a parameter that must be a positive whole number."""
        given = self[name] or str(default)
        if not (given.isdecimal() and len(given) < 8 and int(given)):
            raise GitmemError(f"{name} must be a whole number from 1 to 9999999, not {given[:40]!r}.")
        return int(given)

    @cached_property
    def projects(self) -> list[Project]:
        """The projects to choose from, by name. The one that the viewer was started in is always among them."""
        known = projects.with_unfiled(self.app, self._start)
        return sorted(known, key=lambda each: (each is UNFILED, each.name.casefold()))

    @cached_property
    def project(self) -> Project | None:
        """The project that is asked for, or None for global memory."""
        named = self["project"] or (self._start.branch if self._start else layout.GLOBAL)
        return None if named == layout.GLOBAL else projects.with_checkout(self.app, named, self._start)

    @property
    def branch(self) -> str:
        """The memory branch that is shown."""
        return self.project.branch if self.project else layout.GLOBAL

    @property
    def history(self) -> History:
        return history_of(self.app, self.project)

    def project_needed(self) -> Project:
        if self.project is None:
            raise GitmemError("This belongs to a project, and global memory is none. Choose a project.")
        return self.project
