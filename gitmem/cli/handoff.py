"""The command `handoff`."""

from dataclasses import asdict
from typing import Annotated

import typer

from gitmem.app import handoff as operations
from gitmem.cli.common import JsonOption, ProjectOption, open_app, project_needed
from gitmem.cli.output import print_json, say, warn
from gitmem.transfer.handoff.document import render


def handoff(
    goal: Annotated[str, typer.Option(metavar="TEXT", help="What the work is for.")] = "",
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print this branch's state as Markdown, for a pull request or a ticket. A colleague can `import` it.

    Example: gitmem handoff --goal "Export appointments as iCal" > handoff.md
    """
    app = open_app()
    found, left_out = operations.handoff(app, project_needed(app, project), goal)
    if as_json:
        fields = asdict(found)
        sections = fields.pop("sections")
        print_json(fields | sections | {"goal": "".join(sections["goal"]), "written": f"{found.written}Z"})
    else:
        say(render(found))
    for line in left_out:
        warn(line)
