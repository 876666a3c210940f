"""Cursor's `Installer`. The hooks go in hooks.json and the server in mcp.json, the user's or a workspace's."""

from pathlib import Path
from typing import Any

from gitmem.editors import launch
from gitmem.editors.cursor import Cursor
from gitmem.editors.protocol import Obstacle
from gitmem.editors.settings import mcp_json
from gitmem.editors.settings.file import SettingsFile
from gitmem.editors.settings.jsonc import Settings
from gitmem.text import shorten

HOOKS_PATH = ".cursor/hooks.json"
MCP_PATH = ".cursor/mcp.json"
_TIMEOUT_SECONDS = 10
# Cursor's events for which gitmem registers no hook.
_OTHER_EVENTS = (
    *(
        "afterAgentThought",
        "afterTabFileEdit",
        "beforeMCPExecution",
        "beforeReadFile",
        "beforeShellExecution",
    ),
    *("beforeTabFileRead", "preToolUse", "subagentStart", "subagentStop"),
)


def is_present() -> bool:
    return True  # so that gitmem may be set up before Cursor is


def has_plugin() -> bool:
    """Whether the repository is installed as a local plugin, which then captures where no hook is registered."""
    return any((Path.home() / ".cursor" / "plugins" / "local").glob("*/hooks/gitmem_hook.py"))


def hooks_file(workspace: Path | None = None) -> Path:
    return SettingsFile(workspace, HOOKS_PATH).path


def server_file(workspace: Path | None = None) -> Path:
    return SettingsFile(workspace, MCP_PATH).path


def hook_commands(home: Path) -> dict[str, str]:
    return launch.hook_commands(home, Cursor.name)


def obstacles(workspace: Path | None) -> list[Obstacle]:
    """Finds entries that Cursor does not understand. One, whoever made it, can make it ignore the whole file."""
    known, effect = (
        (*launch.manifest(Cursor.name), *_OTHER_EVENTS),
        "Cursor may then run none of the hooks in it.",
    )
    found = []
    for file in dict.fromkeys([hooks_file(), hooks_file(workspace)]):
        settings = Settings(file)
        for event, entries in settings.get(["hooks"]).items() if _commands(settings) else ():
            if event not in known:
                problem = f"{file} has the unknown event {shorten(event, 60)!r}. {effect}"
                found.append(Obstacle(problem, "Correct the name, or remove that event."))
            elif not (isinstance(entries, list) and all(map(_is_hook, entries))):
                problem = f"{file} has a hook for {event} with no command. {effect}"
                found.append(Obstacle(problem, "Correct it, or remove it."))
    return found


def install(home: Path, workspace: Path | None = None) -> list[str]:
    wanted = _wanted(home)
    file = SettingsFile(workspace, HOOKS_PATH)
    return file.add(f"{len(wanted)} Cursor hooks", lambda settings: _register(settings, wanted), _commands)


def uninstall(workspace: Path | None = None) -> list[str]:
    return SettingsFile(workspace, HOOKS_PATH).remove("gitmem's hooks", _unregister)


def registered(workspace: Path | None = None) -> dict[str, str]:
    return _commands(Settings(hooks_file(workspace)))


def unhooked_tools(workspace: Path | None = None) -> list[str]:
    """Returns the tools that the registered `postToolUse` hook should match and does not, as after an update."""
    event, settings = "postToolUse", Settings(hooks_file(workspace))
    matchers = [settings.get(["hooks", event, at, "matcher"]) for at in _our_indexes(settings, event)]
    wanted = launch.manifest(Cursor.name)[event]["matcher"].split("|")
    return [tool for tool in wanted if all(each and tool not in str(each).split("|") for each in matchers)]


def install_server(home: Path, workspace: Path | None = None) -> list[str]:
    return mcp_json.install(SettingsFile(workspace, MCP_PATH), home)


def uninstall_server(workspace: Path | None = None) -> list[str]:
    return mcp_json.uninstall(SettingsFile(workspace, MCP_PATH))


def registered_server(workspace: Path | None = None) -> dict[str, Any] | None:
    return mcp_json.registered(SettingsFile(workspace, MCP_PATH).read())


def _wanted(home: Path) -> dict[str, dict[str, Any]]:
    commands = hook_commands(home)
    return {
        event: {"command": commands[event], "timeout": _TIMEOUT_SECONDS, **options}
        for event, options in launch.manifest(Cursor.name).items()
    }


def _is_hook(entry: object) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("command") or entry.get("prompt"), str)


def _our_indexes(settings: Settings, event: str) -> list[int]:
    entries = settings.get(["hooks", event])
    return [
        index
        for index, entry in enumerate(entries if isinstance(entries, list) else [])
        if isinstance(entry, dict) and launch.is_ours(entry.get("command"))
    ]


def _commands(settings: Settings) -> dict[str, str]:
    return {
        event: settings.get(["hooks", event, index, "command"])
        for event in settings.container(["hooks"], dict)
        for index in _our_indexes(settings, event)
    }


def _register(settings: Settings, wanted: dict[str, dict[str, Any]]) -> None:
    """Makes our hooks exactly the wanted ones, each in its old place in its list."""
    if "version" not in settings.container([], dict):
        settings.set(["version"], 1)
    for event, entry in wanted.items():
        if ours := _our_indexes(settings, event):
            settings.set(["hooks", event, ours[0]], entry)
        else:
            settings.append(["hooks", event], entry)
    for event in _commands(settings):
        _drop(settings, event, keep=1 if event in wanted else 0)


def _unregister(settings: Settings) -> None:
    events = _commands(settings)
    for event in events:
        _drop(settings, event, keep=0)
    # Hooks that the user has added to a list of ours depend on the version that came with it.
    if events and settings.is_ours(["version"]) and not settings.is_ours(["hooks"]):
        settings.remove(["version"])


def _drop(settings: Settings, event: str, keep: int) -> None:
    """Removes our hooks for an event, after the first `keep`."""
    for index in reversed(_our_indexes(settings, event)[keep:]):
        settings.remove(["hooks", event, index])
