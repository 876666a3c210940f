"""Adds another tool's statements to a branch, without repeating or reviving what it holds."""

import os
from dataclasses import replace

from gitmem import known_secrets
from gitmem.capture.chat import chat_id
from gitmem.capture.scrub import PRIVATE, Scrubber
from gitmem.code.bind import for_statement
from gitmem.code.work_tree import WorkTree
from gitmem.distill.changes import Changes
from gitmem.distill.same import distinct_id, signs
from gitmem.memory.edits import MAX_TEXT
from gitmem.model import Memory, Source, Undone, digest
from gitmem.project.checkout import Checkout
from gitmem.redact import MASK, Redactor
from gitmem.rules.ranking import days_between
from gitmem.store import layout
from gitmem.store.anchors import store_anchors
from gitmem.store.erasures import Erasure
from gitmem.store.store import Draft
from gitmem.text import one_line, shorten, words
from gitmem.transfer.tools.found import UNSURE, Statement


class Importer:
    """Adds one tool's statements to one branch.

    Each statement stands as a turn of no chat, so that undoing and purging know it again by its key.
    """

    def __init__(self, draft: Draft, tool: str, checkout: Checkout | None, erased: Erasure) -> None:
        self._changes = Changes(draft, live=False)
        self.learned, self.confirmed = self._changes.learned, self._changes.confirmed
        self._draft, self._catalog, self._tool = draft, draft.store.catalog, tool
        self._cited = {passage.turn: passage.quote for passage in self._catalog.passages(draft.branch, "")}
        self._tree = WorkTree(checkout) if checkout and draft.branch != layout.GLOBAL else None
        self.known = 0
        self._checkout = checkout
        self._erased = erased
        self._scrubber = Scrubber(
            Redactor(os.urandom(8).hex(), registry=known_secrets.registry(draft.store.home)), []
        )
        self._offered: set[str] = set()

    def take(self, statements: list[Statement]) -> None:
        """Puts the new statements in the draft, and counts the rest in `known`."""
        keyed = [(self._key(statement), statement) for statement in statements]
        self._offered = {key for key, _ in keyed}
        # Of statements with the same words and signs, the last counts.
        for key, statement in {(key, *signs(each.text)): (key, each) for key, each in keyed}.values():
            text = one_line(self._scrubber.prompt(statement.text, self._checkout))
            if not words(text.replace(MASK, "").replace(PRIVATE, "")):
                continue
            key = distinct_id(key, text, self._quotes_under(key))
            self._offered.add(key)
            is_known = key in self._cited or self._draft.memory(key) or self._was_undone(key, statement)
            if is_known or not self._take(key, replace(statement, text=text)):
                self.known += 1

    def _quotes_under(self, key: str) -> list[str]:
        """Returns the wordings that are already stored under a key."""
        memory = self._draft.memory(key)
        return [
            self._cited.get(key, ""),
            *(s.quote for s in (memory.sources if memory else []) if s.id == key),
        ]

    def _was_undone(self, key: str, statement: Statement) -> bool:
        """Whether a statement was purged, or was copied from a chat that has been undone."""
        erased, chat = self._erased, chat_id(statement.chat)
        note = self._catalog.note(self._draft.branch, chat) if chat else None
        is_hidden = note is not None and any(
            turn.hidden in (Undone.REVERTED, Undone.DELETED) for turn in note.turns
        )
        return is_hidden or key in erased.memories or key in erased.turns or erased.has_chat(chat)

    def _key(self, statement: Statement) -> str:
        """Derives a statement's id from its redacted words, and not from its file or line, which change."""
        origin = statement.origin
        place = origin.name if origin and not origin.loose else self._draft.branch
        return digest(self._tool, place, *words(statement.text))

    def _take(self, key: str, statement: Statement) -> bool:
        """Adds a statement, and returns whether that changed anything."""
        if statement.kind == "next" and self._has_moved_on(statement.said):
            statement = replace(
                statement, kind="fact", text=f"Left open: {statement.text}", confidence=UNSURE
            )
        kind, text, confidence = statement.kind, statement.text, statement.confidence
        if len(text) > MAX_TEXT:  # it is cut below, and its end may have changed its meaning
            confidence = min(confidence, UNSURE)
        source = self._source(key, statement)
        new = Memory(key, kind, shorten(text, MAX_TEXT), "import", round(confidence, 2), sources=[source])
        if kind == "next":
            new.supersedes = sorted(step.id for step in self._catalog.pinned_steps(self._draft.branch))
            new.personal = statement.personal
            self._draft.put(new)
            self.learned.append(new)
            return True
        new.evidence, new.personal = statement.evidence, statement.personal
        # Whatever its date: a file that still has a forgotten line was not saying it anew when it was saved.
        if self._changes.ended_duplicates(text):
            return False
        return self._changes.add(new, stated_with=self._offered) is not None

    def _has_moved_on(self, said: str) -> bool:
        """Whether work has gone on since a next step was written, so that it is no longer the next."""
        branch = self._draft.branch
        pinned = any(step.by != "import" or step.said > said for step in self._catalog.pinned_steps(branch))
        return pinned or any(days_between(said, chat.updated) > 1 for chat in self._catalog.chats(branch, 1))

    def _source(self, key: str, statement: Statement) -> Source:
        chat, text = chat_id(statement.chat), statement.text
        source = Source(key, statement.speaker, statement.said, chat, turn=key, host=self._tool, quote=text)
        if self._tree:
            store_anchors(source, for_statement(text, [], self._tree, thorough=False))
        return source
