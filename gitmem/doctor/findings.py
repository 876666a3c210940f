"""What a check is given, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from gitmem import health
from gitmem.app.core import Core
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.project.checkout import Checkout
from gitmem.project.projects import Project
from gitmem.store.store import Store

State = Literal["ok", "problem", "fixed", "skipped"]


@dataclass(frozen=True)
class Finding:
    state: State
    message: str
    advice: str = ""
    fix: Callable[[], object] | None = None


def ok(message: str) -> Finding:
    return Finding("ok", message)


def problem(message: str, advice: str = "", fix: Callable[[], object] | None = None) -> Finding:
    """Without advice or a fix, the message itself names the next step."""
    return Finding("problem", message, advice or ("Run `gitmem doctor --fix`." if fix else ""), fix)


class CannotCheck(Exception):
    """Because of something that another check reports."""


class Patient:
    """This machine. Nothing is opened until a check asks for it, since anything may be missing or damaged."""

    def __init__(self, home: Home, named: str | None) -> None:
        self.home = home
        self._named = named

    @classmethod
    def of(cls, core: Core, project: Project | None) -> "Patient":
        """For a caller that has the store open, and knows the project."""
        patient = cls(core.home, None)
        patient.core, patient.project = core, project
        return patient

    @cached_property
    def core(self) -> Core:
        try:
            core = Core(Store(self.home))
            _ = core.store.config, core.projects.all()
        except GitmemError:
            raise CannotCheck("It needs the store and the settings.") from None
        return core

    @cached_property
    def project(self) -> Project | None:
        projects = self.core.projects
        return projects.named(self._named) if self._named else projects.around(Path.cwd())

    @cached_property
    def workspace(self) -> Path | None:
        try:
            checkout = self.project and self.project.checkout
        except (CannotCheck, GitmemError):
            checkout = Checkout.at(Path(self._named or ".").absolute())
        return checkout.top if checkout else None

    @property
    def scopes(self) -> list[Path | None]:
        """Where an editor may have gitmem registered: for the user (None), and in this workspace."""
        return [None, self.workspace] if self.workspace else [None]

    def recorded(self, *areas: str) -> list[health.Problem]:
        """What failed in the background."""
        return [found for found in health.problems(self.home) if found.area.partition(" ")[0] in areas]


Check = Callable[[Patient], Iterable[Finding]]
