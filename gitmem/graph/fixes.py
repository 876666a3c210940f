"""Derives a chat's errors, with what caused and what fixed them."""

import re
from collections.abc import Iterable

from gitmem import failures
from gitmem.graph import facts
from gitmem.graph.facts import Entity, Facts, Row
from gitmem.model import RULES_CONFIDENCE, Memory, digest

_ACTIONS = ("shell", "file_edit")
_ENOUGH_OF_AN_ERROR = 40  # characters: a lesson quotes only the start of a long one
# A lesson from before the field `cause`, or one that a person wrote, may still label its cause.
_LABELLED_CAUSE = re.compile(
    r"(?:Cause|Causa|Ursache|Причина|原因) ?[:：]\s*((?:`[^`]*`|[^`])+?)(?:\.\s|\.?$|。)"
)


def derive(found: Facts, turns: list[list[Row]], memories: list[Row]) -> None:
    """Record the errors that a chat met, and link each to the lesson or the changes that fixed it."""
    actions = [(number, row) for number, turn in enumerate(turns) for row in turn if row.kind in _ACTIONS]
    rows = [row for _, row in actions]
    listed = [failures.indexed_action(number, row.kind, row.text, row.evidence) for number, row in actions]
    recovered: dict[
        str, dict[Entity, tuple[Row, list[Row]]]
    ] = {}  # by turn: each error's passing run and changes
    for recovery in failures.recoveries(listed, edits_listed_once=True):
        passed, changes = rows[recovery.passed], [rows[at] for at in recovery.changes]
        if error := _error_of(rows[recovery.failures[-1]]):
            in_turn = [change for change in changes if change.turn == passed.turn]
            recovered.setdefault(passed.turn, {})[error] = (passed, in_turn or changes)
    pasted: list[Entity] = []
    for turn in turns:
        learned = [memory for memory in memories if memory.turn == turn[0].turn]
        printed = _mention_printed(found, turn)
        pasted_now = _mention_pasted(found, turn)
        pasted = pasted_now or pasted
        fixed = recovered.get(turn[0].turn, {})
        lessons = list(filter(_is_trusted_fix, learned))
        for lesson in lessons:
            # The user may have pasted the error some turns before "still broken".
            quoted = [error for error in pasted if error.name[:_ENOUGH_OF_AN_ERROR] in lesson.text]
            _link_lesson(found, lesson, [*fixed, *(pasted_now or quoted)] or printed)
        for dead_end in (memory for memory in learned if memory.evidence == "failed"):
            found.mention(facts.memory(dead_end), dead_end)
            for error in printed:
                found.mention(error, dead_end)
        for error, (passed, changes) in () if lessons else fixed.items():
            _link_changes(found, error, passed, changes, turn)


def derive_cause(found: Facts, lesson: Row, stored: Memory, errors: Iterable[str]) -> None:
    """Link a lesson's cause to the errors, given by id, that it fixes."""
    labelled = _LABELLED_CAUSE.search(lesson.text)
    reason = facts.label(stored.cause or (labelled[1] if labelled else ""))
    cause = Entity(f"cause:{digest(reason.lower())}", "cause", reason)
    for error in errors if reason else ():
        found.mention(cause, lesson)
        found.links.add((cause.id, "causes", error, lesson.number))


def _is_trusted_fix(memory: Row) -> bool:
    """A diagnosis that nothing bore out is often wrong, and a link would state it as a fact."""
    is_borne_out = memory.evidence in ("proven", "confirmed") or memory.confidence >= RULES_CONFIDENCE
    return facts.memory(memory).kind == "solution" and is_borne_out


def _error_of(run: Row) -> Entity | None:
    command, _, output = run.text.partition("\n")
    has_failed = run.kind == "shell" and run.evidence == "failed" and failures.is_check(command, output)
    return facts.error(failures.printed_error(output)) if has_failed else None


def _mention_printed(found: Facts, turn: list[Row]) -> list[Entity]:
    """Record the errors of a turn's commands. Return its error if it had just one, for a lesson to be about."""
    errors = set()
    for row in turn:
        if error := _error_of(row):
            found.mention(error, row)
            errors.add(error)
    return list(errors) if len(errors) == 1 else []


def _mention_pasted(found: Facts, turn: list[Row]) -> list[Entity]:
    """Record and return the first error that the user pasted in a turn."""
    for prompt in (row for row in turn if row.kind == "prompt"):
        if error := facts.error(failures.pasted_error(prompt.text)):
            found.mention(error, prompt)
            return [error]
    return []


def _link_lesson(found: Facts, lesson: Row, errors: list[Entity]) -> None:
    if not errors and (quoted := facts.error(failures.pasted_error(lesson.text))):
        found.mention(quoted, lesson)
        errors = [quoted]
    for error in errors:
        found.mention(facts.memory(lesson), lesson)
        found.link(facts.memory(lesson), "fixes", error, lesson)


def _link_changes(found: Facts, error: Entity, passed: Row, changes: list[Row], turn: list[Row]) -> None:
    """With no lesson, the solution is what was done between the failing and the passing run."""
    edits = [row for row in changes if row.kind == "file_edit"]
    edits = ([row for row in edits if not facts.is_side_file(row.text)] or edits)[-5:]
    done = edits or changes[-1:]
    what = ", ".join(row.text for row in edits) or _command(done[0])
    name = f"{'Edited' if edits else 'Ran'} {what}, and {_command(passed)} passed"
    solution = Entity(f"solution:{passed.id}", "solution", facts.label(name))
    account = [row for row in turn[turn.index(passed) :] if row.kind == "reply"][:1]
    found.mention(solution, passed)
    found.link(solution, "fixes", error, *account, *done)
    for edit in (row for row in edits if not facts.is_side_file(row.text)):
        found.mention(facts.file(edit.text), edit)
        found.link(facts.file(edit.text), "implements", solution, edit)


def _command(run: Row) -> str:
    return failures.plain_command(run.text.partition("\n")[0])
