"""Works through the chats that wait for the configured model, one call at a time."""

import time
from dataclasses import dataclass, field

from gitmem.app.core import App
from gitmem.config import Config
from gitmem.distill import queue
from gitmem.distill.chat import Distilled
from gitmem.home import Home
from gitmem.llm.call import ModelCall, record_failure
from gitmem.llm.failures import Unavailable
from gitmem.llm.usage import Usage
from gitmem.store.store import Store

CALLS_PER_WORKER = 10
_FAILURES_PER_RUN = 3


@dataclass
class QueueRun:
    """What one pass over the queue did."""

    distilled: list[Distilled] = field(default_factory=list)
    calls: int = 0
    failures: list[str] = field(default_factory=list)
    capped: bool = False  # it stopped at the daily limit of calls


def run(home: Home, everything: bool) -> QueueRun:
    """Send the model the chats that are due or, with `everything`, all that wait.

    The caller holds the model's lock. The store's lock is taken to read a chat and to commit, never for a call.
    """
    outcome = QueueRun()
    failed: set[tuple[str, str]] = set()
    while len(failed) < _FAILURES_PER_RUN and (everything or outcome.calls < CALLS_PER_WORKER):
        app = App(Store(home))  # afresh, since the settings may have changed during a call
        settings, usage = app.config, Usage.load(home)
        entries = [entry for entry in queue.waiting(home) if (entry.branch, entry.chat) not in failed]
        entry = next((entry for entry in entries if everything or _is_due(entry, settings, usage)), None)
        if entry is None or not settings.ai_enabled:
            break
        if usage.calls >= settings.ai_daily_cap:
            outcome.capped = True
            break
        try:
            _make_call(ModelCall(app.projects, entry, usage), home, outcome)
        except Exception as error:
            outcome.failures.append(record_failure(home, entry, usage, error))
            failed.add((entry.branch, entry.chat))
            if isinstance(error, Unavailable):
                break
    return outcome


def _is_due(entry: queue.Waiting, settings: Config, usage: Usage) -> bool:
    # Half of the day's calls are kept for the day's chats.
    has_room = not entry.backlog or 2 * usage.calls < settings.ai_daily_cap
    return has_room and time.time() >= usage.retry_at and entry.is_due(settings.ai_pause)


def _make_call(call: ModelCall, home: Home, outcome: QueueRun) -> None:
    if not call.prepare():
        return
    outcome.calls += 1
    answer = call.ask()
    app = App(Store(home))  # a call is slow, and the store may have changed meanwhile
    with app.changing():
        outcome.distilled += call.commit(app.projects, answer)
