"""One call to the configured model, from the stored chat to the commit, and what happens if it fails."""

import time

from gitmem.distill import queue
from gitmem.distill.chat import Distilled, run
from gitmem.distill.queue import Waiting
from gitmem.errors import GitmemError
from gitmem.health import log
from gitmem.home import Home
from gitmem.llm import answer, choice, prompt
from gitmem.llm.answer import Answer
from gitmem.llm.connection import Connection
from gitmem.llm.distiller import ModelDistiller
from gitmem.llm.failures import BadAnswer, Unavailable
from gitmem.llm.prompt import ModelRequest
from gitmem.llm.usage import LONGEST_WAIT, Usage, back_off
from gitmem.project.projects import Projects

MOST_BAD_ANSWERS = 5


def record_failure(home: Home, entry: Waiting, usage: Usage, error: Exception) -> str:
    """Decide when to try again, and return the message for the user."""
    message = str(error)
    if not isinstance(error, GitmemError):
        log.error("Reading a chat with the model failed", exc_info=error)
        message = f"gitmem failed with {type(error).__name__}; see {home.log}."
    with home.lock("store"):
        if isinstance(error, Unavailable):
            usage.retry_at = time.time() + min(max(back_off(usage.failures), error.retry_after), LONGEST_WAIT)
            queue.postpone(home, entry, 0)  # to the back, in case it is this chat that takes too long
        elif isinstance(error, BadAnswer) and entry.failures + 1 >= MOST_BAD_ANSWERS:
            queue.mark_done(home, entry, entry.turns)
            message += f" Chat {entry.chat[:8]} is given up; `gitmem distill --again` tries it anew."
        else:
            queue.postpone(home, entry, back_off(entry.failures))
        usage.failure, usage.failures = message, usage.failures + 1
        usage.save(home)
    log.warning("model: %s", message)
    return message


class ModelCall:
    """One request to the model about one queued chat: `prepare`, then `ask`, then `commit`."""

    def __init__(self, projects: Projects, entry: Waiting, usage: Usage) -> None:
        self._projects, self._entry, self._usage = projects, entry, usage
        self._home, self._settings = projects.store.home, projects.store.config
        self._reader = choice.name(self._settings)
        self._model = Connection(self._home, self._settings, usage)
        self._request = ModelRequest()

    def prepare(self) -> bool:
        """Build the request from the stored chat. False if none of its turns needs to be sent."""
        with self._projects.store.lock():
            self._request = self._build_request()
        return bool(self._request.turns)

    def ask(self) -> Answer:
        """Send the request and parse the reply. The caller does not hold the store's lock."""
        reply = self._model.ask(prompt.INSTRUCTIONS, self._request.material, lambda text: "{" in text)
        return answer.parse(reply, self._model.scrub)

    def commit(self, projects: Projects, parsed: Answer) -> list[Distilled]:
        """Store what the answer says, and record the success. The caller holds the store's lock."""
        distilled = self._distill(projects, self._request, parsed)
        if not any(entry.failures for entry in queue.waiting(self._home)):
            self._usage.forget_failure()
        self._usage.failures, self._usage.retry_at = 0, 0
        self._usage.save(self._home)
        return distilled

    def _build_request(self) -> ModelRequest:
        catalog, entry = self._projects.store.catalog, self._entry
        project = self._projects.current(entry.branch)
        note = catalog.note(project.branch, entry.chat)
        request = ModelRequest(unneeded=entry.turns)
        if note and choice.may_read(self._settings, self._projects.privacy(project)):
            read = queue.already_read(self._home, entry.chat)
            request = prompt.build(
                catalog,
                project.branch,
                note,
                entry.turns,
                read,
                self._reader,
                self._model.scrub,
                self._model.budget,
            )
        if request.unneeded:
            queue.mark_done(self._home, entry, request.unneeded)
        return request

    def _distill(self, projects: Projects, request: ModelRequest, parsed: Answer) -> list[Distilled]:
        """Store the answer. A turn that changed or was undone during the call stays queued."""
        project = projects.current(self._entry.branch)
        privacy = projects.privacy(project)
        note = projects.store.catalog.note(project.branch, self._entry.chat)
        if note is None or privacy == "off":
            return []
        current = {
            turn.key: request.digests[turn.key]
            for turn in note.visible_turns
            if turn.key in request.digests
            and request.digests[turn.key] == prompt.fingerprint(turn, self._reader)
        }
        distiller = ModelDistiller(request, parsed, set(current), may_be_global=privacy == "synced")
        result = run(distiller, projects.store, project, note)
        queue.record_read(self._home, note.chat, current)
        queue.mark_done(self._home, self._entry, current)
        return [result]
