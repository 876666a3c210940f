"""New events and commits, as server-sent events. The spool is not redacted, so only its files' names are read."""

import asyncio
import json
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass

from gitmem.app.core import Core
from gitmem.capture import pause, spool
from gitmem.errors import GitmemError
from gitmem.model import digest
from gitmem.viewer.session import Session

POLL_SECONDS = 0.4


@dataclass(frozen=True)
class State:
    version: str  # changes with any commit
    pending: int
    kinds: dict[str, int]
    summary: str


def state_of(core: Core) -> State:
    kinds = Counter(event.event for event in spool.waiting(core.home))
    waiting = f"{kinds.total():,} event{'s' * (kinds.total() != 1)} waiting" if kinds else "Up to date"
    summary = "Capture is paused" if pause.is_paused(core.home) else waiting
    return State(digest(*sorted(core.store.repo.heads().values())), kinds.total(), dict(kinds), summary)


async def stream(session: Session, is_closing: Callable[[], bool]) -> AsyncIterator[str]:
    yield "retry: 1000\n\n"
    told = None
    while not is_closing():
        with suppress(GitmemError, OSError):  # a page says what is wrong
            if (state := await session.run(state_of)) != told:
                yield f"data: {json.dumps(asdict(state))}\n\n"
                told = state
        await asyncio.sleep(POLL_SECONDS)
