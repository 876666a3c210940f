"""Who is asked for closing lines in the real editors, and that a line which the model writes is stored."""

import pytest

from gitmem.answers.asking import REMINDER
from gitmem.instruction import OPENING

SIGNING = "Sign every commit."
CORRECTION = "No, we use pnpm here, npm broke the lockfile"
LINE = "Install packages with pnpm in this repo, not npm."
UNSAVED = {"claude": "--no-session-persistence", "codex": "--ephemeral"}  # a run with no transcript


@pytest.mark.parametrize("editor", ["claude", "codex"])
def test_a_person_s_chat_is_asked_once_and_its_line_is_stored(editors, machine, editor):
    with getattr(editors, f"{editor}_in_terminal")(machine) as chat:
        (first,) = chat.say("Add zod.", "Added it with npm.")
        chat.model.script(f"Reinstalled it.\n\ngitmem rule: {LINE}")
        chat.screen.submit(CORRECTION)
        chat.wait_for_reply("Reinstalled it.")
        (second,) = chat.model.requests
    assert (first.text.count(OPENING), first.text.count(REMINDER)) == (1, 0)
    assert (second.text.count(OPENING), second.text.count(REMINDER)) == (1, 1)
    assert [memory["text"] for memory in machine.json("list") if memory["in_rules"]] == [LINE]
    (tally,) = machine.json("status")["closing_lines"]
    assert (tally["editor"], tally["turns"], tally["with_lines"]) == (editor, 2, 1) and tally["model"]


@pytest.mark.parametrize("editor", ["claude", "codex"])
def test_a_headless_run_gets_its_memories_and_is_asked_only_if_it_is_learned_from(editors, machine, editor):
    machine.remember(SIGNING)
    for flags in ([], [UNSAVED[editor]]):
        (request,) = getattr(editors, editor)(machine, CORRECTION, "Right.", flags=flags)
        assert SIGNING in request.text and OPENING not in request.text and REMINDER not in request.text

    machine.ok("config", "set", "learn_from_headless", "true")
    (request,) = getattr(editors, editor)(machine, CORRECTION, f"Right.\n\ngitmem rule: {LINE}")
    assert request.text.count(OPENING) == 1 and LINE in machine.texts()
