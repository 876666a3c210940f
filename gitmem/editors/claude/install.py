"""Registers gitmem with Claude Code. Its server is always the user's, since a project's would be shared."""

import sys
from pathlib import Path
from typing import Any

from gitmem.editors.claude.folders import settings_folder, state_folder
from gitmem.editors.settings import mcp_json
from gitmem.editors.settings.file import SettingsFile
from gitmem.editors.terminal import hook_groups

TITLE = "Claude Code"


def is_present() -> bool:
    return settings_folder().is_dir() or _servers().path.exists()


def wanted(home: Path) -> dict[str, dict[str, Any]]:
    return hook_groups.wanted(home, "claude", in_bash=True)


def install(home: Path, workspace: Path | None = None) -> list[str]:
    groups = wanted(home)
    if sys.platform == "win32":  # its shell there is Git Bash or PowerShell, and no quoting suits both
        groups = {event: hook_groups.without_shell(group) for event, group in groups.items()}
    return hook_groups.install(_hooks(workspace), TITLE, groups)


def uninstall(workspace: Path | None = None) -> list[str]:
    return hook_groups.uninstall(_hooks(workspace))


def registered(workspace: Path | None = None) -> dict[str, str]:
    return hook_groups.commands(_hooks(workspace).read())


def install_server(home: Path, workspace: Path | None = None) -> list[str]:
    return _servers().add(
        "the MCP server", lambda settings: mcp_json.register(settings, home), mcp_json.registered
    )


def uninstall_server(workspace: Path | None = None) -> list[str]:
    return [] if workspace else _servers().remove("gitmem's MCP server", mcp_json.unregister)


def registered_server(workspace: Path | None = None) -> dict[str, Any] | None:
    return mcp_json.registered(_servers().read())


def _hooks(workspace: Path | None) -> SettingsFile:
    return SettingsFile(
        workspace, ".claude/settings.local.json" if workspace else "settings.json", settings_folder()
    )


def _servers() -> SettingsFile:
    return SettingsFile(None, ".claude.json", state_folder())
