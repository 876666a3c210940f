"""Codex as an `Editor`, and the reader of its hook payloads. The prompt hook imports this file."""

from __future__ import annotations

import os

from gitmem.editors.json_values import object_in, text_in
from gitmem.editors.terminal import TerminalPayload

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from typing import Any

    from gitmem.editors.events import Author, Event
    from gitmem.editors.protocol import Installer, Transcripts

_MODE_BY_SUBCOMMAND = {
    "exec": "exec",
    "e": "exec",
    "review": "exec",
    "mcp-server": "exec",
    "app-server": "app-server",
}
# For a chat with no rollout. The app saves every chat that a person has, but not its own, as for suggestions.
AUTHOR_BY_MODE: dict[str, Author] = {"exec": "headless", "app-server": "program"}
_MACHINE_TRIGGERS = ("automation", "goal", "ambient")


class Codex:
    """Codex, in a terminal, an IDE extension or its app."""

    name = "codex"
    title = "Codex"
    rules_path = ""
    rules_cache_seconds = 0
    most_characters = 9000
    counts_bytes = True  # its limit is about 2,500 tokens
    database = None

    def payload(self, fields: dict[str, Any], project_folder: str) -> CodexPayload:
        # Codex sets no project folder, so one that is set is another editor's.
        return CodexPayload(fields, "")

    @property
    def transcripts(self) -> Transcripts:
        from gitmem.editors.codex import transcript

        return transcript

    @property
    def installer(self) -> Installer:
        from gitmem.editors.codex import install

        return install


class CodexPayload(TerminalPayload):
    """The input of one of Codex's hooks. It never says that a command failed."""

    def event(self, name: str) -> Event:
        from gitmem.editors.codex.events import event_of

        return event_of(self)

    def has_forgotten(self) -> bool:
        # Rewinding the first prompt drops the rules too. Codex then resumes in a new file with no history.
        if self.fields.get("source") != "resume" or "_" not in os.path.basename(self.transcript):
            return super().has_forgotten()
        try:
            with open(self.transcript, "rb") as file:
                start = file.read(1 << 20)
        except OSError:
            return False
        return b'"history_base"' not in start and b'"task_complete"' not in start

    def started_by(self) -> Author:
        if not self.transcript:
            return AUTHOR_BY_MODE.get(_running_mode(), "user")
        try:
            with open(self.transcript, "rb") as file:
                first_row = object_in(file.readline(1 << 20).decode(errors="replace"))
        except OSError:
            return "user"
        return author_of({}, object_in(first_row.get("payload")))

    def subagent_origin(self) -> tuple[str, bool]:
        try:
            with open(self.transcript, "rb") as file:  # the subagent's own rollout
                session = object_in(object_in(file.readline(1 << 20).decode(errors="replace")).get("payload"))
        except OSError:
            return "", False
        return text_in(session, "agent_path").rpartition("/")[2], bool(session.get("forked_from_id"))

    def circumstances(self) -> dict[str, str]:
        # A rollout says who sent the prompt, so only a chat that saves none waits for the process list.
        return {} if self.transcript else {"codex_mode": _running_mode()}


def author_of(turn: dict[str, Any], session: dict[str, Any]) -> Author:
    """Says who began a turn, from its `task_started` event or else from the chat's `session_meta`."""
    attribution = object_in(turn.get("turn_attribution"))
    trigger = text_in(attribution, "turn_trigger")
    if attribution.get("initiating_agent_path") or any(kind in trigger for kind in _MACHINE_TRIGGERS):
        return "program"
    if trigger:  # a person may resume a script's chat, and a script a person's
        return "headless" if trigger == "exec" else "user"
    if isinstance(session.get("source"), dict) or session.get("thread_source") == "automation":
        return "program"
    return "headless" if session.get("source") in ("exec", "mcp") else "user"


def _running_mode() -> str:
    """Reads the subcommand of the Codex that runs this hook."""
    import site

    site.main()  # the hook starts without site-packages
    import psutil

    for process in psutil.Process().parents()[:3]:  # a shell and a launcher may stand between
        try:
            if process.name().lower().startswith("codex"):
                return next(filter(None, map(_MODE_BY_SUBCOMMAND.get, process.cmdline())), "")
        except psutil.Error:
            break
    return ""
