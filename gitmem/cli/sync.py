"""The commands `distill` and `sync`."""

from typing import Annotated

import typer

from gitmem.app import update
from gitmem.cli.common import JsonOption, ProjectOption, open_app
from gitmem.cli.output import can_ask, print_json, say, warn, with_progress
from gitmem.distill.chat import Distilled
from gitmem.project.remote_url import without_credentials
from gitmem.text import count


def distill(
    again: Annotated[
        bool, typer.Option("--again", help="Also distill this project's stored chats anew.")
    ] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Do all pending work now: commit waiting chats, ask the model if there is one, rewrite the rules files.

    Example: gitmem distill --again
    """
    distilled = update.distill(open_app(), project, again, warn, with_progress)
    if as_json:
        print_json(_figures(distilled))
    elif distilled:
        say(_summary(distilled))
    else:
        say(f"Nothing {'changed' if again else 'new was learned'}. Memory and rules files are current.")


def sync(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Fetch, merge and push now.

    Example: gitmem sync
    """
    app = open_app()
    distilled, synced = update.sync(app, project, can_ask(), warn)
    pulled, pushed = (sorted(synced.pulled), sorted(synced.pushed)) if synced else ([], [])
    if as_json:
        return print_json(_figures(distilled) | {"pulled": pulled, "pushed": pushed})
    if distilled:
        say(_summary(distilled))
    if synced is None:
        return say(
            "There is no remote, so memory stays on this machine. Add one with `gitmem init --remote URL`."
        )
    moved = [
        f"{verb} {count(len(b), 'branch', 'branches')}"
        for verb, b in (("pulled", pulled), ("pushed", pushed))
        if b
    ]
    remotes = " and ".join(map(without_credentials, app.config.remotes))
    return say(f"In step with {remotes}: {', '.join(moved) or 'nothing new'}.")


def _figures(distilled: list[Distilled]) -> dict[str, object]:
    chats = {result.chat for result in distilled if result.commit}
    return {"chats": len(chats), "learned": sum(len(result.learned) for result in distilled)}


def _summary(distilled: list[Distilled]) -> str:
    chats, learned = {result.chat for result in distilled}, sum(len(result.learned) for result in distilled)
    return f"Noted {count(len(chats), 'chat')} and learned {count(learned, 'memory', 'memories')}."
