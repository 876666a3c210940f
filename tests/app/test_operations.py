"""What an operation does for every front that calls it."""

import pytest

from gitmem.app import agent, changes, undo
from gitmem.errors import GitmemError

TABS, PNPM = "Always use tabs in Makefiles.", "Always use pnpm in this repo, never npm."


@pytest.mark.parametrize("by", ["user", "agent"])
def test_undoing_a_chat_takes_the_turns_that_still_wait(rig, by):
    editor = rig.chat()
    editor.turn(TABS, "Done.")
    rig.settle()
    editor.turn(PNPM, "Done.")
    if by == "user":
        undo.revert_chats(rig.app, rig.project, [editor.chat])
    else:
        agent.forget(rig.app, rig.project, editor.chat)
    rig.settle()
    assert rig.texts() == [] and len(rig.note(editor.chat).turns) == 2


def test_a_change_writes_the_rules_and_names_the_commits_that_undo_it(rig):
    added = changes.remember(rig.app, rig.project, TABS)
    assert TABS in rig.rules(rig.cwd)
    moved = changes.edit(rig.app, rig.project, added.entry.id, scope="global")
    assert rig.entry("tabs").scope == "global"
    undo.revert_commits(rig.app, rig.project, [logged.commit.id for logged in moved.commits])
    assert rig.entry("tabs").scope == "project"
    assert changes.pin(rig.app, rig.project, added.entry.id, pinned=False).commits == []


def test_one_wrong_id_forgets_nothing(rig):
    added = changes.remember(rig.app, rig.project, TABS)
    with pytest.raises(GitmemError, match="no memory"):
        changes.forget(rig.app, rig.project, [added.entry.id, "zzzz"])
    assert rig.texts() == [TABS]
