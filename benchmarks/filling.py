"""A store with many turns in it, written as commits without the cost of capture."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.rig import VOCABULARY, sentence
from gitmem.core import Core
from gitmem.demo.machine import Machine
from gitmem.model import Note, Step, Turn, stamp
from gitmem.store.store import Store

TURNS_PER_CHAT = 20
_START = datetime(2026, 1, 1, tzinfo=UTC)


def invented_chats(turns: int) -> Iterator[Note]:
    """The same for the same count. Each turn is a prompt and a reply; some add a command or an edit."""
    rng = random.Random(turns)
    for first in range(0, turns, TURNS_PER_CHAT):
        note = Note(f"filled-{first // TURNS_PER_CHAT}", "cursor", title=sentence(rng, 6))
        for number in range(first, min(first + TURNS_PER_CHAT, turns)):
            path = "src/{}/{}.py".format(*rng.choices(VOCABULARY[:60], k=2))
            steps = [Step("edit", path)] if number % 10 == 3 else []
            steps += [Step("run", f"pytest {path}", sentence(rng, 8), "ok")] if number % 10 == 7 else []
            steps.append(Step("say", f"{sentence(rng, 15)} {sentence(rng, 15)}"))
            said = stamp(_START + timedelta(days=360) * (number / turns))
            note.turns.append(Turn(f"{number:08x}-1", sentence(rng, 15), steps, said, "completed"))
        yield note


def fill_with_turns(machine: Machine, folder: Path, turns: int) -> None:
    """Afterwards the folder is a workspace, with its rules file and its index current."""
    core = Core(Store(machine.home))
    project = core.projects.at(folder)
    assert project
    project = core.visit_for_writing(project)
    with core.changing():
        draft = project.draft(core.store)
        for note in invented_chats(turns):
            draft.put(note)
        draft.commit("Fill", "distill")
    core.indexes.of(project.branch).close()
