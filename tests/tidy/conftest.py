import os
import re
from datetime import datetime

import pytest

from gitmem.app import tidy as operations
from gitmem.distill.changes import Changes
from gitmem.model import Memory, Source, digest
from tests.machines import write_transcript


class Tidying:
    """Imports chats into the rig's project, and plays the agent that tidies it."""

    def __init__(self, rig):
        self.rig, self.imported = rig, 0

    def chat(self, *turns, day="2026-03-01"):
        self.imported += 1
        name = f"chat-{self.imported}"
        file = write_transcript(self.rig.folder / "old" / f"{name}.jsonl", *turns)
        moment = datetime.fromisoformat(f"{day}T12:00").timestamp() + self.imported
        os.utime(file, (moment, moment))
        self.rig.take_in(file)
        return name

    def memory(self, text, chat="", confidence=0.6, by="rules", said="2026-02-01T12:00:00.000Z"):
        """Stores a memory as a distiller would, from the first turn of `chat`, and returns its short id."""
        source = Source(digest(text), said=said, quote=text)
        if chat:
            turn = self.rig.note(chat).turns[0]
            source.chat, source.turn, source.said = chat, turn.key, turn.said
        with self.rig.app.changing():
            changes = Changes(self.rig.app.open_for_writing(self.rig.project).draft(self.rig.store))
            changes.draft.put(Memory(source.id, "fact", text, by, confidence, sources=[source]))
            changes.draft.commit("Learn", "distill")
        return source.id[:8]

    def next(self):
        self.batch = operations.next_batch(self.rig.app, self.rig.project)
        return self.batch.text if self.batch else None

    def label(self, words):
        """Returns the label of the turn in the open batch that has these words."""
        return re.findall(r"(?m)^T\d+$", self.batch.text[: self.batch.text.index(words)])[-1]

    def answer(self, *lines):
        return operations.answer_batch(self.rig.app, self.rig.project, self.batch.shown.id, "\n".join(lines))

    def trusted(self):
        return sorted(entry.text for entry in self.rig.entries() if not entry.unsure)


@pytest.fixture
def tidying(rig):
    return Tidying(rig)
