"""Claude Code's `Installer`. The server always goes in the user's settings, since a project's are shared."""

import os
import sys
from pathlib import Path
from typing import Any

from gitmem.editors import launch
from gitmem.editors.claude import ClaudeCode
from gitmem.editors.claude.transcript import settings_folder
from gitmem.editors.protocol import Obstacle
from gitmem.editors.settings import mcp_json
from gitmem.editors.settings.file import SettingsFile
from gitmem.editors.settings.jsonc import Settings
from gitmem.editors.terminal import hook_groups


def state_folder() -> Path:
    """Returns the folder that holds .claude.json."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home())


def is_present() -> bool:
    return settings_folder().is_dir() or _servers().path.exists()


def has_plugin() -> bool:
    return False


def hooks_file(workspace: Path | None = None) -> Path:
    return _hooks(workspace).path


def server_file(workspace: Path | None = None) -> Path:
    return _servers().path


def hook_commands(home: Path) -> dict[str, str]:
    return launch.hook_commands(home, ClaudeCode.name, in_bash=True)


def obstacles(workspace: Path | None) -> list[Obstacle]:
    local = [hooks_file(workspace), workspace / ".claude/settings.json"] if workspace else []
    for file in [*local, hooks_file()]:
        disabled = Settings(file).get(["disableAllHooks"])
        if isinstance(disabled, bool):  # the first file that has the setting decides
            problem = f"{file} sets disableAllHooks, so Claude Code's chats are not captured."
            return [Obstacle(problem, "Remove that setting.")] if disabled else []
    return []


def install(home: Path, workspace: Path | None = None) -> list[str]:
    groups = hook_groups.wanted(ClaudeCode.name, hook_commands(home))
    if sys.platform == "win32":  # its shell there is Git Bash or PowerShell, and no quoting suits both
        groups = {event: hook_groups.without_shell(group) for event, group in groups.items()}
    return hook_groups.install(_hooks(workspace), ClaudeCode.title, groups)


def uninstall(workspace: Path | None = None) -> list[str]:
    return hook_groups.uninstall(_hooks(workspace))


def registered(workspace: Path | None = None) -> dict[str, str]:
    return hook_groups.commands(_hooks(workspace).read())


def install_server(home: Path, workspace: Path | None = None) -> list[str]:
    return mcp_json.install(_servers(), home)


def uninstall_server(workspace: Path | None = None) -> list[str]:
    return [] if workspace else mcp_json.uninstall(_servers())


def registered_server(workspace: Path | None = None) -> dict[str, Any] | None:
    return mcp_json.registered(_servers().read())


def _hooks(workspace: Path | None) -> SettingsFile:
    return SettingsFile(
        workspace, ".claude/settings.local.json" if workspace else "settings.json", settings_folder()
    )


def _servers() -> SettingsFile:
    return SettingsFile(None, ".claude.json", state_folder())
