"""An oversized event is cut or set aside, and its chat goes on."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.capture import oversize, set_aside, spool
from tests.effort import examples
from tests.machines import made_up

TABS, PNPM = "Always use tabs in Makefiles.", "Use pnpm here, never npm."
LOG = "GET /orders 200 ✅\n" * 40_000


@pytest.mark.slow_variants
@pytest.mark.parametrize("field", ["output", "prompt", "reply", "edit", "many edits"])
def test_the_chat_goes_on(rig, field):
    editor, large = rig.chat(), f"{LOG}{LOG}3 passed"
    editor.prompt(f"{TABS}\n\n```\n{large}\n```" if field == "prompt" else TABS)
    if field == "output":
        editor.step({"shell": "pytest", "output": large, "exit": 0})
    elif field == "reply":
        editor.send("afterAgentResponse", text=large)
    elif field != "prompt":
        edits = [{"new_string": large}] if field == "edit" else [{"new_string": "x" * 999}] * 5000
        editor.send("afterFileEdit", file_path=str(rig.cwd / "a.txt"), edits=edits)
    editor.send("stop")
    editor.turn(PNPM)
    rig.settle()
    assert {TABS, PNPM} <= set(rig.texts()) and not spool.waiting(rig.home)
    assert set_aside.count(rig.home) == (field == "many edits")
    if field == "output":
        (run,) = rig.note(editor.chat).turns[0].steps
        assert run.exit_code == 0 and "3 passed" in run.detail


def test_what_was_left_out_still_keeps_things_secret(rig):
    value, editor = made_up(24), rig.chat()
    editor.prompt(f"Look.\n{LOG}<private>\n{LOG}The merger is in May.\n</private>\nThanks a lot.")
    editor.step({"shell": "make", "output": f"{LOG}DB_PASSWORD={value}\n{LOG}", "exit": 0})
    editor.send("afterAgentResponse", text=f"It uses {value}, it seems.")
    rig.settle()
    stored = rig.every_byte()
    assert b"Thanks a lot" in stored and b"it seems" in stored
    assert b"merger" not in stored and value.encode() not in stored


@examples(15)
@given(st.text('ab "\\n\n✅', min_size=1, max_size=12), st.booleans(), st.integers(0, 1))
def test_a_cut_leaves_json_and_whole_lines(piece, ascii_only, depth):
    text = (piece + "\n") * (500_000 // len(piece.encode() + b"\n"))
    inner = json.dumps({"output": text, "exitCode": 1}, ensure_ascii=ascii_only) if depth else text
    cut = json.loads(oversize.cut(json.dumps({"v": inner, "id": "a"}, ensure_ascii=ascii_only).encode()))
    assert cut["id"] == "a" and len(cut["v"]) < 250_000
    if not depth and "\\" not in piece:
        assert len(set(cut["v"].split("\n")) - set(text.split("\n"))) == 1
