"""Edits gitmem's hooks in a settings file of Claude Code's layout, where each event has groups of hooks."""

import shlex
from typing import Any

from gitmem.editors.launch import is_ours, manifest
from gitmem.editors.settings.file import SettingsFile
from gitmem.editors.settings.jsonc import Settings


def wanted(editor: str, command_by_event: dict[str, str]) -> dict[str, dict[str, Any]]:
    """Returns the group to register for each event, with the matcher and timeout from the editor's manifest."""
    groups = {}
    for event, options in manifest(editor).items():
        hook = {"type": "command", "command": command_by_event[event], "timeout": options.get("timeout", 10)}
        groups[event] = ({"matcher": options["matcher"]} if "matcher" in options else {}) | {"hooks": [hook]}
    return groups


def without_shell(group: dict[str, Any]) -> dict[str, Any]:
    """Turns a group's bash command into a program and its arguments, which the editor starts directly."""
    (hook,) = group["hooks"]
    program, *arguments = shlex.split(hook["command"])
    return group | {"hooks": [hook | {"command": program, "args": arguments}]}


def install(file: SettingsFile, title: str, groups: dict[str, dict[str, Any]]) -> list[str]:
    """Makes our hooks exactly these groups. An event that is already right is not touched."""

    def register(settings: Settings) -> None:
        for event in dict.fromkeys([*groups, *commands(settings)]):
            present = [settings.get(["hooks", event, at]) for at, _ in _ours(settings, event)]
            if present != [groups.get(event)]:
                _drop(settings, event)
                if event in groups:
                    settings.append(["hooks", event], groups[event])

    return file.add(f"{len(groups)} {title} hooks", register, commands)


def uninstall(file: SettingsFile) -> list[str]:
    def unregister(settings: Settings) -> None:
        for event in commands(settings):
            _drop(settings, event)

    return file.remove("gitmem's hooks", unregister)


def commands(settings: Settings) -> dict[str, str]:
    """Returns gitmem's command for each event that has one."""
    return {
        event: _command_line(settings.get(["hooks", event, group, "hooks", hook]))
        for event in settings.container(["hooks"], dict)
        for group, hook in _ours(settings, event)
    }


def _command_line(hook: dict[str, Any]) -> str:
    """Returns a hook's command as one line. One that is started without a shell is quoted as for bash."""
    command, arguments = str(hook.get("command")), hook.get("args")
    return shlex.join([command, *map(str, arguments)]) if isinstance(arguments, list) else command


def _ours(settings: Settings, event: str) -> list[tuple[int, int]]:
    """Finds our hooks for an event, each as the index of its group and its index in that group."""
    groups = settings.get(["hooks", event])
    return [
        (at, index)
        for at, group in enumerate(groups if isinstance(groups, list) else [])
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for index, hook in enumerate(group["hooks"])
        if isinstance(hook, dict) and is_ours(_command_line(hook))
    ]


def _drop(settings: Settings, event: str) -> None:
    """Removes our hooks for an event, and their groups unless the user has put another hook in them."""
    while found := _ours(settings, event):
        at, index = found[-1]
        is_alone = len(settings.get(["hooks", event, at, "hooks"])) == 1
        settings.remove(["hooks", event, at] if is_alone else ["hooks", event, at, "hooks", index])
