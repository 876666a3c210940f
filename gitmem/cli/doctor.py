"""The command `doctor`."""

from typing import Annotated

import typer

from gitmem.cli.common import JsonOption, ProjectOption, open_app, refuse_together
from gitmem.cli.output import paint, print_json, say
from gitmem.home import Home
from gitmem.text import count

_COLOURS = {"ok": "green", "fixed": "cyan", "warning": "yellow", "problem": "red", "skipped": "dim"}


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what can safely be mended.")] = False,
    channels: Annotated[
        bool,
        typer.Option(
            "--channels", help="Begin a check, finished in one chat, of what reaches Cursor's model."
        ),
    ] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Try out the hooks, the store, the remote and the rest, and say what to do about each problem.

    Example: gitmem doctor --fix
    """
    from gitmem.doctor import channel_checks
    from gitmem.doctor.checks import examine

    if channels:
        refuse_together({"--channels": channels, "--fix": fix, "--json": as_json})
        app = open_app()
        return say(*channel_checks.begin(app, app.find_project(project)))
    rows = []
    for check, found in examine(Home.from_environment(), project, fix):
        rows.append(
            {"check": check, "state": found.state, "message": found.message}
            | {"advice": found.advice or None, "fixable": found.fix is not None}
        )
        if not as_json:
            say(f"{paint(f'{found.state:<8}', _COLOURS[found.state])} {check:<12} {found.message}")
            say(*([f"{'':<21} {paint(found.advice, 'bold')}"] if found.advice else []))
    problems = sum(row["state"] == "problem" for row in rows)
    if as_json:
        print_json({"ok": not problems, "findings": rows})
    else:
        say("", f"{count(problems, 'problem')} found." if problems else "All is well.")
    raise typer.Exit(1 if problems else 0)
