"""Reads the hook payloads that Claude Code and Codex have in common."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gitmem.editors.cursor import payloads as cursor
from gitmem.editors.events import Activity, Author, Event
from gitmem.editors.json_values import parse_object, text_in
from gitmem.editors.terminal.replies import MACHINE_SOURCES, prompt_in, workspace_of
from gitmem.editors.tool_calls import local_path
from gitmem.errors import FormatError
from gitmem.model import Step, digest

Payload = dict[str, Any]


def parse(
    name: str,
    data: bytes,
    project_folder: str,
    add_tool_use: Callable[[Activity, Payload], None],
    author_of: Callable[[Payload], Author],
) -> Event:
    payload = parse_object(data.decode("utf-8-sig", errors="replace"))
    if "cursor_version" in payload:  # Cursor runs these hooks too, with its own payloads
        event = cursor.parse(name, data, project_folder)
        event.host = "cursor"
        return event
    folder = local_path(project_folder or text_in(payload, "cwd"))
    # A subagent's events carry its parent's chat id. Its tool calls are the parent's work, but its brief, its
    # last words and its transcript are not the chat's.
    is_subagents = bool(payload.get("agent_id"))
    event = Event(
        "unused",
        chat=text_in(payload, "session_id"),
        generation=text_in(payload, "prompt_id", "turn_id"),
        identity=digest(json.dumps(payload, sort_keys=True)),
        roots=[Path(workspace_of(folder))] if folder else [],
        transcript=None if is_subagents else transcript_of(payload),
    )
    match text_in(payload, "hook_event_name"):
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
            if not isinstance(sent := payload.get("prompt"), str):
                raise FormatError("it holds no prompt")
            if prompt := prompt_in(sent):
                author = "program" if payload.get("source") in MACHINE_SOURCES else author_of(payload)
                event.kind, event.activity = "prompt", Activity(prompt, author=author, id=event.generation)
        case "Stop":
            event.kind, event.activity.ended = "end", "completed"
            reply = text_in(payload, "last_assistant_message")
            event.activity.steps += [Step("say", reply)] if reply else []
        case "PreCompact":
            event.kind = "compact"
        case "SessionEnd":
            event.kind = "end"
    if event.kind not in ("unused", "open") and not event.chat:
        raise FormatError("it names no chat")
    return event


def transcript_of(payload: Payload) -> Path | None:
    path = text_in(payload, "transcript_path")
    return Path(local_path(path)) if path else None
