"""gitmem's entry under `mcpServers` in an editor's JSON settings."""

from pathlib import Path
from typing import Any

from gitmem.editors.launch import SERVER_ARGUMENTS, server_entry
from gitmem.editors.settings.jsonc import Settings
from gitmem.errors import GitmemError

_KEYS = ["mcpServers", "gitmem"]


def registered(settings: Settings) -> dict[str, Any] | None:
    entry = settings.container(_KEYS, dict)
    by_name = Path(str(entry.get("command"))).stem == "gitmem" and entry.get("args") == ["mcp"]
    return entry if by_name or entry.get("args") == list(SERVER_ARGUMENTS) else None


def register(settings: Settings, home: Path) -> None:
    """What the user added to our entry, such as a variable, stays."""
    present = registered(settings)
    if present is None and settings.get(_KEYS):
        raise GitmemError(
            f"{settings.path} has another server called gitmem, so it was left alone. "
            "Rename that one, then run `gitmem install`."
        )
    wanted = {"type": "stdio", **(present or {}), **server_entry(home)}
    wanted["env"] = settings.container([*_KEYS, "env"], dict) | wanted["env"]
    settings.set(_KEYS, wanted)


def unregister(settings: Settings) -> None:
    if registered(settings):
        settings.remove(_KEYS)
