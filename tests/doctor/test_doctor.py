import json
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest

from gitmem import health
from gitmem.app import setup
from gitmem.capture import spool
from gitmem.doctor import checks
from gitmem.editors.cursor import install
from gitmem.store.store import Draft
from tests.machines import made_up, objects
from tests.stand_ins import Endpoint, Raw


@pytest.fixture
def doctor(rig, monkeypatch):
    """Runs the named checks in a project that has one memory."""
    setup.install(rig.app, None)
    rig.say("Always use pnpm, never npm.")
    monkeypatch.chdir(rig.cwd)
    table = checks.CHECKS

    def run(*names, fix=False):
        monkeypatch.setattr(checks, "CHECKS", [check for check in table if check.name in names])
        return [finding for _, finding in checks.examine(rig.home, None, fix)]

    return run


def problems(findings):
    return " ".join(f"{found.message} {found.advice}" for found in findings if found.state == "problem")


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_a_sound_machine_passes_and_keeps_no_trace(rig, remote):
    rig.ok("init", "--remote", remote)
    rig.say("Always use pnpm, never npm.")
    rig.app.sync()
    before = objects(rig.home.repository), objects(remote), rig.rules(rig.cwd), rig.app.workspaces.folders()
    report = rig.json("doctor")
    assert report["ok"] and {found["state"] for found in report["findings"]} == {"ok"}
    assert {found["check"] for found in report["findings"]} == {check.name for check in checks.CHECKS}
    after = objects(rig.home.repository), objects(remote), rig.rules(rig.cwd), rig.app.workspaces.folders()
    assert after == before and not spool.waiting(rig.home)


def test_with_no_store_it_says_so_and_makes_none(new_machine):
    machine = new_machine("bare")
    done = machine.gitmem("doctor", "--fix")
    assert done.returncode == 1 and "Run `gitmem init`" in done.stdout and "bug" not in done.stdout
    assert list(machine.folder.iterdir()) == []


def lose_a_hook(rig):
    edit(install.hooks_file(), '"stop"', '"subagentStop"')


def move_the_interpreter(rig):
    for name in ("hooks.json", "mcp.json"):
        edit(rig.folder / ".cursor" / name, json.dumps(sys.executable)[1:-1], "/gone/python")


def move_the_hook(rig):
    edit(install.hooks_file(), "hooks ", "gone ")


def garble_the_index(rig):
    (file,) = rig.home.cache.glob("index/*.db")
    file.unlink()
    file.write_bytes(b"garbage" * 1000)


def falsify_the_catalog(rig):
    with closing(sqlite3.connect(rig.home.cache / "catalog.db")) as db, db:
        db.execute("UPDATE memories SET text = 'Use npm.'")


def abandon_events(rig):
    rig.chat().turn("Always indent with tabs.")
    for at, event in enumerate(spool.waiting(rig.home)):
        event.path.rename(event.path.with_name(f"{10**18 + at:020d}{event.path.name[20:]}"))


@pytest.mark.parametrize(
    ("check", "damage", "told"),
    [
        ("hooks", lose_a_hook, "lacks the hooks for stop"),
        ("hooks", move_the_hook, "gitmem is no longer in"),
        ("interpreter", move_the_interpreter, "/gone/python, which cannot be started"),
        ("mcp", move_the_interpreter, "/gone/python, which is not there"),
        ("index", garble_the_index, "is damaged"),
        ("index", falsify_the_catalog, "does not hold what the branches do"),
        ("spool", abandon_events, "no worker has taken them"),
        ("spool", lambda rig: shutil.rmtree(rig.home.spool), "Hooks cannot write"),
        ("rules", lambda rig: shutil.rmtree(rig.cwd / ".cursor"), "is missing"),
        ("rules", lambda rig: edit(rig.cwd / ".cursor/rules/gitmem.mdc", "pnpm", "yarn"), "was edited"),
        ("store", lambda rig: (rig.home.repository / "refs/heads/main.lock").touch(), "left 1 lock"),
        ("store", lambda rig: (rig.home.repository / "refs/heads/main").write_text(""), "is damaged"),
        ("store", lambda rig: (rig.home.repository / "HEAD").write_text(""), "is damaged"),
        ("state", lambda rig: [f.write_text("{") for f in rig.home.state.rglob("*.json")], "files are"),
        ("state", lambda rig: [f.write_text("{") for f in rig.home.state.rglob("*.json*")], "files are"),
        ("worker", lambda rig: health.report(rig.home, "upkeep", "No room."), "No room."),
    ],
)
def test_it_finds_and_fixes(rig, doctor, check, damage, told):
    damage(rig)
    found = problems(doctor(check))
    assert told in found and "doctor --fix" in found
    assert {finding.state for finding in doctor(check, fix=True)} == {"fixed", "ok"}


def test_it_names_what_only_the_user_can_mend(rig, doctor):
    draft = Draft(rig.store, rig.project.branch)
    draft.put_file("facts/port.md", b"---\nkind: [\n---\nThe port is 8080.\n")
    draft.commit("By hand", "edit")
    (rig.cwd / ".gitmemignore").mkdir()
    rig.store.configure("remote", str(rig.folder / "gone.git"))
    found = problems(doctor("files", "ignore", "remote", fix=True))
    assert all(
        told in found for told in ("facts/port.md", ".gitmemignore cannot be", "gone.git cannot be read")
    )
    rig.home.config.write_text("ignor = []")
    findings = doctor("config", "remote", "rules", fix=True)
    assert "Did you mean ignore?" in problems(findings)
    assert [found.state for found in findings] == ["problem", "skipped", "skipped"]


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
def test_a_server_that_crashes_is_quoted_and_a_workspaces_own_commands_are_not_run(rig, doctor):
    program, ran = rig.folder / "python", rig.folder / "ran"
    program.write_text(f"#!/bin/sh\ntouch {ran}\necho 'No module named mcp' >&2\nexit 1\n")
    program.chmod(0o700)
    setup.install(rig.app, rig.cwd)
    setup.uninstall_hooks([None])
    for name in ("hooks.json", "mcp.json"):
        edit(rig.cwd / ".cursor" / name, sys.executable, str(program))
    assert problems(doctor("interpreter", "hooks", "mcp")).count("was not run") == 2 and not ran.exists()
    (rig.folder / ".cursor").mkdir(exist_ok=True)
    (rig.cwd / install.MCP_PATH).rename(rig.folder / install.MCP_PATH)
    assert "No module named mcp" in problems(doctor("mcp"))


def test_a_fix_does_not_widen_capture_to_every_project(rig, doctor):
    setup.uninstall_hooks([None])
    assert "No hooks are installed" in problems(doctor("hooks", "mcp", fix=True))
    assert not install.registered()


def test_the_model_is_asked_with_nothing_of_a_chat(rig, doctor):
    key = made_up(30)
    with closing(Endpoint()) as endpoint:
        rig.home.config.write_text(
            f'[ai]\nenabled = true\nbase_url = "{endpoint.url}"\nmodel = "stand-in"\napi_key = "{key}"\ndaily_cap = 2'
        )
        assert [found.state for found in doctor("model")] == ["ok"]
        endpoint.reply = Raw(401, key.encode())
        refusal = problems(doctor("model"))
        assert "refused the key" in refusal and key not in refusal
        assert [found.state for found in doctor("model")] == ["skipped"]
        assert len(endpoint.heard) == 2 and "pnpm" not in endpoint.heard[0].body
