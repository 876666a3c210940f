"""What is disputed or has expired is not given as plain truth, through the real hook and commands."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from gitmem.editors.rules_file import RULES_PATH

INGEST = "The ingest boxes are stuck on Python 3.8, so avoid match statements in the loader."
PROMPT = "Can the loader on the ingest boxes use match statements?"


def test_a_disputed_memory_is_recalled_and_found_with_the_later_words(agent, machine):
    agent.overflow(INGEST)
    machine.say("the ingest boxes are on python 3.11 now")
    (line,) = (line for line in agent.ask(PROMPT).split("\n") if INGEST in line)
    assert 'the user said: "the ingest boxes are on python 3.11 now"' in line
    (hit,) = (hit for hit in machine.json("search", "loader match statements") if hit["text"] == INGEST)
    assert hit["status"] == "disputed" and "3.11" in hit["doubt"]


@pytest.mark.skipif(os.name == "nt", reason="the day is moved on by the variable TZ")
def test_a_memory_expires_with_no_commit(agent, machine):
    last_day = (datetime.now(UTC) - timedelta(hours=12)).date().isoformat()
    machine.environment["TZ"] = "WEST+12"
    name = machine.remember(INGEST, "--until", last_day)
    machine.settle()
    assert f"{INGEST} (only until {last_day})" in agent.ask(PROMPT, fresh_rules=True)
    heads = machine.heads()

    machine.environment["TZ"] = "EAST-14"
    assert "ingest" not in agent.ask(PROMPT)
    machine.settle()
    assert "ingest" not in (machine.cwd / RULES_PATH).read_text() and machine.json("search", "ingest") == []
    (listed,) = machine.json("list", "--all")
    assert (listed["status"], listed["until"], machine.heads()) == ("expired", last_day, heads)

    assert "2027-09-30" in machine.fails("edit", name, "--until", "soon")
    assert machine.json("edit", name, "--until", "never")["status"] == "active"
    assert f"{INGEST} [" in (machine.cwd / RULES_PATH).read_text()
