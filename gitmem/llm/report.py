"""Reports the model's calls, queue and failures, for `gitmem status`."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime

from gitmem.config import Config
from gitmem.distill import queue
from gitmem.home import Home
from gitmem.llm import choice
from gitmem.llm.usage import Usage
from gitmem.model import stamp
from gitmem.project.privacy import Privacy


@dataclass(frozen=True)
class Report:
    """The state of the configured model."""

    name: str
    calls_today: int
    daily_cap: int
    tokens_today: int
    waiting: int  # chats
    reads_this_project: bool
    failure: str | None
    retry_at: str | None

    @property
    def problem(self) -> str:
        again = " It will be tried again; `gitmem distill` does so now." if self.waiting else ""
        return f"Model: {self.failure} The default distiller's result stands.{again}" if self.failure else ""


def report(home: Home, settings: Config, privacy: Privacy) -> Report | None:
    """Return the model's state, or None when no model is used."""
    if not settings.ai_enabled:
        return None
    usage, waiting = Usage.load(home), queue.waiting(home)
    retry_at = max(usage.retry_at, min((entry.retry_at for entry in waiting), default=0))
    return Report(
        name=choice.name(settings),
        calls_today=usage.calls,
        daily_cap=settings.ai_daily_cap,
        tokens_today=usage.tokens,
        waiting=len(waiting),
        reads_this_project=choice.may_read(settings, privacy),
        failure=choice.missing(settings) or usage.failure or None,
        retry_at=stamp(datetime.fromtimestamp(retry_at, UTC)) if waiting and retry_at > time.time() else None,
    )
