"""gitmem's hooks in a settings file that lists, for each event, groups of hooks."""

import json
import shlex
from pathlib import Path
from typing import Any

from gitmem.editors.launch import hook_command, is_ours
from gitmem.editors.settings.file import SettingsFile
from gitmem.editors.settings.jsonc import Settings
from gitmem.files import shipped


def wanted(home: Path, editor: str, in_bash: bool = False) -> dict[str, dict[str, Any]]:
    """The editor's manifest gives each of its events the name by which the hook knows it."""
    groups = {}
    for event, options in json.loads((shipped("hooks") / f"{editor}.json").read_bytes()).items():
        command = hook_command(home, editor, options["as"], in_bash)
        hook = {"type": "command", "command": command, "timeout": options.get("timeout", 10)}
        groups[event] = ({"matcher": options["matcher"]} if "matcher" in options else {}) | {"hooks": [hook]}
    return groups


def without_shell(group: dict[str, Any]) -> dict[str, Any]:
    """Turns a group's bash command into a program and its arguments, which the editor starts directly."""
    (hook,) = group["hooks"]
    program, *arguments = shlex.split(hook["command"])
    return group | {"hooks": [hook | {"command": program, "args": arguments}]}


def install(file: SettingsFile, title: str, groups: dict[str, dict[str, Any]]) -> list[str]:
    def register(settings: Settings) -> None:
        for event in dict.fromkeys([*groups, *commands(settings)]):
            if [settings.get(["hooks", event, at]) for at, _ in _ours(settings, event)] != [
                groups.get(event)
            ]:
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
    return {
        event: _command_line(settings.get(["hooks", event, group, "hooks", hook]))
        for event in settings.container(["hooks"], dict)
        for group, hook in _ours(settings, event)
    }


def _command_line(hook: dict[str, Any]) -> str:
    """A hook that is started without a shell is given as bash would need it."""
    command, arguments = str(hook.get("command")), hook.get("args")
    return shlex.join([command, *map(str, arguments)]) if isinstance(arguments, list) else command


def _ours(settings: Settings, event: str) -> list[tuple[int, int]]:
    groups = settings.get(["hooks", event])
    return [
        (at, index)
        for at, group in enumerate(groups if isinstance(groups, list) else [])
        if isinstance(group, dict) and isinstance(group.get("hooks"), list)
        for index, hook in enumerate(group["hooks"])
        if isinstance(hook, dict) and is_ours(_command_line(hook))
    ]


def _drop(settings: Settings, event: str) -> None:
    """A group goes with our hook, unless the user has put one of theirs in it."""
    while found := _ours(settings, event):
        at, index = found[-1]
        is_alone = len(settings.get(["hooks", event, at, "hooks"])) == 1
        settings.remove(["hooks", event, at] if is_alone else ["hooks", event, at, "hooks", index])
