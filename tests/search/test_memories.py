"""How memories rank, and that undone ones do not."""

import pytest

from gitmem.memory import edits, revert


def test_a_memory_beats_the_passage_it_came_from(shelf):
    shelf.chat(
        "c", ["Store money as integer cents, floats drift.", "Money is now integer cents in invoices."]
    )
    memory = shelf.memory("Money is stored as integer cents.", chat="c", confidence=0.7)
    assert shelf.ids("money cents")[0] == memory
    assert shelf.hits("floats drift")[0].kind == "prompt"


def test_evidence_and_age_order_memories_that_match_alike(shelf):
    text = "Row locks fix the double charge."
    old = shelf.memory(text, "lesson", day="2025-01-01")
    new = shelf.memory(text, "lesson", day="2026-06-10")
    proven = shelf.memory(text, "lesson", day="2026-06-01", evidence="proven")
    assert shelf.ids("double charge") == [proven, new, old]


def test_a_memory_is_found_by_its_file(shelf):
    memory = shelf.memory("Round only the total.", paths=["src/invoice.py"])
    assert shelf.ids("invoice.py") == [memory]


def test_a_superseded_memory_brings_its_successor_and_ranks_below(shelf):
    shelf.chat("c", "Put the jobs in Redis.", day="2026-01-01")
    first = shelf.memory("Jobs go in Redis.", day="2026-01-01", chat="c")
    second = shelf.memory(
        "Switch from Redis to RabbitMQ for everything.", day="2026-02-01", supersedes=[first]
    )
    third = shelf.memory("Use Postgres.", day="2026-03-01", supersedes=[second])
    hits = shelf.hits("redis")
    assert [hit.id for hit in hits if hit.position < 0] == [third, second, first]
    assert hits[0].id == third and {(hit.status, hit.successor) for hit in hits[1:]} == {
        ("superseded", third)
    }
    assert third not in shelf.ids("redis", until="2026-02-15T00:00:00.000Z")


def test_a_forgotten_successor_is_not_named(shelf):
    old = shelf.memory("Jobs go in Redis.")
    shelf.memory("Use Postgres.", supersedes=[old])
    edits.forget(shelf.store, shelf.rig.entry("Postgres"))
    assert [(hit.id, hit.status, hit.successor) for hit in shelf.hits("redis postgres")] == [
        (old, "superseded", "")
    ]


@pytest.mark.parametrize("how", ["forget", "chat", "reset"])
def test_undone_memories_and_their_passages_never_appear(shelf, how):
    rig = shelf.rig
    editor = rig.say("Always use tabs in Makefiles.", "I will use tabs.")
    assert {"preference", "prompt", "reply"} <= {hit.kind for hit in shelf.hits("tabs")}
    {
        "forget": lambda: edits.forget(rig.store, rig.entry("tabs")),
        "chat": lambda: revert.revert_chat(rig.store, rig.project, editor.chat),
        "reset": lambda: revert.reset(rig.store, rig.project),
    }[how]()
    assert (
        shelf.hits("tabs")
        == shelf.hits("")
        == shelf.hits("today")
        == shelf.hits("makefile", order="date_asc")
        == []
    )
