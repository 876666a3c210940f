"""Undone stays undone, and undoing can be undone."""

import pytest

from gitmem.app import changes, chat_notes, reading
from gitmem.app import history as past
from gitmem.app import undo as undoing
from gitmem.memory import edits, revert
from gitmem.memory.history import History
from tests.machines import write_transcript

TABS, PNPM, YARN = (
    "Always use tabs in Makefiles.",
    "Use pnpm here, never npm.",
    "Switch to yarn, never use pnpm.",
)


def history(rig):
    return History(rig.store.repo, [rig.project.branch, "main"])


def undo(rig, revision="HEAD"):
    made = revert.revert_commit(rig.store, history(rig).commit(revision))
    rig.app.refresh()
    return made


def test_an_old_commit_is_reverted_keeping_later_work_and_then_reapplied(rig):
    editor = rig.say(TABS)
    editor.turn(PNPM)
    rig.settle()
    before = rig.rules(rig.cwd)
    undo(rig, "HEAD~1")
    assert rig.texts() == [PNPM] and "tabs" not in rig.rules(rig.cwd)
    assert undo(rig, "HEAD~2") == []
    undo(rig)
    assert rig.rules(rig.cwd) == before


@pytest.mark.parametrize("how", ["revert", "forget", "chat", "reset"])
def test_what_was_undone_comes_back_only_when_said_again(rig, how):
    editor = rig.say(TABS)
    {
        "revert": lambda: undo(rig),
        "forget": lambda: edits.forget(rig.store, rig.entry("tabs")),
        "chat": lambda: revert.revert_chat(rig.store, rig.project, editor.chat),
        "reset": lambda: revert.reset(rig.store, rig.project),
    }[how]()
    editor.transcript = write_transcript(
        rig.folder / f"{editor.chat}.jsonl", [TABS, "More.", "Done."], [PNPM, "Done."]
    )
    editor.turn(PNPM)
    rig.settle()
    rig.take_in(editor.transcript)
    assert rig.texts() == [PNPM] and "tabs" not in rig.rules(rig.cwd)
    editor.transcript.unlink()
    editor.turn(TABS)
    rig.settle()
    assert rig.texts() == [TABS, PNPM]


def test_reverting_a_successor_revives_the_older_but_forgetting_it_does_not(rig):
    rig.say(PNPM)
    rig.say(YARN)
    assert rig.entry("never npm").status == "superseded"
    undo(rig)
    assert rig.texts() == [PNPM]
    undo(rig)
    edits.forget(rig.store, rig.entry("yarn"))
    assert rig.texts() == []


def test_reverting_a_chat_keeps_what_another_also_said(rig):
    editor = rig.say(f"{TABS} In all my projects, use uv, never pip.", "Next step: add a lint target.")
    rig.say(TABS)
    assert rig.entry("tabs").strength == 2
    revert.revert_chat(rig.store, rig.project, editor.chat)
    rig.app.refresh()
    assert rig.texts() == [TABS] and rig.entry("tabs").strength == 1
    assert "lint" not in rig.rules(rig.cwd)


def test_a_reset_is_one_commit_that_can_be_reverted(machine, shop):
    machine.say(TABS, "Next step: add a lint target.")
    machine.remember("I work in Lisbon.", "--global")
    before = machine.rules(shop)
    machine.ok("reset")
    assert machine.texts() == ["I work in Lisbon."] and "lint" not in machine.rules(shop)
    machine.ok("revert", "HEAD")
    assert machine.rules(shop) == before


def test_revert_to_a_commit_or_a_date(machine, shop):
    first = machine.remember("Staging runs on port 8443.")
    target = machine.json("log")[0]["commit"]
    machine.ok("edit", first, "--text", "Staging runs on port 9443.")
    machine.remember(TABS)
    machine.ok("revert", "--to", target[:8])
    assert machine.texts() == ["Staging runs on port 8443."]
    machine.ok("revert", "--to", "2 days ago")
    assert machine.texts() == []


def test_undoing_the_revert_of_a_chat_restores_its_global_memory_too(rig):
    editor = rig.say("Use pnpm here, never npm. In all my projects, use uv, never pip.")
    texts = rig.texts()
    rig.ok("revert", "--chat", editor.chat)
    assert len(texts) == 2 and rig.texts() == []
    rig.ok("revert", "HEAD")
    assert rig.texts() == texts


def test_the_effects_of_a_revert_are_told_beforehand_and_change_nothing(rig):
    editor = rig.say(f"{TABS} {PNPM}")
    heads = rig.heads()
    of_commit = undoing.effects_of_commits(rig.app, rig.project, ["HEAD"])
    assert undoing.effects_of_chat(rig.app, rig.project, editor.chat) == of_commit and rig.heads() == heads
    (made,) = undo(rig)
    assert past.changes(rig.app, past.Comparison.of(made)) == of_commit
    assert {found.text for found in of_commit if found.kind == "preference"} == {TABS, PNPM}


def test_the_subjects_of_repeated_reverts_do_not_nest(rig):
    changes.remember(rig.app, rig.project, 'Call it "shop"', "fact")
    subjects = [undo(rig)[0].commit.subject for _ in range(4)]
    assert subjects == [f'{verb} "Remember fact: Call it "shop""' for verb in ("Revert", "Reapply") * 2]


@pytest.mark.parametrize("how", ["chat", "commit", "reset"])
def test_a_reverted_chat_keeps_its_name_is_found_by_its_words_and_can_be_restored(rig, how):
    editor = rig.say(
        f"Mend the wombat gallery. {PNPM} In all my projects, use uv, never pip.", "It was the cache."
    )
    texts, title = rig.texts(), rig.note(editor.chat).title
    {
        "chat": lambda: revert.revert_chat(rig.store, rig.project, editor.chat),
        "commit": lambda: undo(rig, rig.store.repo.head(rig.project.branch)),
        "reset": lambda: revert.reset(rig.store, rig.project),
    }[how]()
    rig.say(TABS)
    assert PNPM not in rig.texts() and chat_notes.note(rig.app, rig.project, editor.chat).title == title
    assert chat_notes.reverted_chats_with(rig.app, rig.project, ["wombat", "cache"]) == {editor.chat}
    assert "wombat" not in rig.git(rig.home.repository, "log", "--format=%s", "main")
    undo(rig, undoing.commit_that_hid(rig.app, rig.project, editor.chat).commit.id)
    assert rig.texts() == sorted([*texts, TABS]) and rig.note(editor.chat).visible_turns


@pytest.mark.parametrize("how", ["forget", "revert", "move and forget"])
def test_one_memory_is_restored_alone_and_outlasts_a_new_distill(rig, how):
    rig.say(f"{TABS} {PNPM}")
    name = rig.entry("tabs").id
    if how == "revert":
        undo(rig)
    else:
        for scope in ("global", "project") if "move" in how else ():
            changes.edit(rig.app, rig.project, name, scope=scope)
        changes.forget(rig.app, rig.project, [name, rig.entry("pnpm").id])
    assert changes.restore(rig.app, rig.project, name).entry.scope == "project"
    rig.ok("distill", "--again")
    assert rig.texts() == [TABS] and TABS in rig.rules(rig.cwd)


def test_a_memory_that_moved_keeps_its_words_and_history_and_goes_with_its_commit(rig):
    rig.say(f"Tidy up. {TABS}")
    added, name = rig.store.repo.head(rig.project.branch), rig.entry("tabs").id
    changes.edit(rig.app, rig.project, name, scope="global")
    full = reading.memory(rig.app, rig.project, name)
    assert (
        TABS in full.memory.sources[0].quote
        and not reading.memory(rig.app, None, name).memory.sources[0].quote
    )
    assert past.blame(rig.app, rig.project, "main", full.memory)[0][1].commit.id == added
    assert ("retired", name) in [
        (d.change, d.id) for d in undoing.effects_of_commits(rig.app, rig.project, [added])
    ]
    undo(rig, added)
    assert rig.texts() == []
