"""Fits the model's findings to one branch, on top of what the language rules put there."""

from gitmem.distill import extract
from gitmem.distill.changes import RETIRED, Changes
from gitmem.distill.gate.wording import likeness
from gitmem.distill.reconcile import Reconciler, statement
from gitmem.model import RULES_CONFIDENCE, Finding, Memory, Note, Source, Undone, digest
from gitmem.store.catalog import Passage
from gitmem.text import overlaps, words

_ALIKE, _MUCH_ALIKE = 0.3, 0.6


class ModelReconciler(Reconciler):
    """Applies the model's operations. Its sources are marked, so that the rules leave them alone."""

    BY = "model"

    def __init__(self, changes: Changes, note: Note) -> None:
        super().__init__(changes, note, replay=True)
        self._claimed: set[str] = set()  # memories that an operation of this answer has spoken for

    def keeps_out(self, finding: Finding) -> bool:
        """Whether it was undone, even if the model finds it in other words elsewhere in the chat."""
        order = {key: at for at, key in enumerate(self._turns)}
        for passage in (p for passages in self._cited.values() for p in passages if p.undone):
            if passage.turn == finding.turn and overlaps(passage.quote, finding.quote):
                return True
            said_anew = finding.speaker == "user" and order[finding.turn] > order.get(passage.turn, -1)
            if said_anew or passage.undone in (Undone.WITHDRAWN, Undone.RETRACTED):
                continue
            memory = self.draft.memory(passage.memory)
            if memory and likeness(memory.text, finding.text) >= _MUCH_ALIKE:
                return True
        return False

    def found_already(self, finding: Finding) -> Memory | None:
        """Return the memory that came from the same passage."""
        rated = [
            (likeness(memory.text, finding.text), _is_same_passage(passage, finding), memory.id)
            for passage in self._cited.get(finding.turn, ())
            if not passage.undone and passage.memory not in self._claimed
            if (memory := self.draft.memory(passage.memory))
            if _is_same_passage(passage, finding) or _is_same_point(passage, memory, finding)
        ]
        return self.draft.memory(max(rated)[2]) if rated else None

    def add(self, finding: Finding, same_as: str = "") -> Memory | None:
        """Add a finding, or reword or confirm the memory that has it. Return the one that now says it."""
        named = self.holding(same_as)
        if named and likeness(named.text, finding.text) < _ALIKE:
            named = None
        memory = named or self.found_already(finding)
        if memory is None:
            memory = self._add(finding)
        elif self._is_from_here(memory, finding):
            self._reword(memory, finding)
        else:
            twin = self.found_already(finding)
            if twin and finding.speaker == "user":  # the default distiller took a repeat for something new
                self.reject(twin.id, finding.turn)
            self.changes.confirm(memory, self._memory(finding))
        if memory:
            self._claimed.add(memory.id)
        return memory

    def supersede(self, finding: Finding, old_id: str) -> None:
        """Add a finding in place of the memory that the model named."""
        self._claimed.add(old_id)
        old = self.holding(old_id)
        self.changes.gone.add(old_id)  # so that the new statement is not taken for a repeat of it
        new = self.add(finding)
        if old:
            self.changes.gone.discard(old_id)
            if new and old.id not in new.supersedes and not (old.pinned or old.edited):
                self.changes.contradict(new, old, is_guess=False)

    def retire(self, old_id: str, turn: str, quote: str) -> None:
        """End a memory, because of what the user said in a turn."""
        old = self.holding(old_id)
        if old and not (old.pinned or old.edited) and self._turns[turn].said >= old.last_said:
            self._claimed.add(old_id)
            self.changes.drop(old, quote, self._note, self._turns[turn])

    def cites(self, memory_id: str, turn: str, quote: str) -> bool:
        """Whether a memory rests on this passage."""
        cited = self._cited.get(turn, ())
        return any(passage.memory == memory_id and overlaps(passage.quote, quote) for passage in cited)

    def reject(self, memory_id: str, turn: str) -> None:
        """Retract a memory that the language rules should not have taken from this turn."""
        memory = self.holding(memory_id)
        if memory is None or memory.by != "rules" or memory.is_vouched_for or memory_id in self._claimed:
            return
        for source in memory.standing_sources:
            if (source.chat, source.turn) == (self._note.chat, turn):
                source.undone, source.found_by = Undone.RETRACTED, self.BY
        self.put_with_sources_undone(memory)

    def _is_from_here(self, memory: Memory, finding: Finding) -> bool:
        """Whether it has no other support than this chat, or already cites this turn."""
        places = {(source.chat, source.turn) for source in memory.standing_sources}
        by_rules_here = memory.by == "rules" and {chat for chat, _ in places} == {self._note.chat}
        return (self._note.chat, finding.turn) in places or (by_rules_here and finding.speaker == "agent")

    def _reword(self, memory: Memory, finding: Finding) -> None:
        """Take the model's wording. The id, kind and quote stay, so that both distillers still know it."""
        shared = any(source.chat != self._note.chat for source in memory.standing_sources)
        if shared or memory.by not in ("rules", self.BY) or memory.is_vouched_for:
            return
        if (memory.is_users and finding.speaker != "user") or memory.text.startswith(RETIRED):
            return
        if memory.id in self._claimed or extract.relate(finding.text, memory.text) == "reverses":
            return
        changed = memory.text != statement(finding.text)
        if finding.confidence < min(memory.confidence, RULES_CONFIDENCE):
            return  # a wording that the chat bears out less well does not inherit the old one's standing
        if changed or finding.confidence > memory.confidence:
            (self.changes.reworded if changed else self.changes.confirmed).append(memory)
        memory.text, memory.by = statement(finding.text), self.BY
        memory.confidence = max(memory.confidence, finding.confidence)
        memory.evidence, memory.reason = memory.evidence or finding.evidence, finding.reason
        self.draft.put(memory)

    def source_of(self, finding: Finding) -> Source:
        source = super().source_of(finding)
        source.found_by = self.BY
        if not finding.quote:  # nothing supports it, so it is known by its own words
            source.id = digest(source.id, *words(finding.text))
        while source.id in self._claimed:  # one passage may make two points
            source.id = digest(source.id)
        return source


def _is_same_passage(passage: Passage, finding: Finding) -> bool:
    return bool(passage.quote) and words(passage.quote) == words(finding.quote)


def _is_same_point(passage: Passage, memory: Memory, finding: Finding) -> bool:
    enough = _ALIKE if overlaps(passage.quote, finding.quote) else _MUCH_ALIKE
    near = enough == _ALIKE or memory.kind == finding.kind == "lesson" or finding.speaker == "agent"
    return near and likeness(memory.text, finding.text) >= enough
