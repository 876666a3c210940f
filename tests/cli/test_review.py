import os
import shlex
import sys

import pytest

from gitmem.memory import edits
from tests.stand_ins import Terminal

RULES = ["Always use pnpm, never npm.", "Never commit directly to main.", "Always write tests with pytest."]
needs_terminal = pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")


@pytest.fixture(autouse=True)
def learned(rig):
    for rule in reversed(RULES):
        rig.chat().turn(rule)
        rig.settle()


def editor_writing(text):
    return shlex.join([sys.executable, "-c", f"import sys; open(sys.argv[1], 'w').write({text!r})"])


def test_without_a_terminal_it_lists_what_the_user_has_not_seen(rig):
    edits.remember(rig.store, rig.project, "Money is integer cents.")
    edits.edit(rig.store, rig.entry("pytest"), "Test with pytest.")
    heads = rig.heads()
    assert f"> {RULES[0]}" in rig.ok("review")
    assert [memory["quote"] for memory in rig.json("review")] == RULES[:2]
    assert rig.heads() == heads


def test_the_doubtful_come_first(rig):
    draft = rig.project.draft(rig.store)
    memory = draft.memory(rig.entry("pytest").id)
    memory.confidence = 0.5
    draft.put(memory)
    draft.commit("Doubt", "edit")
    assert rig.json("review")[0]["id"] == memory.id
    assert [found["id"] for found in rig.json("review", "--unsure")] == [memory.id]


@needs_terminal
def test_one_key_keeps_edits_or_forgets(rig):
    with Terminal(rig, "review", EDITOR=editor_writing("Open a pull request.")) as terminal:
        for key in "kEf":
            terminal.press(key)
        assert terminal.finish() == 0
    assert "1 kept, 1 edited, 1 forgotten; 0 left" in terminal.screen
    assert rig.texts() == [RULES[0], "Open a pull request."]
    assert "pytest" not in rig.rules(rig.cwd)
    assert rig.ok("review") == "Nothing to review.\n"


@pytest.mark.slow_variants
@needs_terminal
@pytest.mark.parametrize(("last", "code"), [("q", 0), ("\x04", 0), ("\x03", 130)])
def test_skipping_a_failed_edit_and_leaving_change_nothing(rig, last, code):
    heads = rig.heads()
    with Terminal(rig, "review", EDITOR=editor_writing("")) as terminal:
        for key in ("s", "e", last):
            terminal.press(key)
        assert terminal.finish() == code
    assert "nothing to remember" in terminal.screen
    assert rig.heads() == heads
