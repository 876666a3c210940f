"""A chat's errors, with what caused and what fixed them."""

import re
from typing import NamedTuple

from gitmem.graph import errors, facts
from gitmem.graph.facts import Entity, Facts, Item
from gitmem.model import Step, digest

PATIENCE = 3  # turns; a command that passes later than this was mended by who knows what


class _Failure(NamedTuple):
    error: Entity
    turn: int
    changes: int  # how many the chat had seen by then


def derive(found: Facts, turns: list[list[Item]], memories: list[Item]) -> None:
    failing: dict[str, _Failure] = {}
    changes: list[Item] = []
    reported: Entity | None = None
    for number, turn in enumerate(turns):
        reported = _reported(found, turn, reported)
        mended: dict[Entity, tuple[Item, list[Item]]] = {}
        for item in turn:
            if item.kind == "file_edit":
                changes.append(item)
            elif item.kind == "shell" and (command := _check(item)):
                before = failing.pop(command, None) if item.evidence in ("ok", "failed") else None
                if item.evidence == "failed" and (error := errors.printed_in(item.text.partition("\n")[2])):
                    found.mention(error, item)
                    failing[command] = _Failure(error, number, len(changes))
                    mended.pop(error, None)
                elif item.evidence == "ok" and before and number - before.turn <= PATIENCE:
                    # A file edited twice in a turn is one item, which may lie before the failure.
                    made = [each for each in changes[before.changes :] if each.turn == item.turn]
                    if made := made or [each for each in turn if each.kind == "file_edit"]:
                        mended[before.error] = (item, made)
                elif item.evidence == "ok":
                    changes.append(item)
        lessons = [each for each in memories if each.turn == turn[0].turn and _is_fix(each)]
        for lesson in lessons:
            _explain(found, lesson, [*mended, *filter(None, [reported])] or _printed(turn))
        for dead_end in (
            each for each in memories if each.turn == turn[0].turn and each.evidence == "failed"
        ):
            found.mention(facts.memory(dead_end), dead_end)
            for error in _printed(turn):
                found.mention(error, dead_end)
        for error, (passed, made) in () if lessons else mended.items():
            _credit(found, error, passed, made, turn)


def _is_fix(memory: Item) -> bool:
    return facts.memory(memory).kind == "solution"


def _check(item: Item) -> str:
    """The command, unless its failing is just its way of answering."""
    from gitmem.distill.extract import evidence

    step = Step("run", item.text.partition("\n")[0])
    is_git = evidence.command(step).startswith("git ") and "fatal: " in item.text
    return evidence.command(step) if is_git or evidence.is_check(step) else ""


def _printed(turn: list[Item]) -> list[Entity]:
    """The turn's error, if it had just one: a lesson may name another command that works."""
    failed = (item for item in turn if item.kind == "shell" and item.evidence == "failed" and _check(item))
    printed = {errors.printed_in(item.text.partition("\n")[2]) for item in failed}
    return list(filter(None, printed)) if len(printed) == 1 else []


def _reported(found: Facts, turn: list[Item], earlier: Entity | None) -> Entity | None:
    """The error that the user pasted, looking back past "still broken"."""
    prompts = [item for item in turn if item.kind == "prompt"]
    for prompt in prompts:
        if error := errors.pasted_in(prompt.text):
            found.mention(error, prompt)
            return error
    if not (earlier and prompts):
        return None
    from gitmem.distill.extract.language import detect, lower

    said = lower(prompts[0].text[:300])
    return earlier if detect(said).cue("persists").search(said) else None


def _explain(found: Facts, lesson: Item, seen: list[Entity]) -> None:
    solution = facts.memory(lesson)
    if not seen and (stated := errors.error(_part(lesson.text, "problem"))):
        found.mention(stated, lesson)
        seen = [stated]
    reason = _part(lesson.text, "cause")
    cause = Entity(f"cause:{digest(reason.lower())}", "cause", reason)
    for error in seen:
        found.mention(solution, lesson)
        found.link(solution, "fixes", error, lesson)
        if reason:
            found.mention(cause, lesson)
            found.link(cause, "causes", error, lesson)


def _part(lesson: str, name: str) -> str:
    """The sentence that the distiller labelled as the problem or the cause."""
    from gitmem.distill.extract.language import detect, lower

    opening = detect(lower(lesson)).labels[name].partition("{")[0]
    match = re.search(rf"{re.escape(opening)}\s*((?:`[^`]*`|[^`])+?)(?:\.\s|\.?$|。)", lesson)
    return match[1] if match else ""


def _credit(found: Facts, error: Entity, passed: Item, made: list[Item], turn: list[Item]) -> None:
    """With no lesson, the solution is what was done between the failing and the passing run."""
    edits = [item for item in made if item.kind == "file_edit"][-5:]
    done = edits or made[-1:]
    what = ", ".join(item.text for item in edits) or _check(done[0])
    name = f"{'Edited' if edits else 'Ran'} {what}, and {_check(passed)} passed"
    solution = Entity(f"solution:{passed.id}", "solution", facts.label(name))
    account = [item for item in turn[turn.index(passed) :] if item.kind == "reply"][:1]
    found.mention(solution, passed)
    found.link(solution, "fixes", error, *account, *done)
    for edit in edits:
        found.mention(facts.file(edit.text), edit)
        found.link(facts.file(edit.text), "implements", solution, edit)
