"""Translates the hook payloads that Claude Code and Codex have in common to events."""

import json
from collections.abc import Callable
from pathlib import Path

from gitmem.editors.events import Activity, Author, Event
from gitmem.editors.json_values import text_in
from gitmem.editors.terminal import TerminalPayload
from gitmem.errors import FormatError
from gitmem.model import Step, digest


def translate(
    payload: TerminalPayload,
    add_tool_use: Callable[[Activity, TerminalPayload], None],
    author_of: Callable[[TerminalPayload], Author],
) -> Event:
    """Translates a payload, with the editor's own ways of reading a tool call and of telling who wrote a prompt."""
    # A subagent's tool calls are its parent's work, but its brief, its last words and its transcript are not.
    fields, is_subagents = payload.fields, payload.is_subagents
    event = Event(
        "unused",
        chat=payload.chat,
        generation=text_in(fields, "prompt_id", "turn_id"),
        identity=digest(json.dumps(fields, sort_keys=True)),
        roots=list(map(Path, payload.roots)),
        transcript=Path(payload.transcript) if payload.transcript and not is_subagents else None,
    )
    match text_in(fields, "hook_event_name"):
        case "PostToolUse" | "PostToolUseFailure":
            event.kind = "work"
            add_tool_use(event.activity, payload)
            if is_subagents:
                event.activity.steps = [step for step in event.activity.steps if step.kind != "todos"]
        case _ if is_subagents:
            pass
        case "SessionStart":
            event.kind = "open"
        case "UserPromptSubmit":
            if not isinstance(fields.get("prompt"), str):
                raise FormatError("it holds no prompt")
            if prompt := payload.request:
                author = "program" if payload.is_scheduled else author_of(payload)
                event.kind, event.activity = "prompt", Activity(prompt, author=author, id=event.generation)
        case "Stop":
            event.kind, event.activity.ended = "end", "completed"
            event.activity.model = text_in(fields, "model")
            reply = text_in(fields, "last_assistant_message")
            event.activity.steps += [Step("say", reply)] if reply else []
        case "PreCompact":
            event.kind = "compact"
        case "SessionEnd":
            event.kind = "end"
    if event.kind not in ("unused", "open") and not event.chat:
        raise FormatError("it names no chat")
    return event
