"""What the user took back reaches the agent by no channel."""

import pytest

from gitmem.index.query import Query
from gitmem.memory import edits
from gitmem.memory.history import History
from gitmem.memory.revert import revert_commit
from gitmem.recall.preview import preview
from gitmem.search.find import search
from tests.machines import write_transcript


def offered(rig, word):
    rig.app.refresh()
    hits = search([rig.app.indexes.of(rig.project.branch)], Query(word))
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
                ("Yes, do that.", "Done.\n\ngitmem decision: Store uploads in MinIO, not on local disk."),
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
        edits.forget(rig.store, entry)
    assert word not in offered(rig, word)


@pytest.mark.parametrize("way", ["edit", "forget"])
def test_open_work_does_not_tell_of_what_was_taken_back(rig, way):
    reply = "I capped uploads to half a minute.\n\nNext step: restyle the footer."
    rig.say("Always set the upload timeout to 30 seconds.", reply)
    assert "half a minute" in rig.rules(rig.cwd)
    if way == "edit":
        edits.edit(rig.store, rig.entry("timeout"), "Always set the upload timeout to 90 seconds.")
    else:
        edits.forget(rig.store, rig.entry("timeout"))
    rig.app.refresh()
    rules = rig.rules(rig.cwd)
    assert "30 seconds" not in rules and "half a minute" not in rules and "Restyle the footer" in rules


@pytest.mark.parametrize("way", ["edit", "replace"])
@pytest.mark.parametrize(
    ("step", "new", "stays"),
    [
        ("Move the login handler to the sessions table.", "Install packages with pnpm 9, not npm.", True),
        ("Add the lockfile to the login image.", "Install packages with pnpm 9.", True),
        ("Move the login handler to the sessions table.", "Install packages with bun.", True),
        ("Move the login build to pnpm.", "Install packages with bun.", False),
    ],
)
def test_a_step_goes_with_a_corrected_memory_only_if_it_follows_it(rig, way, step, new, stays):
    editor, rule = rig.chat(), "Install packages with pnpm, because npm wrecks the lockfile."
    editor.turn("ugh no, pnpm, npm wrecks the lockfile", f"Switched.\n\ngitmem rule: {rule}")
    editor.turn(step, f"Half done.\n\ngitmem next: {step}")
    rig.settle()
    if way == "edit":
        edits.edit(rig.store, rig.entry(rule), new)
    else:
        edits.remember(rig.store, rig.project, new, supersedes=[rig.entry(rule)])
    rig.app.refresh()
    assert (f"Next: {step}" in rig.rules(rig.cwd)) == stays


@pytest.mark.parametrize(
    ("asked", "stays"),
    [("Commit and push these changes", False), ("Commit the paging, then add sorting to orders.py", True)],
)
def test_an_imported_chat_leaves_no_routine_step(rig, asked, stays):
    rig.take_in(write_transcript(rig.folder / "old.jsonl", ("Add paging to orders.py", "Done."), (asked, "")))
    assert ("Next: Commit" in rig.rules(rig.cwd)) == stays


OLD, NEW = "Always use the plinthor queue for export jobs.", "Always use the SQS queue for export jobs."


def recalled(rig, prompt):
    rig.app.refresh()
    index = rig.app.indexes.of(rig.project.branch)
    shown = preview(rig.store.catalog, index, rig.project, rig.store.config, prompt, [])
    return shown.rules + shown.additional_context


def statuses(rig, word):
    hits = search([rig.app.indexes.of(rig.project.branch)], Query(word, limit=50))
    return {(hit.status, hit.successor) for hit in hits if word in hit.text}


@pytest.mark.parametrize("way", ["edit", "move, then edit", "supersede"])
def test_an_old_wording_is_not_recalled_and_is_marked_in_a_search(rig, way):
    editor = rig.chat()
    editor.turn(OLD, "Understood: exports go through plinthor.")
    editor.turn("Go on.", "Exports belong on plinthor.\n\nNext step: move the CSV export to plinthor.")
    rig.say("Sum up our conventions.", "We decided to always use the plinthor queue for export jobs.")
    assert "plinthor" in recalled(rig, "which queue do we use for export jobs?")
    entry = rig.entry("Always use the plinthor")
    if way == "supersede":
        holding = edits.remember(rig.store, rig.project, NEW, supersedes=[entry])
    else:
        holding = edits.edit(rig.store, entry if way == "edit" else edits.move(rig.store, entry, None), NEW)
    rig.say("And now?", "We decided to always use the SQS queue for export jobs.")
    given = recalled(rig, "which queue do we use for export jobs?")
    assert "SQS" in given and "plinthor" not in given
    assert statuses(rig, "plinthor") == {("superseded", holding.id)}
    assert statuses(rig, "SQS") == {("active", "")}


def test_a_wording_that_only_history_has_is_marked_until_the_edit_is_reverted(rig):
    entry = edits.remember(rig.store, rig.project, OLD)
    rig.say("How do exports run?", "As noted, we always use the plinthor queue for export jobs.")
    edits.edit(rig.store, entry, NEW)
    assert statuses(rig, "plinthor") == {("superseded", entry.id)}
    revert_commit(rig.store, History(rig.store.repo, [entry.branch]).commit("HEAD"))
    assert statuses(rig, "plinthor") == {("active", "")}
