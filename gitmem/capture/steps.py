"""Joining the accounts that several hooks and the transcript give of one turn's steps."""

from collections import defaultdict, deque

from gitmem.model import Step
from gitmem.text import one_line


def add_from_hook(
    steps: list[Step], step: Step, transcript_came_first: bool, with_output: list[Step]
) -> None:
    """`with_output` gathers the steps whose output a hook has given, so that the next run is told apart."""
    if step.kind == "say":
        _add_reply(steps, step)
    elif step.kind == "todos":
        steps[:] = [*(other for other in steps if other.kind != "todos"), step]
    elif step.kind == "edit":
        if step not in (steps if transcript_came_first else steps[-1:]):
            steps.append(step)
    else:
        _add_result(steps, step, transcript_came_first, with_output)


def add_from_transcript(steps: list[Step], heard: list[Step]) -> None:
    """The transcript knows the order and all the prose; the hooks know the outcomes best."""
    todos = [step for step in heard if step.kind == "todos"][-1:]
    if todos:
        steps[:] = [todos[0] if step.kind == "todos" else step for step in steps]
    heard = [
        step
        for at, step in enumerate(heard)
        if (step.kind != "todos" or step is todos[0])
        and not (step.kind == "edit" and heard[at - 1 : at] == [step])
    ]
    places: dict[tuple[str, str], deque[int]] = defaultdict(deque)
    for at, step in enumerate(steps):
        places[_identity(step)].append(at)
    replies = [one_line(step.text) for step in steps if step.kind == "say"]
    prose = "\n".join(replies)
    before: dict[int, list[Step]] = defaultdict(list)
    missing: list[Step] = []
    last = -1
    for step in heard:
        same = places[_identity(step)]
        if same and not _contradicts(steps[same[0]], step):
            known = steps[same[0]]
            if known.outcome == "unknown" and step.outcome != "unknown":
                known.outcome, known.exit_code, known.detail = step.outcome, step.exit_code, step.detail
            last = max(last, same.popleft())
            before[last] += missing
            missing = []
        elif step.kind != "say" or not _already_said(one_line(step.text), replies[-1:], prose):
            missing.append(step)
    ends_in_reply = bool(steps) and steps[-1].kind == "say" and last < len(steps) - 1
    before[len(steps) - ends_in_reply] += missing
    steps[:] = [new for at in range(len(steps) + 1) for new in (*before[at], *steps[at : at + 1])]


def _contradicts(known: Step, heard: Step) -> bool:
    """Two runs of one command are different runs if one passed and the other failed, as when a hook was missed."""
    return {known.outcome, heard.outcome} == {"ok", "failed"}


def _identity(step: Step) -> tuple[str, str]:
    return step.kind, one_line(step.text)


def _already_said(text: str, final: list[str], prose: str) -> bool:
    """A hook may give several messages as one, and the transcript may add reasoning to the last."""
    return text in prose or any(text.startswith(reply) for reply in final)


def _add_reply(steps: list[Step], reply: Step) -> None:
    text = one_line(reply.text)
    if not any(step.kind == "say" and one_line(step.text) == text for step in steps):
        # Short remarks are in many longer replies by chance.
        parts = [s for s in steps if s.kind == "say" and len(s.text) > 20 and one_line(s.text) in text]
        steps[:] = [*(step for step in steps if step not in parts), reply]


def _add_result(steps: list[Step], step: Step, transcript_came_first: bool, with_output: list[Step]) -> None:
    """Two hooks report each command: one with its output, the other with its exit code."""
    start = len(steps)
    while start and (transcript_came_first or steps[start - 1].kind != "edit"):
        start -= 1
    same = [other for other in steps[start:] if _identity(other) == _identity(step)]
    unsettled = [other for other in same if other.outcome == "unknown"]
    if step.outcome == "unknown":
        waiting = [other for other in same if not any(other is done for done in with_output)]
        twin = next((other for other in waiting if other in unsettled and not other.detail), None)
        twin = twin or (waiting[-1] if waiting else step)
        with_output.append(twin)
        if twin is step:
            steps.append(step)
        elif twin.outcome != "ok":
            twin.detail = _lines_of(step, twin)
    elif unsettled:
        twin = unsettled[0]
        twin.detail = step.detail if step.outcome == "ok" else _lines_of(twin, step)
        twin.outcome, twin.exit_code = step.outcome, step.exit_code
    else:
        steps.append(step)


def _lines_of(*accounts: Step) -> str:
    lines = dict.fromkeys(line for account in accounts for line in account.detail.split("\n") if line)
    return "\n".join(list(lines)[:10])
