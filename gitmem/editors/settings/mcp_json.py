"""Edits gitmem's entry under `mcpServers` in an editor's JSON settings."""

from pathlib import Path
from typing import Any

from gitmem.editors.launch import SERVER_ARGUMENTS, server_entry
from gitmem.editors.settings.file import SettingsFile
from gitmem.editors.settings.jsonc import Settings
from gitmem.errors import GitmemError

_KEYS = ["mcpServers", "gitmem"]


def install(file: SettingsFile, home: Path) -> list[str]:
    return file.add("the MCP server", lambda settings: _register(settings, home), registered)


def uninstall(file: SettingsFile) -> list[str]:
    return file.remove("gitmem's MCP server", _unregister)


def registered(settings: Settings) -> dict[str, Any] | None:
    """Returns the entry called gitmem, if it starts gitmem's server."""
    entry = settings.container(_KEYS, dict)
    by_name = Path(str(entry.get("command"))).stem == "gitmem" and entry.get("args") == ["mcp"]
    return entry if by_name or entry.get("args") == list(SERVER_ARGUMENTS) else None


def _register(settings: Settings, home: Path) -> None:
    """Sets the entry, keeping what the user added to it, such as a variable."""
    present = registered(settings)
    if present is None and settings.get(_KEYS):
        raise GitmemError(
            f"{settings.path} has another server called gitmem, so it was left alone. "
            "Rename that one, then run `gitmem install`."
        )
    wanted = {"type": "stdio", **(present or {}), **server_entry(home)}
    wanted["env"] = settings.container([*_KEYS, "env"], dict) | wanted["env"]
    settings.set(_KEYS, wanted)


def _unregister(settings: Settings) -> None:
    if registered(settings):
        settings.remove(_KEYS)
