import json
import os
import subprocess
import sys

import pytest

from gitmem.editors import launch

posix = pytest.mark.skipif(os.name == "nt", reason="needs sh")
ODD = 'it\'s a "$HOME" `x` ; é'


@pytest.fixture
def hooks(tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "shipped", lambda name: tmp_path / ODD / name)
    return tmp_path / ODD / "hooks"


@posix
def test_odd_paths_reach_the_hook_through_sh(tmp_path, hooks, monkeypatch):
    hooks.mkdir(parents=True)
    (hooks / "gitmem_hook.py").write_text(
        "import json, sys\ndef main(): print(json.dumps([sys.executable, *sys.argv[2:]]))"
    )
    python = hooks.parent / "python"
    python.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    command = launch.hook_command(tmp_path / ODD, "cursor", "stop")
    printed = subprocess.run(["sh", "-c", command], capture_output=True, check=True).stdout
    assert json.loads(printed) == [str(python), str(tmp_path / ODD), "cursor", "stop"]
    assert launch.is_ours(command)


@posix
def test_a_deleted_installation_does_not_block_the_editor(tmp_path, hooks):
    command = launch.hook_command(tmp_path, "cursor", "stop")
    assert subprocess.run(["sh", "-c", command], capture_output=True).returncode == 1


def test_powershell_quoting(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    command = launch.hook_command(tmp_path / "O'Neil’s $x", "cursor", "stop")
    assert command.startswith("& '")
    assert command.endswith("O''Neil’’s $x' cursor stop")
    assert launch.is_ours(command)


def test_foreign_commands_are_not_ours(tmp_path):
    ours = launch.hook_command(tmp_path, "cursor", "stop")
    for command in [
        f"{ours} && notify",
        f"{ours};notify",
        "gitmem status",
        "./gitmem_hook.sh",
        "'",
        "",
        None,
    ]:
        assert not launch.is_ours(command)
