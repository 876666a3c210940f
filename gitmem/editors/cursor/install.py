"""Registers gitmem's hooks in Cursor's hooks.json and its server in mcp.json, for the user or for one workspace."""

import json
from pathlib import Path
from typing import Any

from gitmem.editors.launch import hook_command, is_ours
from gitmem.editors.settings import mcp_json
from gitmem.editors.settings.file import SettingsFile
from gitmem.editors.settings.jsonc import Settings
from gitmem.files import shipped

TITLE = "Cursor"
HOOKS_PATH = ".cursor/hooks.json"
MCP_PATH = ".cursor/mcp.json"
_TIMEOUT_SECONDS = 10


def is_present() -> bool:
    """Always, so that gitmem may be set up before Cursor is."""
    return True


def has_plugin() -> bool:
    """Whether the repository is installed as a local plugin, which then captures where no hook is registered."""
    return any((Path.home() / ".cursor" / "plugins" / "local").glob("*/hooks/gitmem_hook.py"))


def hooks_file(workspace: Path | None = None) -> Path:
    return SettingsFile(workspace, HOOKS_PATH).path


def install(home: Path, workspace: Path | None = None) -> list[str]:
    wanted = _wanted(home)
    file = SettingsFile(workspace, HOOKS_PATH)
    return file.add(f"{len(wanted)} Cursor hooks", lambda settings: _register(settings, wanted), _commands)


def uninstall(workspace: Path | None = None) -> list[str]:
    return SettingsFile(workspace, HOOKS_PATH).remove("gitmem's hooks", _unregister)


def registered(workspace: Path | None = None) -> dict[str, str]:
    """Our command for each event that has one."""
    return _commands(Settings(hooks_file(workspace)))


def install_server(home: Path, workspace: Path | None = None) -> list[str]:
    file = SettingsFile(workspace, MCP_PATH)
    return file.add("the MCP server", lambda settings: mcp_json.register(settings, home), mcp_json.registered)


def uninstall_server(workspace: Path | None = None) -> list[str]:
    return SettingsFile(workspace, MCP_PATH).remove("gitmem's MCP server", mcp_json.unregister)


def registered_server(workspace: Path | None = None) -> dict[str, Any] | None:
    return mcp_json.registered(SettingsFile(workspace, MCP_PATH).read())


def _wanted(home: Path) -> dict[str, dict[str, Any]]:
    manifest = json.loads((shipped("hooks") / "cursor.json").read_bytes())
    return {
        event: {"command": hook_command(home, "cursor", event), "timeout": _TIMEOUT_SECONDS, **options}
        for event, options in manifest.items()
    }


def _our_indexes(settings: Settings, event: str) -> list[int]:
    entries = settings.get(["hooks", event])
    return [
        index
        for index, entry in enumerate(entries if isinstance(entries, list) else [])
        if isinstance(entry, dict) and is_ours(entry.get("command"))
    ]


def _commands(settings: Settings) -> dict[str, str]:
    return {
        event: settings.get(["hooks", event, index, "command"])
        for event in settings.container(["hooks"], dict)
        for index in _our_indexes(settings, event)
    }


def _register(settings: Settings, wanted: dict[str, dict[str, Any]]) -> None:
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
    for index in reversed(_our_indexes(settings, event)[keep:]):
        settings.remove(["hooks", event, index])
