"""Reads Claude Code's tool calls and their results, which hooks and transcripts give in the same form."""

import re
from dataclasses import dataclass
from typing import Any

from gitmem.editors import tool_calls
from gitmem.editors.events import Activity, answer_to
from gitmem.editors.json_values import as_text, list_in, object_in, text_in
from gitmem.model import Step

_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\s*")
_NOT_RUN = ("The user doesn't want to", "[Request interrupted", "Permission ", "<tool_use_error>")
_TIMED_OUT = re.compile(r"(?m)^Command timed out after ")
# Some versions report a command that is still running only in the text for the model.
_STILL_RUNNING = re.compile(r"Command [^\n]{0,80}\bbackground(?:ed by user)? (?:with |\()ID: ")
# With `returnCodeInterpretation`, the exit code was not 0 but counts as no error, as when grep finds nothing.
_NO_EXIT_CODE = ("backgroundTaskId", "backgroundedByUser", "timedOutAfterMs", "returnCodeInterpretation")
_CREATED_TASK = re.compile(r"Task #(\w+) created")


@dataclass
class ClaudeCall:
    """A tool call that waits for its result."""

    activity: Activity
    name: str
    arguments: dict[str, Any]
    step: Step | None


def start(activity: Activity, name: str, arguments: dict[str, Any], cwd: str) -> ClaudeCall:
    """Records a tool call in the activity."""
    known_as, given = name, arguments
    if name.startswith("mcp__"):
        known_as = "MCP:" + name.rpartition("__")[2]
    elif name in ("Bash", "PowerShell"):
        given = arguments | {"cwd": cwd}
    elif name == "TodoWrite":
        given = arguments | {"merge": False}
    elif name == "MultiEdit":
        written = (text_in(object_in(edit), "new_string") for edit in list_in(arguments.get("edits")))
        given = arguments | {"new_string": "\n".join(written)}
    elif name == "NotebookEdit":
        known_as, given = "Write", {"path": arguments.get("notebook_path")}
    return ClaudeCall(activity, name, arguments, tool_calls.add_call(activity, known_as, given))


def finish(call: ClaudeCall, result: str, details: dict[str, Any], failed: bool) -> None:
    """Records a call's result. `result` is the text for the model, and `details` the tool's own object."""
    step = call.step
    if step is None:
        if call.name == "AskUserQuestion" and not failed:
            call.activity.interjections += _answers(details)
        elif call.name in ("TaskCreate", "TaskUpdate") and not failed and details.get("success") is not False:
            _add_task(call, result, details)
        else:
            call.activity.read.append(result)
    elif step.kind in ("edit", "todos"):
        if failed:
            tool_calls.discard(call.activity, step)
    elif details.get("interrupted") or (failed and result.startswith(_NOT_RUN)):
        step.outcome = "interrupted"
    elif step.kind == "call":
        step.outcome, step.detail = "failed" if failed else "ok", f"{step.detail}\n→ {result}"
    elif failed and _TIMED_OUT.search(result):
        step.outcome = "interrupted"
    elif failed:
        code = _EXIT.match(result)
        step.outcome, step.exit_code = "failed", int(code[1]) if code else None
        step.detail = result[code.end() :] if code else result
    elif _has_passed(call, result, details):
        step.outcome, step.exit_code, step.detail = "ok", 0, result


def text_of(result: object) -> str:
    """Returns the text of a result, which may be a string, a list of blocks or an object."""
    if isinstance(result, dict) and "stdout" in result:
        return "\n".join(filter(None, (text_in(result, name) for name in ("stdout", "stderr"))))
    blocks = [text_in(block, "text") for block in list_in(result) if isinstance(block, dict)]
    return "\n".join(blocks) if blocks else as_text(result)


def _has_passed(call: ClaudeCall, result: str, details: dict[str, Any]) -> bool:
    is_running = tool_calls.runs_in_background(call.arguments) or _STILL_RUNNING.match(result)
    return not is_running and not any(details.get(name) for name in _NO_EXIT_CODE)


def _answers(details: dict[str, Any]) -> list[str]:
    notes, answers = object_in(details.get("annotations")), []
    for question, chosen in object_in(details.get("answers")).items():
        parts = [as_text(chosen), text_in(object_in(notes.get(question)), "notes")]
        if answer := "\n".join(filter(None, parts)):
            answers.append(answer_to(question, answer))
    return answers


def _add_task(call: ClaudeCall, result: str, details: dict[str, Any]) -> None:
    """The task tools change one item of the to-do list. A new item's id is only in the result."""
    if call.name == "TaskCreate":
        created = _CREATED_TASK.match(result)
        task, status = object_in(details.get("task")).get("id") or (created and created[1]), "pending"
    else:
        task, status = call.arguments.get("taskId"), text_in(call.arguments, "status")
    if task:
        item = {
            "id": task,
            "content": call.arguments.get("subject"),
            "status": status.replace("deleted", "cancelled"),
        }
        tool_calls.add_call(call.activity, "TodoWrite", {"merge": True, "todos": [item]})
