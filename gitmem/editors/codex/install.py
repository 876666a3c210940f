"""Codex's `Installer`. The hooks go in hooks.json, and the server in the user's config.toml."""

from pathlib import Path
from typing import Any

from gitmem.editors import launch
from gitmem.editors.codex import Codex
from gitmem.editors.codex.transcript import codex_home
from gitmem.editors.launch import SERVER_ARGUMENTS, server_entry
from gitmem.editors.protocol import Obstacle
from gitmem.editors.settings.file import SettingsFile
from gitmem.editors.settings.toml import TomlSettings
from gitmem.editors.terminal import hook_groups
from gitmem.errors import GitmemError

_SERVER = ("mcp_servers", "gitmem")
_APPROVE = "Codex skips a hook until you approve it: open /hooks in Codex and approve gitmem's."


def is_present() -> bool:
    return codex_home().is_dir()


def has_plugin() -> bool:
    return False


def hooks_file(workspace: Path | None = None) -> Path:
    return _hooks(workspace).path


def server_file(workspace: Path | None = None) -> Path:
    return codex_home() / "config.toml"


def hook_commands(home: Path) -> dict[str, str]:
    return launch.hook_commands(home, Codex.name)


def obstacles(workspace: Path | None) -> list[Obstacle]:
    return []


def install(home: Path, workspace: Path | None = None) -> list[str]:
    groups = hook_groups.wanted(Codex.name, hook_commands(home))
    return [*hook_groups.install(_hooks(workspace), Codex.title, groups), _APPROVE]


def uninstall(workspace: Path | None = None) -> list[str]:
    return hook_groups.uninstall(_hooks(workspace))


def registered(workspace: Path | None = None) -> dict[str, str]:
    return hook_groups.commands(_hooks(workspace).read())


def install_server(home: Path, workspace: Path | None = None) -> list[str]:
    """Registers the server, keeping what the user added to its entry, such as a variable."""
    settings, ours = user_config(), server_entry(home)
    present = _our_server(settings)
    if present:
        settings.set((*_SERVER, "command"), ours["command"])
        for name, value in ours["env"].items():
            settings.set((*_SERVER, "env", name), value)
    elif settings.get(_SERVER) is None:
        settings.set(_SERVER, ours)
    else:
        raise GitmemError(
            f"{settings.path} has another server called gitmem, so it was left alone. Rename that one."
        )
    verb = ("Updated" if present else "Registered") if settings.save() else "Already registered"
    return [f"{verb} the MCP server in {settings.path}."]


def uninstall_server(workspace: Path | None = None) -> list[str]:
    if workspace or not _our_server(settings := user_config()):
        return []
    settings.remove(_SERVER)
    settings.save()
    return [f"Removed gitmem's MCP server from {settings.path}."]


def registered_server(workspace: Path | None = None) -> dict[str, Any] | None:
    return _our_server(user_config())


def user_config() -> TomlSettings:
    """Opens the user's config.toml."""
    return TomlSettings(server_file())


def _our_server(settings: TomlSettings) -> dict[str, Any] | None:
    entry = settings.get(_SERVER)
    return entry if isinstance(entry, dict) and entry.get("args") == list(SERVER_ARGUMENTS) else None


def _hooks(workspace: Path | None) -> SettingsFile:
    return SettingsFile(workspace, ".codex/hooks.json" if workspace else "hooks.json", codex_home())
