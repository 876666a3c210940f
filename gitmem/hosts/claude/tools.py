"""Claude Code's tool calls and their results, as hooks and transcripts both give them."""

import re
from typing import Any

from gitmem.hosts import tool_calls
from gitmem.hosts.events import Activity
from gitmem.hosts.json_values import as_text, list_in, object_in, text_in
from gitmem.model import Step

_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})\s*")
_NOT_RUN = ("The user doesn't want to", "[Request interrupted", "Permission ", "<tool_use_error>")


def add_call(activity: Activity, name: str, arguments: dict[str, Any], cwd: str) -> Step | None:
    if name.startswith("mcp__"):
        name = "MCP:" + name.rpartition("__")[2]
    elif name == "Bash":
        arguments = arguments | {"cwd": cwd}
    elif name == "TodoWrite":
        arguments = arguments | {"merge": False}
    elif name == "MultiEdit":
        written = (text_in(object_in(edit), "new_string") for edit in list_in(arguments.get("edits")))
        arguments = arguments | {"new_string": "\n".join(written)}
    elif name == "NotebookEdit":
        name, arguments = "Write", {"path": arguments.get("notebook_path")}
    return tool_calls.add_call(activity, name, arguments)


def settle(activity: Activity, step: Step, arguments: dict[str, Any], result: str, failed: bool) -> None:
    if step.kind in ("edit", "todos"):
        activity.steps[:] = (
            [other for other in activity.steps if other is not step] if failed else activity.steps
        )
    elif failed and result.startswith(_NOT_RUN):
        step.outcome = "interrupted"
    elif step.kind == "call":
        step.outcome, step.detail = "failed" if failed else "ok", f"{step.detail}\n→ {result}"
    elif failed:
        code = _EXIT.match(result)
        step.outcome, step.exit_code = "failed", int(code[1]) if code else None
        step.detail = result[code.end() :] if code else result
    elif not arguments.get("run_in_background"):  # else it has only been started
        step.outcome, step.exit_code, step.detail = "ok", 0, result


def text_of(result: object) -> str:
    """A result is text, a list of blocks, or an object."""
    if isinstance(result, dict) and "stdout" in result:
        return "\n".join(filter(None, (text_in(result, name) for name in ("stdout", "stderr"))))
    blocks = [text_in(block, "text") for block in list_in(result) if isinstance(block, dict)]
    return "\n".join(blocks) if blocks else as_text(result)
