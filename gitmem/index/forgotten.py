"""Strikes the sentences of forgotten memories from a chat's note before it is indexed or its title is shown.

The rest of such a turn can still be found. The agent tends to repeat a statement in its own words, so within the
turn a sentence goes if it has any telling word that only the statement brought in. The stored note is not changed.
"""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from gitmem.index import outdated
from gitmem.index.items import of_note
from gitmem.index.outdated import MOST_STATEMENTS
from gitmem.model import Note, Step, Turn, Undone
from gitmem.patterns import pattern
from gitmem.store.catalog import Catalog
from gitmem.store.note_file import Heading
from gitmem.terms import is_common, keywords
from gitmem.text import one_line, overlaps, shorten, words

_REASONS = (Undone.FORGOTTEN, Undone.DELETED)  # what is reverted or withdrawn takes its whole turn along
_SHORTEST_REPETITION = 4  # words
_TITLE = 80
# A closing line is one statement, however many sentences it has.
_SENTENCE = pattern(r"(?im)^[^\w\n]{0,16}gitmem\b.*\n*|.+?(?:[.!?]+[ \t]+|[。！？]+|$)\n*|\n+")
# How an agent agrees to a rule, which it may go on to word quite otherwise.
_AGREEMENT = pattern(
    r"(?i)^\W*(?:understood|got it|noted|will do|agreed|you['’]re right)\b|from now on|going forward|i['’]ll remember"
)


class Struck(NamedTuple):
    """A forgotten statement, and a turn that taught it or, with no `memory`, repeats it."""

    chat: str
    turn: str
    text: str
    memory: str = ""
    kind: str = ""
    quote: str = ""


def taught(catalog: Catalog, branches: Sequence[str]) -> list[Struck]:
    """Return the turns that taught a forgotten memory. One whose text was erased has no sentence to look for."""
    found = []
    for branch in branches:
        dropped = catalog.dropped(branch)
        cited = catalog.cited_turns(branch, dropped)
        for chat in sorted({each.chat for each in cited if each.undone in _REASONS or not each.undone}):
            known = {each.memory: each for each in catalog.taught(branch, chat) if each.text}
            found += [
                Struck(chat, each.turn, memory.text, memory.memory, memory.kind, each.quote)
                for each in catalog.passages(branch, chat)
                if each.undone in _REASONS or (each.memory in dropped and not each.undone)
                if (memory := known.get(each.memory))
            ]
    return found


def update(db: sqlite3.Connection, catalog: Catalog, branches: Sequence[str]) -> set[str]:
    """Bring the index's table `struck` up to date, and return the chats that must be indexed again."""
    known = set(map(Struck._make, db.execute("SELECT * FROM struck")))
    wanted = set(taught(catalog, branches))
    # A turn is judged as it was before anything was struck, so the result does not depend on the order of events.
    unstruck = db.execute("SELECT chat, turn, text FROM unstruck").fetchall()
    altered = {(chat, turn) for chat, turn, _ in unstruck}
    for branch in branches:
        rejected = catalog.rejected(branch, -1)
        latest, older = rejected[:MOST_STATEMENTS], set(rejected[MOST_STATEMENTS:])
        wanted.update(row for row in known if not row.memory and row.text in older)
        # What may have been planted must not reach an agent as a passage of the reply either.
        refused = [Struck(*row) for row in catalog.refused(branch, -1)]
        wanted.update(refused)
        latest += [row.text for row in refused[:MOST_STATEMENTS]]
        wanted.update(Struck(*found) for found in outdated.restatements_among(unstruck, latest))
        for text in latest:
            found = {(chat, turn) for chat, turn, _ in outdated.restatements(db, text)}
            wanted.update(Struck(chat, turn, text) for chat, turn in found - altered)
    if wanted != known:
        db.execute("DELETE FROM struck")
        db.executemany("INSERT INTO struck VALUES (?, ?, ?, ?, ?, ?)", sorted(wanted))
    return {row.chat for row in wanted ^ known}


def in_headings(catalog: Catalog, branches: Sequence[str], headings: Sequence[Heading]) -> list[Struck]:
    """Return what must be struck from these chats' headings. It needs no index."""
    found = taught(catalog, branches)
    for text in (text for branch in branches for text in catalog.rejected(branch, MOST_STATEMENTS)):
        longest = max(words(text), key=len, default="")
        found += [
            Struck(each.chat, "", text)
            for each in headings
            if longest
            and longest in (told := f"{each.title} {each.summary}".lower())
            and overlaps(text, told)
        ]
    return found


def in_chat(db: sqlite3.Connection, chat: str) -> list[Struck]:
    return list(map(Struck._make, db.execute("SELECT * FROM struck WHERE chat = ?", (chat,))))


def strike(db: sqlite3.Connection, path: str, note: Note) -> Note:
    """Return one file of a chat as it is to be indexed, and record what its altered turns said."""
    shown = without(note, in_chat(db, note.chat))
    if shown is not note:
        before, after = (
            {(item.turn, item.text) for item in of_note(each, 1) if item.kind in ("reply", "chat")}
            for each in (note, shown)
        )
        altered = {turn for turn, _ in before ^ after}
        rows = [(path, note.chat, turn, text) for turn, text in sorted(before) if turn in altered]
        db.executemany("INSERT INTO unstruck VALUES (?, ?, ?, ?)", rows)
    return shown


def without(note: Note, struck: Sequence[Struck]) -> Note:
    """Return a copy of a note that lacks these statements. A title that told of one gives way to the first prompt."""
    if not struck:
        return note
    turns, heading = note.turns, (note.title, note.summary, note.next_step)
    for row in dict.fromkeys(struck):
        statement = _Statement(row, turns)
        turns = [statement.removed_from(turn) for turn in turns]
        heading = (
            "" if statement.is_echoed_by(heading[0]) else heading[0],
            _without(heading[1], statement.is_echoed_by),
            _without(heading[2], statement.is_stated_by),  # open work may share its subject
        )
    title, summary, next_step = heading
    if note.title and not title:
        opening = next((turn.prompt for turn in turns if turn.prompt and not turn.hidden), "")
        title = shorten(one_line("".join(_SENTENCE.findall(opening)[:1])), _TITLE)
    return replace(note, turns=turns, title=title, summary=summary, next_step=next_step)


class _Statement:
    """A forgotten statement, with the tests for the sentences that give it away."""

    def __init__(self, row: Struck, turns: Sequence[Turn]) -> None:
        prompt = next((turn.prompt for turn in turns if turn.key == row.turn), "")
        self._row = row
        self._wording, self._keywords = _wording(row.text), keywords(row.text)
        # A quote may run on into other matters. If none of it is like the statement, that was edited or translated.
        quoted = _SENTENCE.findall(row.quote)
        said = [sentence for sentence in quoted if keywords(sentence) & self._keywords] or quoted
        self._said = list(filter(None, map(_wording, said)))
        # If the user only assented, the words are in the agent's proposal, a turn earlier.
        is_assent = bool(quoted) and len(keywords(row.quote) & self._keywords) < 2
        self._proposal = next(
            (one.key for one, then in pairwise(turns) if is_assent and then.key == row.turn), None
        )
        others = keywords(_without(prompt, self.is_stated_by))
        self._telling = (self._keywords | keywords(" ".join(said))) - others

    def removed_from(self, turn: Turn) -> Turn:
        if turn.key != self._row.turn:
            # The closing line may have come some turns after the words that it rests on.
            has_line = "gitmem" in turn.reply.lower() and self._wording in _wording(turn.reply)
            in_work = self.is_echoed_by if has_line or turn.key == self._proposal else self._is_repeated_by
            return _turn_without(turn, self._is_repeated_by, in_work)
        is_placed = self._said or any(
            map(self.is_stated_by, _SENTENCE.findall(f"{turn.prompt}\n{turn.reply}"))
        )
        if self._row.memory and not is_placed:  # any part of the turn may be what taught it
            return replace(turn, prompt="", steps=[])
        if self._row.kind == "lesson":  # its runs and edits would give the same fix again
            turn = replace(turn, steps=[step for step in turn.steps if step.kind == "say"])
        return _turn_without(turn, self.is_stated_by, self.is_echoed_by)

    def is_echoed_by(self, sentence: str) -> bool:
        shared = keywords(sentence) & self._telling
        is_telling = len(shared) > 1 or not all(map(is_common, shared))
        return is_telling or self.is_stated_by(sentence) or bool(_AGREEMENT.search(sentence))

    def is_stated_by(self, sentence: str) -> bool:
        wording, own = _wording(sentence), keywords(sentence)
        if wording and any(wording in said or said in wording for said in self._said):
            return True
        shared = len(own & self._keywords)
        is_alike = shared > 1 and 2 * shared > min(len(own), len(self._keywords))
        return is_alike or self._is_repeated_by(sentence)

    def _is_repeated_by(self, sentence: str) -> bool:
        wording = _wording(sentence)
        is_long = min(wording.count(" "), self._wording.count(" ")) > _SHORTEST_REPETITION
        return bool(self._wording and self._wording in wording) or (
            is_long and overlaps(self._row.text, sentence)
        )


def _turn_without(turn: Turn, in_prompt: Callable[[str], bool], in_work: Callable[[str], bool]) -> Turn:
    steps = filter(None, (_step_without(step, in_work) for step in turn.steps))
    return replace(turn, prompt=_without(turn.prompt, in_prompt), steps=list(steps))


def _step_without(step: Step, goes: Callable[[str], bool]) -> Step | None:
    if step.kind == "say":
        return replace(step, text=text) if (text := _without(step.text, goes)) else None
    if step.kind in ("run", "call"):
        return None if goes(step.text) else replace(step, detail=_without(step.detail, goes))
    return step


def _without(text: str, goes: Callable[[str], bool]) -> str:
    sentences = _SENTENCE.findall(text)
    # The line break after a struck sentence stays, so that its neighbours do not run together.
    kept = [each[len(each.rstrip("\n")) :] if goes(each) else each for each in sentences]
    return text if kept == sentences else "".join(kept).strip()


def _wording(text: str) -> str:
    """Return a text's words with a space around each, so that `in` matches whole words. Empty if it has none."""
    found = words(text)
    return f" {' '.join(found)} " if found else ""
