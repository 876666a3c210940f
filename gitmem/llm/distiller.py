"""Applies the model's answer to the project's memories and the global ones."""

from gitmem.distill import next_line, summary
from gitmem.distill.changes import Changes
from gitmem.distill.gate import Gate, Verdict
from gitmem.distill.written import LABELS, gate_for, label_of
from gitmem.health import log
from gitmem.llm.answer import Answer, Operation
from gitmem.llm.prompt import ModelRequest
from gitmem.llm.reconcile import ModelReconciler
from gitmem.model import MAX_STATEMENT, RULES_CONFIDENCE, Finding, Note
from gitmem.store.catalog import Entry
from gitmem.text import overlaps, shorten


class ModelDistiller:
    """The distiller that stores one answer of the model, as far as the chat supports it.

    `current` are the keys of the turns that are still as they were sent.
    """

    live = False
    _note: Note
    _here: ModelReconciler
    _everywhere: ModelReconciler
    _gate: Gate
    _keys: dict[str, str]  # of the current turns, by the numbers that the model knows them by

    def __init__(self, request: ModelRequest, answer: Answer, current: set[str], may_be_global: bool) -> None:
        self._request = request
        self._answer = answer
        self._current = current
        self._may_be_global = may_be_global

    def distill(self, note: Note, here: Changes, everywhere: Changes) -> None:
        self._note = note
        self._here, self._everywhere = ModelReconciler(here, note), ModelReconciler(everywhere, note)
        sent = enumerate(self._request.turns, 1)
        self._keys = {str(number): turn.key for number, turn in sent if turn.key in self._current}
        self._gate = gate_for(here.draft.store.catalog, here.draft.branch, note.visible_turns)
        operations = self._answer.operations
        applied = sum(self._apply(operation) for operation in operations)
        log.info("The chat bore out %d of %d operations", applied, len(operations))
        self._describe(self._answer)

    def _apply(self, operation: Operation) -> bool:
        """Carry out one operation in the scope that it belongs to. False if the chat does not support it."""
        target = self._request.memories.get(operation.id)  # only what it was shown
        if (turn := self._keys.get(operation.turn)) is None:
            return False
        if operation.op == "retire":
            return target is not None and self._retire(operation, target, turn)
        if operation.op not in ("add", "supersede") or operation.kind not in LABELS or not operation.text:
            return False
        named_global = target is not None and target.scope == "global"
        finding = self._finding(operation, turn, named_global or operation.scope == "global")
        if self._is_kept_out(finding):
            return False
        replaces, is_trusted = operation.op == "supersede", finding.confidence >= RULES_CONFIDENCE
        if target and not (is_trusted and (not replaces or self._ending(target, turn, operation.text))):
            target = None
        is_global = finding.scope == "global"
        held_globally = self._everywhere.found_already(finding) is not None
        if not is_global and (held_globally or (named_global and not replaces)):
            return True  # global memory has it already
        is_shared = is_global and (held_globally or not self._here.found_already(finding))
        reconciler = self._everywhere if is_shared else self._here
        old_id = target.id if target and self._reconciler_of(target) is reconciler else ""
        if replaces and old_id:
            reconciler.supersede(finding, old_id)
        else:
            reconciler.add(finding, old_id)
        return is_trusted

    def _finding(self, operation: Operation, turn: str, everywhere: bool) -> Finding:
        label = label_of(operation.kind, operation.evidence)
        verdict = self._gate.judge(operation.text, turn, label, everywhere)
        edits = (
            step.text
            for each in self._note.turns
            if each.key == turn
            for step in each.steps
            if step.kind == "edit"
        )
        return Finding(
            verdict.kind,
            operation.text,
            verdict.turn,
            verdict.speaker,
            verdict.quote,
            verdict.confidence,
            "global" if verdict.everywhere and self._may_be_global else "project",
            verdict.evidence,
            tuple({path for path in edits if path.rpartition("/")[2] in operation.text}),
            reason=verdict.reason,
        )

    def _retire(self, operation: Operation, target: Entry, turn: str) -> bool:
        reconciler = self._reconciler_of(target)
        if reconciler.cites(target.id, turn, operation.quote):
            reconciler.reject(target.id, turn)
            return True
        if (verdict := self._ending(target, turn, "")) and reconciler is self._here:
            reconciler.retire(target.id, turn, verdict.quote)
        return verdict is not None

    def _ending(self, target: Entry, turn: str, successor: str) -> Verdict | None:
        """Return the verdict that lets this memory be retired or replaced, if the chat gives one."""
        old = self._reconciler_of(target).holding(target.id)
        verdict = old and self._gate.ends(old, turn, "", successor)
        return verdict if verdict and verdict.trusted else None

    def _reconciler_of(self, entry: Entry) -> ModelReconciler:
        return self._everywhere if entry.scope == "global" else self._here

    def _is_kept_out(self, finding: Finding) -> bool:
        recalled = finding.speaker == "agent" and any(
            entry.chat != self._note.chat and overlaps(entry.text, finding.text)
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
            if self._gate.describes(answer.title):
                note.title = shorten(answer.title, 80)
            if self._gate.describes(answer.summary):
                note.summary = shorten(answer.summary, MAX_STATEMENT)
        if (
            answer.next_step
            and not next_line.is_written(note.visible_turns)
            and self._is_next_step(answer.next_step)
        ):
            note.next_step = shorten(answer.next_step.text, MAX_STATEMENT)
        if before != (note.title, note.summary, note.next_step):
            summary.keep(note)
            self._here.draft.put(note)

    def _is_next_step(self, step: Operation) -> bool:
        """Whether to take this step. It must not reopen a closed one, or revive an old chat."""
        turn = self._keys.get(step.turn)
        if turn is None or self._note.closed_steps:
            return False
        newest = self._here.draft.store.catalog.chats(self._here.draft.branch, 1)
        is_open = bool(self._note.next_step) or any(chat.chat == self._note.chat for chat in newest)
        return is_open and (
            not step.text
            or (self._gate.describes(step.text) and self._gate.judge(step.text, turn, "next").trusted)
        )
