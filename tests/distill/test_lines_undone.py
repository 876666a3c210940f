"""A closing line may come turns after the words behind it. Whatever undoes it, or its drop, must last."""

import re

import pytest

from gitmem.app import changes, tidy
from gitmem.memory import revert
from tests.answers.conftest import Chat
from tests.talk import Talk

TEXT = "Refund amounts are rounded with zorbex, because finance requires it."
LINE = f"Ok.\n\ngitmem decision: {TEXT} [for billing/]"
ASKED = "finance wants the refund amounts rounded with zorbex so lets do that"
OPTIONS = "1. Round refund amounts with decimal.\n2. Round refund amounts with zorbex, as finance requires."
CHATS = {
    "late": [(ASKED, "Will do."), ("thanks, now add a docstring", LINE)],
    "assent": [("how could we round refunds?", f"Two options:\n{OPTIONS}"), ("the second one i guess", LINE)],
}


def given(rig):
    """Returns what an agent gets at each moment, and from tidy."""
    (rig.cwd / "billing").mkdir(exist_ok=True)
    (rig.cwd / "billing/refunds.py").touch()
    rig.settle()
    batch = tidy.next_batch(rig.app, rig.project)
    return "\n".join(
        [
            Chat(rig, "claude").start(),
            Chat(rig, "claude").say("Are the refund amounts rounded with zorbex, as finance requires?"),
            Chat(rig, "claude").read(rig.cwd / "billing/refunds.py"),
            Chat(rig, "claude").subagent("helper"),
            batch.text if batch else "",
        ]
    )


@pytest.mark.parametrize("chat", CHATS)
def test_a_purged_memory_leaves_no_line_or_proposal_behind(rig, chat):
    talk = Talk(rig).say(*CHATS[chat], ("show the cart page", "Here it is."))
    assert TEXT in given(rig)
    rig.ok("purge", rig.entry(TEXT).id, "--yes")
    rig.store.repo.reopen()
    talk.replay(talk.turns)
    left = rig.every_byte()
    assert re.findall(rb"zorbex.{0,80}", left) == [] and b"show the cart page" in left


def test_undoing_the_turn_of_a_late_line_undoes_its_memory(rig):
    chat = Talk(rig).say(*CHATS["late"]).editor.chat
    assert TEXT in rig.texts()
    revert.revert_chat(rig.store, rig.project, chat, rig.note(chat).turns[1].key)
    assert TEXT not in rig.texts()


@pytest.mark.parametrize("how", ["reverted", "rewound"])
@pytest.mark.parametrize("ending", ["drop", "replacement"])
def test_an_ending_that_was_undone_is_not_carried_out_again(rig, ending, how):
    Talk(rig).say(*CHATS["late"])
    name = rig.entry(TEXT).id[:8]
    said = {
        "drop": ("forget the rule about how refund amounts are rounded", f"gitmem drop: {name}"),
        "replacement": (
            "change of plan, refund amounts are rounded with decimal from now on",
            f"gitmem decision: Refund amounts are rounded with decimal. [replaces {name}]",
        ),
    }
    turns = [("look at the billing code", "It is short."), said[ending]]
    talk = Talk(rig).say(*turns)
    assert TEXT not in rig.texts()
    if how == "reverted":
        revert.revert_chat(rig.store, rig.project, talk.editor.chat)
    else:
        talk.turns.pop()
        talk.say(("explain the orders table", "It has ids."))
    talk.replay(turns)
    assert [(entry.text, entry.status) for entry in rig.entries()] == [(TEXT, "active")]


@pytest.mark.parametrize("before", ["moved", "cleaned up"])
def test_a_forgotten_line_stays_out_although_its_memory_or_note_went_elsewhere(rig, before):
    talk = Talk(rig).say(*CHATS["late"])
    name = rig.entry(TEXT).id
    rig.ok(
        *(
            ["edit", name, "--scope", "global"]
            if before == "moved"
            else ["cleanup", "--keep-days", "0", "--yes"]
        )
    )
    changes.forget(rig.app, rig.project, [name])
    talk.replay(talk.turns)
    assert "zorbex" not in given(rig)
