"""Fitting a distiller's findings to what a branch already holds: add, confirm, supersede or take back."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache

from gitmem.code import bind
from gitmem.code.work_tree import WorkTree
from gitmem.distill import extract
from gitmem.model import MAX_STATEMENT, RULES_CONFIDENCE, Finding, Memory, Note, Source, Undone, digest
from gitmem.project.checkout import Checkout
from gitmem.store import layout
from gitmem.store.anchors import Anchor, anchors_in, mask_anchors, store_anchors
from gitmem.store.catalog import Entry, Passage
from gitmem.store.store import Draft
from gitmem.text import one_line, overlaps, shorten, words

MOST_SOURCES = 50
MOST_COMPARED = 40
# Opens a memory that only records the end of another.
RETIRED = "No longer holds: "


class Reconciler:
    """`live` turns are the last word whatever the clocks say. In a `replay` they were distilled before."""

    BY = "rules"

    def __init__(
        self, draft: Draft, note: Note, live: bool, replay: bool = False, checkout: Checkout | None = None
    ) -> None:
        self.draft = draft
        self.learned: list[Memory] = []
        self.reworded: list[Memory] = []
        self.confirmed: list[Memory] = []
        self.retired: list[Memory] = []
        self._note = note
        self._live = live
        self._replay = replay
        self._turns = {turn.key: turn for turn in note.turns}
        self._tree = WorkTree(checkout) if checkout else None
        self._order_of = {turn.key: at for at, turn in enumerate(note.turns)}
        self._catalog = draft.store.catalog
        self._cited: dict[str, list[Passage]] = defaultdict(list)
        for passage in self._catalog.passages(draft.branch, note.chat):
            self._cited[passage.turn].append(passage)
        self._gone: set[str] = set()  # superseded or retired in this draft
        self._drafted: dict[str, list[Memory]] = defaultdict(list)  # new in this draft, by word

    def apply(self, findings: list[Finding], judged: set[str], elsewhere: "Reconciler") -> None:
        """`judged` are the turns that the findings cover: what they no longer yield is taken back."""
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
        for finding, passage in matches:
            if passage and not passage.undone.keeps_out:
                self._refresh(finding, passage)
            elif not passage and not elsewhere.keeps_out(finding):
                self._add(finding)

    def mask(self, masked: Callable[[str], str]) -> None:
        """Hide secrets that were found only after this chat's memories were stored."""
        for passages in self._cited.values():
            for at, passage in enumerate(passages):
                memory = self.draft.memory(passage.memory)
                if memory and (masked(memory.text), masked(passage.quote)) != (memory.text, passage.quote):
                    memory.path = (
                        memory.path if masked(memory.text) == memory.text else ""
                    )  # it is in the name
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
        cited = self._cited.get(finding.turn, ())
        return any(not passage.undone and overlaps(passage.quote, finding.quote) for passage in cited)

    def _is_ours(self, passage: Passage) -> bool:
        memory = self.draft.memory(passage.memory)
        return memory is None or (
            _is_ours_to_change(memory) and not any(map(_is_models, self._sources_at(memory, passage)))
        )

    def _sources_at(self, memory: Memory, passage: Passage) -> list[Source]:
        place = (self._note.chat, passage.turn, passage.quote)
        return [source for source in memory.sources if (source.chat, source.turn, source.quote) == place]

    def _passage_of(self, finding: Finding, quotes: set[tuple[str, str]]) -> Passage | None:
        """The stored passage that this finding is about, however it is worded."""
        cited = self._cited.get(finding.turn, [])
        exact = next((passage for passage in cited if passage.quote == finding.quote), None)
        unclaimed = (passage for passage in cited if (passage.turn, passage.quote) not in quotes)
        near = [passage for passage in unclaimed if overlaps(passage.quote, finding.quote)]
        return exact or max(near, key=lambda passage: passage.undone.keeps_out, default=None)

    def _take_back(self, passage: Passage, reason: Undone) -> None:
        memory = self.draft.memory(passage.memory)
        if memory is None or (reason == "retracted" and not self._is_ours(passage)):
            return
        for source in self._sources_at(memory, passage):
            source.undone = reason
        self.draft.put(memory)
        if memory.undone:
            self.retired.append(memory)
            self._gone.add(memory.id)

    def _refresh(self, finding: Finding, passage: Passage) -> None:
        """Later turns may have told the distiller more about a passage that it had already found."""
        memory = self.draft.memory(passage.memory)
        source = next(iter(self._sources_at(memory, passage)), None) if memory else None
        if memory is None or source is None or _is_models(source):
            return
        before = (memory.text, memory.confidence, memory.evidence, source.undone, source.quote)
        source.undone = Undone.NO
        if _is_ours_to_change(memory) and len(memory.sources) == 1:
            memory.text, source.quote = statement(finding.text), finding.quote
            memory.confidence, memory.evidence = round(finding.confidence, 2), finding.evidence
        anchored = anchors_in(source)
        store_anchors(source, self._anchors(finding, None))  # its turn's edits may have come since
        if anchored != anchors_in(source):
            self.draft.put(memory)
        if before != (memory.text, memory.confidence, memory.evidence, source.undone, source.quote):
            self.draft.put(memory)
            if passage.undone:
                self.learned.append(memory)
            elif before[0] != memory.text:
                self.reworded.append(memory)

    def _add(self, finding: Finding) -> Memory | None:
        """The memory that now says it."""
        source = self._source(finding)
        text = statement(finding.text)
        related: dict[str, list[Memory]] = defaultdict(list)
        for memory_id, other in self._candidates(text).items():
            relation = _relation(text, other)
            if relation != "unrelated" and (found := self.draft.memory(memory_id)):
                related[relation].append(found)
        if self._replay and self._has_lapsed(text, source.said):
            return None
        if related["same"]:
            self._confirm(related["same"][0], finding, source)
            return related["same"][0]
        if self.draft.memory(source.id):
            return None
        memory = Memory(
            source.id, finding.kind, text, self.BY, round(finding.confidence, 2), finding.evidence
        )
        memory.sources = [source]
        self.draft.put(memory)
        self.learned.append(memory)
        for reversed_memory in related["reverses"]:
            self._order(memory, reversed_memory)
        for word in set(words(text)):
            self._drafted[word].append(memory)
        return memory

    def _has_lapsed(self, text: str, said: str) -> bool:
        """Whether it is an earlier saying of something that has since been replaced or undone."""
        mine = set(words(text))
        for entry, theirs in self._lapsed:
            alike = entry.said >= said and 3 * len(mine & theirs) >= len(mine)
            memory = self.draft.memory(entry.id) if alike and _relation(text, entry.text) == "same" else None
            if memory and memory.undone not in (Undone.RETRACTED, Undone.WITHDRAWN):
                return True
        return False

    @cached_property
    def _lapsed(self) -> list[tuple[Entry, set[str]]]:
        entries = self._catalog.entries(self.draft.branch)
        return [(entry, set(words(entry.text))) for entry in entries if not entry.holds]

    def _candidates(self, text: str) -> dict[str, str]:
        found = {
            entry.id: entry.text
            for entry in self._catalog.sharing_words(self.draft.branch, text, MOST_COMPARED)
        }
        rarest = sorted((self._drafted[word] for word in dict.fromkeys(words(text))), key=len)
        drafted = {memory.id: memory.text for memories in rarest for memory in memories[-MOST_COMPARED:]}
        found |= dict(list(drafted.items())[:MOST_COMPARED])
        return {memory_id: other for memory_id, other in found.items() if memory_id not in self._gone}

    def _confirm(self, memory: Memory, finding: Finding, source: Source) -> None:
        if len(memory.sources) >= MOST_SOURCES or any(other.id == source.id for other in memory.sources):
            return
        memory.sources.append(source)
        if finding.speaker == "user" or finding.evidence in ("proven", "confirmed"):
            memory.confidence = max(memory.confidence, round(finding.confidence, 2))
        if finding.speaker == "user" and finding.confidence >= RULES_CONFIDENCE:
            for rival in filter(None, map(self.draft.memory, memory.disputes)):  # the user has settled it
                if self._live or source.said >= rival.last_said:
                    self._supersede(memory, rival)
        self.draft.put(memory)
        if all(memory.id != other.id for other in self.learned + self.confirmed):
            self.confirmed.append(memory)

    def _order(self, found: Memory, stored: Memory) -> None:
        """The later statement supersedes the earlier, unless it is only a guess against something surer."""
        new, old = (found, stored) if self._live or found.last_said >= stored.last_said else (stored, found)
        if not outranks(old, new):
            self._supersede(new, old)
            if old is stored:
                self.retired.append(old)

    def _supersede(self, new: Memory, old: Memory) -> None:
        new.supersedes = sorted({*new.supersedes, old.id, *old.supersedes} - {new.id})
        self.draft.put(new)
        self._gone.add(old.id)

    def _source(self, finding: Finding) -> Source:
        turn = self._turns[finding.turn]
        source = Source(
            id=digest(self._note.chat, turn.key, finding.speaker, " ".join(words(finding.quote))),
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

    def _anchors(self, finding: Finding, tree: WorkTree | None) -> list[Anchor]:
        if self.draft.branch == layout.GLOBAL:
            return []
        at = self._order_of[finding.turn]
        turns = self._note.turns[max(at - extract.REACH, 0) : at + 1]
        return bind.for_finding(finding, turns, tree, thorough=self._live)


def outranks(old: Memory, new: Memory) -> bool:
    """The agent's words never replace the user's, and a doubtful finding replaces nothing."""
    return (old.is_users and not new.is_users) or new.confidence < RULES_CONFIDENCE


def statement(text: str) -> str:
    return shorten(one_line(text), MAX_STATEMENT)


def _is_ours_to_change(memory: Memory) -> bool:
    return memory.by == "rules" and not memory.is_vouched_for


def _is_models(source: Source) -> bool:
    return source.found_by == "model"


_words = lru_cache(4096)(words)  # each statement is compared with dozens


def _relation(new: str, old: str) -> str:
    if old.startswith(RETIRED):  # saying the retired thing again takes the retirement back
        return "reverses" if _relation(new, old.removeprefix(RETIRED)) == "same" else "unrelated"
    return "same" if _words(old) == _words(new) else extract.relate(new, old)
