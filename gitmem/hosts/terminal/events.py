"""A terminal agent's hook payloads."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gitmem.errors import FormatError
from gitmem.hosts.cursor import payloads as cursor
from gitmem.hosts.events import Activity, Event
from gitmem.hosts.json_values import parse_object, text_in
from gitmem.hosts.terminal.replies import is_from_host, workspace_of
from gitmem.hosts.tool_calls import local_path
from gitmem.model import Step, digest

Payload = dict[str, Any]


def parse(
    name: str, data: bytes, project_folder: str, add_tool_use: Callable[[Activity, Payload], None]
) -> Event:
    payload = parse_object(data.decode("utf-8-sig", errors="replace"))
    if "cursor_version" in payload:  # Cursor runs these hooks too, with its own payloads
        event = cursor.parse(name, data, project_folder)
        event.host = "cursor"
        return event
    folder, transcript = (
        local_path(project_folder or text_in(payload, "cwd")),
        text_in(payload, "transcript_path"),
    )
    event = Event(
        "unused",
        chat=text_in(payload, "session_id"),
        generation=text_in(payload, "prompt_id", "turn_id"),
        identity=digest(json.dumps(payload, sort_keys=True)),
        roots=[Path(workspace_of(folder))] if folder else [],
        transcript=Path(local_path(transcript)) if transcript else None,
    )
    match text_in(payload, "hook_event_name"):
        case "SessionStart":
            event.kind = "open"
        case "UserPromptSubmit":
            if not isinstance(prompt := payload.get("prompt"), str):
                raise FormatError("it holds no prompt")
            if not is_from_host(prompt):
                event.kind, event.activity.prompt = "prompt", prompt
        case "PostToolUse" | "PostToolUseFailure":
            event.kind = "work"
            add_tool_use(event.activity, payload)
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
