"""Translates tool calls to steps. The tools' names are Cursor's, and other editors translate theirs to those."""

import json
from itertools import islice
from typing import Any

from gitmem.editors.events import Activity
from gitmem.editors.json_values import as_text, object_in, text_in, texts_in
from gitmem.editors.payload import local_path
from gitmem.model import Step

MOST_ARGUMENTS = 1000
_SHELL = ("shell", "bash", "powershell", "run_terminal_cmd", "run_terminal_command_v2")
_EDIT = ("write", "strreplace", "delete", "edit", "multiedit", "editnotebook", "search_replace", "edit_file")
_TODO = ("todowrite", "todo_write", "updatetodos")


def add_call(activity: Activity, name: str, arguments: dict[str, Any]) -> Step | None:
    """Records a tool call in an activity, and returns its step if it is of a kind that is kept."""
    path = text_in(arguments, "file_path", "path", "target_file", "target_notebook")
    if place := path or text_in(arguments, "cwd", "working_directory"):
        activity.paths.append(local_path(place))
    step = _step(name, arguments, local_path(path))
    if step:
        activity.steps.append(step)
        if step.kind == "run" and place:
            activity.folders[step.text] = local_path(place)
        elif step.kind == "call":
            activity.paths += paths_among(arguments)
    else:
        activity.read.append("")  # it read or searched for something, though the editor may never say what
    return step


def runs_in_background(arguments: dict[str, Any]) -> bool:
    """Whether a command was only started, so that the call's success says nothing about the command's."""
    flags = ("run_in_background", "is_background", "isBackground")
    return any(arguments.get(flag) for flag in flags) or arguments.get("block_until_ms") == 0


def discard(activity: Activity, step: Step) -> None:
    """Takes back a step that had no effect, such as an edit that failed. It is among the last."""
    for at in reversed(range(len(activity.steps))):
        if activity.steps[at] is step:
            del activity.steps[at]
            return


def paths_among(arguments: dict[str, Any]) -> list[str]:
    """Returns the short texts among an MCP tool's arguments, any of which may name a file."""
    return [local_path(text) for text in islice(texts_in(arguments), MOST_ARGUMENTS) if len(text) < 300]


def _step(name: str, arguments: dict[str, Any], path: str) -> Step | None:
    tool = name.lower()
    if tool in _SHELL and (command := text_in(arguments, "command")):
        return Step("run", command)
    if tool in _EDIT and path:
        return Step("edit", path, text_in(arguments, "contents", "content", "new_string"))
    if tool in _TODO:
        return Step("todos", json.dumps(arguments))
    if tool == "callmcptool":
        return Step(
            "call", text_in(arguments, "toolName") or name, as_text(object_in(arguments.get("arguments")))
        )
    if tool.startswith(("mcp:", "mcp_")):
        return Step("call", name[4:].lstrip("_"), as_text(arguments))
    return None
