"""The commands for team memory: share, unshare and team."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from gitmem.app import team as operations
from gitmem.app.core import App
from gitmem.app.team_status import team_status
from gitmem.cli import output
from gitmem.cli.common import JsonOption, ProjectOption, YesOption, open_app, project_needed
from gitmem.cli.output import can_ask, memory_line, page, paint, print_json, say, warn
from gitmem.cli.team_status import status_lines, team_memories
from gitmem.errors import GitmemError
from gitmem.git import ask
from gitmem.project.checkout import Checkout
from gitmem.project.projects import Project
from gitmem.team.folder import FOLDER
from gitmem.team.sharing import Shared
from gitmem.text import count, printable

_VERBS = {"added": "Shared", "updated": "Updated", "unchanged": "The team has it:", "removed": "Unshared"}


def share(
    names: Annotated[list[str] | None, typer.Argument(metavar="[ID...]")] = None,
    replaces: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A team memory that it replaces.")
    ] = None,
    yes: YesOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write memories into .gitmem/memory/, for you to commit. With no id, list what is worth sharing.

    Example: gitmem share 3f2a1c9e
    """
    if replaces and len(names or []) != 1:
        raise GitmemError("--replaces goes with the id of one memory to share.")
    app = open_app()
    meant = project_needed(app, project)
    if not names:
        return _propose(app, meant, as_json)
    waiting = team_status(app, meant).waiting
    try:
        shared = operations.share(app, meant, names, yes, replaces or [])
    except operations.NeedsConfirmation as personal:
        if not can_ask() or as_json:
            raise
        say(*map(memory_line, personal.entries))
        typer.confirm("That seems to be about you or your machine. Share it all the same?", abort=True)
        shared = operations.share(app, meant, names, True, replaces or [])
    _report(meant, shared, as_json)
    if waiting:
        warn(
            f"Sharing trusts this repository, so your agent now gets the {team_memories(waiting)} that it had."
        )
    if operations.is_ignored(meant):
        warn(
            f"git ignores {FOLDER}/ here, so a commit would leave it out. See `git check-ignore -v {FOLDER}/`."
        )
    return None


def _propose(app: App, project: Project, as_json: bool) -> None:
    found = operations.worth_sharing(app, project)
    if as_json:
        return print_json(
            [
                output.as_json(e.entry) | {"update": e.is_update, "this_branch": e.on_this_branch}
                for e in found
            ]
        )
    groups: dict[str, list[str]] = {}
    for each in found:
        origin = "From this branch" if each.on_this_branch else "From other work"
        groups.setdefault("Changed since it was shared" if each.is_update else origin, []).append(
            memory_line(each.entry)
        )
    lines = [line for heading, listed in groups.items() for line in (paint(heading, "bold"), *listed, "")]
    more = f" These are the first {len(found)}." if len(found) == operations.MOST_PROPOSALS else ""
    return page(
        [*lines, f"Share any with `gitmem share ID...`.{more}"] if found else ["Nothing new to share."]
    )


def unshare(
    names: Annotated[
        list[str], typer.Argument(metavar="ID...", help="A team memory, or yours that was shared.")
    ],
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Remove memories from .gitmem/memory/, for you to commit. Your own memory stays.

    Example: gitmem unshare 3f2a1c9e
    """
    app = open_app()
    meant = project_needed(app, project)
    _report(meant, operations.unshare(app, meant, names), as_json)


def _report(project: Project, changes: list[Shared], as_json: bool) -> None:
    if as_json:
        return print_json([each._asdict() | {"entry": output.as_json(each.entry)} for each in changes])
    for each in changes:
        say(
            f"{_VERBS[each.change]} {paint(each.id[:8], 'yellow')} {each.text}",
            paint(f"  {each.path}", "dim"),
        )
        say(*(paint(f"  in place of {path}", "dim") for path in each.replaced))
        for name in (name[:8] for name in each.contradicts):
            say(f"  It seems to contradict the team's {name}. If so, share it again with --replaces {name}.")
    if project.checkout and any(each.change != "unchanged" or each.replaced for each in changes):
        from gitmem.team import block

        has_block = block.is_kept(project.checkout.top)
        say(
            f"{'Run `gitmem team agents-md`, then commit' if has_block else 'Commit'} {FOLDER}/ with your change."
        )
    return None


def team(
    action: Annotated[str, typer.Argument(metavar="[trust|untrust|unmute|check|agents-md]")] = "",
    value: Annotated[str | None, typer.Argument(metavar="[ID|FILE]")] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the memory in this repository's .gitmem/memory/; trust it, check it, or copy its rules to AGENTS.md.

    \b
    Examples:
      gitmem team trust                 let it reach your agent, on all your machines
      gitmem team untrust
      gitmem team unmute t3f2a1c9       undo `gitmem forget` of a team memory
      gitmem team check                 for CI: exits 1 on a bad file, and needs no store
      gitmem team agents-md [FILE]      for agents that have no gitmem
    """
    if action == "check" and value is None:
        return _check(_checkout(project), as_json)
    if action == "agents-md":
        return _write_blocks(_checkout(project), value, as_json)
    if action not in (("unmute",) if value else ("", "trust", "untrust")):
        raise GitmemError(
            "Use `gitmem team`, or add `trust`, `untrust`, `unmute ID`, `check` or `agents-md [FILE]`."
        )
    app = open_app()
    meant = project_needed(app, project)
    if value:
        change = operations.unmute(app, meant, value)
        if as_json:
            return print_json(output.as_json(change.entry))
        return say(f"{'Unmuted' if change.commits else 'Not muted:'} {memory_line(change.entry)}")
    if action:
        operations.set_trust(app, meant, action == "trust")
    found = team_status(app, meant)
    if as_json:
        return print_json(asdict(found))
    if action:
        say(
            f"This repository's team memory {'now reaches' if found.trusted else 'no longer reaches'} your agent."
        )
    lines = list(status_lines(found, most=None))
    if not lines and not action:
        lines = ["This repository has no team memory. `gitmem share` lists what you could add."]
    return say(*lines)


def _checkout(given: str | None) -> Checkout:
    """Find the checkout without the store, which a CI job does not have. There it may even be the home folder."""
    folder = Path(given).expanduser().resolve() if given else Path.cwd()
    if not folder.is_dir():
        raise GitmemError(f"{given} is not a folder. Give the path of a checkout, or run this in one.")
    if top := ask(folder, "rev-parse", "--show-toplevel"):
        return Checkout(folder, Path(top).resolve(), Path(top, ".git"))
    return Checkout.at(folder) or Checkout(folder, folder)


def _check(checkout: Checkout, as_json: bool) -> None:
    from gitmem.team.check import check

    report = check(checkout)
    errors = sum(problem.level == "error" for problem in report.problems)
    if as_json:
        print_json(
            {"memories": report.memories, "problems": [problem._asdict() for problem in report.problems]}
        )
    else:
        on_github = os.environ.get("GITHUB_ACTIONS") == "true"
        for path, line, level, message in report.problems:
            # GitHub's runner obeys `##[...]` anywhere in a line, and `::` at its start.
            say(f"{path}:{line}: {level}: {message}".replace("\n", " ").replace("##[", "## [").lstrip(": "))
            if on_github:
                place = _escaped(path).replace(":", "%3A").replace(",", "%2C")
                say(f"::{level} file={place},line={line}::{_escaped(message)}")
        warnings = count(len(report.problems) - errors, "warning")
        say(f"{team_memories(report.memories)}: {count(errors, 'error')}, {warnings}.")
    if errors:
        sys.exit(1)


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _write_blocks(checkout: Checkout, given: str | None, as_json: bool) -> None:
    if not checkout.git_folder and not (checkout.top / FOLDER).is_dir():
        raise GitmemError("This folder is no checkout. Run this in one, or give --project PATH.")
    start = Path.cwd().resolve() if Path.cwd().resolve().is_relative_to(checkout.top) else checkout.top
    name = given and Path(os.path.relpath(start / given, checkout.top)).as_posix()
    written = operations.write_blocks(checkout.top, name)
    if as_json:
        return print_json([{"path": path, "changed": changed} for path, changed in written.items()])
    for path, changed in written.items():
        say(
            printable(
                f"Wrote the team's rules to {path}. Commit it." if changed else f"{path} is up to date."
            )
        )
    return None
