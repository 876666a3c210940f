"""revert and reset."""

from typing import Annotated

import typer

from gitmem.app.core import Core
from gitmem.cli.common import JsonOption, ProjectOption, YesOption, open_core, project_meant, project_needed
from gitmem.cli.history import commit_lines
from gitmem.cli.output import can_ask, print_json, say
from gitmem.errors import GitmemError
from gitmem.memory import lookup
from gitmem.memory import revert as undo
from gitmem.memory.history import History, Logged
from gitmem.store import layout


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
    core = open_core()
    store = core.store
    with core.changing():
        meant = core.visit(project_meant(core, project))
        history = History(store.repo, lookup.branches_of(meant))
        if commit is not None:
            logged = history.commit(commit)
            made = _logged(core, logged.branch, undo.revert_commit(store, logged))
        elif chats:
            core.drain()
            meant = project_needed(core, project)
            named = dict.fromkeys(lookup.chat(store.catalog, meant, chat).chat for chat in chats)
            made = [logged for chat in named for logged in undo.revert_chat(store, meant, chat)]
        else:
            branch = layout.GLOBAL if everywhere else project_needed(core, project).branch
            made = _logged(
                core, branch, undo.revert_to(store, branch, history.moment(str(to))[branch], str(to))
            )
    if as_json:
        return print_json([{"commit": logged.commit.id, "subject": logged.commit.subject} for logged in made])
    lines = [line for logged in made for line in commit_lines(core, logged)]
    return say(*lines or ["Nothing to undo: it was undone already, or later work has replaced it."])


def _logged(core: Core, branch: str, commit: str | None) -> list[Logged]:
    return [Logged(branch, core.store.repo.commit(commit))] if commit else []


def reset(yes: YesOption = False, project: ProjectOption = None) -> None:
    """Forget a whole project, in one commit that can be reverted.

    Example: gitmem reset --project shop
    """
    core = open_core()
    meant = project_needed(core, project)
    if can_ask() and not yes:
        typer.confirm(f"Forget every memory and chat of {meant.name}?", abort=True)
    with core.changing():
        core.drain()
        commit = undo.reset(core.store, core.visit(meant) or meant)
    if commit:
        say(f"Forgot everything about {meant.name}. To undo that: gitmem revert {commit[:8]}")
    else:
        say(f"There was nothing to forget about {meant.name}.")
