"""A purge takes markers and successors away. What they kept out must stay out, however memory is distilled again."""

import pytest

from gitmem.app import redistill
from gitmem.app.purge import PurgeRequest, purge
from gitmem.memory import edits
from gitmem.model import Undone
from gitmem.store.store import Draft
from tests.machines import write_transcript

NPM, PNPM = "Always use npm, never pnpm.", "Always use pnpm, never npm."
TABS = "Always indent with tabs."


def say(rig, chat, *turns):
    """Each chat opens in its own way, or it would count as a copy of another."""
    rig.take_in(
        write_transcript(rig.folder / f"{chat}.jsonl", [f"What is the {chat} test?", "This."], *turns)
    )


def holding_after_all(rig):
    for transcript in rig.folder.glob("*.jsonl"):
        rig.take_in(transcript)
    for chat in redistill.chats_of(rig.app, rig.project):
        redistill.redistill(rig.app, rig.project, chat)
    return rig.texts()


@pytest.mark.slow_variants
@pytest.mark.parametrize("named", ["memory", "text", "first chat", "second chat"])
@pytest.mark.parametrize("undoing", ["forget", "edit", "replace"])
def test_a_memory_that_two_chats_said(rig, undoing, named):
    say(rig, "first", [NPM, "OK."])
    say(rig, "second", [NPM, "OK."], [TABS, "OK."])
    entry = rig.entry("npm")
    assert entry.strength == 2
    if undoing == "forget":
        edits.forget(rig.store, entry)
    elif undoing == "edit":
        edits.edit(rig.store, entry, "Always use yarn.")
    else:
        rig.ok("remember", "Install with yarn.", "--supersedes", entry.id)
    requests = {"memory": PurgeRequest(memories=(entry.id,)), "text": PurgeRequest(texts=("never pnpm",))}
    purge(rig.app, requests.get(named) or PurgeRequest(chats=(named.split()[0],)))
    holding = holding_after_all(rig)
    assert NPM not in holding and (TABS in holding) == (named != "second chat")


@pytest.mark.parametrize("named", ["memory", "text", "chat"])
def test_what_a_purged_successor_replaced(rig, named):
    say(rig, "first", [NPM, "OK."])
    say(rig, "second", [PNPM, "OK."])
    assert rig.texts() == [PNPM]
    requests = {
        "memory": PurgeRequest(memories=(rig.entry("use pnpm").id,)),
        "text": PurgeRequest(texts=("use pnpm",)),
    }
    purge(rig.app, requests.get(named) or PurgeRequest(chats=("second",)))
    assert holding_after_all(rig) == []


def test_what_a_successor_replaced_when_its_last_standing_source_is_purged(rig):
    for chat, said in (("first", NPM), ("second", PNPM), ("third", PNPM)):
        say(rig, chat, [said, "OK."])
    rig.ok("revert", "--chat", "second")
    assert rig.texts() == [PNPM]
    purge(rig.app, PurgeRequest(chats=("third",)))
    assert holding_after_all(rig) == []


def test_an_export_from_before_restores_nothing_that_was_forgotten_and_purged(rig):
    say(rig, "first", [NPM, "OK."], [TABS, "OK."])
    rig.ok("export", rig.folder / "before.json")
    entry = edits.forget(rig.store, rig.entry("npm"))
    purge(rig.app, PurgeRequest(memories=(entry.id,)))
    rig.ok("import", rig.folder / "before.json")
    assert holding_after_all(rig) == [TABS]


def test_what_a_purged_turn_had_taken_back(rig):
    say(rig, "first", [TABS, "OK."], ["That broke nightjar.", "OK."])
    draft = Draft(rig.store, rig.project.branch)
    memory = draft.memory(rig.entry("tabs").id)
    memory.sources[0].undone = Undone.RETRACTED  # as a distiller does when a later turn disproves a passage
    draft.put(memory)
    draft.commit("Retire it", "distill")
    assert rig.texts() == []
    purge(rig.app, PurgeRequest(texts=("nightjar",)))
    assert holding_after_all(rig) == []
