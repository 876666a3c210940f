"""The real editors accept what gitmem writes into their settings, in its rarer forms too."""

import json
import subprocess
import sys

import pytest

from gitmem.editors.claude import install as claude

PNPM = "Use pnpm here, never npm."


def test_claude_runs_the_hooks_in_the_form_that_windows_gets(editors, machine, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(machine.folder / ".claude"))
    lines = claude.registered()
    with monkeypatch.context() as on_windows:
        on_windows.setattr(sys, "platform", "win32")
        claude.install(machine.home.path)
        assert "Already" in claude.install(machine.home.path)[0]
    (group,) = json.loads((machine.folder / ".claude" / "settings.json").read_bytes())["hooks"]["Stop"]
    assert str(machine.home.path) in group["hooks"][0]["args"] and claude.registered() == lines

    machine.remember(PNPM)
    (request,) = editors.claude(machine, "Say hello.", "Hello.")
    assert PNPM in request.text
    claude.uninstall()
    assert not (machine.folder / ".claude" / "settings.json").exists()


@pytest.mark.parametrize(
    "theirs", ['mcp_servers.docs.command = "d"', 'mcp_servers = { docs = { command = "d" } }']
)
def test_codex_finds_the_server_beside_dotted_keys_and_in_an_inline_table(machine, theirs):
    (machine.folder / ".codex" / "config.toml").write_text(f'{theirs}\nsandbox_mode = "read-only"\n')
    machine.ok("install")
    command = [machine.folder / "bin" / "codex", "mcp", "list", "--json"]
    listed = subprocess.run(
        command, cwd=machine.cwd, env=machine.environment, capture_output=True, check=True
    )
    assert sorted(server["name"] for server in json.loads(listed.stdout)) == ["docs", "gitmem"]
