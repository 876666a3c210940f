"""Translates Cursor's hook payloads to events."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gitmem.editors.cursor import PLACEHOLDER_CHAT, Cursor, CursorPayload
from gitmem.editors.cursor.transcript import author_of
from gitmem.editors.events import Activity, Event
from gitmem.editors.json_values import as_text, list_in, object_in, text_in
from gitmem.editors.payload import local_path
from gitmem.editors.tool_calls import add_call, paths_among, runs_in_background
from gitmem.errors import FormatError
from gitmem.model import Step, digest

Fields = dict[str, Any]
_CUT_SHORT = ("permission_denied", "timeout")
# `cursor-agent` has a date for its version. With `-p` it sends neither a prompt nor these events.
_TERMINAL_VERSION = re.compile(r"20\d\d\.\d\d\.")
_ONLY_INTERACTIVE = ("afterAgentResponse", "stop")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def event_of(payload: CursorPayload, name: str) -> Event:
    """Translates a payload. `name` is the event's name, in case the payload does not give it."""
    fields, chat = payload.fields, payload.chat
    name = text_in(fields, "hook_event_name") or name
    event = Event(
        "unused",
        chat=chat,
        generation=_generation(text_in(fields, "generation_id"), chat),
        identity=digest(json.dumps(fields | {"transcript_path": None}, sort_keys=True)),
        roots=list(map(Path, payload.roots)),
        transcript=Path(local_path(path)) if (path := text_in(fields, "transcript_path")) else None,
        email=text_in(fields, "user_email"),
        host=Cursor.name if payload.is_relayed else "",
    )
    if name in ("workspaceOpen", "sessionStart"):
        event.kind = "open"
    elif chat == PLACEHOLDER_CHAT or (name != "beforeSubmitPrompt" and name not in _READERS):
        pass
    elif not chat:
        raise FormatError("it names no chat")
    elif name == "beforeSubmitPrompt":
        _prompt(event, fields, payload.prompt, payload.attachments)
    else:
        _READERS[name](event, fields)
        if name not in _ONLY_INTERACTIVE and _TERMINAL_VERSION.match(text_in(fields, "cursor_version")):
            event.may_be_headless = True
    return event


def _generation(generation: str, chat: str) -> str:
    """Returns the prompt's id. Cursor may add a suffix to it, or repeat the chat's id where it has none."""
    match = _UUID.match(generation)
    generation = match[0] if match else generation
    return "" if generation == chat else generation


def _prompt(event: Event, fields: Fields, prompt: str, attached: list[str]) -> None:
    if not isinstance(fields.get("prompt"), str):
        raise FormatError("it holds no prompt")
    if prompt != fields["prompt"]:  # it is the editor's notice
        return
    event.kind = "prompt"
    event.activity = Activity(prompt, paths=attached, author=author_of(prompt), id=event.generation)


def _worked(event: Event, step: Step) -> None:
    event.kind = "work"
    if step.text:
        event.activity.steps.append(step)


def _response(event: Event, fields: Fields) -> None:
    _worked(event, Step("say", text_in(fields, "text")))


def _file_edit(event: Event, fields: Fields) -> None:
    written = "\n".join(text_in(object_in(edit), "new_string") for edit in list_in(fields.get("edits")))
    event.kind = "work"
    add_call(event.activity, "Write", {"path": fields.get("file_path"), "contents": written})


def _shell(event: Event, fields: Fields) -> None:
    _worked(event, Step("run", text_in(fields, "command"), text_in(fields, "output")))


def _mcp(event: Event, fields: Fields) -> None:
    given, result = fields.get("tool_input"), fields.get("result_json")
    parsed = object_in(result)
    blocks = [text_in(object_in(block), "text") for block in list_in(parsed.get("content"))]
    answer = "\n".join(blocks) or as_text(parsed or result)
    detail = f"{as_text(object_in(given) or given)}\n→ {answer}"
    event.activity.paths += paths_among(object_in(given))
    _worked(
        event,
        Step("call", text_in(fields, "tool_name"), detail, "failed" if parsed.get("isError") else "ok"),
    )


def _tool(event: Event, fields: Fields) -> Step | None:
    event.kind = "work"
    arguments = object_in(fields.get("tool_input"))
    if text_in(fields, "tool_name") == "Shell":
        arguments = arguments | {"cwd": text_in(arguments, "cwd", "working_directory") or fields.get("cwd")}
    return add_call(event.activity, text_in(fields, "tool_name"), arguments)


def _tool_result(event: Event, fields: Fields) -> None:
    if fields.get("tool_name") == "Write":  # it is hooked to be answered, and `afterFileEdit` reports it too
        return
    step = _tool(event, fields)
    if step is None:
        event.activity.read.append(as_text(fields.get("tool_output")))
    elif step.kind == "run":
        result = object_in(fields.get("tool_output"))
        printed = [text_in(result, "output", "stdout"), text_in(result, "stderr")]
        step.detail = "\n".join(filter(None, printed)) if result else text_in(fields, "tool_output")
        code = result.get("exitCode", result.get("exit_code"))
        if type(code) is int and abs(code) < 2**33 and (code or _was_awaited(fields, result)):
            step.outcome, step.exit_code = ("failed" if code else "ok"), code


def _was_awaited(fields: Fields, result: Fields) -> bool:
    """Whether a command ended. Cursor gives exit code 0 also to one that it left running in the background."""
    arguments, duration = object_in(fields.get("tool_input")), fields.get("duration")
    limit = arguments.get("block_until_ms", arguments.get("timeout"))
    is_overdue = (
        isinstance(limit, int | float) and isinstance(duration, int | float) and 0 < limit <= duration
    )
    return not (is_overdue or runs_in_background(arguments) or runs_in_background(result))


def _tool_failure(event: Event, fields: Fields) -> None:
    step = _tool(event, fields)
    if step and step.kind in ("run", "call"):
        stopped = fields.get("is_interrupt") is True or fields.get("failure_type") in _CUT_SHORT
        step.outcome, step.detail = (
            ("interrupted" if stopped else "failed"),
            text_in(fields, "error_message"),
        )
        if code := re.search(
            r"(?i)\bexit(?:ed with)? (?:code|status):? (-?[1-9]\d{0,9})\b", step.detail[:500]
        ):
            step.exit_code = int(code[1])
    else:
        event.activity.steps.clear()  # an edit that failed changed nothing


def _end(event: Event, fields: Fields) -> None:
    event.kind = "end"
    if fields.get("status") in ("completed", "aborted", "error"):
        event.activity.ended, event.activity.model = fields["status"], text_in(fields, "model")


def _compact(event: Event, fields: Fields) -> None:
    event.kind = "compact"


_READERS: dict[str, Callable[[Event, Fields], None]] = {
    "afterAgentResponse": _response,
    "afterFileEdit": _file_edit,
    "afterShellExecution": _shell,
    "afterMCPExecution": _mcp,
    "postToolUse": _tool_result,
    "postToolUseFailure": _tool_failure,
    "preCompact": _compact,
    "stop": _end,
    "sessionEnd": _end,
}
