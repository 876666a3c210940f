"""How the rules reach Cursor's model without their file, and the check of its channels."""

import re

import pytest

from gitmem.app import changes
from gitmem.editors.cursor import channels
from gitmem.editors.rules_file import RULES_PATH

RULE = "Never add a dependency unasked."


def carriers(one, starts=True):
    given = {"start": one.start() if starts else "", "prompt": one.say("Hello.")}
    given |= {"tool": one.run("ls"), "later": one.run("ls") + one.say("Thanks.")}
    return [name for name, text in given.items() if RULE in text]


@pytest.mark.parametrize("fault", ["missing", "reduced"])
def test_rules_without_their_file_come_by_a_documented_channel(rig, chat, fault):
    if fault == "reduced":
        (rig.cwd / "Dockerfile").write_text("FROM scratch\nCOPY . /app\n")
    changes.remember(rig.app, rig.project, RULE, "preference")
    if fault == "missing":
        (rig.cwd / RULES_PATH).unlink()
    usual = chat("cursor")
    assert carriers(usual) == ["start"]
    usual.compact()
    assert RULE in usual.run("ls") and usual.say("Go on.") == ""
    assert carriers(chat("cursor"), starts=False) == ["prompt", "tool"]
    assert carriers(chat("cursor", cursor_version="3.12.4")) == ["prompt", "tool"]
    subagent = chat("cursor")
    assert RULE in (page := subagent.run("ls")) and "memory_" not in page and subagent.run("ls") == ""


def test_no_hook_repeats_a_file_that_cursor_has_loaded(rig, chat, monkeypatch):
    monkeypatch.setattr("gitmem.editors.cursor.Cursor.rules_cache_seconds", -1)
    changes.remember(rig.app, rig.project, RULE, "preference")
    one = chat("cursor")
    assert carriers(one) == []
    one.compact()
    assert one.run("ls") == one.say("Go on.") == chat("cursor").run("ls") == ""


def test_doctors_check_finds_the_channels_that_work_and_the_hooks_keep_to_them(machine, shop):
    machine.remember(RULE)
    assert channels.REQUEST in machine.ok("doctor", "--channels")
    editor, bystander, version = machine.chat(shop), machine.chat(shop), {"cursor_version": "3.40.1"}
    editor.send("sessionStart", **version)  # whose text this Cursor drops
    received = [machine.rules(shop), editor.send("beforeSubmitPrompt", prompt=channels.REQUEST, **version)]
    received += editor.send(
        "postToolUse", tool_name="Shell", tool_input={"command": "git --version"}, **version
    )
    assert bystander.send("postToolUse", tool_name="Read") == [{}]
    editor.send("afterAgentResponse", text=", ".join(re.findall(r"word\d+", str(received))), **version)
    editor.send("stop", status="completed", **version)
    machine.settle()
    machine.ok("distill")
    assert "check word" not in machine.rules(shop) and machine.texts() == [RULE]
    (found,) = (row for row in machine.json("doctor")["findings"] if row["check"] == "channels")
    assert found["message"].endswith(
        "Reached the model: the rules file, a prompt, a tool call. Dropped: a chat's start. "
        "No hook ran for: a failed tool call."
    )

    (shop / RULES_PATH).unlink()
    (shop / "Dockerfile").write_text("FROM scratch\nCOPY . /app\n")
    later = machine.chat(shop)
    assert later.send("sessionStart", **version) == [{}]
    assert RULE in str(later.send("beforeSubmitPrompt", prompt="Hello.", **version))
    assert later.send("postToolUse", tool_name="Read", **version) == [{}]
