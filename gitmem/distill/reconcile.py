"""Keeps a branch's memories in step with what a distiller finds in one chat.

A chat is distilled again each time that it grows. So a finding may be new, or may already be stored, and a stored
one may no longer be found. Findings are matched with stored memories by the passage that they quote.
"""

from collections import defaultdict
from collections.abc import Callable

from gitmem.code import bind
from gitmem.code.work_tree import WorkTree
from gitmem.distill import extract
from gitmem.distill.changes import Changes
from gitmem.distill.same import distinct_id
from gitmem.model import MAX_STATEMENT, Finding, Memory, Note, Source, Undone, digest
from gitmem.project.checkout import Checkout
from gitmem.store import layout
from gitmem.store.anchors import Anchor, anchors_in, mask_anchors, store_anchors
from gitmem.store.catalog import Passage
from gitmem.text import one_line, overlaps, shorten, wording


class Reconciler:
    """Applies one chat's findings to one branch. In a `replay`, its turns were distilled before."""

    BY = "rules"

    def __init__(
        self, changes: Changes, note: Note, replay: bool = False, checkout: Checkout | None = None
    ) -> None:
        self.changes = changes
        self.draft = changes.draft
        self._note = note
        self._replay = replay
        self._turns = {turn.key: turn for turn in note.turns}
        self._tree = WorkTree(checkout) if checkout else None
        self._order_of = {turn.key: at for at, turn in enumerate(note.turns)}
        self._catalog = self.draft.store.catalog
        self._cited: dict[str, list[Passage]] = defaultdict(list)  # what memories quote, by turn key
        for passage in self._catalog.passages(self.draft.branch, note.chat):
            self._cited[passage.turn].append(passage)

    def match(self, findings: list[Finding], judged: set[str]) -> list[tuple[Finding, Passage | None]]:
        """Retract what the `judged` turns no longer yield, and return each finding with its stored passage."""
        quotes = {(finding.turn, finding.quote) for finding in findings}
        matches = [(finding, self._passage_of(finding, quotes)) for finding in findings]
        still_found = {passage for _, passage in matches}
        for key, passages in self._cited.items():
            turn = self._turns.get(key)
            for cited in (passage for passage in passages if not passage.undone):
                if turn and turn.hidden == Undone.WITHDRAWN:
                    self._take_back(cited, Undone.WITHDRAWN)
                elif key in judged and cited not in still_found:
                    self._take_back(cited, Undone.RETRACTED)
        if self._tree:
            bind.look_ahead([finding for finding, passage in matches if not passage], self._tree)
        return matches

    def store(self, finding: Finding, passage: Passage | None, elsewhere: "Reconciler") -> None:
        """Add or update a finding. `elsewhere` is the other scope, where the user may have undone its passage."""
        if passage and not passage.undone.keeps_out:
            self._refresh(finding, passage)
        elif not passage and not elsewhere.keeps_out(finding):
            self._add(finding)

    def memories(self) -> list[Memory]:
        """Return the stored memories that cite this chat."""
        names = dict.fromkeys(passage.memory for passages in self._cited.values() for passage in passages)
        return list(filter(None, map(self.draft.memory, names)))

    def holding(self, memory_id: str) -> Memory | None:
        """Return the memory of this id, unless it has been undone or superseded."""
        entries = self._catalog.with_id(self.draft.branch, memory_id) if memory_id else []
        memory = self.draft.memory(memory_id) if memory_id not in self.changes.gone else None
        return memory if memory and not memory.undone and all(entry.holds for entry in entries) else None

    def was_corrected(self, finding: Finding) -> bool:
        """Whether the user has undone or edited a memory that rests on the finding's passage."""
        cited = (each for each in self._cited.get(finding.turn, ()) if overlaps(each.quote, finding.quote))
        return any(
            each.undone.is_rejection or ((memory := self.draft.memory(each.memory)) and memory.edited)
            for each in cited
        )

    def mask(self, masked: Callable[[str], str]) -> None:
        """Hide secrets that were found only after this chat's memories were stored."""
        for passages in self._cited.values():
            for at, passage in enumerate(passages):
                memory = self.draft.memory(passage.memory)
                if memory and (masked(memory.text), masked(passage.quote)) != (memory.text, passage.quote):
                    if masked(memory.text) != memory.text:
                        memory.path = ""  # the file's name is made from the text
                    memory.text = masked(memory.text)
                    for source in memory.sources:
                        source.quote = masked(source.quote)
                    self.draft.put(memory)
                if memory and sum(mask_anchors(source, masked) for source in memory.sources):
                    self.draft.put(memory)
                passages[at] = passage._replace(quote=masked(passage.quote))

    def keeps_out(self, finding: Finding) -> bool:
        """Whether its passage was undone on this branch, or is held here by the user or the model."""
        return any(
            passage.undone.keeps_out or not self._is_ours(passage)
            for passage in self._cited.get(finding.turn, ())
            if overlaps(passage.quote, finding.quote)
        )

    def holds(self, finding: Finding) -> bool:
        """Whether a memory on this branch already rests on the finding's passage."""
        cited = self._cited.get(finding.turn, ())
        return any(not passage.undone and overlaps(passage.quote, finding.quote) for passage in cited)

    def _is_ours(self, passage: Passage) -> bool:
        memory = self.draft.memory(passage.memory)
        return memory is None or (
            _is_ours_to_change(memory)
            and not any(map(_is_by_agent_or_model, self._sources_at(memory, passage)))
        )

    def _is_agents(self, passage: Passage) -> bool:
        """Whether it stands behind something that the agent wrote. The same sentence may make a second point."""
        memory = None if passage.undone.is_rejection else self.draft.memory(passage.memory)
        sources = self._sources_at(memory, passage) if memory else []
        return bool(sources) and all(source.found_by in ("line", "tool") for source in sources)

    def _sources_at(self, memory: Memory, passage: Passage) -> list[Source]:
        place = (self._note.chat, passage.turn, passage.quote)
        return [source for source in memory.sources if (source.chat, source.turn, source.quote) == place]

    def _passage_of(self, finding: Finding, quotes: set[tuple[str, str]]) -> Passage | None:
        """Return the stored passage that this finding is about, however it is worded."""
        cited = [each for each in self._cited.get(finding.turn, []) if not self._is_agents(each)]
        exact = next((passage for passage in cited if passage.quote == finding.quote), None)
        unclaimed = (passage for passage in cited if (passage.turn, passage.quote) not in quotes)
        near = [passage for passage in unclaimed if overlaps(passage.quote, finding.quote)]
        return exact or max(near, key=lambda passage: passage.undone.keeps_out, default=None)

    def _take_back(self, passage: Passage, reason: Undone) -> None:
        memory = self.draft.memory(passage.memory)
        if memory is None or (reason == Undone.RETRACTED and not self._is_ours(passage)):
            return
        for source in self._sources_at(memory, passage):
            source.undone = reason
        self.put_with_sources_undone(memory)

    def put_with_sources_undone(self, memory: Memory) -> None:
        self.draft.put(memory)  # which undoes the memory if it has no source left
        if memory.undone:
            self.changes.retired.append(memory)
            self.changes.gone.add(memory.id)

    def _refresh(self, finding: Finding, passage: Passage) -> None:
        """Update a stored memory, since later turns may have told the distiller more about its passage."""
        memory = self.draft.memory(passage.memory)
        source = next(iter(self._sources_at(memory, passage)), None) if memory else None
        if memory is None or source is None or _is_by_agent_or_model(source):
            return

        def content() -> tuple[object, ...]:
            of_lesson = (memory.evidence, memory.cause, memory.fix)
            return memory.text, memory.confidence, *of_lesson, source.undone, source.quote

        before = content()
        source.undone = Undone.NO
        if _is_ours_to_change(memory) and len(memory.sources) == 1:
            memory.text, source.quote = statement(finding.text), finding.quote
            memory.confidence, memory.evidence = round(finding.confidence, 2), finding.evidence
            memory.cause, memory.fix, memory.reason = finding.cause, finding.fix, finding.reason
        anchored = anchors_in(source)
        store_anchors(source, self._anchors(finding, None))  # its turn's edits may have come since
        if anchored != anchors_in(source):
            self.draft.put(memory)
        if before != content():
            self.draft.put(memory)
            if passage.undone:
                self.changes.learned.append(memory)
            elif before[0] != memory.text:
                self.changes.reworded.append(memory)

    def _add(self, finding: Finding) -> Memory | None:
        """Add a finding that is not stored yet, and return the memory that now says it."""
        new = self._memory(finding)
        has_ended = self._replay and self.changes.has_ended(new.text, new.sources[0].said)
        return None if has_ended else self.changes.add(new)

    def _memory(self, finding: Finding) -> Memory:
        source = self.source_of(finding)
        return Memory(
            source.id,
            finding.kind,
            statement(finding.text),
            self.BY,
            round(finding.confidence, 2),
            finding.evidence,
            sources=[source],
            cause=finding.cause,
            fix=finding.fix,
            reason=finding.reason,
        )

    def source_of(self, finding: Finding) -> Source:
        turn = self._turns[finding.turn]
        source = Source(
            id=self._source_id(finding),
            speaker=finding.speaker,
            said=turn.said,
            chat=self._note.chat,
            turn=turn.key,
            host=self._note.host,
            quote=finding.quote,
        )
        if self.draft.branch != layout.GLOBAL:  # global memory says nothing of the project
            source.branch, source.commit, source.paths = turn.branch, turn.commit, sorted(finding.paths)
        store_anchors(source, self._anchors(finding, self._tree))
        return source

    def _source_id(self, finding: Finding) -> str:
        """Hash the passage's words, so that every machine and every release arrives at the same id."""
        by_words = digest(self._note.chat, finding.turn, finding.speaker, wording(finding.quote))
        holder = self.draft.memory(by_words)
        taken = [source.quote for source in holder.sources if source.id == by_words] if holder else []
        return distinct_id(by_words, finding.quote, taken)

    def _anchors(self, finding: Finding, tree: WorkTree | None) -> list[Anchor]:
        if self.draft.branch == layout.GLOBAL:
            return []
        at = self._order_of[finding.turn]
        turns = self._note.turns[max(at - extract.REACH, 0) : at + 1]
        return bind.for_finding(finding, turns, tree, thorough=self.changes.live)


def statement(text: str) -> str:
    """Return a finding's text as a memory holds it: on one line, and of bounded length."""
    return shorten(one_line(text), MAX_STATEMENT)


def _is_ours_to_change(memory: Memory) -> bool:
    return memory.by == "rules" and not memory.is_vouched_for


def _is_by_agent_or_model(source: Source) -> bool:
    """Whether a model or the chat's agent wrote it, and not the language rules."""
    return bool(source.found_by)
