"""Tells an open page of new events, commits and problems, as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from itertools import cycle

from gitmem.app import update
from gitmem.app.core import App
from gitmem.errors import GitmemError
from gitmem.model import digest
from gitmem.project.projects import Project
from gitmem.text import count
from gitmem.viewer.app_thread import AppThread
from gitmem.viewer.examination import Health
from gitmem.viewer.request import PageRequest

POLL_SECONDS = 0.4
_POLLS_PER_LOOK = 4  # health costs more to judge than the heads and the spool


@dataclass(frozen=True)
class LiveState:
    """What a page's header shows, and the two values by which the page knows that it is out of date."""

    version: str  # changes with any commit
    outlook: str  # changes with health, the settings, the checkout and its team files
    pending: int
    kinds: dict[str, int]
    paused: bool
    summary: str


def outlook_of(app: App, project: Project | None, health: Health) -> str:
    return digest(update.surroundings(app, project), repr(health))


def state_of(app: App, outlook: str) -> LiveState:
    backlog = update.backlog(app)
    kinds, paused = backlog.waiting, backlog.is_paused
    waiting = f"{count(kinds.total(), 'event')} waiting" if kinds else "No event waiting"
    summary = "Capture is paused" if paused else waiting
    return LiveState(backlog.version, f"{outlook}{paused:d}", kinds.total(), dict(kinds), paused, summary)


async def stream(
    thread: AppThread, request_of: Callable[[App], PageRequest], is_closing: Callable[[], bool]
) -> AsyncIterator[str]:
    """Send the state whenever it changes, until the viewer closes."""
    request, outlook, polls = None, "", cycle(range(_POLLS_PER_LOOK))

    def look(app: App) -> LiveState:
        nonlocal request, outlook
        request = request or request_of(app)
        if not next(polls):
            outlook = outlook_of(app, request.project, request.examinations.health(app, request.project))
        return state_of(app, outlook)

    yield "retry: 1000\n\n"
    sent = None
    while not is_closing():
        with suppress(GitmemError, OSError):  # a page says what is wrong
            if (state := await thread.run(look)) != sent:
                yield f"data: {json.dumps(asdict(state))}\n\n"
                sent = state
        await asyncio.sleep(POLL_SECONDS)
