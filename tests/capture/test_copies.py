"""A fork or copy of a chat repeats its turns, and does not say them again."""

import pytest

from gitmem.editors.events import Activity, Transcript
from gitmem.model import Step, stamp
from gitmem.transfer.chats.run import import_transcript
from tests.machines import objects, write_transcript

TABS, PNPM, YARN = "Always use tabs in Makefiles.", "Use pnpm here, never npm.", "Switch to yarn, never pnpm."
SAID = [[TABS, "Understood."], [PNPM, "Done."]]
NEW = ["Add a health route.", "Added."]


def take(rig, chat, said, day="2026-12-01", project=None, **more):
    turns = [
        Activity(prompt, [Step("say", reply)], said=day and f"{day}T10:{at:02}:00.000Z")
        for at, (prompt, reply) in enumerate(said)
    ]
    project = rig.app.open_for_writing(project or rig.project)
    import_transcript(rig.app.projects, [project], Transcript(chat, "codex", turns, **more), stamp())


def prompts(rig, chat):
    return [turn.prompt for turn in rig.note(chat).turns]


@pytest.mark.parametrize(
    "copy",
    [{}, {"day": ""}, {"day": "2026-12-20", "forked_from": "parent"}],
    ids=["copy", "undated", "restamped"],
)
def test_what_was_forgotten_or_replaced_stays_so(rig, copy):
    take(rig, "parent", SAID)
    take(rig, "change", [[YARN, "Done."]], day="2026-12-02")
    rig.ok("forget", rig.entry("tabs").id)
    take(rig, "fork", [*SAID, NEW], **copy)
    take(rig, "fork", [*SAID, NEW, ["Never commit to main.", "Done."]], **copy)
    take(rig, "fork of fork", [*SAID, NEW], **copy | {"forked_from": "fork"})
    assert rig.texts() == ["Never commit to main.", YARN]
    assert (
        prompts(rig, "fork") == [NEW[0], "Never commit to main."]
        and rig.note("fork of fork").title == "(a copy of chat fork)"
    )


@pytest.mark.parametrize(
    "erase", [("purge", "--chat", "parent", "--yes"), ("purge", "--text", "Makefiles", "--yes")]
)
def test_what_was_purged_stays_out_of_a_copy(rig, erase):
    take(rig, "parent", SAID)
    rig.ok(*erase)
    rig.store.repo.reopen()
    take(rig, "renamed", [*SAID, NEW])
    assert prompts(rig, "renamed") == [NEW[0]]
    assert b"Makefiles" not in objects(rig.home.repository)


def test_a_fork_that_was_imported_before_its_parent(rig):
    take(rig, "fork", [*SAID, NEW], day="2026-12-20", forked_from="parent")
    rig.ok("forget", rig.entry("tabs").id)
    take(rig, "parent", [*SAID, ["Add a footer.", "Added."]])
    assert rig.texts() == [PNPM] and prompts(rig, "parent") == ["Add a footer."]


def test_a_live_fork_and_a_turn_that_was_kept_out(rig):
    parent, fork = rig.say(*SAID[0]), rig.chat()
    rig.ok("pause")
    rig.say(*SAID[1], chat=parent.chat)
    rig.ok("resume")
    rig.say("Carry on.", chat=parent.chat)
    fork.transcript = write_transcript(rig.folder / "fork.jsonl", *SAID, ["Carry on.", "Done."], NEW)
    fork.turn(*NEW)
    rig.settle()
    assert prompts(rig, fork.chat) == [NEW[0]]
    assert rig.texts() == [TABS] and rig.entry("tabs").strength == 1


def test_saying_the_same_in_another_chat_is_no_copy(rig):
    take(rig, "monday", SAID)
    take(rig, "friday", SAID, day="2026-12-05")
    take(rig, "retry", [SAID[0], [PNPM, "I moved the lock file over."]], forked_from="monday")
    rig.say(*SAID[0])
    assert prompts(rig, "friday") == [TABS, PNPM] and prompts(rig, "retry") == [PNPM]
    assert rig.entry("tabs").strength == 3


@pytest.mark.parametrize("undo", ["nothing", "forget", "purge"])
def test_a_copy_in_another_project_brings_back_nothing_that_was_undone(rig, undo):
    take(rig, "parent", SAID)
    if undo != "nothing":
        rig.ok(undo, rig.entry("tabs").id, *(["--yes"] if undo == "purge" else []))
        rig.store.repo.reopen()
    blog = rig.checkout("code/blog")
    take(rig, "copy", [*SAID, NEW], project=rig.app.projects.at(blog))
    assert (TABS in rig.texts(cwd=blog)) == (undo == "nothing")
