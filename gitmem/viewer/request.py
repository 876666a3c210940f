"""One request to the viewer: its parameters, and the project that they mean."""

from collections.abc import Collection, Mapping
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property

from gitmem.app import projects
from gitmem.app.core import App
from gitmem.app.history import history_of
from gitmem.errors import GitmemError
from gitmem.memory.history import History
from gitmem.project.projects import UNFILED, Project
from gitmem.store import layout
from gitmem.text import printable
from gitmem.viewer.examination import Examinations
from gitmem.viewer.journal import Journal

MOST_IDS = 200


@dataclass(frozen=True)
class Run:
    """What lasts as long as the viewer runs."""

    start: Project | None  # the project that it was started in
    journal: Journal = field(default_factory=Journal)
    examinations: Examinations = field(default_factory=Examinations)


class PageRequest:
    """A request's parameters. One that was not given reads as the empty string."""

    def __init__(self, app: App, run: Run, fields: Mapping[str, str], is_for_a_program: bool = False) -> None:
        self.app = app
        self.fields = {name: printable(value) for name, value in fields.items()}
        self.is_for_a_program = is_for_a_program
        self.journal, self.examinations = run.journal, run.examinations
        self._start = run.start

    def instead(self, fields: Mapping[str, str]) -> "PageRequest":
        """Return a request for the same project, with other parameters."""
        other = copy(self)
        other.fields = {"project": self.branch, **fields}
        return other

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "")

    @property
    def ids(self) -> list[str]:
        """The parameter `id`, which may have several, joined by commas."""
        if self["id"].count(",") >= MOST_IDS:
            raise GitmemError(f"That is more than {MOST_IDS} ids. Send fewer at a time.")
        return self["id"].split(",")

    @property
    def words(self) -> list[str]:
        """The words of a filter, in lower case."""
        return self["q"].casefold().split()[:20]

    @property
    def may_ask(self) -> bool:
        """Whether there is a person to ask before a change, who has not agreed yet."""
        return not (self.is_for_a_program or self["confirmed"])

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
    def labels(self) -> dict[str, str]:
        """A name for each project's branch, which tells projects of one name apart."""
        return projects.labels(self.app, self.projects)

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
