"""Choosing a remote, and staying in step through it."""

import pytest

from tests.git_server import serving
from tests.machines import made_up, objects

PORT, TABS = "Staging runs on port 8443.", "Always use tabs in Makefiles."


def push_files(machine, remote, *names, branch="main"):
    folder = machine.checkout("seed")
    for name in names:
        (folder / name).write_text("Made by the host.\n")
    machine.git(folder, "add", ".")
    machine.git(folder, "commit", "-m", "Initial commit")
    machine.git(folder, "push", remote, f"HEAD:refs/heads/{branch}")


@pytest.mark.parametrize("branch", ["main", "master"])
def test_a_remote_with_a_starter_readme_is_attached_to_a_local_store(machine, shop, remote, branch):
    push_files(machine, remote, "README.md", "LICENSE", branch=branch)
    machine.remember(PORT)
    assert f"will be pushed to {remote}" in machine.ok("init", "--remote", remote)
    assert PORT.encode() in objects(remote) and machine.texts() == [PORT]
    assert len(machine.json("log")) == 1


def test_a_code_repository_is_refused_and_leaves_nothing(new_machine, remote):
    machine = new_machine("new")
    push_files(machine, remote, "README.md", "app.py")
    assert "code repository" in machine.fails("init", "--remote", remote)
    assert "Could not reach" in machine.fails("init", "--remote", "nowhere.git")
    assert not machine.home.path.exists()


def test_a_remote_that_anyone_can_read_needs_the_override(machine, remote):
    with serving(remote) as server:
        assert "Anyone can read" in machine.fails("init", "--remote", server.url)
        assert objects(remote) == b""
        twin = server.url.removesuffix(remote.name)
        machine.git(machine.folder, "config", "--global", f"url.{twin}.insteadOf", "https://127.0.0.1/")
        assert "Anyone can read" in machine.fails("init", "--remote", f"git@127.0.0.1:{remote.name}")
        machine.ok("init", "--remote", server.url, "--allow-public")
    assert b"gitmem" in objects(remote)


def test_credentials_in_the_remotes_url_stay_in_the_config(machine, shop, remote):
    password = made_up(16)
    with serving(remote, f"me:{password}") as server:
        shown = machine.ok("init", "--remote", server.url.replace("//", f"//me:{password}@"))
    shown += machine.fails("sync") + machine.ok("status") + machine.ok("config")
    machine.home.config.unlink()
    assert password not in shown and password.encode() not in machine.every_byte()


def test_machines_that_started_apart_merge(new_machine, remote):
    machines = [new_machine(name) for name in ("one", "two")]
    for machine, text in zip(machines, (PORT, TABS), strict=True):
        machine.cwd = machine.checkout("shop", "git@example.com:acme/shop.git")
        machine.ok("init")
        machine.remember(text)
        machine.remember(f"I own machine {machine.folder.name}.", "--global")
        machine.ok("init", "--remote", remote)
    one, two = machines
    one.ok("sync")
    assert one.heads() == two.heads() and len(one.texts()) == 4
    assert one.rules(one.cwd) == two.rules(two.cwd)


def test_being_offline_loses_nothing(pair, remote):
    laptop, desktop = pair
    away = remote.rename(remote.with_name("away"))
    laptop.say(TABS)
    status = laptop.json("status")
    assert status["unpushed"] == 1 and "Could not fetch" in status["problems"][0]
    away.rename(remote)
    desktop.remember(PORT)
    desktop.settle()
    laptop.ok("sync")
    desktop.ok("sync")
    assert laptop.texts() == desktop.texts() == [TABS, PORT] and laptop.json("status")["problems"] == []


def test_the_users_git_settings_change_nothing(new_machine, remote):
    machine = new_machine("odd")
    machine.cwd = machine.checkout("shop")
    hooks = machine.folder / "hooks"
    hooks.mkdir()
    for name in ("pre-push", "pre-commit", "reference-transaction"):
        (hooks / name).write_text("#!/bin/sh\nexit 1\n")
        (hooks / name).chmod(0o755)
    machine.git(remote, "config", "core.hooksPath", "hooks")
    (machine.folder / ".gitconfig").write_text(
        f"[core]\nhooksPath = {hooks.as_posix()}\nautocrlf = true\n[commit]\ngpgSign = true\n[push]\ngpgSign = true\n"
        "[user]\nuseConfigOnly = true\n[init]\ndefaultBranch = trunk\n[safe]\nbareRepository = explicit\n"
    )
    machine.environment |= {"GIT_DIR": str(machine.cwd / ".git"), "GIT_NAMESPACE": "odd"}
    machine.ok("init", "--remote", remote)
    machine.say(TABS)
    assert machine.json("status")["problems"] == []
    assert TABS.encode() in objects(remote) and b"\r\n" not in objects(remote).partition(b"Always")[2][:200]
    assert TABS.encode() not in objects(machine.cwd / ".git")
