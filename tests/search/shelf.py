"""Putting memories and chats straight into a store, and searching it."""

from gitmem.index.query import Query
from gitmem.model import Memory, Note, Source, Step, Turn, digest
from gitmem.search.find import search
from gitmem.store.store import Draft

DAY = "2026-06-10"


class Shelf:
    def __init__(self, rig):
        self.rig, self.store = rig, rig.store
        self.project = rig.app.open_for_writing(rig.project)
        self.index = rig.app.indexes.of(self.project.branch)

    def put(self, *records, branch=""):
        draft = Draft(self.store, branch) if branch else self.project.draft(self.store)
        for record in records:
            draft.put(record)
        draft.commit("Put", "distill")

    def chat(self, name, *turns, day=DAY):
        """Each turn is a prompt, or a prompt and steps."""
        note = Note(name)
        for number, turn in enumerate(turns):
            prompt, *steps = [turn] if isinstance(turn, str) else turn
            steps = [Step("say", step) if isinstance(step, str) else step for step in steps]
            note.turns.append(Turn(f"t-{number}", prompt, steps, f"{day}T12:00:00.000Z"))
        self.put(note)

    def memory(self, text, kind="decision", day=DAY, chat="", paths=(), branch="", **fields):
        name = digest(text, day)
        source = Source(name, said=f"{day}T12:00:00.000Z", chat=chat, turn=chat and "t-0", paths=list(paths))
        self.put(Memory(name, kind, text, sources=[source], **fields), branch=branch)
        return name

    def hits(self, text, **options):
        return search([self.index], Query(text, **options))

    def texts(self, text, **options):
        return [hit.text for hit in self.hits(text, **options)]

    def chats(self, text, **options):
        return list(dict.fromkeys(hit.chat for hit in self.hits(text, **options)))

    def ids(self, text, **options):
        return [hit.id for hit in self.hits(text, **options)]
