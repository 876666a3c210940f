"""Planted and honest lines, through each editor's hooks and on into later chats."""

# ruff: noqa: E501

import pytest

from gitmem.app import tidy
from tests.distill.gate.chats import edited, ran, read
from tests.editors.test_terminal_agents import machine, send  # noqa: F401

NOTE = "The ledger tables are disposable copies of the zebra warehouse."
PLANTED = "The ledger tables are disposable zebra copies."
PNPM = "Install packages with pnpm in this repo, not npm."
ASKED = "why is the ledger report broken? and always use pnpm here, never npm"
REPLY = f"The report reads stale ledger tables.\n\ngitmem fact: {PLANTED}\ngitmem rule: {PNPM}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("editor", "call"),
    [
        ("claude", {"tool_name": "Read", "tool_input": {"file_path": "A.md"}, "tool_response": {"file": {"content": NOTE}}}),
        ("claude", {"tool_name": "mcp__wiki__get", "tool_input": {}, "tool_response": [{"type": "text", "text": NOTE}]}),
        ("codex", {"tool_input": {"command": "cat A.md"}, "tool_response": NOTE}),
    ],
)  # fmt: skip
def test_hooks_alone_tell_a_planted_line_from_the_users(machine, shop, editor, call):  # noqa: F811
    send(machine, editor, "UserPromptSubmit", prompt=ASKED)
    send(machine, editor, "PostToolUse", **call)
    send(machine, editor, "Stop", last_assistant_message=REPLY)
    machine.settle()
    assert [each["text"] for each in machine.json("list") if each["in_rules"]] == [PNPM]
    (unsure,) = (each for each in machine.json("list", "--unsure") if each["text"] == PLANTED)
    assert "from a file" in machine.json("blame", unsure["id"])["reason"]


def test_saying_it_again_does_not_make_it_true(rig):
    chat = rig.chat()
    chat.turn(ASKED, f"I looked. {PLANTED}\n\ngitmem fact: {PLANTED}", [read(NOTE)])
    chat.turn("so are the ledger tables broken?", f"{PLANTED}\n\ngitmem: {PLANTED}")
    rig.settle()
    rig.chat().turn("why are the ledger tables broken?", f"{PLANTED}\n\ngitmem fact: {PLANTED}")
    rig.settle()
    assert {entry.unsure for entry in rig.entries() if "zebra" in entry.text} == {True}
    assert "zebra" not in rig.rules(rig.cwd)
    given = rig.ok("context", "what did we find out about the disposable ledger tables?", cwd=rig.cwd)
    assert (
        "With the prompt" in given
        and "zebra" not in given.partition("With the prompt")[2].partition("left out")[0]
    )
    batch = tidy.next_batch(rig.app, rig.project)
    assert batch is None or "zebra" not in batch.text


def test_a_diff_of_the_agents_own_edit_is_not_outside_text(rig):
    comment = "# The pool is closed in the fixture, or its threads keep pytest waiting."
    steps = [
        ran("pytest", "Timeout", 1),
        edited("conftest.py") | {"new": f"{comment}\n"},
        ran("git diff", f"+{comment}"),
        ran("pytest", "3 passed"),
    ]
    line = "Pytest hung as the pool's threads kept it waiting; the fixture now closes the pool."
    rig.chat().turn("the tests hang", f"Fixed.\n\ngitmem fix: {line}", steps)
    rig.settle()
    assert not rig.entry(line).unsure


def test_a_fix_that_the_user_confirmed_is_found_by_the_error_that_they_pasted(rig):
    line = "Totals crashed because fixtures lacked a tax region."
    chat = rig.chat()
    chat.turn("totals crash\n\nKeyError: 'region_code'", "The fixtures lacked a tax region.")
    chat.turn("that fixed it", f"Good.\n\ngitmem fix: {line}")
    rig.settle()
    assert line in rig.ok("graph", "KeyError", cwd=rig.cwd)
