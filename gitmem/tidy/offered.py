"""Decides what tidy may show, learn from and change. What was undone must not come back through it."""

from gitmem.distill.closing_lines import prose_only
from gitmem.distill.extract.sentences import sentences
from gitmem.distill.gate import REFUSED
from gitmem.model import Memory, Note, Turn
from gitmem.store import layout
from gitmem.store.catalog import Catalog
from gitmem.tidy.alike import Alike

_REPEATS = 0.6  # the share of terms at which a text is taken to say what a memory said


class Offered:
    """The memories and turns of one project that tidy may work on, as its memory now stands."""

    def __init__(self, catalog: Catalog, branch: str) -> None:
        self._catalog, self._branches = catalog, (branch, layout.GLOBAL)
        every = [entry for name in self._branches for entry in catalog.entries(name)]
        # What may have been planted is shown to no agent, in its own words or the reply's.
        refused = [entry for entry in every if entry.confidence == REFUSED and entry.holds]
        self.entries = [entry for entry in every if entry.confidence != REFUSED or not entry.holds]
        edited = [passage for name in self._branches for passage in catalog.edited_passages(name)]
        self._edited = {(passage.chat, passage.turn) for passage in edited}
        by_id = {entry.id: entry for entry in self.entries}
        corrected = [by_id[each.memory]._replace(text=each.quote) for each in edited if each.memory in by_id]
        # One that gitmem itself retracted is not among the rejected, and may be learned again.
        rejected = {text for name in self._branches for text in catalog.rejected(name, -1)}
        ended = [entry for entry in self.entries if not entry.holds]
        self._rejected = Alike([*corrected, *refused, *(entry for entry in ended if entry.text in rejected)])
        self._replaced = Alike(entry for entry in ended if entry.status != "forgotten")
        self._replaced_at: dict[str, str] = {}
        for link in (
            link for name in self._branches for link in catalog.links(name) if link.type == "supersedes"
        ):
            if successor := by_id.get(link.id) or next(iter(catalog.with_id(branch, link.id)), None):
                self._replaced_at[link.target] = max(successor.said, self._replaced_at.get(link.target, ""))

    def turns(self, note: Note) -> list[Turn]:
        """Return a chat's turns without closing lines, less those that taught what the user undid or corrected."""
        passages = (each for name in self._branches for each in self._catalog.passages(name, note.chat))
        undone = {passage.turn for passage in passages if passage.undone.keeps_out}
        return [
            prose_only(turn)
            for turn in note.visible_turns
            if turn.prompt and not turn.is_tidying
            if turn.key not in undone and (note.chat, turn.key) not in self._edited
        ]

    def is_undone(self, text: str, turn: Turn) -> bool:
        """Whether a text of this turn says what the user took out of memory, or what has since been replaced."""
        return bool(self._rejected.like(text, _REPEATS)) or any(
            turn.said <= entry.said or turn.said < self._replaced_at.get(entry.id, "")
            for entry in self._replaced.like(text, _REPEATS)
        )


def is_protected(memory: Memory) -> bool:
    """Whether the user typed, pinned, edited or kept it, or said to remember it. Tidy never changes such a memory."""
    quotes = (source.quote for source in memory.standing_sources if source.speaker == "user")
    was_asked_for = memory.confidence == 1 or any(
        each.has("remember_this") for q in quotes for each in sentences(q)
    )
    was_dictated = memory.by == "rules" and was_asked_for
    return memory.by == "user" or memory.is_vouched_for or was_dictated
