"""Machines that worked apart agree once they have synced."""

import pytest

from gitmem.distill.chat import distill_again
from gitmem.memory import edits, revert
from gitmem.project import rename
from tests.machines import write_transcript
from tests.sync.machine_model import SEEDS, Machines

PORT, TABS = "Staging runs on port 8443.", "Always use tabs in Makefiles."
WORDINGS = ["Staging is called alpha.", "Staging is called beta.", "Staging is called gamma."]


@pytest.mark.parametrize("seed", SEEDS)
def test_any_operations_in_any_order_converge(tmp_path, seed):
    Machines(tmp_path).run(seed)


def shared(fleet, text=PORT):
    entry = fleet.members[0].remember(text)
    for member in fleet.members:
        member.sync()
    return entry


@pytest.mark.slow_variants
@pytest.mark.parametrize("how", ["edit", "supersede"])
def test_three_rivals_are_disputed_until_the_machines_resolve_alike(trio, how):
    entry = shared(trio)
    for member, text in zip(trio.members, WORDINGS, strict=True):
        member.do(edits.edit, entry, text) if how == "edit" else member.remember(text, supersedes=[entry])
    one, other, third = trio.members
    for choices in (zip(trio.members, WORDINGS, strict=True), [(one, "alpha"), (other, "beta")]):
        assert set(trio.converge().values()) == {"disputed"}
        for member, text in choices:
            member.do(edits.resolve, member.entry(text))
            assert list(member.standing().values()) == ["active"]
    assert trio.converge() == dict.fromkeys(WORDINGS[:2], "disputed")
    assert all(text in third.rules_text().partition("## Disputed")[2] for text in WORDINGS[:2])
    third.do(edits.resolve, third.entry("alpha"))
    assert trio.converge() == {WORDINGS[0]: "active"}


def test_a_late_edit_is_not_hidden_by_a_resolution_that_never_saw_it(trio):
    entry = shared(trio)
    for member, text in zip(trio.members, WORDINGS, strict=True):
        member.do(edits.edit, entry, text)
    one, other, _ = trio.members
    one.sync()
    other.sync()
    other.do(edits.resolve, other.entry("alpha"))
    assert trio.converge() == dict.fromkeys(WORDINGS[::2], "disputed")


def test_forgetting_wins_over_two_rival_edits(trio):
    entry = shared(trio)
    for member, text in zip(trio.members[:2], WORDINGS, strict=False):
        member.do(edits.edit, entry, text)
    trio.members[2].do(edits.forget, entry)
    assert trio.converge() == {}


def test_successors_that_agree_are_no_dispute_and_are_forgotten_together(fleet):
    entry = shared(fleet)
    for member in fleet.members:
        successor = member.remember(WORDINGS[0], supersedes=[entry])
    assert fleet.converge() == {WORDINGS[0]: "active"}
    member.do(edits.forget, successor)
    assert fleet.converge() == {}


@pytest.mark.parametrize("knew_it_already", [True, False])
def test_what_was_forgotten_is_not_learned_again_from_the_same_transcript(fleet, knew_it_already):
    one, offline = fleet.members
    file = write_transcript(fleet.folder / "past.jsonl", (TABS, "Done."))
    if knew_it_already:  # the passage then confirms that memory, and the other machine gives it another id
        one.remember(TABS)
    for member in fleet.members:
        member.take_in(file)
    one.do(edits.forget, one.entry("tabs"))
    assert fleet.converge() == {}
    offline.do(distill_again, offline.project, offline.note("past"), may_be_global=True)
    assert offline.standing() == {} and "tabs" not in offline.rules_text()


@pytest.mark.slow_variants
@pytest.mark.parametrize("mover", [0, 1])
@pytest.mark.parametrize("text", [None, WORDINGS[0]])
def test_a_change_follows_a_memory_that_was_moved_meanwhile(fleet, mover, text):
    entry = shared(fleet)
    fleet.members[mover].do(edits.move, entry, None)
    other = fleet.members[1 - mover]
    other.do(edits.edit, entry, text) if text else other.do(edits.forget, entry)
    assert fleet.converge() == ({text: "active"} if text else {})
    assert not text or other.entry(text).scope == "global"


@pytest.mark.parametrize("forgotten", [False, True])
def test_rival_edits_follow_a_moved_memory(trio, forgotten):
    entry, mover = shared(trio), trio.members[2]
    for member, text in zip(trio.members[:2], WORDINGS, strict=False):
        member.do(edits.edit, entry, text)
    moved = mover.do(edits.move, entry, None)
    if forgotten:
        mover.do(edits.forget, moved)
    assert trio.converge() == ({} if forgotten else dict.fromkeys(WORDINGS[:2], "disputed"))


@pytest.mark.parametrize("linker", [0, 1])
def test_a_memory_moved_between_projects_survives_their_linking(fleet, linker):
    entry, one, member = shared(fleet), fleet.members[0], fleet.members[linker]
    one.do(edits.edit, one.do(edits.move, entry, one.named("cart")), WORDINGS[0])
    with member.acting():
        rename.link(member.projects, member.named("cart"), member.project)
    assert fleet.converge() == {WORDINGS[0]: "active"}


@pytest.mark.parametrize("half", [0, 1])
def test_reverting_either_commit_of_a_move_moves_it_back(fleet, half):
    one = fleet.members[0]
    one.do(edits.move, one.remember(PORT), None)
    for scope in ("project", "global"):
        assert one.do(revert.revert_commit, one.log()[half])
        assert one.entry("8443").scope == scope and one.standing() == {PORT: "active"}


def test_resolving_closes_no_circle(trio):
    entry = shared(trio)
    one, other, third = trio.members
    one.do(edits.edit, entry, WORDINGS[0])
    other.do(edits.edit, entry, WORDINGS[1])
    trio.converge()
    one.do(edits.resolve, one.entry("alpha"))
    other.do(edits.resolve, other.entry("beta"))
    third.remember(WORDINGS[2], supersedes=[third.entry("beta")])
    assert trio.converge() == dict.fromkeys(WORDINGS[::2], "disputed")
    assert one.do(edits.resolve, one.entry("alpha")).status == "active"


def test_crossed_merges_invent_no_dispute(fleet):
    one, _ = fleet.members
    first, second = one.remember(PORT), one.do(edits.remember, one.named("cart"), TABS, "fact")
    fleet.converge()
    one.do(edits.edit, first, WORDINGS[0])
    one.do(edits.edit, second, "Makefiles want tabs.")
    for member in fleet.members:
        with member.acting():
            rename.link(member.projects, member.named("cart"), member.project)
    assert fleet.converge() == {WORDINGS[0]: "active", "Makefiles want tabs.": "active"}


def test_a_forgetting_can_be_reverted_on_another_machine(fleet):
    one, other = fleet.members
    one.do(edits.forget, shared(fleet))
    fleet.converge()
    other.do(revert.revert_commit, next(each for each in other.log() if each.commit.action == "forget"))
    one.remember(TABS)
    assert fleet.converge() == {PORT: "active", TABS: "active"}


def test_a_rejected_push_merges_and_retries(fleet):
    one, other = fleet.members
    shared(fleet)
    one.remember(TABS)
    other.remember(WORDINGS[0])
    one.sync(pushing=other.sync)
    assert one.repo.heads() == fleet.remote_heads() and len(one.standing()) == 3
