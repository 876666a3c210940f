"""Applies the model's answer to the project's memories and the global ones."""

from dataclasses import replace

from gitmem.distill import summary
from gitmem.distill.changes import Changes
from gitmem.distill.extract.terms import terms
from gitmem.health import log
from gitmem.llm.answer import Answer, Operation
from gitmem.llm.evidence import ChatEvidence
from gitmem.llm.prompt import ModelRequest
from gitmem.llm.reconcile import ModelReconciler
from gitmem.model import MAX_STATEMENT, Finding, Note
from gitmem.store.catalog import Entry
from gitmem.text import one_line, overlaps, shorten


class ModelDistiller:
    """The distiller that stores one answer of the model, as far as the chat supports it.

    `current` are the keys of the turns that are still as they were sent.
    """

    live = False
    _note: Note
    _here: ModelReconciler
    _everywhere: ModelReconciler
    _evidence: ChatEvidence

    def __init__(self, request: ModelRequest, answer: Answer, current: set[str], may_be_global: bool) -> None:
        self._request = request
        self._answer = answer
        self._current = current
        self._may_be_global = may_be_global

    def distill(self, note: Note, here: Changes, everywhere: Changes) -> None:
        self._note = note
        self._here, self._everywhere = ModelReconciler(here, note), ModelReconciler(everywhere, note)
        first = min(
            (at for at, turn in enumerate(note.turns) if turn.key in self._request.digests), default=0
        )
        sent = [turn if turn.key in self._current else None for turn in self._request.turns]
        self._evidence = ChatEvidence(sent, note.turns[max(first - 2, 0) : first])
        operations = self._answer.operations
        applied = sum(self._apply(operation) for operation in operations)
        log.info("The chat bore out %d of %d operations", applied, len(operations))
        self._describe(self._answer)

    def _apply(self, operation: Operation) -> bool:
        """Carry out one operation in the scope that it belongs to. False if the chat does not support it."""
        target = self._request.memories.get(operation.id)  # only what it was shown
        if operation.op == "retire":
            return target is not None and self._retire(operation, target)
        finding = self._evidence.finding(operation) if operation.op in ("add", "supersede") else None
        if finding is None or self._is_kept_out(finding):
            return False
        replaces = operation.op == "supersede"
        if target and replaces and not self._evidence.mentions(finding.turn, target.text):
            target = None
        clause = self._global_clause(finding)
        named_global = target is not None and target.scope == "global"
        held_globally = self._everywhere.found_already(finding) is not None
        if not clause and (held_globally or (named_global and not replaces)):
            return True  # global memory has it already
        wanted_global = named_global or operation.scope == "global"
        reconciler = self._here
        if clause and (held_globally or (wanted_global and not self._here.found_already(finding))):
            reconciler, finding = self._everywhere, _without_the_project(finding, clause)
        old_id = target.id if target and self._reconciler_of(target) is reconciler else ""
        if replaces and old_id:
            reconciler.supersede(finding, old_id)
        else:
            reconciler.add(finding, old_id)
        return True

    def _retire(self, operation: Operation, target: Entry) -> bool:
        reconciler = self._reconciler_of(target)
        for number, turn in enumerate(self._request.turns, 1):
            named = str(number) == operation.turn and turn.key in self._current
            if named and reconciler.cites(target.id, turn.key, operation.quote):
                reconciler.reject(target.id, turn.key)
                return True
        said = self._evidence.passage(operation)
        if said is None or self._is_kept_out(said) or not self._evidence.mentions(said.turn, target.text):
            return False
        if reconciler is self._everywhere:
            if not (clause := self._global_clause(said)):
                return False
            said = _without_the_project(said, clause)
        reconciler.retire(said, target.id)
        return True

    def _reconciler_of(self, entry: Entry) -> ModelReconciler:
        return self._everywhere if entry.scope == "global" else self._here

    def _global_clause(self, said: Finding) -> str:
        return self._evidence.global_clause(said) if self._may_be_global else ""

    def _is_kept_out(self, finding: Finding) -> bool:
        recalled = finding.speaker == "agent" and any(
            entry.chat != self._note.chat and overlaps(entry.text, finding.quote)
            for entry in self._request.memories.values()
        )
        return recalled or self._here.keeps_out(finding) or self._everywhere.keeps_out(finding)

    def _describe(self, answer: Answer) -> None:
        """Take the model's heading, if it saw all that it covers and the user has not written their own."""
        note = self._note
        keys = [turn.key for turn in note.visible_turns if turn.prompt]
        if not keys or keys[-1] not in self._current or len(self._current) < len(self._request.turns):
            return
        if summary.was_edited(note):
            return
        before = (note.title, note.summary, note.next_step)
        if self._current.issuperset(keys):
            if self._evidence.describes_chat(answer.title):
                note.title = shorten(answer.title, 80)
            if self._evidence.describes_chat(answer.summary):
                note.summary = shorten(answer.summary, MAX_STATEMENT)
        if answer.next_step and self._is_next_step(answer.next_step):
            note.next_step = shorten(answer.next_step.text, MAX_STATEMENT)
        if before != (note.title, note.summary, note.next_step):
            summary.keep(note)
            self._here.draft.put(note)

    def _is_next_step(self, step: Operation) -> bool:
        """Whether to take this step. It must not reopen a closed one, or revive an old chat."""
        said = self._evidence.passage(step)
        if said is None or self._note.closed_steps:
            return False
        newest = self._here.draft.store.catalog.chats(self._here.draft.branch, 1)
        is_open = bool(self._note.next_step) or any(chat.chat == self._note.chat for chat in newest)
        return is_open and (not step.text or self._evidence.bears_out(step.text, said.turn))


def _without_the_project(finding: Finding, clause: str) -> Finding:
    """Cut a finding down to what the user said of all their work, which is all that may be global."""
    text = finding.text if terms(finding.text) <= terms(clause) else one_line(clause)
    return replace(finding, text=text, quote=clause, scope="global", paths=())
