"""Finds what a failing run disproves: a fix whose error is back, or a memory that recommends a missing command."""

from collections.abc import Iterator

from gitmem import failures, patterns
from gitmem.distill.extract import side_of
from gitmem.distill.extract.claims import claim
from gitmem.distill.extract.terms import coverage, terms
from gitmem.distill.remarks.earlier import Earlier
from gitmem.model import Memory, Step

_TURNS = failures.MOST_TURNS_TO_FIX + 1  # the one that failed, and those that may mend it
_MOST_CHATS = 5  # in which the same error is looked up
_CODE = patterns.pattern(r"`([^`]+)`")
_NO_SUCH_COMMAND = patterns.pattern(
    r"(?i)command not found|is not recognized as|missing script|no rule to make target|unknown command"
)


def is_fix(memory: Memory) -> bool:
    return memory.evidence != "failed" and (memory.kind == "lesson" or claim(memory.text).is_lesson)


def disproved(earlier: Earlier, at: int) -> Iterator[tuple[Memory, str]]:
    """Yield each memory that a run of this turn speaks against, with the command."""
    failed = {
        failures.plain_command(step.text): place
        for place, step in enumerate(earlier.turns[at].steps)
        if step.kind == "run" and step.outcome == "failed" and failures.is_check(step.text)
    }
    steps = [step for turn in earlier.turns[at : at + _TURNS] for step in turn.steps]
    for command, place in failed.items():
        yield from ((old, command) for old in _disproved_by(command, steps, place, earlier, at))


def _disproved_by(command: str, steps: list[Step], place: int, earlier: Earlier, at: int) -> Iterator[Memory]:
    """`steps` are those of this turn and the next few. The command last failed in this turn at `place`."""
    output = steps[place].detail
    is_mended = any(
        step.outcome == "ok" and failures.plain_command(step.text) == command for step in steps[place:]
    )
    if not is_mended and _NO_SUCH_COMMAND.search(output):
        advice = earlier.like(
            command, at, lambda text: f"`{command}`" in text and side_of(text, command) == "for"
        )
        yield from (old for old in advice if old.kind != "lesson")
    for old in fixes_for(output, earlier, at):
        work, fix = "\n".join(step.text for step in steps), old.fix or old.text
        changed_code = any(source.paths or source.code for source in old.sources)
        if is_mended:
            # An error that is mended as before, or that this chat's edits caused, says nothing against the fix.
            before = (step for turn in earlier.turns[:at] for step in turn.steps)
            is_own_doing = any(step.kind == "edit" for step in (*before, *steps[:place]))
            if changed_code and not is_own_doing and coverage(terms(fix), terms(work)) < 0.6:
                yield old
        else:
            # Nor does one whose cure is a command to run each time, if that was not run.
            cures = [code for code in _CODE.findall(fix) if " " in code and not failures.is_trouble(code)]
            if (
                changed_code
                or set(cures) <= {command}
                or any(cure in work for cure in set(cures) - {command})
            ):
                yield old


def fixes_for(output: str, earlier: Earlier, at: int) -> list[Memory]:
    """Return the earlier fixes that quote an error in this output, or that were learned where it was met."""
    if not (errors := failures.errors_of(output)):
        return []

    found = earlier.like(" ".join(errors[:8]), at, lambda text: failures.quotes_error(text, errors))
    branch = earlier.here.draft.branch
    met = earlier.catalog.failed_alike(branch, errors)
    for chat in [*dict.fromkeys(chat for chat, _ in met if chat != earlier.note.chat)][:_MOST_CHATS]:
        note = earlier.catalog.note(branch, chat)
        turns = note.visible_turns if note else []
        for place, turn in enumerate(turns):
            then = (failures.errors_of(step.detail) for step in turn.steps if step.outcome == "failed")
            if (chat, turn.key) in met and any(coverage(set(each), set(errors)) > 0.5 for each in then):
                taught = (earlier.cited_at(chat, each.key) for each in turns[place : place + _TURNS])
                found += next((fixes for each in taught if (fixes := list(filter(is_fix, each)))), [])
    return [old for old in found if is_fix(old) and earlier.held_before(old, at)]
