"""Tests of real hook processes, which must never delay or break the editor."""

import json
import os
import shutil
import time

import pytest

from gitmem.capture import spool
from tests.machines import DATA, made_up

pytestmark = pytest.mark.fresh_processes

PAYLOADS = sorted((DATA / "cursor-payloads").glob("*.json"))


def fire(machine, event, payload):
    editor = machine.chat(machine.folder)
    command = editor.commands("stop")[0].removesuffix("stop") + event
    done = editor.run(command, payload)
    assert done.stderr == b""
    return json.loads(done.stdout)


def test_every_sample_payload_is_accepted(machine):
    for path in sorted(PAYLOADS, key=lambda path: not path.name.startswith("before")):
        answer = fire(machine, path.stem.partition("-")[0], path.read_bytes())
        assert answer.get("continue", True) is True
    machine.ok("distill")
    status = machine.json("status")
    assert (status["pending"], status["set_aside"], status["problems"]) == (0, 0, [])
    stored = machine.every_byte()
    assert b"rounds once, after summing" in stored
    assert b"Rounding each line loses" not in stored and b"empty-state-draft" not in stored
    assert json.loads(PAYLOADS[0].read_bytes())["user_email"].encode() not in stored


def test_bad_input_is_set_aside_redacted_and_stalls_nothing(machine, shop):
    token = "ghp_" + made_up(36)
    cut = json.dumps({"user_email": "someone@example.com", "prompt": f"first\n{token} and so on"})[:-8]
    for payload in (b"", cut.encode(), b"\xff\xfe\x00", b"[1]", b"[" * 5_000_000, b"{}"):
        assert fire(machine, "beforeSubmitPrompt", payload) == {"continue": True}
    machine.say("Always use tabs in Makefiles.")
    status = machine.json("status")
    assert (status["pending"], status["set_aside"], status["memories"]) == (0, 6, 1)
    assert "6 events set aside" in machine.ok("status")
    assert token.encode() not in machine.every_byte() and b"someone@" not in machine.every_byte()


@pytest.mark.slow
def test_huge_output_and_stray_bytes_are_captured(machine, shop):
    editor = machine.chat(shop)
    prompt = {"conversation_id": editor.chat, "workspace_roots": [str(shop)], "prompt": "caf? \ud800 build"}
    fire(machine, "beforeSubmitPrompt", json.dumps(prompt).encode().replace(b"?", b"\xe9"))
    editor.step({"shell": "make", "output": "compiling a file\n" * 300_000 + "error: no rule", "exit": 2})
    editor.send("stop", status="completed")
    machine.settle()
    (turn,) = machine.turns(editor.chat)
    assert [(step["detail"], step["exit_code"]) for step in turn["steps"]] == [("error: no rule", 2)]


def test_a_held_lock_blocks_no_hook(machine, shop):
    with machine.home.lock("store"):
        machine.chat(shop).turn("Always use tabs in Makefiles.")
        assert len(spool.waiting(machine.home)) == 3
    machine.settle()
    assert "tabs" in machine.rules(shop)


def test_a_missing_store_is_started_afresh_and_reported(machine, shop):
    shutil.rmtree(machine.home.path)
    machine.say("Always use tabs in Makefiles.")
    assert "tabs" in machine.rules(shop)
    assert "was missing" in machine.ok("status")


def test_a_spool_that_cannot_be_written_shows_in_status(machine, shop):
    machine.home.spool.rmdir()
    machine.home.spool.touch()
    assert machine.chat(shop).send("afterAgentResponse", text="Done.") == [{}]
    assert "afterAgentResponse hook failed" in machine.ok("status")


@pytest.mark.parametrize("successor", ["hook", "command"])
def test_a_killed_workers_work_is_picked_up(machine, shop, successor):
    with machine.home.lock("store"):
        machine.chat(shop).turn("Always use tabs in Makefiles.")
        machine.stop_workers()
    os.utime(machine.home.state / "working", (time.time() - 60,) * 2)
    if successor == "hook":
        machine.chat(shop).send("afterAgentResponse", text="Elsewhere.")
    else:
        machine.ok("list")
    machine.settle()
    assert "tabs" in machine.rules(shop)


def test_a_turn_under_way_waits_until_asked_for(machine, shop):
    machine.chat(shop).prompt("Always use tabs in Makefiles.")
    machine.settle()
    assert machine.json("status")["pending"] == 1
    machine.ok("distill")
    assert machine.json("status")["pending"] == 0 and "tabs" in machine.rules(shop)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_the_spool_is_owner_only(machine, shop):
    machine.chat(shop).send("afterAgentResponse", text="Done.")
    for path in (machine.home.path, machine.home.spool, *machine.home.spool.iterdir()):
        assert path.stat().st_mode & 0o077 == 0
