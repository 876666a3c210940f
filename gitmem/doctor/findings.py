"""What a check is given, which is the installation, and the results that it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from gitmem.app.core import App
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.project.checkout import Checkout
from gitmem.project.projects import Project
from gitmem.store.store import Store

State = Literal["ok", "warning", "problem", "fixed", "skipped"]


@dataclass(frozen=True)
class Result:
    """One thing that a check found. `fix`, if there is one, is what `gitmem doctor --fix` calls."""

    state: State
    message: str
    advice: str = ""
    fix: Callable[[], object] | None = None


def ok(message: str) -> Result:
    return Result("ok", message)


def problem(message: str, advice: str = "", fix: Callable[[], object] | None = None) -> Result:
    """A problem. With neither advice nor a fix, the message itself must name the next step."""
    return Result("problem", message, advice or ("Run `gitmem doctor --fix`." if fix else ""), fix)


class CannotCheck(Exception):
    """Raised when a check needs something that another check reports as broken."""


class Installation:
    """gitmem on this machine, as seen from one project.

    Nothing is opened until a check asks for it, since anything may be missing or damaged.
    """

    def __init__(self, home: Home, named: str | None) -> None:
        self.home = home
        self._named = named

    @classmethod
    def of(cls, app: App, project: Project | None) -> "Installation":
        """The installation of a caller that has the store open, and knows the project."""
        here = cls(app.home, None)
        here.app, here.project = app, project
        return here

    @cached_property
    def app(self) -> App:
        try:
            app = App(Store(self.home))
            _ = app.store.config, app.projects.all()
        except GitmemError:
            raise CannotCheck("It needs the store and the settings.") from None
        return app

    @cached_property
    def project(self) -> Project | None:
        projects = self.app.projects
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
