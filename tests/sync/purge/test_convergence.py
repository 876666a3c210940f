"""Purges among all other operations, at once on several machines, and interrupted."""

from contextlib import suppress
from unittest.mock import patch

import pytest

from gitmem.app.purge import PurgeRequest, purge
from gitmem.memory import edits
from tests.checkouts import git
from tests.machines import objects
from tests.sync.fleet import Cut, Fleet, cut
from tests.sync.machine_model import SEEDS, Machines, booleans, choices, rule, some_machines


def erase(member, **request):
    with member.acting():
        return purge(member.app, PurgeRequest(**request))


def every_byte(fleet):
    git(fleet.remote, "gc", "--prune=now")
    return objects(fleet.remote) + b"".join(member.every_byte() for member in fleet.members)


class Purging(Machines):
    favoured = ("sync", "purge")

    def __init__(self, folder):
        super().__init__(folder)
        self.erased = set()

    @rule(where=some_machines(2), choice=choices, synced=booleans)
    def purge(self, where, choice, synced):
        for machine in sorted(where):
            with self.on(machine, may_revive=True) as member:
                entry = self.pick(member, choice + machine)
                if entry and entry.text.startswith("Port"):
                    self.erased.add(entry.text.split()[-1].rstrip("."))
                    found = erase(member, texts=(entry.text,))
                    # Every wording of an erased memory goes, on any machine.
                    self.removed |= {s.id for memory in found.memories.values() for s in memory.sources} | {
                        *found.memories
                    }
            if synced:
                member.sync()

    def check(self):
        # A machine that rewrites a branch adds the record of every purge that it knows, and pushes that commit.
        # So one round must gather the purges before the usual two can settle everything else.
        for member in self.members:
            member.sync()
        super().check()
        left = every_byte(self.fleet)
        assert not [
            word for word in self.erased if f"for {word}".encode() in left or f"for-{word}".encode() in left
        ]


@pytest.mark.parametrize("seed", SEEDS)
def test_purges_among_all_operations_converge_and_leave_no_byte(tmp_path, seed):
    Purging(tmp_path).run(seed)


@pytest.fixture
def trio(tmp_path):
    fleet = Fleet(tmp_path)
    for text in ("The code word is albatross.", "The other word is bullfinch.", "Dates are UTC."):
        fleet.members[0].remember(text)
    fleet.converge()
    return fleet


def test_two_purges_at_once_both_get_their_way_and_a_third_machine_keeps_its_work(trio):
    one, other, third = trio.members
    erase(one, texts=("albatross",))
    erase(other, texts=("bullfinch",))
    third.do(edits.edit, third.entry("UTC"), "Dates are in UTC.")
    third.do(edits.edit, third.entry("albatross"), "The code word changed.")
    one.sync(pushing=other.sync)
    assert trio.converge() == {"Dates are in UTC.": "active"}
    assert not any(word in every_byte(trio) for word in (b"albatross", b"bullfinch", b"word changed"))
    assert [logged.commit.subject for logged in one.log()].count("Remember fact: Dates are UTC.") == 1


@pytest.mark.slow_variants
@pytest.mark.parametrize(
    "step",
    [
        "gitmem.sync.purge.propagate.rewrite",
        "gitmem.store.repo.Repo.move",
        "gitmem.sync.purge.sweep.ask_bare",
    ],
)
def test_an_interrupted_purge_is_finished_before_anything_is_pushed(trio, step):
    one = trio.members[0]
    one.remember("An albatross was never pushed.")
    with patch(step, side_effect=Cut), suppress(Cut):
        erase(one, texts=("albatross",))
    one.sync(pushed=cut)
    assert b"never pushed" not in objects(trio.remote)
    assert len(trio.converge()) == 2 and b"albatross" not in every_byte(trio)


def test_erased_history_that_is_merged_back_by_hand_is_erased_again(trio):
    one = trio.members[0]
    branch = one.project.branch
    clone = trio.clone(branch)
    erase(one, texts=("albatross",))
    trio.converge()
    git(clone, "pull", "--no-rebase", "--no-edit", "--allow-unrelated-histories", "-X", "theirs")
    git(clone, "push")
    assert len(trio.converge()) == 2 and b"albatross" not in every_byte(trio)
