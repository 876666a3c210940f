"""The commands that undo or drop many things in one commit: revert, reset and cleanup."""

from typing import Annotated

import typer

from gitmem.app import projects, undo
from gitmem.cli.common import JsonOption, ProjectOption, YesOption, open_app, project_needed, refuse_together
from gitmem.cli.history import commit_lines
from gitmem.cli.output import can_ask, print_json, say, warn
from gitmem.dates import local
from gitmem.errors import GitmemError
from gitmem.memory.cleanup import cutoff
from gitmem.text import count, printable


def revert(
    commit: Annotated[
        str | None, typer.Argument(metavar="[COMMIT]", help="An id from `log`, or HEAD~N.")
    ] = None,
    chats: Annotated[
        list[str] | None,
        typer.Option("--chat", metavar="ID", help="Undo all that it taught. Can be repeated."),
    ] = None,
    to: Annotated[str | None, typer.Option(metavar="REV|DATE", help="Undo all that came after.")] = None,
    everywhere: Annotated[
        bool, typer.Option("--global", "-g", help="With --to: global memory instead.")
    ] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Undo a commit or a chat, by a new commit. Later, unrelated work is kept.

    Example: gitmem revert --chat 3f2a1c9e
    """
    if [commit, chats or None, to].count(None) != 2:
        raise GitmemError(
            "Give one of COMMIT, --chat ID and --to REV|DATE. `gitmem log` shows what there is."
        )
    if everywhere and to is None:
        raise GitmemError("--global goes with --to. A commit or a chat is undone wherever it is.")
    app = open_app()
    if commit is not None:
        made = undo.revert_commits(app, app.find_project(project), [commit])
    elif chats:
        made = undo.revert_chats(app, project_needed(app, project), chats)
    else:
        made = undo.revert_to(app, app.find_project(project), str(to), everywhere)
    if as_json:
        return print_json([{"commit": logged.commit.id, "subject": logged.commit.subject} for logged in made])
    lines = [line for logged in made for line in commit_lines(app, logged)]
    return say(*lines or ["Nothing to undo: it was undone already, or later work has replaced it."])


def reset(yes: YesOption = False, project: ProjectOption = None) -> None:
    """Forget a whole project, in one commit that can be reverted.

    Example: gitmem reset --project shop
    """
    app = open_app()
    meant = project_needed(app, project)
    if can_ask() and not yes:
        typer.confirm(f"Forget every memory and chat of {meant.name}?", abort=True)
    if commit := undo.reset(app, meant):
        say(f"Forgot everything about {meant.name}. To undo that: gitmem revert {commit[:8]}")
    else:
        say(f"There was nothing to forget about {meant.name}.")


def cleanup(
    keep_days: Annotated[
        int, typer.Option(metavar="N", min=0, max=36_500, help="Keep chats active in the last N days.")
    ] = 30,
    everywhere: Annotated[bool, typer.Option("--all-projects", help="In every project.")] = False,
    project: ProjectOption = None,
    yes: YesOption = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Drop this project's old chat notes. What they taught stays, and it can be reverted.

    Example: gitmem cleanup --keep-days 90 --all-projects
    """
    refuse_together({"--project": project, "--all-projects": everywhere})
    app = open_app()
    before = cutoff(keep_days)
    chosen = projects.with_unfiled(app) if everywhere else [project_needed(app, project)]
    plan = undo.find_old_chats(app, chosen, before)
    where = "in all projects" if everywhere else f"in {chosen[0].name}"
    preview = [f"Chats with no turn since {local(before)}, {where}:"]
    preview += [f"  {old.project.name}: {count(len(old.chats), 'chat')}" for old in plan] or ["  none"]
    preview += ["Their notes and open next steps go. What they taught stays."] if plan else []
    for line in preview:
        warn(line) if as_json else say(printable(line))
    results: list[tuple[str | None, int]] = [(None, len(old.chats)) for old in plan]
    if plan and not dry_run:
        if not yes and not can_ask():
            raise GitmemError("Nothing was dropped, since there is no terminal to ask in. Add --yes.")
        if not yes:
            typer.confirm("Drop them?", abort=True, err=True)
        results = undo.drop_old_chats(app, plan)
    done = [(old.project, *result) for old, result in zip(plan, results, strict=True)]
    if as_json:
        return print_json(
            [
                {"project": each.name, "branch": each.branch, "chats": dropped, "commit": commit}
                for each, commit, dropped in done
            ]
        )
    for each, commit, dropped in done:
        if commit:
            command = f"gitmem revert {commit[:8]} --project {each.branch}"
            say(printable(f"Dropped {count(dropped, 'chat')} of {each.name}. To undo that: {command}"))
    return None
