"""Listing and keeping unsure memories, and making a memory from a search hit."""

import pytest

from gitmem.app import changes, reading, undo
from gitmem.app.search import SearchRequest, search
from gitmem.errors import GitmemError
from gitmem.model import Memory, Source

LEAD = "Invoices go out on Fridays."
FOUND = "The exporter stalls when the bucket has more than a thousand keys."


def test_an_unsure_memory_is_listed_with_its_reason_until_it_is_kept(rig):
    draft = rig.project.draft(rig.store)
    source = Source("1a2b3c4d5e6f", said="2026-01-01T00:00:00.000Z")
    draft.put(
        Memory(source.id, "fact", LEAD, by="agent", confidence=0.5, reason="nobody said so", sources=[source])
    )
    draft.commit("Learn", "distill")
    changes.remember(rig.app, rig.project, "Money is integer cents.")

    listed = rig.ok("list", "--unsure")
    assert LEAD in listed and "Unsure: nobody said so" in listed and "cents" not in listed
    for command in ("list", "review"):
        assert [each["reason"] for each in rig.json(command, "--unsure")] == ["nobody said so"]
    assert "(unsure)" in rig.ok("search", "invoices")
    assert {each["text"]: each["in_rules"] for each in rig.json("list")} == {
        LEAD: False,
        "Money is integer cents.": True,
    }
    assert "no memory 'ffff'" in rig.fails("keep", "1a2b", "ffff") and LEAD not in rig.rules(rig.cwd)
    assert rig.ok("keep", "1a2b").startswith("Kept 1a2b3c4d") and LEAD in rig.rules(rig.cwd)
    assert source.id in reading.in_rules(rig.app, rig.project)
    assert rig.json("list", "--unsure") == [] == reading.unreviewed(rig.app, rig.project)


def hit_for(rig, words):
    return search(rig.app, rig.project, SearchRequest(words, kinds=["reply"]))[0]


def test_a_memory_made_from_a_hit_cites_it_and_outlasts_the_chat(rig):
    editor = rig.say("What does the exporter do?", FOUND)
    hit = hit_for(rig, "exporter stalls")
    made = rig.json("remember", "--from", hit.id[:8])
    editor.turn("Thanks.")
    rig.settle()
    rig.ok("distill", "--again")
    cited = reading.memory(rig.app, rig.project, made["id"]).memory.standing_sources
    assert (editor.chat, hit.turn, "agent", FOUND) in [(s.chat, s.turn, s.speaker, s.quote) for s in cited]
    assert FOUND in rig.rules(rig.cwd)
    with pytest.raises(GitmemError, match="is a memory already"):
        changes.remember(rig.app, rig.project, "", found_in=made["id"])
    undo.revert_chats(rig.app, rig.project, [editor.chat])
    assert rig.texts() == [FOUND]


def test_a_long_hit_needs_a_sentence_and_a_global_memory_cites_no_chat(rig):
    rig.say("What does the exporter do?", "It lists the bucket page by page. " * 15 + FOUND)
    hit = hit_for(rig, "exporter stalls")
    with pytest.raises(GitmemError, match="Say it in a sentence"):
        changes.remember(rig.app, rig.project, "", found_in=hit.id)
    made = changes.remember(rig.app, rig.project, "Page through listings.", everywhere=True, found_in=hit.id)
    (source,) = reading.memory_file(rig.app, made.entry).sources
    assert (source.chat, source.quote) == ("", "")
