"""Tells an open page of new events and commits, as server-sent events."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass

from gitmem.app import update
from gitmem.app.core import App
from gitmem.errors import GitmemError
from gitmem.viewer.app_thread import AppThread

POLL_SECONDS = 0.4


@dataclass(frozen=True)
class LiveState:
    """What a page's header shows, and the version by which the page knows that it is out of date."""

    version: str  # changes with any commit
    pending: int
    kinds: dict[str, int]
    summary: str


def state_of(app: App) -> LiveState:
    backlog = update.backlog(app)
    kinds = backlog.waiting
    waiting = f"{kinds.total():,} event{'s' * (kinds.total() != 1)} waiting" if kinds else "Up to date"
    summary = "Capture is paused" if backlog.is_paused else waiting
    return LiveState(backlog.version, kinds.total(), dict(kinds), summary)


async def stream(thread: AppThread, is_closing: Callable[[], bool]) -> AsyncIterator[str]:
    """Send the state whenever it changes, until the viewer closes."""
    yield "retry: 1000\n\n"
    sent = None
    while not is_closing():
        with suppress(GitmemError, OSError):  # a page says what is wrong
            if (state := await thread.run(state_of)) != sent:
                yield f"data: {json.dumps(asdict(state))}\n\n"
                sent = state
        await asyncio.sleep(POLL_SECONDS)
