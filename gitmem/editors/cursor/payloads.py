"""Cursor's hook payloads."""

import errno
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gitmem.editors import notices
from gitmem.editors.cursor.code_page import repaired
from gitmem.editors.cursor.transcript import author_of
from gitmem.editors.events import Activity, Event
from gitmem.editors.json_values import as_text, list_in, object_in, parse_object, text_in
from gitmem.editors.tool_calls import add_call, local_path, paths_among, runs_in_background
from gitmem.errors import FormatError
from gitmem.model import Step, digest

Payload = dict[str, Any]
_PLACEHOLDER_CHAT = "empty-state-draft"
_CUT_SHORT = ("permission_denied", "timeout")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_WINDOWS_ROOT = re.compile(r'"workspace_roots":\s*\[\s*"/?[A-Za-z]:')


def parse(name: str, data: bytes, project_folder: str = "") -> Event:
    text = data.decode("utf-8-sig", errors="replace")
    payload = parse_object(text)
    if not text.isascii() and _WINDOWS_ROOT.search(text):
        _repair_code_page(payload)
    name = text_in(payload, "hook_event_name") or name
    roots = [root for root in list_in(payload.get("workspace_roots")) if isinstance(root, str) and root]
    chat = text_in(payload, "conversation_id", "session_id")
    event = Event(
        "unused",
        chat=chat,
        generation=_generation(text_in(payload, "generation_id"), chat),
        identity=digest(json.dumps(payload | {"transcript_path": None}, sort_keys=True)),
        roots=[Path(local_path(root)) for root in roots or [project_folder] if _can_be_folder(root)],
        transcript=Path(local_path(path)) if (path := text_in(payload, "transcript_path")) else None,
        email=text_in(payload, "user_email"),
    )
    if name in ("workspaceOpen", "sessionStart"):
        event.kind = "open"
    elif name in _READERS and chat != _PLACEHOLDER_CHAT:
        if not chat:
            raise FormatError("it names no chat")
        _READERS[name](event, payload)
    return event


def _can_be_folder(root: str) -> bool:
    """A name that is too long for the system would pass for a failing disk, and be tried again for ever."""
    try:
        if len(root.encode(errors="replace")) > 255:
            os.lstat(root)
    except (OSError, ValueError) as error:
        return isinstance(error, OSError) and error.errno != errno.ENAMETOOLONG
    return bool(root) and "\0" not in root


def _generation(generation: str, chat: str) -> str:
    """It may be suffixed, or stand in for none by repeating the chat's id."""
    match = _UUID.match(generation)
    generation = match[0] if match else generation
    return "" if generation == chat else generation


def _repair_code_page(payload: Payload) -> None:
    """Some Windows builds pass UTF-8 through the ANSI code page."""
    for name, value in payload.items():
        if isinstance(value, str):
            payload[name] = repaired(value)
    payload["workspace_roots"] = [repaired(str(root)) for root in list_in(payload.get("workspace_roots"))]


def _prompt(event: Event, payload: Payload) -> None:
    if not isinstance(payload.get("prompt"), str):
        raise FormatError("it holds no prompt")
    prompt = payload["prompt"]
    if notices.is_wake_up(prompt):
        return
    attached = [object_in(item) for item in list_in(payload.get("attachments"))]
    paths = [local_path(text_in(item, "file_path")) for item in attached if item.get("type") != "rule"]
    event.kind = "prompt"
    event.activity = Activity(
        prompt, paths=[path for path in paths if path], author=author_of(prompt), id=event.generation
    )


def _worked(event: Event, step: Step) -> None:
    event.kind = "work"
    if step.text:
        event.activity.steps.append(step)


def _response(event: Event, payload: Payload) -> None:
    _worked(event, Step("say", text_in(payload, "text")))


def _file_edit(event: Event, payload: Payload) -> None:
    written = "\n".join(text_in(object_in(edit), "new_string") for edit in list_in(payload.get("edits")))
    event.kind = "work"
    add_call(event.activity, "Write", {"path": payload.get("file_path"), "contents": written})


def _shell(event: Event, payload: Payload) -> None:
    _worked(event, Step("run", text_in(payload, "command"), text_in(payload, "output")))


def _mcp(event: Event, payload: Payload) -> None:
    given, result = payload.get("tool_input"), payload.get("result_json")
    fields = object_in(result)
    blocks = [text_in(object_in(block), "text") for block in list_in(fields.get("content"))]
    answer = "\n".join(blocks) or as_text(fields or result)
    detail = f"{as_text(object_in(given) or given)}\n→ {answer}"
    event.activity.paths += paths_among(object_in(given))
    _worked(
        event,
        Step("call", text_in(payload, "tool_name"), detail, "failed" if fields.get("isError") else "ok"),
    )


def _tool(event: Event, payload: Payload) -> Step | None:
    event.kind = "work"
    arguments = object_in(payload.get("tool_input"))
    if text_in(payload, "tool_name") == "Shell":
        arguments = arguments | {"cwd": text_in(arguments, "cwd", "working_directory") or payload.get("cwd")}
    return add_call(event.activity, text_in(payload, "tool_name"), arguments)


def _tool_result(event: Event, payload: Payload) -> None:
    step = _tool(event, payload)
    if step and step.kind == "run":
        result = object_in(payload.get("tool_output"))
        printed = [text_in(result, "output", "stdout"), text_in(result, "stderr")]
        step.detail = "\n".join(filter(None, printed)) if result else text_in(payload, "tool_output")
        code = result.get("exitCode", result.get("exit_code"))
        if type(code) is int and abs(code) < 2**33 and (code or _was_awaited(payload, result)):
            step.outcome, step.exit_code = ("failed" if code else "ok"), code


def _was_awaited(payload: Payload, result: Payload) -> bool:
    """Cursor gives exit code 0 also for a command that it left running, at once or when its time was up."""
    arguments, duration = object_in(payload.get("tool_input")), payload.get("duration")
    limit = arguments.get("block_until_ms", arguments.get("timeout"))
    is_overdue = (
        isinstance(limit, int | float) and isinstance(duration, int | float) and 0 < limit <= duration
    )
    return not (is_overdue or runs_in_background(arguments) or runs_in_background(result))


def _tool_failure(event: Event, payload: Payload) -> None:
    step = _tool(event, payload)
    if step and step.kind in ("run", "call"):
        stopped = payload.get("is_interrupt") is True or payload.get("failure_type") in _CUT_SHORT
        step.outcome, step.detail = (
            ("interrupted" if stopped else "failed"),
            text_in(payload, "error_message"),
        )
        if code := re.search(
            r"(?i)\bexit(?:ed with)? (?:code|status):? (-?[1-9]\d{0,9})\b", step.detail[:500]
        ):
            step.exit_code = int(code[1])
    else:
        event.activity.steps.clear()  # an edit that failed changed nothing


def _end(event: Event, payload: Payload) -> None:
    event.kind = "end"
    if payload.get("status") in ("completed", "aborted", "error"):
        event.activity.ended = payload["status"]


def _compact(event: Event, payload: Payload) -> None:
    event.kind = "compact"


_READERS: dict[str, Callable[[Event, Payload], None]] = {
    "beforeSubmitPrompt": _prompt,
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
