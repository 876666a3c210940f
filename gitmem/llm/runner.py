"""Working through the queue. The store is locked to read a chat and to commit, and never during a call."""

import os
import time
from dataclasses import dataclass, field

from gitmem.app.core import Core
from gitmem.config import Config
from gitmem.distill.chat import Distilled
from gitmem.errors import GitmemError
from gitmem.health import log
from gitmem.home import Home
from gitmem.llm import answer, choice, context, prompt, queue
from gitmem.llm.answer import Answer, Reply
from gitmem.llm.apply import Application
from gitmem.llm.failures import BadAnswer, PromptCut, Unavailable
from gitmem.llm.prompt import Request
from gitmem.llm.queue import Waiting
from gitmem.llm.usage import LONGEST_WAIT, Usage, back_off
from gitmem.redact import Redactor
from gitmem.store.store import Store

CALLS_PER_WORKER = 10
MOST_BAD_ANSWERS = 5
_FAILURES_PER_RUN = 3


@dataclass
class Run:
    distilled: list[Distilled] = field(default_factory=list)
    calls: int = 0
    failures: list[str] = field(default_factory=list)
    capped: bool = False


def run(home: Home, everything: bool) -> Run:
    """With `everything`, no pause or back-off is waited for. The caller holds the model's lock, not the store's."""
    outcome = Run()
    failed: set[tuple[str, str]] = set()
    while len(failed) < _FAILURES_PER_RUN and (everything or outcome.calls < CALLS_PER_WORKER):
        core = Core(Store(home))  # afresh, since the settings may have changed during a call
        settings, usage = core.store.config, Usage.load(home)
        entries = [entry for entry in queue.waiting(home) if (entry.branch, entry.chat) not in failed]
        entry = next((entry for entry in entries if everything or _is_due(entry, settings, usage)), None)
        if entry is None or not settings.ai_enabled:
            break
        if usage.calls >= settings.ai_daily_cap:
            outcome.capped = True
            break
        try:
            _Reading(core, entry, usage).read(outcome)
        except Exception as error:
            outcome.failures.append(_record_failure(home, entry, usage, error))
            failed.add((entry.branch, entry.chat))
            if isinstance(error, Unavailable):
                break
    return outcome


def _is_due(entry: Waiting, settings: Config, usage: Usage) -> bool:
    """Half of the day's calls are kept for the day's chats."""
    has_room = not entry.backlog or 2 * usage.calls < settings.ai_daily_cap
    return has_room and time.time() >= usage.retry_at and entry.is_due(settings.ai_pause)


def _record_failure(home: Home, entry: Waiting, usage: Usage, error: Exception) -> str:
    message = str(error)
    if not isinstance(error, GitmemError):
        log.error("Reading a chat with the model failed", exc_info=error)
        message = f"gitmem failed with {type(error).__name__}; see {home.log}."
    with home.lock("store"):
        if isinstance(error, Unavailable):
            usage.retry_at = time.time() + min(max(back_off(usage.failures), error.retry_after), LONGEST_WAIT)
            queue.postpone(home, entry, 0)  # to the back, in case it is this chat that takes too long
        elif isinstance(error, BadAnswer) and entry.failures + 1 >= MOST_BAD_ANSWERS:
            queue.strike(home, entry, entry.turns)
            message += f" Chat {entry.chat[:8]} is given up; `gitmem distill --again` tries it anew."
        else:
            queue.postpone(home, entry, back_off(entry.failures))
        usage.failure, usage.failures = message, usage.failures + 1
        usage.save(home)
    log.warning("model: %s", message)
    return message


class _Reading:
    """One call, about one chat."""

    def __init__(self, core: Core, entry: Waiting, usage: Usage) -> None:
        self._core, self._entry, self._usage = core, entry, usage
        self._home, self._settings = core.home, core.store.config
        self._reader = choice.name(self._settings)
        self._context = context.size(self._settings, usage.context)
        self._redactor = Redactor(os.urandom(16).hex())

    def read(self, outcome: Run) -> None:
        key = self._key()
        with self._core.store.lock():
            request = self._request()
        if not request.turns:
            return
        outcome.calls += 1
        self._usage.calls += 1
        self._usage.save(self._home)  # first, so that a call counts even if the worker is killed in it
        try:
            reply = self._ask(key, request.material)
        except PromptCut as cut:  # to the context's size, or to half of it
            self._usage.context = min(self._context // 2, 2 * cut.kept)
            raise
        self._usage.tokens += reply.tokens
        parsed = answer.parse(reply.text, self._redactor.scrub)
        core = Core(Store(self._home))
        with core.changing():
            outcome.distilled += self._commit(core, request, parsed)
            if not any(entry.failures for entry in queue.waiting(self._home)):
                self._usage.forget_failure()
            self._usage.failures, self._usage.retry_at = 0, 0
            self._usage.save(self._home)

    def _key(self) -> str:
        if missing := choice.missing(self._settings):
            raise Unavailable(missing)
        try:
            key = "" if self._settings.ai_agent else choice.key(self._home, self._settings)
        except GitmemError as error:
            raise Unavailable(str(error)) from None
        if len(key) >= 12:  # local servers take placeholders such as "ollama", which are also plain words
            self._redactor.add(key)
        return key

    def _request(self) -> Request:
        catalog, entry = self._core.store.catalog, self._entry
        project = self._core.projects.current(entry.branch)
        note = catalog.note(project.branch, entry.chat)
        request = Request(unneeded=entry.turns)
        if note and choice.may_read(self._settings, self._core.projects.privacy(project)):
            read = queue.already_read(self._home, entry.chat)
            request = prompt.build(
                catalog,
                project.branch,
                note,
                entry.turns,
                read,
                self._reader,
                self._redactor.scrub,
                context.for_request(self._context),
            )
        if request.unneeded:
            queue.strike(self._home, entry, request.unneeded)
        return request

    def _ask(self, key: str, material: str) -> Reply:
        if self._settings.ai_agent:
            from gitmem.llm import agent_cli

            return agent_cli.ask(self._home, self._settings, prompt.INSTRUCTIONS, material)
        from gitmem.llm import endpoint

        return endpoint.ask(self._settings, key, prompt.INSTRUCTIONS, material)

    def _commit(self, core: Core, request: Request, parsed: Answer) -> list[Distilled]:
        """The chat may have gone on, or been undone, while the model thought. A changed turn stays queued."""
        project = core.projects.current(self._entry.branch)
        privacy = core.projects.privacy(project)
        note = core.store.catalog.note(project.branch, self._entry.chat)
        if note is None or privacy == "off":
            return []
        current = {
            turn.key: request.digests[turn.key]
            for turn in note.visible_turns
            if turn.key in request.digests
            and request.digests[turn.key] == prompt.fingerprint(turn, self._reader)
        }
        result = Application(core.store, project, note, request, set(current), privacy == "synced").commit(
            parsed
        )
        queue.note_read(self._home, note.chat, current)
        queue.strike(self._home, self._entry, current)
        return [result]
