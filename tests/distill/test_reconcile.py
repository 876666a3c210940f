"""How findings meet what is stored, through the real store."""

import os

import pytest

from gitmem.memory import next_steps
from tests.machines import write_transcript

PNPM = "Always use pnpm in this repo, never npm."
NPM = "Always use npm in this repo, never pnpm."
TESTS = "Always write tests with pytest."
STEP = "Added the export. Next step: add pagination to the orders endpoint."


def say(rig, *turn, chat=None):
    chat = chat or rig.chat()
    chat.turn(*turn)
    rig.settle()
    return chat


@pytest.mark.parametrize("one_chat", [True, False])
def test_saying_it_again_strengthens_one_memory(rig, one_chat):
    chat = rig.chat() if one_chat else None
    for said in (PNPM, "Use pnpm, not npm.", PNPM):
        say(rig, said, chat=chat)
    assert [(entry.text, entry.strength) for entry in rig.entries(everything=True)] == [(PNPM, 3)]


@pytest.mark.parametrize("one_chat", [True, False])
def test_a_reversal_supersedes_and_can_itself_be_reversed(rig, one_chat):
    chat = rig.chat() if one_chat else None
    for said in (PNPM, NPM, PNPM):
        say(rig, said, chat=chat)
        assert [(entry.text, entry.status) for entry in rig.entries()] == [(said, "active")]


def test_a_reversal_within_one_batch_of_turns(rig):
    chat = rig.chat()
    for said in (PNPM, NPM, PNPM, NPM):
        chat.turn(said)
    rig.settle()
    assert [(entry.text, entry.status) for entry in rig.entries()] == [(NPM, "active")]


def test_an_older_chat_imported_later_reverses_nothing(rig, tmp_path):
    say(rig, PNPM)
    file = write_transcript(tmp_path / "old.jsonl", (NPM, "Done."))
    os.utime(file, (1.6e9, 1.6e9))
    rig.take_in(file)
    assert rig.texts() == [PNPM]


def go_on(rig, chat, *prompts):
    """The editor's transcript holds these prompts, of which the last is new."""
    write_transcript(chat.transcript, *((prompt, "Done.") for prompt in prompts))
    say(rig, prompts[-1], chat=chat)


@pytest.fixture
def chat(rig, tmp_path):
    chat = rig.chat()
    chat.transcript = tmp_path / f"{chat.chat}.jsonl"
    return chat


def test_a_withdrawn_turn_retires_what_it_taught_and_revives_what_it_replaced(rig, chat):
    say(rig, PNPM)
    go_on(rig, chat, "Look at the cart.")
    go_on(rig, chat, "Look at the cart.", NPM)
    assert rig.texts() == [NPM]
    go_on(rig, chat, "Look at the cart.", "Rename the cart.")
    assert rig.texts() == [PNPM]


def test_withdrawing_a_repeat_leaves_the_memory(rig, chat):
    say(rig, PNPM)
    go_on(rig, chat, "Look at the cart.")
    go_on(rig, chat, "Look at the cart.", PNPM)
    go_on(rig, chat, "Look at the cart.", "Rename the cart.")
    assert [(entry.text, entry.strength) for entry in rig.entries()] == [(PNPM, 1)]


def test_compaction_retires_nothing(rig, chat):
    go_on(rig, chat, PNPM)
    go_on(rig, chat, PNPM, TESTS)
    chat.send("preCompact")
    rig.settle()
    go_on(rig, chat, "Rename the cart.")
    assert rig.texts() == [PNPM, TESTS]


@pytest.mark.parametrize("pinned", [True, False])
def test_a_next_step_is_retired_by_the_work_and_not_by_another_chat(rig, pinned):
    if pinned:
        next_steps.pin_next_step(rig.store, rig.project, "Add pagination to the orders endpoint.")
    else:
        say(rig, "Add the export.", STEP)
    say(rig, "Fix the typo in the footer.", "Fixed the typo.", [{"edit": "footer.html", "new": "x"}])
    say(rig, "How would pagination of the orders endpoint work?", "It would take a cursor.")
    assert "Add pagination to the orders endpoint".lower() in rig.rules(rig.cwd).lower()
    say(rig, "Carry on.", "Added pagination to the orders endpoint.", [{"edit": "orders.py", "new": "x"}])
    assert rig.store.catalog.open_steps(rig.project.branch) == []
    assert rig.store.catalog.pinned_steps(rig.project.branch) == []
