"""status, doctor and the viewer tell the same problems, and stop when they are over."""

import json
import os
import sys

import pytest

from gitmem import health
from gitmem.app import setup
from gitmem.distill import extract
from gitmem.doctor import checks
from gitmem.doctor.status import status
from gitmem.state import START_ERRORS
from gitmem.viewer.html import render
from gitmem.viewer.request import PageRequest, Run

CURSOR, CLAUDE, CODEX = ".cursor/hooks.json", ".claude/settings.json", ".codex/hooks.json"


@pytest.fixture
def doctor(rig, monkeypatch):
    """Doctor's problems, with all three editors set up, and without the checks that start programs."""
    for folder in (".claude", ".codex"):
        (rig.folder / folder).mkdir()
    setup.install(rig.app, None)
    monkeypatch.chdir(rig.cwd)
    slow = ("interpreter", "hooks", "mcp")
    table = [check._replace(full=lambda _: []) if check.name in slow else check for check in checks.CHECKS]
    monkeypatch.setattr(checks, "CHECKS", table)
    assert told(rig) == []
    return lambda fix=False: [
        found.message for _, found in checks.examine(rig.home, None, fix) if found.state == "problem"
    ]


def told(rig):
    return status(rig.app, rig.project).problems


def capture(rig, said):
    rig.chat().turn(said)
    rig.settle()


@pytest.mark.parametrize(
    ("file", "old", "new", "named", "fixable"),
    [
        *(
            (file, json.dumps(sys.executable)[1:-1], "/gone/python", "/gone/python", True)
            for file in (CURSOR, CLAUDE, CODEX)
        ),
        (CODEX, '"Stop"', '"SubagentStop"', "lacks the hooks for Stop", True),
        (CURSOR, '"hooks": {', '"hooks": {"afterLunch": [{"command": "true"}],', "afterLunch", False),
        (CURSOR, '"hooks": {', '"hooks": {"beforeReadFile": [{"comand": "true"}],', "no command", False),
        (CLAUDE, '"hooks": {', '"disableAllHooks": true, "hooks": {', "disableAllHooks", False),
        (CLAUDE, '"hooks": {', '"hooks": {{', "settings.json", False),
    ],
)
def test_hooks_that_cannot_work_show_everywhere(rig, doctor, file, old, new, named, fixable):
    settings = json.dumps(json.loads((rig.folder / file).read_text()))
    (rig.folder / file).write_text(settings.replace(old, new, 1))
    (in_status,), (in_doctor,) = told(rig), doctor()
    assert named in in_doctor and in_status.startswith(in_doctor)
    assert ">1 problem</a>" in render("memories", PageRequest(rig.app, Run(rig.project), {}), "token")
    assert (doctor(fix=True) == []) == (told(rig) == []) == fixable


def test_a_worker_that_cannot_load_shows_until_its_work_is_done(rig, doctor):
    rig.chat().turn("Always indent with tabs.")
    START_ERRORS.path(rig.home).write_text("ModuleNotFoundError: No module named 'pygit2'\n")
    assert "pygit2" in told(rig)[0] and "pygit2" in doctor()[0]
    assert doctor(fix=True) == told(rig) == [] and rig.texts() == ["Always indent with tabs."]


def test_a_fix_does_not_dismiss_a_secret(rig, doctor):
    health.report(rig.home, "secret chat-1", "History holds a secret.")
    assert doctor(fix=True) == told(rig) == ["History holds a secret."]


def test_a_later_success_clears_a_failure(rig, doctor, monkeypatch):
    assert status(rig.app, rig.project).last_captured is None
    with monkeypatch.context() as broken:
        broken.setattr(extract, "find", None)
        capture(rig, "Always indent with tabs.")
    marker = rig.home.state / "hook-failed.stop.No space left on device"
    marker.touch()
    os.utime(marker, (marker.stat().st_mtime - 60,) * 2)
    assert len(told(rig)) == 2
    capture(rig, "Never use lodash.")
    assert told(rig) == [] and status(rig.app, rig.project).last_captured
