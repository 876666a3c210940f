import pytest

from gitmem.distill import extract
from gitmem.memory import edits, revert

PNPM = "Always use pnpm in this repo, never npm."
NPM = "Always use npm in this repo, never pnpm."
TESTS = "Always write tests with pytest."
MAIN = "Never commit directly to main."


@pytest.fixture
def say(rig, monkeypatch):
    def say(text, missed=False):
        """`missed` by an earlier distiller, which found nothing."""
        chat = rig.chat()
        chat.turn(text)
        with monkeypatch.context() as patch:
            if missed:
                patch.setattr(extract, "find", lambda turns: [])
            rig.settle()
        return chat.chat

    return say


def test_it_finds_what_was_missed_in_order_and_a_second_run_commits_nothing(rig, say):
    for text in (NPM, PNPM, TESTS, TESTS):
        say(text, missed=True)
    assert rig.json("distill", "--again")["learned"] == 3
    assert rig.texts() == [PNPM, TESTS]
    assert TESTS in rig.rules(rig.cwd)
    heads = rig.heads()
    assert "Nothing changed" in rig.ok("distill", "--again")
    assert rig.heads() == heads


def test_an_old_decision_does_not_supersede_a_newer(rig, say):
    say(NPM, missed=True)
    say(PNPM)
    rig.ok("distill", "--again")
    assert rig.texts() == [PNPM]


def test_edits_and_all_that_was_undone_stand(rig, say):
    say(TESTS, missed=True)
    say(TESTS)
    say(PNPM)
    say("In all my projects, use uv for Python.")
    revert.revert_chat(rig.store, rig.project, say(MAIN, missed=True))
    edits.forget(rig.store, rig.entry("pytest"))
    edits.move(rig.store, edits.edit(rig.store, rig.entry("pnpm"), "Only pnpm 9."), None)
    edits.move(rig.store, rig.entry("uv"), rig.project)
    heads = rig.heads()
    rig.ok("distill", "--again")
    assert rig.heads() == heads


@pytest.mark.parametrize("local_first", [True, False])
def test_a_change_of_privacy_moves_no_memory(rig, say, local_first):
    rig.store.configure("local_only", [rig.project.branch] if local_first else [])
    say("In all my projects, use uv for Python.")
    assert rig.entry("uv").scope == ("project" if local_first else "global")
    rig.store.configure("local_only", [] if local_first else [rig.project.branch])
    heads = rig.heads()
    rig.ok("distill", "--again")
    assert rig.heads() == heads
