"""Reads Codex's tool calls and their results, as hooks and rollouts give them."""

import os
import re
import shlex
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

from gitmem.editors import tool_calls
from gitmem.editors.events import Activity, answer_to
from gitmem.editors.json_values import as_text, list_in, object_in, text_in
from gitmem.model import Step

_SHELL = ("Bash", "shell", "shell_command", "exec_command")
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$")
# Only in the lines that Codex puts before the output, which a command cannot write.
_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Original token|Total output|Exit code|Process \w+).*\n){1,8}Output:\n?"
)
_EXIT = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,10})")
_SHELL_OPTIONS = {"-lc", "-c", "-noprofile", "-nologo", "-command", "/c"}
_PATCH_FAILED = ("apply_patch verification failed", "patch rejected", "aborted")
# Codex gives these to a command that it stopped: at its time limit, and at the end of the chat.
_STOPPED = (124, -1)


@dataclass
class CodexCall:
    """A tool call that waits for its result. A patch has a step for each file."""

    activity: Activity
    name: str
    arguments: dict[str, Any]
    steps: list[Step] = field(default_factory=list)


def start(activity: Activity, name: str, arguments: dict[str, Any], cwd: str) -> CodexCall:
    """Records a tool call in the activity."""
    known = len(activity.steps)
    command = command_in(arguments)
    folder = os.path.join(cwd, text_in(arguments, "workdir")).rstrip("/\\")
    if name == "apply_patch" or (name in _SHELL and command.startswith(("*** Begin Patch", "apply_patch"))):
        _, *parts = _PATCHED_FILE.split(command)
        for path, patch in zip(parts[::2], parts[1::2], strict=True):
            _add_edit(activity, os.path.join(folder, path.strip()), _added_by(patch))
    elif name in _SHELL:
        tool_calls.add_call(activity, "Shell", {"command": command, "cwd": folder})
    elif name == "update_plan":
        todos = [
            {"content": step.get("step"), "status": step.get("status")}
            for step in map(object_in, list_in(arguments.get("plan")))
        ]
        tool_calls.add_call(activity, "TodoWrite", {"merge": False, "todos": todos})
    elif name.endswith("request_user_input"):
        pass  # only its result matters
    elif "__" in name:
        tool_calls.add_call(activity, "MCP:" + name.rpartition("__")[2], arguments)
    return CodexCall(activity, name, arguments, activity.steps[known:])


def finish(call: CodexCall, result: object) -> None:
    """Records the result that the model was given. Without an exit code, a command's outcome stays unknown."""
    fields = object_in(result)
    code = object_in(fields.get("metadata")).get("exit_code")
    output = text_in(fields, "output") if "metadata" in fields else as_text(result)
    if header := _HEADER.match(output):
        stated = _EXIT.search(header[0])
        code, output = int(stated[1]) if stated else None, output[header.end() :]
    if call.name in ("request_user_input", "message_user__request_user_input"):
        call.activity.interjections += _answers(call.arguments, fields)
    for step in call.steps:
        if step.kind == "call":
            step.outcome = "failed" if fields.get("isError") else "ok"
            step.detail += f"\n→ {as_text(fields or result)}"
        elif step.kind == "run":
            step.detail = output
            set_exit_code(step, code)
        elif step.kind == "edit" and (code or output.startswith(_PATCH_FAILED)):
            tool_calls.discard(call.activity, step)


def start_from_item(activity: Activity, item: dict[str, Any], cwd: str) -> CodexCall:
    """Records a call that a rollout has only as a finished item, as it has all calls made in code mode."""
    if "changes" in item:
        known = len(activity.steps)
        for path, change in object_in(item["changes"]).items():
            fields = object_in(change)
            added = text_in(fields, "content") if fields.get("type") == "add" else ""
            added = added or _added_by(text_in(fields, "unified_diff"))
            moved_to = text_in(fields, "move_path")
            _add_edit(activity, os.path.join(cwd, path), "" if moved_to else added)
            if moved_to:
                _add_edit(activity, os.path.join(cwd, moved_to), added)
        return CodexCall(activity, "apply_patch", {}, activity.steps[known:])
    if "command" in item:
        folder = text_in(item, "cwd")
        folder = unquote(folder.removeprefix("file://")) if folder.startswith("file://") else folder
        return start(activity, "shell", {"command": item["command"]}, folder or cwd)
    invocation = object_in(item.get("invocation")) or item
    return start(activity, f"mcp__{text_in(invocation, 'tool')}", object_in(invocation.get("arguments")), cwd)


def finish_from_item(call: CodexCall, item: dict[str, Any]) -> None:
    """Records the result as Codex itself saw it."""
    status = item.get("status")
    failed = status in ("failed", "declined") or item.get("success") is False
    for step in call.steps:
        if step.kind == "edit" and failed:
            tool_calls.discard(call.activity, step)
        elif status == "declined":
            step.outcome = "interrupted"
        elif step.kind == "run":
            step.detail = text_in(item, "aggregated_output", "stdout")
            set_exit_code(step, item.get("exit_code"))
        elif step.kind == "call":
            given = object_in(item.get("result"))
            result = object_in(given.get("Ok")) or given or object_in(item.get("error"))
            finish(call, result)
            step.outcome = "failed" if failed or "Err" in given else step.outcome


def set_exit_code(step: Step, code: object) -> None:
    """Sets a command's outcome from its exit code, if there is one."""
    if type(code) is int and code in _STOPPED:
        step.outcome = "interrupted"
    elif type(code) is int and abs(code) < 2**33:
        step.outcome, step.exit_code = "failed" if code else "ok", code


def command_in(arguments: dict[str, Any]) -> str:
    """Returns a command as the agent wrote it, without the shell that Codex runs it in."""
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("input")
    if not isinstance(command, list):
        return command if isinstance(command, str) else ""
    words = [str(word) for word in command]
    is_wrapped = len(words) > 2 and _SHELL_OPTIONS.issuperset(word.lower() for word in words[1:-1])
    return words[-1] if is_wrapped or words[:1] == ["apply_patch"] else shlex.join(words)


def _add_edit(activity: Activity, path: str, added: str) -> None:
    tool_calls.add_call(activity, "Write", {"path": path, "contents": added})


def _added_by(patch: str) -> str:
    return "\n".join(line[1:] for line in patch.split("\n") if line.startswith("+"))


def _answers(arguments: dict[str, Any], result: dict[str, Any]) -> list[str]:
    answers, found = object_in(result.get("answers")), []
    for question in map(object_in, list_in(arguments.get("questions"))):
        chosen = list_in(object_in(answers.get(text_in(question, "id"))).get("answers"))
        if answer := "\n".join(str(part).removeprefix("user_note: ") for part in chosen):
            found.append(answer_to(text_in(question, "question"), answer))
    return found
