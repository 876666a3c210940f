"""What the user took back reaches the agent by no channel."""

import pytest

from gitmem.audit import editing
from gitmem.search.find import search
from gitmem.search.query import Query


def offered(rig, word):
    rig.core.refresh()
    hits = search([rig.core.indexes.of(rig.project.branch)], Query(word))
    return rig.rules(rig.cwd) + " ".join(hit.text for hit in hits)


@pytest.mark.parametrize(
    ("word", "turns"),
    [
        ("yarn", [("In all my projects use yarn, never npm.", "Done.")]),
        (
            "MinIO",
            [
                (
                    "Where should uploads go?",
                    "I recommend storing uploads in MinIO rather than on local disk.",
                ),
                ("Yes, do that.", "Done."),
            ],
        ),
        (
            "Kafka",
            [
                ("Use Kafka for the event bus, because we need replay.", "Done."),
                ("Sum up.", "We decided to use Kafka for the event bus because we need replay."),
            ],
        ),
    ],
)
def test_a_forgotten_memory_is_in_no_title_proposal_or_recap(rig, word, turns):
    editor = rig.chat()
    for turn in turns:
        editor.turn(*turn)
    rig.settle()
    assert word in offered(rig, word)
    for entry in rig.entries():
        editing.forget(rig.store, entry)
    assert word not in offered(rig, word)


def test_a_title_gives_neither_an_old_wording_nor_a_memory_twice(rig):
    rig.say("Always set the upload timeout to 30 seconds. Look at the footer.")
    assert rig.rules(rig.cwd).count("30 seconds") == 1
    editing.edit(rig.store, rig.entry("timeout"), "Always set the upload timeout to 90 seconds.")
    rig.core.refresh()
    assert "30 seconds" not in rig.rules(rig.cwd) and "footer" in rig.rules(rig.cwd)
