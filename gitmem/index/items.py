"""What can be found: each memory, each chat cut into passages, and the project's docs and commit messages."""

from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from gitmem.index.terms import stored_terms
from gitmem.model import KINDS, Memory, Note, Turn, digest
from gitmem.redact import redact
from gitmem.text import one_line

PASSAGE_KINDS = ("chat", "prompt", "reply", "shell", "file_edit", "mcp")
CITED_KINDS = ("doc", "commit")  # from the checkout, with no chat
ITEM_KINDS = (*KINDS, *PASSAGE_KINDS, *CITED_KINDS)
PASSAGE_LENGTH = 1200
SUMMARY = "*"  # in place of a turn's key, for the item that sums a chat up


class Item(NamedTuple):
    id: str  # a passage's is the same on every machine
    kind: str
    text: str
    chat: str
    turn: str  # for a doc or a commit, its citation
    position: int  # in its chat
    said: str
    paths: str = ""  # one to a line
    by: str = ""  # user or agent; for a memory, who wrote it; for a doc, editor or decision if it is special
    confidence: float = 0.0
    evidence: str = ""  # a lesson's evidence, or a command's outcome

    @property
    def terms(self) -> str:
        """A memory is also found by the files that it is about."""
        return stored_terms(f"{self.text}\n{self.paths}" if self.position < 0 else self.text)


def passage_id(chat: str, turn: str, kind: str, text: str) -> str:
    return digest(chat, turn, kind, text)


def cited(kind: str, citation: str, text: str, position: int) -> Item:
    text = f"[{citation}] {text}"
    return Item(passage_id("", citation, kind, text), kind, text, "", citation, position, "")


def of_memory(memory: Memory) -> list[Item]:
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
    """Of a long chat, `note` has one file's turns, and their positions go on from those of the file before."""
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
        for kind, text, outcome in _passages(turn):
            add(kind, text, turn.key, turn.said, text if kind == "file_edit" else edited, outcome)
    return list(items.values())


def _passages(turn: Turn) -> Iterator[tuple[str, str, str]]:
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
    """Cut at the latest paragraph, line, sentence or word that leaves a piece of useful length."""
    start = 0
    while len(text) - start > PASSAGE_LENGTH:
        ends = (
            text.rfind(mark, start + PASSAGE_LENGTH // 3, start + PASSAGE_LENGTH)
            for mark in ("\n\n", "\n", ". ", "。", " ")
        )
        end = next((at + 1 for at in ends if at > 0), start + PASSAGE_LENGTH)
        if piece := text[start:end].strip():
            yield piece
        start = end
    if piece := text[start:].strip():
        yield piece
