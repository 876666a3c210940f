"""distill and sync."""

import sys
from collections.abc import Iterable
from typing import Annotated, TypeVar

import typer

from gitmem import health
from gitmem.app.core import Core
from gitmem.app.redistill import chats_of, redistill
from gitmem.capture import set_aside
from gitmem.cli.common import JsonOption, ProjectOption, open_core, project_meant, project_needed
from gitmem.cli.output import can_ask, print_json, say, warn
from gitmem.distill import queue
from gitmem.distill.chat import Distilled
from gitmem.errors import GitmemError
from gitmem.project.remote_url import without_credentials
from gitmem.text import count

T = TypeVar("T")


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
    core = open_core()
    distilled = _catch_up(core, project)
    distilled += _distill_again(core, project) if again else []
    distilled += _ask_model(core)
    if as_json:
        print_json(_figures(distilled))
    elif distilled:
        say(_told(distilled))
    else:
        say(f"Nothing {'changed' if again else 'new was learned'}. Memory and rules files are current.")


def sync(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Fetch, merge and push now.

    Example: gitmem sync
    """
    core = open_core()
    drain = core.drain()
    core.visit(project_meant(core, project))
    synced = core.sync(can_ask())
    distilled = drain.distilled + _catch_up(core, project) + _ask_model(core)
    pulled, pushed = (sorted(synced.pulled), sorted(synced.pushed)) if synced else ([], [])
    if as_json:
        return print_json(_figures(distilled) | {"pulled": pulled, "pushed": pushed})
    if distilled:
        say(_told(distilled))
    if synced is None:
        return say(
            "There is no remote, so memory stays on this machine. Add one with `gitmem init --remote URL`."
        )
    moved = [
        f"{verb} {count(len(b), 'branch', 'branches')}"
        for verb, b in (("pulled", pulled), ("pushed", pushed))
        if b
    ]
    remotes = " and ".join(map(without_credentials, core.store.config.remotes))
    return say(f"In step with {remotes}: {', '.join(moved) or 'nothing new'}.")


def with_progress(items: list[T], label: str) -> Iterable[T]:
    if len(items) < 5 or not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, label, console=Console(stderr=True), transient=True)


def _catch_up(core: Core, project: str | None) -> list[Distilled]:
    aside = set_aside.count(core.home)
    core.finish_purge()
    with core.changing():
        drain = core.drain()
        core.visit(project_meant(core, project))
    core.update_knowledge()
    health.clear(core.home, "worker")
    if set_aside.count(core.home) > aside:
        warn(f"Some events could not be processed, and were set aside in {set_aside.folder(core.home)}.")
    for problem in health.problems(core.home):
        if problem.area.startswith("rules"):
            warn(problem.message)
    if drain.failures:
        raise GitmemError(f"Some events are still waiting. {drain.failures[0]}")
    return drain.distilled


def _distill_again(core: Core, project: str | None) -> list[Distilled]:
    meant = core.visit_for_writing(project_needed(core, project))
    try:
        chats = with_progress(chats_of(core, meant), "Distilling")
        return [result for chat in chats for result in redistill(core, meant, chat) if result.commit]
    finally:
        core.publish()


def _ask_model(core: Core) -> list[Distilled]:
    """A failure is only a warning, since the default distiller's result stands."""
    settings = core.store.config
    if not settings.ai_enabled or queue.is_empty(core.home):
        return []
    from gitmem.app import model_queue

    # A worker may be in the middle of its calls.
    with core.home.lock("model", wait=(settings.ai_timeout + 5) * model_queue.CALLS_PER_WORKER):
        run = model_queue.run(core.home, everything=True)
    for failure in dict.fromkeys(run.failures):
        warn(f"Model: {failure} The default distiller's result stands.")
    if run.capped:
        left = count(len(queue.waiting(core.home)), "chat")
        warn(f"The model's daily cap is reached, with {left} left for tomorrow. ai.daily_cap raises it.")
    return [result for result in run.distilled if result.commit]


def _figures(distilled: list[Distilled]) -> dict[str, object]:
    chats = {result.chat for result in distilled if result.commit}
    return {"chats": len(chats), "learned": sum(len(result.learned) for result in distilled)}


def _told(distilled: list[Distilled]) -> str:
    chats, learned = {result.chat for result in distilled}, sum(len(result.learned) for result in distilled)
    return f"Noted {count(len(chats), 'chat')} and learned {count(learned, 'memory', 'memories')}."
