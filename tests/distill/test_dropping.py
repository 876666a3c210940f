"""What becomes of a memory that the agent drops or rewords, of its passages, and of what it had replaced."""

import pytest

from gitmem.app import agent, changes
from gitmem.errors import GitmemError
from gitmem.index.query import Query
from gitmem.memory import revert
from gitmem.search.find import search
from tests.distill.test_written import PNPM, again, play, pnpm, trusted

BUN = "Install packages with bun in this repo."
BOB = "Double check Bob's PRs, because his code is sloppy."


def found(rig, word):
    rig.app.refresh()
    hits = search([rig.app.indexes.of(rig.project.branch)], Query(word, limit=50))
    return {(hit.kind, hit.status) for hit in hits if word in hit.text}


def switch(rig):
    pnpm(rig)
    return play(rig, ("we switched to bun", f"gitmem rule: {BUN} [replaces {rig.entry(PNPM).id[:8]}]"))


@pytest.mark.parametrize("reply", ["gitmem drop: Install packages with bun", "Forgotten."])
def test_taking_back_a_replacement_revives_what_it_replaced(rig, reply):
    chat = play(rig, ("oops wrong repo, forget that", reply), chat=switch(rig))
    again(rig)
    assert [(entry.text, entry.status) for entry in rig.entries()] == [(PNPM, "active")]
    revert.revert_chat(rig.store, rig.project, chat.chat, rig.note(chat.chat).turns[-1].key)
    assert trusted(rig) == [BUN]


def test_so_does_taking_it_back_by_mcp(rig):
    chat = switch(rig)
    chat.send("beforeSubmitPrompt", prompt="oops, forget the bun rule, wrong repo", generation_id="later")
    agent.forget(rig.app, rig.project, rig.entry(BUN).id)
    assert trusted(rig) == [PNPM]


@pytest.mark.parametrize("when", ["in another chat", "much later", "for a third"])
def test_a_later_change_revives_nothing(rig, when):
    chat, yarn = switch(rig), "Install packages with yarn in this repo."
    turns = [(f"show file {at}", "Here.") for at in range(4 * (when == "much later"))]
    last = ("forget the bun rule", f"gitmem drop: {rig.entry(BUN).id[:8]}")
    if when == "for a third":
        last = (f"{last[0]}, install packages with yarn", f"{last[1]}\ngitmem rule: {yarn}")
    play(rig, *turns, last, chat=None if when == "in another chat" else chat)
    assert not rig.entry(BUN).holds and rig.entry(PNPM).status == "superseded"


def test_reverting_the_chat_of_a_line_and_its_drop_names_the_line_once(rig):
    chat = play(rig, ("oops, forget that", "gitmem drop: Install packages with bun"), chat=switch(rig))
    said = rig.ok("revert", "--chat", chat.chat, cwd=rig.cwd)
    assert said.count(BUN) == 1 and trusted(rig) == [PNPM]


@pytest.mark.parametrize("back", ["revert", "restore"])
def test_a_dropped_memory_is_hidden_with_its_sentence_until_that_is_undone(rig, back):
    play(
        rig, ("always double check Bob's PRs, his code is sloppy. Now list the carts", f"gitmem rule: {BOB}")
    )
    name = rig.entry(BOB).id
    chat = play(rig, ("forget the thing about Bob", f"gitmem drop: {name[:8]}"))
    assert rig.entry(BOB).status == "forgotten"
    assert not found(rig, "sloppy") and ("prompt", "active") in found(rig, "carts")
    with pytest.raises(GitmemError, match="is forgotten"):
        changes.keep(rig.app, rig.project, [name])
    if back == "revert":
        revert.revert_chat(rig.store, rig.project, chat.chat)
    else:
        changes.restore(rig.app, rig.project, name)
    assert found(rig, "sloppy") >= {("preference", "active"), ("prompt", "active")}


def test_a_drop_outlasts_the_purging_of_its_chat(rig):
    play(rig, ("always double check Bob's PRs, his code is sloppy", f"gitmem rule: {BOB}"))
    chat = play(rig, ("forget the thing about Bob", f"gitmem drop: {rig.entry(BOB).id[:8]}"))
    rig.ok("purge", "--chat", chat.chat, "--yes")
    rig.store.repo.reopen()
    assert rig.entry(BOB).status == "forgotten" and not found(rig, "sloppy")


@pytest.mark.parametrize("same_chat", [True, False])
def test_a_lead_that_a_line_wrote_up_stays_current_and_is_forgotten_with_it(rig, same_chat):
    line = "The ingest boxes are stuck on Python 3.8."
    chat = play(rig, ("fyi the ingest boxes are stuck on python 3.8", "Noted."))
    assert rig.entry("stuck").unsure
    said = "thanks" if same_chat else "keep in mind that the ingest boxes are stuck on python 3.8"
    play(rig, (said, f"gitmem fact: {line}"), chat=chat if same_chat else None)
    assert [entry.by for entry in rig.entries()] == ["agent"]
    assert {status for kind, status in found(rig, "stuck") if kind == "prompt"} == {"active"}
    changes.forget(rig.app, rig.project, [rig.entries()[0].id])
    assert not found(rig, "stuck")
