"""What a wrong clock or transcript dated in the future stands in the way of nothing later."""

import os
import time
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest.mock import patch

import pygit2
import pytest

from gitmem.index.query import Query
from gitmem.memory import cleanup, edits
from gitmem.memory.history import History
from gitmem.model import Memory, Note, Source, Turn, stamp
from gitmem.rules.recent_work import open_steps
from gitmem.search.find import search
from tests.machines import write_transcript

AHEAD = datetime.now(UTC) + timedelta(days=900)
RULE = "Always use pnpm, never npm."


@contextmanager
def wrong_clock():
    signature = pygit2.Signature
    with (
        patch(
            "gitmem.model.datetime",
            SimpleNamespace(now=lambda _: AHEAD, fromtimestamp=datetime.fromtimestamp),
        ),
        patch("pygit2.Signature", lambda *who: signature(*who, int(AHEAD.timestamp()), 0)),
    ):
        yield


@pytest.fixture(params=["transcript", "clock"])
def misdated(rig, request):
    def store():
        draft = rig.app.open_for_writing(rig.project).draft(rig.store)
        turn = Turn("a-1", "Paint the footer.", said=stamp(AHEAD))
        draft.put(Note("ahead", title=turn.prompt, next_step="Write the CSV export.", turns=[turn]))
        draft.put(Memory("a" * 12, "preference", RULE, sources=[Source("a" * 12, said=turn.said)]))
        draft.commit("Learn", "distill")
        rig.app.refresh()

    if request.param == "clock":
        with wrong_clock():
            store()
    else:
        store()
    return rig


def test_later_work_leads_in_the_rules_and_in_a_search(misdated):
    rig = misdated
    rig.say("Rename the header component.", "Begun.\n\ngitmem next: Rename the header component.")
    first, second = (step.line for step in open_steps(rig.store.catalog, rig.project.branch, 3, ""))
    assert "header" in first and "CSV export" in second and stamp(AHEAD)[:4] not in second
    hits = search([rig.app.indexes.of(rig.project.branch)], Query("", kinds=("prompt",), until=stamp()))
    assert [hit.text for hit in hits] == ["Rename the header component.", "Paint the footer."]


def test_an_import_replaces_it_only_if_it_is_later(misdated):
    rig = misdated
    old = write_transcript(rig.folder / "old.jsonl", ("Always use npm, never pnpm.", "Done."))
    os.utime(old, (time.time() - 9e6,) * 2)
    rig.take_in(old)
    assert rig.texts() == [RULE]
    time.sleep(0.05)  # a file's time may lag the clock by a tick
    rig.take_in(write_transcript(rig.folder / "new.jsonl", ("Always use yarn, never pnpm.", "Done.")))
    assert rig.texts() == ["Always use yarn, never pnpm."]


def test_it_grows_old_and_its_stored_time_is_left_alone(misdated):
    rig = misdated
    entry = edits.pin(rig.store, rig.entry("pnpm"), True)
    assert rig.store.catalog.memory(entry.branch, entry.id).sources[0].said == stamp(AHEAD)
    assert cleanup.old_chats(rig.store, rig.project, cleanup.cutoff(1)) == []
    assert cleanup.old_chats(rig.store, rig.project, cleanup.cutoff(0)) == ["ahead"]


def test_a_commit_from_the_future_does_not_stay_head(rig):
    with wrong_clock():
        edits.remember(rig.store, None, "Never use emoji.")
    entry = edits.remember(rig.store, rig.project, RULE)
    assert History(rig.store.repo, [entry.branch, "main"]).commit("HEAD").branch == entry.branch
