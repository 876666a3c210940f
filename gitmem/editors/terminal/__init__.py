"""What Claude Code and Codex have in common: one layout of hooks, of their input and of their replies.

The prompt hook imports this file.
"""

from __future__ import annotations

import json

from gitmem.editors import notices
from gitmem.editors.json_values import text_in
from gitmem.editors.payload import Payload, local_path, workspace_of

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from typing import Any

_EVENTS_WITH_CONTEXT = (
    *("SessionStart", "SubagentStart", "UserPromptSubmit"),
    *("PreToolUse", "PostToolUse", "PostToolUseFailure"),
)
# The values of a prompt's `source` that say that Claude Code sent it by itself.
_MACHINE_SOURCES = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")


class TerminalPayload(Payload):
    """A hook's input in Claude Code's layout."""

    def __init__(self, fields: dict[str, Any], project_folder: str) -> None:
        self.request = notices.request_in(text_in(fields, "prompt"))  # whoever sent it
        self.is_scheduled = fields.get("source") in _MACHINE_SOURCES
        self.agent = text_in(fields, "agent_id")
        self.is_subagents = bool(fields.get("agent_id"))
        self.transcript = local_path(text_in(fields, "transcript_path"))
        folder = local_path(project_folder or text_in(fields, "cwd"))
        prompt = "" if self.is_scheduled or self.is_subagents else self.request
        super().__init__(
            fields, text_in(fields, "session_id"), prompt, [workspace_of(folder)] if folder else []
        )

    @property
    def answered_chat(self) -> str:
        # A subagent gets a page of its own at its start, and neither the rules nor recall with a prompt.
        return "" if self.is_subagents and "tool_name" not in self.fields else self.chat

    def reply(self, context: str) -> bytes:
        event = self.fields.get("hook_event_name")
        if not context or event not in _EVENTS_WITH_CONTEXT:
            return b"{}"
        return json.dumps(
            {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
        ).encode()

    def has_forgotten(self) -> bool:
        return self.fields.get("source") in ("compact", "clear")
