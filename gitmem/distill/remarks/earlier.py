"""Finds the memories that held before a turn of a chat, in its project and in global memory."""

from collections.abc import Callable

from gitmem.distill.changes import Changes
from gitmem.model import Memory, Note


class Earlier:
    """The store as one chat's turns find it. A turn is named by its place in `turns`."""

    def __init__(self, note: Note, here: Changes, everywhere: Changes) -> None:
        self.note = note
        self.turns = note.visible_turns
        self.here, self.everywhere = here, everywhere
        self.catalog = here.draft.store.catalog
        self._places = {turn.key: at for at, turn in enumerate(self.turns)}

    def like(self, text: str, at: int, fits: Callable[[str], bool]) -> list[Memory]:
        """Return the memories that are like a text, whose own text `fits`, and that held before this turn."""
        found = (
            scope.draft.memory(name)
            for scope in (self.here, self.everywhere)
            for name, other in scope.candidates(text).items()
            if fits(other)
        )
        return [old for old in found if old and self.held_before(old, at)]

    def held_before(self, old: Memory, at: int) -> bool:
        """Whether a memory holds, and was last said before this turn. Imported turns may all have one time."""
        if old.kind == "remark" or (not self.here.live and (old.edited or old.reviewed)):
            return False  # when the user vouched for it is not known, and may be after an old chat
        for source in old.standing_sources:
            if source.chat == self.note.chat and self._places.get(source.turn, -1) >= at:
                return False
            if (
                source.chat != self.note.chat
                and old.redated.get(source.said, source.said) > self.turns[at].said
            ):
                return False
        return self.here.holds(old.id) or self.everywhere.holds(old.id)

    def taught_just_before(self, at: int) -> list[Memory]:
        """Return what the turn before taught. For a chat's first turn, that is the last turn of the latest chat."""
        if at:
            found = self.cited_at(self.note.chat, self.turns[at - 1].key)
        else:
            branch = self.here.draft.branch
            chats = [each.chat for each in self.catalog.chats(branch, 2) if each.chat != self.note.chat]
            note = self.catalog.note(branch, chats[0], latest=1) if chats and self.here.live else None
            found = self.cited_at(note.chat, note.turns[-1].key) if note and note.turns else []
        return [old for old in found if self.held_before(old, at)]

    def cited_at(self, chat: str, turn: str) -> list[Memory]:
        """Return the memories and remarks that rest on a turn of any chat."""
        found: dict[str, Memory] = {}
        for draft in (self.everywhere.draft, self.here.draft):
            stored = (each.memory for each in self.catalog.passages(draft.branch, chat) if each.turn == turn)
            found |= {memory.id: memory for memory in (*map(draft.memory, stored), *draft.memories) if memory}
        return [
            memory
            for memory in found.values()
            if not memory.undone
            and (chat, turn) in ((each.chat, each.turn) for each in memory.standing_sources)
        ]
