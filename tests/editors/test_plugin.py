"""The repository as a Cursor plugin."""

import json
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from gitmem.demo.editor import Editor

REPOSITORY = Path(__file__).parents[2]
MANIFEST = json.loads((REPOSITORY / ".cursor-plugin" / "plugin.json").read_bytes())
HOOKS = json.loads((REPOSITORY / MANIFEST["hooks"]).read_bytes())["hooks"]
TABS = "Always use tabs in Makefiles."


class WithPlugin(Editor):
    def commands(self, event, tool=""):
        return [*super().commands(event, tool), *(hook["command"] for hook in HOOKS.get(event, []))]


@pytest.fixture
def plugged(new_machine):
    machine = new_machine("plugin home")
    machine.cwd = machine.checkout("code/shop")
    root = machine.folder / ".cursor" / "plugins" / "local" / "gitmem"
    shutil.copytree(REPOSITORY / "hooks", root / "hooks")
    machine.environment["CURSOR_PLUGIN_ROOT"] = str(root)
    machine.chat = lambda workspace, chat="": WithPlugin(machine.environment, workspace, chat)
    return machine


def test_the_manifest_agrees_with_the_package():
    own = json.loads((REPOSITORY / "hooks" / "cursor.json").read_bytes())
    assert {event: hook.get("matcher") for event, (hook,) in HOOKS.items()} == {
        e: o.get("matcher") for e, o in own.items()
    }
    assert (
        MANIFEST["version"]
        == tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    )
    assert (
        (REPOSITORY / MANIFEST["skills"] / "gitmem" / "SKILL.md")
        .read_text()
        .startswith("---\nname: gitmem\n")
    )


def test_with_no_store_it_says_once_how_to_set_up(plugged):
    first, second = (plugged.chat(plugged.cwd).prompt(TABS) for _ in range(2))
    assert "set up memory" in first[0]["additional_context"] and second == [{"continue": True}]
    assert not plugged.home.path.exists()


@pytest.mark.slow_variants
@pytest.mark.parametrize("global_hooks", [True, False])
def test_it_captures_once_with_or_without_the_global_hooks(plugged, global_hooks):
    plugged.ok("init")
    if not global_hooks:
        plugged.ok("uninstall", "--global")
    editor = plugged.say(TABS)
    assert len(plugged.turns(editor.chat)) == 1 and "No hooks" not in plugged.ok("status")
    (plugged.cwd / ".cursor" / "rules" / "gitmem.mdc").unlink()
    assert json.dumps(plugged.chat(plugged.cwd).prompt("Hello")).count("<gitmem-rules>") == 1


def test_its_server_is_the_installed_one(plugged):
    plugged.ok("init")
    server = json.loads((REPOSITORY / MANIFEST["mcpServers"]).read_bytes())["mcpServers"]["gitmem"]
    words = [
        word.replace("${CURSOR_PLUGIN_ROOT}", plugged.environment["CURSOR_PLUGIN_ROOT"])
        for word in server["args"]
    ]
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "0"},
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([server["command"], *words], env=plugged.environment, **pipes) as process:
        print(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}),
            file=process.stdin,
            flush=True,
        )
        assert json.loads(process.stdout.readline())["result"]["serverInfo"]["name"] == "gitmem"
