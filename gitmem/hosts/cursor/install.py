"""Registers gitmem's hooks in Cursor's hooks.json, for the user or for one workspace."""

import json
from pathlib import Path
from typing import Any

from gitmem.errors import GitmemError
from gitmem.files import shipped
from gitmem.generated import GeneratedFile, explaining_disk_errors
from gitmem.hosts.jsonc import Settings
from gitmem.hosts.launch import hook_command, is_ours

HOOKS_PATH = ".cursor/hooks.json"
_TIMEOUT_SECONDS = 10
_INSTALL_GLOBALLY = "Run `gitmem install --global` instead."


def hooks_file(workspace: Path | None = None) -> Path:
    return (workspace or Path.home()) / HOOKS_PATH


def install(home: Path, workspace: Path | None = None) -> list[str]:
    local = GeneratedFile(workspace, HOOKS_PATH) if workspace else None
    if local:
        _refuse_unless_private(local, _INSTALL_GLOBALLY)
    settings = Settings(hooks_file(workspace))
    was_registered = bool(_commands(settings))
    wanted = _wanted(home)
    if "version" not in settings.container([], dict):
        settings.set(["version"], 1)
    _register(settings, wanted)
    # A file that the user made shows in `git status` as it did before.
    if local and (not local.path.exists() or settings.is_ours([])):
        _hide(local)
    if not settings.save():
        return [f"Cursor's hooks are already registered in {settings.path}."]
    verb = "Updated" if was_registered else "Registered"
    return [f"{verb} {len(wanted)} Cursor hooks in {settings.path}."]


def uninstall(workspace: Path | None = None) -> list[str]:
    local = GeneratedFile(workspace, HOOKS_PATH) if workspace and workspace.is_dir() else None
    settings = Settings(hooks_file(workspace))
    _unregister(settings)
    if local and settings.changed:
        _refuse_unless_private(local, "Delete gitmem's entries from it by hand.")
    changed = settings.save()
    if local and not local.link():
        with explaining_disk_errors(local.path):
            if local.unhide() or changed:
                local.remove_empty_folders()
    if not changed:
        return []
    if settings.path.exists():
        return [f"Removed gitmem's hooks from {settings.path}."]
    return [f"Removed {settings.path}, which held only gitmem's hooks."]


def registered(workspace: Path | None = None) -> dict[str, str]:
    """Our command for each event that has one."""
    return _commands(Settings(hooks_file(workspace)))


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


def _refuse_unless_private(file: GeneratedFile, next_step: str) -> None:
    if not file.workspace.is_dir():
        raise GitmemError(f"{file.workspace} is not a folder. Name the folder that you open in Cursor.")
    if link := file.link():
        raise GitmemError(f"{link} is a symlink, and gitmem does not write through one. {next_step}")
    if file.is_tracked():
        raise GitmemError(f"{file.path} is tracked by git, so it was left alone. {next_step}")


def _hide(file: GeneratedFile) -> None:
    with explaining_disk_errors(file.path):
        if file.hide():
            return
        file.unhide()
    raise GitmemError(
        f"This repository's ignore rules would show {file.path} in `git status`. {_INSTALL_GLOBALLY}"
    )
