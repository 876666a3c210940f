"""Fitting another tool's statements to what a branch holds."""

import os
from dataclasses import replace

from gitmem import known_secrets
from gitmem.capture.chat import chat_id
from gitmem.capture.scrub import PRIVATE, Scrubber
from gitmem.code.bind import for_statement
from gitmem.code.work_tree import WorkTree
from gitmem.distill import extract
from gitmem.distill.reconcile import Reconciler, outranks
from gitmem.memory.edits import MAX_TEXT
from gitmem.model import Finding, Memory, Note, Source, Turn, Undone, digest
from gitmem.project.checkout import Checkout
from gitmem.redact import MASK, Redactor
from gitmem.rules.ranking import days_between
from gitmem.store.anchors import Anchor
from gitmem.store.erasures import Erasure
from gitmem.store.store import Draft
from gitmem.text import one_line, shorten, words
from gitmem.transfer.tools.found import UNSURE, Statement


class Importer(Reconciler):
    """Each statement stands as a turn of no chat, so that undoing and purging know it again by its key."""

    BY = "import"

    def __init__(self, draft: Draft, tool: str, checkout: Checkout | None, erased: Erasure) -> None:
        super().__init__(draft, Note("", tool), live=False, replay=True, checkout=checkout)
        self.known = 0
        self._checkout = checkout
        self._erased = erased
        self._chats_of: dict[str, str] = {}
        self._scrubber = Scrubber(
            Redactor(os.urandom(8).hex(), registry=known_secrets.registry(draft.store.home)), []
        )
        self._offered: set[str] = set()

    def take(self, statements: list[Statement]) -> None:
        keyed = {self._key(statement): statement for statement in statements}
        self._offered = set(keyed)
        for key, statement in keyed.items():
            text = one_line(self._scrubber.prompt(statement.text, self._checkout))
            if not words(text.replace(MASK, "").replace(PRIVATE, "")):
                continue
            self._turns[key] = Turn(key, "", said=statement.said)
            self._chats_of[key] = chat_id(statement.chat)
            is_known = self._cited.get(key) or self.draft.memory(key) or self._was_undone(key)
            if is_known or not self._take(key, replace(statement, text=text)):
                self.known += 1

    def _was_undone(self, key: str) -> bool:
        """What the tool copied out of a chat goes with that chat."""
        erased, chat = self._erased, self._chats_of[key]
        note = self._catalog.note(self.draft.branch, chat) if chat else None
        is_hidden = note is not None and any(
            turn.hidden in (Undone.REVERTED, Undone.DELETED) for turn in note.turns
        )
        return is_hidden or key in erased.memories or key in erased.turns or erased.has_chat(chat)

    def _key(self, statement: Statement) -> str:
        """Not from its file or line, which change, and only from words that are already redacted."""
        origin = statement.origin
        place = origin.name if origin and not origin.loose else self.draft.branch
        return digest(self._note.host, place, *words(statement.text))

    def _take(self, key: str, statement: Statement) -> bool:
        if statement.kind == "next" and self._has_moved_on(statement.said):
            statement = replace(
                statement, kind="fact", text=f"Left open: {statement.text}", confidence=UNSURE
            )
        kind, text, confidence = statement.kind, statement.text, statement.confidence
        if len(text) > MAX_TEXT:  # it is cut below, and its end may have changed its meaning
            confidence = min(confidence, UNSURE)
        finding = Finding(kind, text, key, statement.speaker, text, confidence, evidence=statement.evidence)
        memory = self._add_step(finding) if kind == "next" else self._add(finding)
        if memory and memory.id == key:
            memory.text = shorten(text, MAX_TEXT)  # a distilled statement is shorter
            memory.personal |= statement.personal
        return memory is not None

    def _has_moved_on(self, said: str) -> bool:
        branch = self.draft.branch
        pinned = any(step.by != self.BY or step.said > said for step in self._catalog.pinned_steps(branch))
        return pinned or any(days_between(said, chat.updated) > 1 for chat in self._catalog.chats(branch, 1))

    def _add_step(self, finding: Finding) -> Memory:
        earlier = sorted(step.id for step in self._catalog.pinned_steps(self.draft.branch))
        memory = Memory(finding.turn, "next", finding.text, self.BY, finding.confidence, supersedes=earlier)
        memory.sources = [self._source(finding)]
        self.draft.put(memory)
        self.learned.append(memory)
        return memory

    def _source(self, finding: Finding) -> Source:
        return replace(super()._source(finding), id=finding.turn, chat=self._chats_of[finding.turn])

    def _anchors(self, finding: Finding, tree: WorkTree | None) -> list[Anchor]:
        return for_statement(finding.text, [], tree, thorough=False) if tree else []

    def _has_lapsed(self, text: str, said: str) -> bool:
        """Whatever its date: a file that still has a forgotten line was not saying it anew when it was saved."""
        mine = set(words(text))
        alike = (entry for entry, theirs in self._lapsed if 3 * len(mine & theirs) >= len(mine))
        return any(extract.relate(text, entry.text) == "same" for entry in alike)

    def _order(self, found: Memory, stored: Memory) -> None:
        """A file's date is only that of its last change, which is too little to overrule a chat."""
        if any(source.id in self._offered for source in stored.sources):
            return  # the source holds both
        if found.last_said < stored.last_said or (stored.by == self.BY and not stored.is_vouched_for):
            super()._order(found, stored)
        elif not outranks(stored, found):
            found.disputes = sorted({*found.disputes, stored.id})
        else:
            found.confidence = min(found.confidence, UNSURE)
