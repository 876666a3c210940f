"""Puts the answers that name a turn before the gate, and stores them with that turn as their source."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from gitmem.distill import extract, summary, written
from gitmem.distill.changes import Changes
from gitmem.distill.closing_lines import ClosingLine, Label
from gitmem.distill.gate import Gate, Verdict
from gitmem.distill.gate.judge import UNSURE
from gitmem.distill.reconcile import Reconciler
from gitmem.model import RULES_CONFIDENCE, Finding, Memory, Note, Turn, Undone, digest
from gitmem.text import shorten
from gitmem.tidy import progress
from gitmem.tidy.batch import Shown
from gitmem.tidy.offered import Offered, is_protected

_BY = "model"  # the language rules leave a model's memories and retractions alone


class Refused(Exception):
    """One answer is left out. The message says why, as a clause."""


@dataclass
class _Chat:
    """A chat as it now stands, with the turns that tidy may learn from."""

    note: Note
    turns: list[Turn]
    gate: Gate


class WriteUps:
    """Stores one batch's write-ups. With no `everywhere`, none goes to global memory."""

    def __init__(
        self, here: Changes, everywhere: Changes | None, offered: Offered, shown: Shown, done: Collection[str]
    ) -> None:
        self._here, self._everywhere = here, everywhere
        self._offered, self._shown, self._done = offered, shown, done
        self._chats: dict[str, _Chat] = {}

    def write(self, line: ClosingLine, label: str, named: Sequence[Memory]) -> list[str]:
        """Store a statement in place of the memories that it names. Return what the writer should be told."""
        chat, turn = self._find(label)
        if self._offered.is_undone(line.text, turn):
            raise Refused("it was removed from memory, or has been replaced since")
        verdict = _judge(chat, line, turn)
        changes = self._everywhere if self._everywhere and verdict.everywhere else self._here
        if verdict.trusted and (later := _later_rival(changes, line.text, verdict, turn)):
            verdict = replace(
                verdict, confidence=UNSURE, reason=f"the later memory {later[:8]} says otherwise"
            )
        new = _memory_of(line, verdict, Reconciler(changes, chat.note))
        told = [] if verdict.trusted else [f'"{shorten(line.text, 50)}" is unsure: {verdict.reason}.']
        replaced = []
        for old in named:
            if old.id in self._shown.leads and old.id in self._taught_by(chat):
                self._reword(old, new, changes)
            elif why := self._why_it_stays(old, chat, turn, line.text):
                told.append(f"{old.id[:8]} is left as it is: {why}.")
            elif changes is self._here and verdict.trusted:
                replaced.append(old)
        self._add(new, replaced, changes)
        return told

    def drop(self, old: Memory, label: str) -> None:
        """End a memory that a turn took back."""
        chat, turn = self._find(label)
        if why := self._why_it_stays(old, chat, turn):
            raise Refused(why)
        self._here.drop(old, chat.gate.ends(old, turn.key, "").quote, chat.note, turn)

    def set_step(self, text: str, label: str) -> None:
        """Close the guessed next step of a turn's chat, and put `text`, if any, in its place."""
        chat, turn = self._find(label)
        note = chat.note
        if digest(note.next_step) != self._shown.steps[note.chat]:
            raise Refused("that chat's next step has changed since the batch was made")
        if text == note.next_step:
            return
        if text and self._offered.is_undone(text, turn):
            raise Refused("it was removed from memory, or has been replaced since")
        if text and not (verdict := chat.gate.judge(text, chat.turns[-1].key, "next")).trusted:
            raise Refused(verdict.reason)
        self._here.finished_steps += [] if text else [note.next_step]
        note.close_next_step()
        if text:
            note.next_step = text
            summary.keep(note)
        self._here.draft.put(note)

    def retract(self, lead: Memory) -> None:
        """Retire a lead. Unlike forgetting, that leaves its turn to be searched and written up."""
        for source in lead.standing_sources:
            source.undone, source.found_by = Undone.RETRACTED, _BY
        lead.undone = Undone.RETRACTED
        self._here.draft.put(lead)
        self._here.retired.append(lead)
        self._here.gone.add(lead.id)

    def _find(self, label: str) -> tuple[_Chat, Turn]:
        name, key, fingerprint = self._shown.turns[label]
        if name not in self._chats:
            note = self._here.draft.store.catalog.note(self._shown.branch, name) or Note(name)
            turns = self._offered.turns(note)
            self._chats[name] = _Chat(
                note, turns, written.gate_for(self._here.draft.store.catalog, self._shown.branch, turns)
            )
        chat = self._chats[name]
        turn = next((each for each in chat.turns if (each.key, each.fingerprint) == (key, fingerprint)), None)
        if turn is None or progress.of_turn(key) in self._done:
            raise Refused(f"{label} has been undone, changed or tidied since the batch was made")
        return chat, turn

    def _taught_by(self, chat: _Chat) -> set[str]:
        passages = self._here.draft.store.catalog.passages(self._shown.branch, chat.note.chat)
        return {passage.memory for passage in passages}

    def _reword(self, lead: Memory, new: Memory, changes: Changes) -> None:
        """Retire a lead for its write-up, unless that is less well supported. What the lead replaced stays so."""
        if new.confidence >= RULES_CONFIDENCE or lead.confidence < RULES_CONFIDENCE:
            if changes is self._here:
                new.supersedes = sorted({*new.supersedes, *lead.supersedes})
            elif lead.supersedes:
                return
            self.retract(lead)

    def _why_it_stays(self, old: Memory, chat: _Chat, turn: Turn, successor: str = "") -> str:
        if old.last_said > turn.said:
            return "it was said later than that turn"
        return chat.gate.ends(old, turn.key, "", successor).reason

    def _add(self, new: Memory, replaced: Sequence[Memory], changes: Changes) -> None:
        if changes.draft.memory(new.id):
            raise Refused("it has been written up before")
        same = changes.repeated_by(new, {old.id for old in replaced})
        if same and is_protected(same):
            raise Refused(f"the user's own {same.id[:8]} says it already")
        if (
            same
            and changes is self._here
            and new.confidence >= RULES_CONFIDENCE
            and written.gives_way(same, new)
        ):
            self._reword(same, new, changes)
        memory = written.save(changes, new, replaced)
        if memory is not new and new.supersedes:
            memory.supersedes = sorted({*memory.supersedes, *new.supersedes} - {memory.id})
            changes.draft.put(memory)
        for old in [each for each in changes.retired if is_protected(each) and each.id in memory.supersedes]:
            # Only the user chooses between their own memory and what an old chat seems to say.
            memory.supersedes = sorted(set(memory.supersedes) - {old.id, *old.supersedes})
            memory.disputes = sorted({*memory.disputes, old.id})
            changes.draft.put(memory)
            changes.retired.remove(old)
            changes.gone.discard(old.id)


def _later_rival(changes: Changes, text: str, verdict: Verdict, turn: Turn) -> str:
    """Return the id of a trusted memory, said after a turn, that a statement contradicts. It must not be disputed."""
    candidates = changes.candidates(text) if verdict.kind != "lesson" else {}
    for name, other in candidates.items():
        rival = changes.draft.memory(name) if extract.relate(text, other) == "reverses" else None
        if (
            rival
            and rival.kind != "lesson"
            and rival.confidence >= RULES_CONFIDENCE
            and rival.last_said > turn.said
        ):
            return name
    return ""


def _memory_of(line: ClosingLine, verdict: Verdict, scope: Reconciler) -> Memory:
    """Return a judged line as a memory. Its id covers its text, since a lead may have the same passage."""
    finding = Finding(
        verdict.kind, line.text, verdict.turn, verdict.speaker, verdict.quote, verdict.confidence
    )
    source = scope.source_of(replace(finding, evidence=verdict.evidence))
    source.id, source.found_by = digest(source.id, line.text), _BY
    return replace(written.memory_of(line.text, verdict, source), by=_BY, until=line.until)


def _judge(chat: _Chat, line: ClosingLine, turn: Turn) -> Verdict:
    """Judge a line at its turn or else at the next, since a model may name the proposal and not the assent.

    What it calls a rule or a decision may still stand as another kind. A fix always needs its confirmation.
    """
    at = chat.turns.index(turn)
    labels: list[Label] = [line.label, ""] if line.label in ("rule", "decision") else [line.label]
    verdicts = [
        chat.gate.judge(line.text, each.key, label, line.everywhere)
        for label in labels
        for each in chat.turns[at : at + 2]
    ]
    return next((verdict for verdict in verdicts if verdict.trusted), verdicts[0])
