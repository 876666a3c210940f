"""Claude Code as an `Editor`, and the reader of its hook payloads. The prompt hook imports this file."""

from __future__ import annotations

import os

from gitmem.editors.json_values import object_in, text_in
from gitmem.editors.terminal import TerminalPayload

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from typing import Any

    from gitmem.editors.events import Author, Event
    from gitmem.editors.protocol import Installer, Transcripts

_HEADLESS_SIGNS = ("CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_SESSION_ATTENDED")


class ClaudeCode:
    """Claude Code, in a terminal, an IDE extension or the desktop app."""

    name = "claude"
    title = "Claude Code"
    rules_path = ""
    rules_cache_seconds = 0
    most_characters = 9500
    counts_bytes = False
    database = None

    def payload(self, fields: dict[str, Any], project_folder: str) -> ClaudePayload:
        return ClaudePayload(fields, project_folder)

    @property
    def transcripts(self) -> Transcripts:
        from gitmem.editors.claude import transcript

        return transcript

    @property
    def installer(self) -> Installer:
        from gitmem.editors.claude import install

        return install


class ClaudePayload(TerminalPayload):
    """The input of one of Claude Code's hooks."""

    def event(self, name: str) -> Event:
        from gitmem.editors.claude.events import event_of

        return event_of(self)

    def subagent_origin(self) -> tuple[str, bool]:
        from gitmem.project.position import read

        # It writes this file after the hook of the subagent's start.
        name = f"agent-{os.path.basename(self.agent)}.meta.json"
        meta = read(os.path.join(self.transcript.removesuffix(".jsonl"), "subagents", name))
        call = text_in(object_in(meta.decode(errors="replace")), "toolUseId")
        return call, self.fields.get("agent_type") == "fork"

    def started_by(self) -> Author:
        return author_of(self.fields | self.circumstances())

    def circumstances(self) -> dict[str, str]:
        return {name: os.environ[name] for name in _HEADLESS_SIGNS if name in os.environ}


def author_of(fields: dict[str, Any]) -> Author:
    """Tells `claude -p` from a person, by the two environment variables that the hook added to the payload."""
    entrypoint = text_in(fields, "CLAUDE_CODE_ENTRYPOINT")
    attended = text_in(fields, "CLAUDE_CODE_SESSION_ATTENDED")
    if entrypoint == "cli" or attended == "1":
        return "user"
    # A `claude -p` that an agent starts inherits the entrypoint of the IDE extension, but is not attended.
    if attended == "0" or is_headless(entrypoint):
        return "headless"
    # The IDE extension and the desktop app go through the SDK too, but name themselves.
    return "headless" if fields.get("source") == "sdk" and not entrypoint else "user"


def is_headless(entrypoint: str) -> bool:
    """Whether Claude Code was started by `claude -p`, an SDK or a service, and not in a terminal, IDE or app."""
    return entrypoint.startswith("sdk-") or entrypoint in ("mcp", "claude-code-github-action")
