"""What agents and models wrote on two machines that were apart becomes one memory."""

import os

import pytest

from gitmem.memory import edits
from tests.machines import objects, write_transcript
from tests.sync.fleet import Fleet
from tests.sync.machine_model import Machines, machines, one_of, rule
from tests.tidy.conftest import Tidying

ASKED = "finance wants the refund amounts rounded half down and logged for the auditors so lets do that"
ROUNDED, REWORDED = (
    "Refund amounts round half down, as finance wants.",
    "Round refunds half down for finance.",
)
LOGGED = "Refund amounts are logged for the auditors."


@pytest.fixture
def fleet(tmp_path):
    return Fleet(tmp_path.resolve(), 2)


def take_in(member, *turns):
    file = write_transcript(member.folder / "past.jsonl", *turns)
    os.utime(file, (1_770_000_000,) * 2)
    member.take_in(file)


def trusted(fleet):
    fleet.converge()
    held = (entry for entry in fleet.members[0].everything() if entry.holds and entry.kind != "remark")
    return sorted(entry.text for entry in held if entry.status == "active" and not entry.unsure)


def test_closing_lines_that_one_saw_live_and_the_other_imported_count_once(fleet):
    turns = [
        (ASKED, f"Ok.\n\ngitmem decision: {ROUNDED}"),
        ("ingest is on python 3.8 btw", "Ok.\n\ngitmem fact: Ingest runs Python 3.8."),
        (
            "actually we moved ingest to python 3.11",
            "gitmem fact: Ingest runs Python 3.11. [replaces Ingest runs]",
        ),
    ]
    one, other = fleet.members
    with one.acting():
        editor = one.chat(chat="past")
        for turn in turns[:2]:
            editor.turn(*turn)
            assert one.app.drain().failures == []
    one.do(edits.forget, one.entry(ROUNDED))
    take_in(other, *turns)
    assert trusted(fleet) == ["Ingest runs Python 3.11."]


@pytest.mark.parametrize(
    ("theirs", "is_pinned", "expected"),
    [(REWORDED, False, [ROUNDED]), (REWORDED, True, [REWORDED]), (LOGGED, False, [LOGGED, ROUNDED])],
    ids=["other words", "pinned", "another point"],
)
def test_a_batch_that_both_tidied_leaves_each_point_once(fleet, theirs, is_pinned, expected):
    one, other = fleet.members
    take_in(one, (ASKED, "Will do."))
    one.sync()
    other.sync()
    for member, text in ((one, ROUNDED), (other, theirs)):
        with member.acting():
            tidying = Tidying(member)
            tidying.next()
            assert tidying.answer(f"T1 decision: {text}", "drop: rest").saved == [text]
    if is_pinned:
        other.do(edits.pin, other.entry(theirs), True)
    assert trusted(fleet) == expected


class Writing(Machines):
    """Machines that also import more or less of a chat whose lines save, replace and drop."""

    favoured = ("sync", "import_lines")
    lines = (
        ("ingest is on python 3.8 btw", "gitmem fact: Ingest runs Python 3.8."),
        (
            "in all my projects skip emoji in commit messages",
            "gitmem rule: No emoji in commit messages. [everywhere]",
        ),
        (
            "actually we moved ingest to python 3.11",
            "gitmem fact: Ingest runs Python 3.11. [replaces Ingest runs]",
        ),
        ("forget what I said about the ingest python version", "gitmem drop: Ingest runs"),
    )

    @rule(machine=machines, length=one_of(1, 2, 3, 4))
    def import_lines(self, machine, length):
        file = write_transcript(self.fleet.folder / "written.jsonl", *self.lines[:length])
        os.utime(file, (1_770_200_000,) * 2)
        with self.on(machine) as member:
            member.take_in(file)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_closing_lines_converge_among_all_other_operations(tmp_path, seed):
    Writing(tmp_path).run(seed)


@pytest.mark.slow
def test_a_purge_reaches_what_the_other_machines_agent_wrote_meanwhile(pair, remote):
    one, other = pair
    one.remember("The quorvanix queue is drained hourly.")
    one.remember("Tests run with jest.")
    one.ok("sync")
    other.ok("sync")
    other.ok("config", "unset", "remote")
    other.say("jest is too slow for quorvanix, we moved from jest to vitest")
    lines = "gitmem rule: Deploy with the staging script. [for quorvanix/a.py]\ngitmem next: Ask quorvanix."
    other.say("always deploy with the staging script from now on", f"Ok.\n\n{lines}")
    assert "quorvanix" in other.rules(other.cwd)
    one.ok("purge", "--text", "quorvanix", "--yes")
    other.ok("init", "--remote", remote)
    for machine in (other, one):
        machine.ok("sync")
        machine.settle()
        assert b"quorvanix" not in (machine.every_byte() + objects(remote)).lower()
    assert "quorvanix" not in other.rules(other.cwd) and "staging script" in other.rules(other.cwd)
