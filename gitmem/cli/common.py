"""The options that commands share, and the helpers that open the store and find the project."""

from typing import Annotated

import typer

from gitmem.app.core import App, require_project
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.model import KINDS
from gitmem.project.projects import Project

ProjectOption = Annotated[
    str | None, typer.Option("--project", "-p", metavar="PATH|NAME", help="Instead of the current folder's.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON alone.")]
YesOption = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
KindOption = Annotated[str | None, typer.Option("--kind", "-k", metavar="KIND", help=f"{', '.join(KINDS)}.")]
AtOption = Annotated[str | None, typer.Option("--at", metavar="REV|DATE", help="As memory stood then.")]
MemoryId = Annotated[str, typer.Argument(metavar="ID", help="A memory's id, or its first few characters.")]


def open_app() -> App:
    return App.open(Home.from_environment())


def project_needed(app: App, given: str | None) -> Project:
    """Return the project of --project or of the current folder, and fail if there is none."""
    return require_project(app.find_project(given))


def refuse_together(given: dict[str, object]) -> None:
    """Fail if more than one of these options was given, since all but one would be ignored."""
    if len(named := [name for name, value in given.items() if value]) > 1:
        raise GitmemError(f"{' and '.join(named)} do not go together. Give one of them.")
