"""Keeps a note's title, summary and next step current, without overwriting a model's."""

from dataclasses import replace

from gitmem.distill import extract, next_line
from gitmem.model import Note, digest
from gitmem.text import one_line

# The first line of every question to a model, by which an agent's record of that chat is known again.
OWN_REQUEST = "[gitmem: distilling a chat]"


def summarize(note: Note) -> None:
    """Write the note's heading by the language rules. A model's stays until the turns that it covers change."""
    if note.summarized == _state(note):
        return
    discard(note)
    turns = [turn for turn in note.turns_with_opening if turn.prompt and not turn.hidden]
    note.title = note.summary = note.next_step = ""
    if not turns and any(turn.request for turn in note.turns):
        note.title = (
            "(started by a program)" if any(turn.brief for turn in note.visible_turns) else "(undone)"
        )
    if not note.turns and note.forked_from:
        note.title = f"(a copy of chat {note.forked_from[:8]})"
    if turns:
        summary = extract.summarize(turns)
        note.title, note.summary = one_line(summary.title), one_line(summary.summary)
        next_step = one_line(next_line.next_step(turns, summary.next_step))
        note.next_step = "" if digest(next_step) in note.closed_steps else next_step


def keep(note: Note) -> None:
    """Record that a model wrote the present heading, so that `summarize` leaves it."""
    note.summarized = _state(note)


def discard(note: Note) -> None:
    """Let `summarize` replace a model's heading."""
    note.summarized = ""


def was_edited(note: Note) -> bool:
    """Whether the heading differs from what a distiller would write, and so may be the user's own."""
    fresh = replace(note)
    summarize(fresh)
    return (fresh.title, fresh.summary, fresh.next_step) != (note.title, note.summary, note.next_step)


def _state(note: Note) -> str:
    turns = note.visible_turns
    return digest(note.title, note.summary, *(turn.key for turn in turns), turns[-1].reply if turns else "")
