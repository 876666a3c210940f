"""Codex's tool calls and their results, as hooks and rollouts both give them."""

import os
import re
import shlex
from typing import Any

from gitmem.hosts import tool_calls
from gitmem.hosts.events import Activity
from gitmem.hosts.json_values import as_text, list_in, object_in, text_in
from gitmem.model import Step

_SHELL = ("Bash", "shell", "shell_command", "exec_command")
_PATCHED_FILE = re.compile(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$")
# Only in the lines that Codex puts before the output, which a command cannot write.
_HEADER = re.compile(
    r"(?:(?:Chunk ID|Wall time|Original token|Total output|Exit code|Process \w+).*\n){1,8}Output:\n?"
)
_EXIT = re.compile(r"(?:Exit code:|exited with code) (-?\d{1,10})")


def add_call(activity: Activity, name: str, arguments: dict[str, Any], cwd: str) -> Step | None:
    command = arguments.get("command") or arguments.get("cmd") or arguments.get("input")
    if isinstance(command, list):
        words = [str(word) for word in command]
        command = (
            words[-1]
            if words[1:2] in (["-lc"], ["-c"]) or words[:1] == ["apply_patch"]
            else shlex.join(words)
        )
    folder = os.path.join(cwd, text_in(arguments, "workdir")).rstrip("/\\")
    if isinstance(command, str) and (
        name == "apply_patch" or command.startswith(("*** Begin Patch", "apply_patch"))
    ):
        _, *parts = _PATCHED_FILE.split(command)
        for path, patch in zip(parts[::2], parts[1::2], strict=True):
            added = "\n".join(line[1:] for line in patch.split("\n") if line.startswith("+"))
            tool_calls.add_call(
                activity, "Write", {"path": os.path.join(folder, path.strip()), "contents": added}
            )
        return None
    if name in _SHELL:
        return tool_calls.add_call(activity, "Shell", {"command": command, "cwd": folder})
    if name == "update_plan":
        todos = [
            {"content": step.get("step"), "status": step.get("status")}
            for step in map(object_in, list_in(arguments.get("plan")))
        ]
        return tool_calls.add_call(activity, "TodoWrite", {"merge": False, "todos": todos})
    return (
        tool_calls.add_call(activity, "MCP:" + name.rpartition("__")[2], arguments) if "__" in name else None
    )


def settle(step: Step, result: object) -> None:
    """Without an exit code, a command's outcome stays unknown."""
    fields = object_in(result)
    if step.kind == "call":
        step.outcome, step.detail = (
            "failed" if fields.get("isError") else "ok",
            f"{step.detail}\n→ {as_text(fields or result)}",
        )
    elif step.kind == "run":
        code = object_in(fields.get("metadata")).get("exit_code")
        step.detail = text_in(fields, "output") if "metadata" in fields else as_text(result)
        if header := _HEADER.match(step.detail):
            stated = _EXIT.search(header[0])
            code, step.detail = int(stated[1]) if stated else None, step.detail[header.end() :]
        if type(code) is int and abs(code) < 2**33:
            step.outcome, step.exit_code = "failed" if code else "ok", code
