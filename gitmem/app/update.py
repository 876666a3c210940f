"""The operations that do now what the worker would do later: distilling and syncing."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gitmem import health, state
from gitmem.app.core import App, require_project
from gitmem.app.redistill import chats_of, redistill
from gitmem.capture import pause, set_aside, spool
from gitmem.distill import queue
from gitmem.distill.chat import Distilled
from gitmem.errors import GitmemError
from gitmem.model import digest, today
from gitmem.project.position import position
from gitmem.project.projects import Project
from gitmem.team.folder import Listing
from gitmem.text import count

if TYPE_CHECKING:
    from gitmem.sync.sync import Synced

Warn = Callable[[str], None]


@dataclass(frozen=True)
class Backlog:
    """What is waiting to be done. It is cheap enough to poll for."""

    version: str  # changes with any commit
    waiting: Counter[str]  # the spool's events, by name
    is_paused: bool


def backlog(app: App) -> Backlog:
    """Look at the heads and the spool. The spool is not redacted, so only the names of its files are read."""
    waiting = Counter(event.event for event in spool.waiting(app.home))
    return Backlog(digest(*sorted(app.store.repo.heads().values())), waiting, pause.is_paused(app.home))


def surroundings(app: App, project: Project | None) -> str:
    """Return a hash of what can change what is shown of a project with no commit. It is cheap enough to poll for."""
    seen = [repr(app.config), repr(state.LAST_SYNC.read(app.home)), today()]
    if project and project.checkout:
        seen += [str(position(project.folder)), Listing(str(project.checkout.top)).stamp()]
    return digest(*seen)


def refresh(app: App) -> None:
    """Bring the rules and the indexes up to date, after a change that made no commit."""
    app.refresh()


def distill(
    app: App,
    project: str | None,
    again: bool,
    warn: Warn,
    progress: Callable[[list[str], str], Iterable[str]],
) -> list[Distilled]:
    """Commit waiting chats and ask the model, if there is one. `again` also distills the project's stored chats.

    The project is looked up by name only after the waiting chats are in, since one of them may be its first.
    """
    distilled = _catch_up(app, project, warn)
    if again:
        meant = app.open_for_writing(require_project(app.find_project(project)))
        try:
            for chat in progress(chats_of(app, meant), "Distilling"):
                distilled += [result for result in redistill(app, meant, chat) if result.commit]
        finally:
            app.publish()
    return distilled + _ask_model(app, warn)


def sync(
    app: App, project: str | None, interactive: bool, warn: Warn
) -> tuple[list[Distilled], "Synced | None"]:
    """Commit waiting chats, then fetch, merge and push. The second result is None if there is no remote."""
    distilled = app.drain().distilled
    app.add_workspace(app.find_project(project))
    synced = app.sync(interactive)
    return distilled + _catch_up(app, project, warn) + _ask_model(app, warn), synced


def _catch_up(app: App, project: str | None, warn: Warn) -> list[Distilled]:
    """Do the worker's local work: finish a purge, drain the spool, and update the rules and the indexes."""
    failed_before = set_aside.count(app.home)
    app.finish_purge()
    with app.changing():
        drain = app.drain()
        app.add_workspace(app.find_project(project))
    app.index_checkouts()
    health.clear(app.home, "worker")
    if set_aside.count(app.home) > failed_before:
        warn(f"Some events could not be processed, and were set aside in {set_aside.folder(app.home)}.")
    for problem in health.problems(app.home):
        if problem.area.startswith("rules"):
            warn(problem.message)
    if drain.failures:
        raise GitmemError(f"Some events are still waiting. {drain.failures[0]}")
    return drain.distilled


def _ask_model(app: App, warn: Warn) -> list[Distilled]:
    """Send the model all waiting chats. A failure is only a warning, since the default distiller's result stands."""
    if not app.config.ai_enabled or queue.is_empty(app.home):
        return []
    from gitmem.app import model_queue

    # A worker may be in the middle of its calls.
    with app.home.lock("model", wait=(app.config.ai_timeout + 5) * model_queue.CALLS_PER_WORKER):
        run = model_queue.run(app.home, everything=True)
    for failure in dict.fromkeys(run.failures):
        warn(f"Model: {failure} The default distiller's result stands.")
    if run.capped:
        left = count(len(queue.waiting(app.home)), "chat")
        warn(f"The model's daily cap is reached, with {left} left for tomorrow. ai.daily_cap raises it.")
    return [result for result in run.distilled if result.commit]
