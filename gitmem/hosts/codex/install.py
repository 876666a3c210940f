"""Registers gitmem with Codex: its hooks in hooks.json, and its server in the user's config.toml."""

import stat
from pathlib import Path
from typing import Any

from gitmem.errors import FormatError, GitmemError
from gitmem.files import write_atomically
from gitmem.hosts.codex.folders import codex_home
from gitmem.hosts.launch import SERVER_ARGUMENTS, server_entry
from gitmem.hosts.settings_file import SettingsFile
from gitmem.hosts.terminal import hook_groups

TITLE = "Codex"
_APPROVE = "Codex skips a hook until you approve it: open /hooks in Codex and approve gitmem's."


def is_present() -> bool:
    return codex_home().is_dir()


def wanted(home: Path) -> dict[str, dict[str, Any]]:
    return hook_groups.wanted(home, "codex")


def install(home: Path, workspace: Path | None = None) -> list[str]:
    return [*hook_groups.install(_hooks(workspace), TITLE, wanted(home)), _APPROVE]


def uninstall(workspace: Path | None = None) -> list[str]:
    return hook_groups.uninstall(_hooks(workspace))


def registered(workspace: Path | None = None) -> dict[str, str]:
    return hook_groups.commands(_hooks(workspace).read())


def install_server(home: Path, workspace: Path | None = None) -> list[str]:
    import tomlkit

    config, present = _Config(), registered_server()
    servers = config.document.setdefault("mcp_servers", tomlkit.table(is_super_table=True))
    if "gitmem" in servers and not present:
        raise GitmemError(
            f"{config.path} has another server called gitmem, so it was left alone. Rename that one."
        )
    entry, ours = servers.setdefault("gitmem", tomlkit.table()), server_entry(home)
    for table, key, value in (
        (entry, "command", ours["command"]),
        (entry, "args", ours["args"]),
        (entry.setdefault("env", tomlkit.inline_table()), "GITMEM_HOME", ours["env"]["GITMEM_HOME"]),
    ):
        if table.get(key) != value:
            table[key] = value
    verb = ("Updated" if present else "Registered") if config.save() else "Already registered"
    return [f"{verb} the MCP server in {config.path}."]


def uninstall_server(workspace: Path | None = None) -> list[str]:
    if workspace or not registered_server():
        return []
    config = _Config()
    servers: Any = config.document["mcp_servers"]
    del servers["gitmem"]
    config.save(trim=True)
    return [f"Removed gitmem's MCP server from {config.path}."]


def registered_server(workspace: Path | None = None) -> dict[str, Any] | None:
    entry = _Config().document.unwrap().get("mcp_servers", {}).get("gitmem")
    return entry if isinstance(entry, dict) and entry.get("args") == list(SERVER_ARGUMENTS) else None


def _hooks(workspace: Path | None) -> SettingsFile:
    return SettingsFile(workspace, ".codex/hooks.json" if workspace else "hooks.json", codex_home())


class _Config:
    """With its comments, layout and line endings kept."""

    def __init__(self) -> None:
        import tomlkit

        self.path = codex_home() / "config.toml"
        try:
            self._text = self.path.read_bytes().decode() if self.path.exists() else ""
            self.document = tomlkit.parse(self._text.removeprefix("\ufeff").replace("\r\n", "\n"))
            if not isinstance(self.document.get("mcp_servers", {}), dict):
                raise ValueError("mcp_servers is not a table")
        except ValueError as error:
            raise FormatError(
                f"{self.path} is not valid ({error}), so it was left alone. Fix it, then try again."
            ) from None

    def save(self, trim: bool = False) -> bool:
        text = self.document.as_string()
        text = (
            text.removesuffix("\n") if trim and text.endswith("\n\n") else text
        )  # the blank line before our table
        text = "\ufeff" * self._text.startswith("\ufeff") + text.replace(
            "\n", "\r\n" if "\r\n" in self._text else "\n"
        )
        target = self.path.resolve()
        if not text and not self.path.is_symlink():
            target.unlink(missing_ok=True)
        elif text != self._text:
            write_atomically(target, text, stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600)
        return text != self._text
