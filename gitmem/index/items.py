"""Turns memories and chats into the items of the index. A change to the result needs a new `schema.VERSION`."""

from collections.abc import Iterator
from itertools import count, pairwise
from typing import NamedTuple

from gitmem.distill.closing_lines import prose_only
from gitmem.index.topics import characters_of, topics_in
from gitmem.model import KINDS, Memory, Note, Turn, digest
from gitmem.redact import redact
from gitmem.terms import is_unspaced, keywords, stem, terms, tokens
from gitmem.text import one_line

PASSAGE_KINDS = ("chat", "prompt", "reply", "shell", "file_edit", "mcp")
CITED_KINDS = ("doc", "commit")  # from the checkout, with no chat
ITEM_KINDS = (*KINDS, *PASSAGE_KINDS, *CITED_KINDS)
PASSAGE_LENGTH = 1200
SUMMARY = "*"  # in place of a turn's key, for the item that sums a chat up


class Item(NamedTuple):
    """One thing that can be found: a memory, a passage of a chat, a section of a doc or a commit message."""

    id: str  # a memory's own; for the others a hash, which is the same on every machine
    kind: str
    text: str
    chat: str  # for a memory, this and `turn` say where it was learned
    turn: str  # the turn's key; for a doc or a commit, its citation
    position: int  # in its chat or file; 0 for a chat's summary, and -1 for a memory
    said: str  # when
    paths: str = ""  # the files that it is about, one to a line
    by: str = ""  # user or agent; a memory's writer; for a doc, "editor" if editors load it, or "decision"
    confidence: float = 0.0
    evidence: str = ""  # a lesson's evidence, a command's outcome, or why a decision record no longer holds

    def stored_terms(self) -> str:
        """Return the terms of its text on one line, and on a second line those that only help to find it."""
        own = terms(self.text)
        extra = []
        if self.position < 0:
            extra = terms(self.paths)
            words = tokens(self.text)
            for topic, on_it in topics_in(
                words
            ).items():  # twice, if several words show that it is the subject
                extra += [topic] * min(len(set(map(stem, on_it))), 2)
            extra += sorted({character for word in keywords(self.text) for character in characters_of(word)})
        if not self.text.isascii():
            # A lone Chinese character is found in the pairs that it begins, and the last of a run begins none.
            pairs = ((term, following) for term, following in pairwise([*own, ""]) if is_unspaced(term))
            extra += [term[1] for term, following in pairs if term[1:] and term[1] != following[:1]]
        return f"{' '.join(own)}\n{' '.join(extra)}"


def passage_id(chat: str, turn: str, kind: str, text: str) -> str:
    return digest(chat, turn, kind, text)


def cited(kind: str, citation: str, text: str, position: int) -> Item:
    """Return the item for a piece of a doc or of a commit message. Its text begins with its citation."""
    text = f"[{citation}] {text}"
    return Item(passage_id("", citation, kind, text), kind, text, "", citation, position, "")


def of_memory(memory: Memory) -> list[Item]:
    """Return a memory's one item, or none if it was undone."""
    if memory.undone or memory.kind not in KINDS:
        return []
    sources = memory.standing_sources
    chat, turn = next(((source.chat, source.turn) for source in sources if source.chat), ("", ""))
    paths = "\n".join(sorted({path for source in sources for path in source.paths}))
    text = one_line(redact(memory.text))  # a file written by hand has not been through capture
    confidence = 1.0 if memory.pinned else memory.confidence
    return [
        Item(
            memory.id,
            memory.kind,
            text,
            chat,
            turn,
            -1,
            memory.last_said,
            paths,
            memory.by,
            confidence,
            memory.evidence,
        )
    ]


def of_note(note: Note, first_position: int = 1) -> list[Item]:
    """Return a chat's summary and passages. Closing lines are left out: those that were believed are memories.

    A long chat is stored in several files. Then `note` has one file's turns, which begin at `first_position`.
    """
    items: dict[str, Item] = {}
    positions = count(first_position)

    def add(kind: str, text: str, turn: str, said: str, paths: str = "", evidence: str = "") -> None:
        name = passage_id(note.chat, turn, kind, text)
        by = "user" if kind == "prompt" else "agent"
        if name not in items:
            position = 0 if turn == SUMMARY else next(positions)
            items[name] = Item(name, kind, text, note.chat, turn, position, said, paths, by, 0.0, evidence)

    if note.title and note.visible_turns:
        title = "" if note.summary.startswith(note.title) else note.title
        add("chat", "\n".join(filter(None, [title, note.summary, note.next_step])), SUMMARY, note.started)
    for turn in note.visible_turns:
        edited = "\n".join(sorted({step.text for step in turn.steps if step.kind == "edit"}))
        for kind, text, outcome in _passages(prose_only(turn)):
            add(kind, text, turn.key, turn.said, text if kind == "file_edit" else edited, outcome)
    return list(items.values())


def _passages(turn: Turn) -> Iterator[tuple[str, str, str]]:
    """Yield the kind, text and outcome of each passage of a turn."""
    yield from (("prompt", piece, "") for piece in pieces(turn.prompt))
    for step in turn.steps:
        if step.kind == "say":
            yield from (("reply", piece, "") for piece in pieces(step.text))
        elif step.kind == "edit":
            yield "file_edit", step.text, ""
        elif step.kind in ("run", "call"):
            text = f"{step.text}\n{step.detail}".strip()
            yield ("shell" if step.kind == "run" else "mcp"), text, step.outcome


def pieces(text: str) -> Iterator[str]:
    """Cut a text into passages, between paragraphs if it can, and else between lines, sentences or words."""
    start = 0
    while len(text) - start > PASSAGE_LENGTH:
        ends = (
            text.rfind(gap, start + PASSAGE_LENGTH // 3, start + PASSAGE_LENGTH)
            for gap in ("\n\n", "\n", ". ", "。", " ")
        )
        end = next((at + 1 for at in ends if at > 0), start + PASSAGE_LENGTH)
        if piece := text[start:end].strip():
            yield piece
        start = end
    if piece := text[start:].strip():
        yield piece
