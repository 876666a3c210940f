"""The command `why`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from gitmem.app import search
from gitmem.cli.common import JsonOption, ProjectOption, open_app, project_needed
from gitmem.cli.output import page, paint, print_json
from gitmem.memory import why as reasoning
from gitmem.text import printable


def why(
    target: Annotated[
        str, typer.Argument(metavar="PATH[:SYMBOL]", help="A file or folder, or a function or class in one.")
    ],
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the decisions, lessons and chats behind a piece of code.

    Example: gitmem why src/cart.py:Cart.total
    """
    app = open_app()
    reasons = search.why(app, project_needed(app, project), target, Path.cwd())
    if as_json:
        return print_json(asdict(reasons))
    return page(
        printable(line) if line.startswith("- ") else paint(line, "bold") for line in reasoning.lines(reasons)
    )
