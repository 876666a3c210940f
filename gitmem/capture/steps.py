"""Merging what several hooks and the transcript report of one turn into a single list of steps.

A step is a reply (`say`), a command (`run`), an edit, a tool call or the to-do list. All are already redacted.
"""

from collections import defaultdict, deque

from gitmem.model import Step
from gitmem.text import one_line


def add_from_hook(
    steps: list[Step], step: Step, transcript_came_first: bool, with_output: list[Step]
) -> None:
    """Adds a step that a hook reported, unless `steps` already has it from another hook or the transcript.

    `with_output` collects the steps whose output a hook has given, so that a second run of a command is told apart.
    """
    if step.kind == "say":
        _add_reply(steps, step)
    elif step.kind == "todos":
        steps[:] = [*(other for other in steps if other.kind != "todos"), step]
    elif step.kind == "edit":
        if step not in (steps if transcript_came_first else steps[-1:]):
            steps.append(step)
    else:
        _add_result(steps, step, transcript_came_first, with_output)


def add_from_transcript(steps: list[Step], listed: list[Step]) -> None:
    """Merges the steps that a transcript lists into `steps`.

    The transcript knows the order and all the prose, while the hooks know the outcomes best. So a known step stays,
    and a missing one is inserted before the next step that both have.
    """
    # Only the last to-do list counts, and edits of one file in a row count once.
    todos = [step for step in listed if step.kind == "todos"][-1:]
    if todos:
        steps[:] = [todos[0] if step.kind == "todos" else step for step in steps]
    listed = [
        step
        for at, step in enumerate(listed)
        if (step.kind != "todos" or step is todos[0])
        and not (step.kind == "edit" and listed[at - 1 : at] == [step])
    ]
    places: dict[tuple[str, str], deque[int]] = defaultdict(deque)
    for at, step in enumerate(steps):
        places[_identity(step)].append(at)
    replies = [one_line(step.text) for step in steps if step.kind == "say"]
    prose = "\n".join(replies)
    before: dict[int, list[Step]] = defaultdict(list)  # missing steps, by the index of the step they precede
    missing: list[Step] = []
    last = -1
    for step in listed:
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
    # What is left goes at the end, but before a final reply that only a hook has reported.
    ends_in_reply = bool(steps) and steps[-1].kind == "say" and last < len(steps) - 1
    before[len(steps) - ends_in_reply] += missing
    steps[:] = [new for at in range(len(steps) + 1) for new in (*before[at], *steps[at : at + 1])]


def _contradicts(known: Step, listed: Step) -> bool:
    """Whether one run passed and the other failed. Then they are two runs, and a hook was missed."""
    return {known.outcome, listed.outcome} == {"ok", "failed"}


def _identity(step: Step) -> tuple[str, str]:
    return step.kind, one_line(step.text)


def _already_said(text: str, final: list[str], prose: str) -> bool:
    """Whether a stored reply covers this one. A hook may join several, and a transcript may extend the last."""
    return text in prose or any(text.startswith(reply) for reply in final)


def _add_reply(steps: list[Step], reply: Step) -> None:
    """Adds a reply in place of any shorter ones that it contains."""
    text = one_line(reply.text)
    if not any(step.kind == "say" and one_line(step.text) == text for step in steps):
        # Short remarks are in many longer replies by chance.
        parts = [s for s in steps if s.kind == "say" and len(s.text) > 20 and one_line(s.text) in text]
        steps[:] = [*(step for step in steps if step not in parts), reply]


def _add_result(steps: list[Step], step: Step, transcript_came_first: bool, with_output: list[Step]) -> None:
    """Adds a command or tool call. Cursor reports each twice: one hook has the output, the other the exit code."""
    # After an edit, the same command is a new run.
    start = len(steps)
    while start and (transcript_came_first or steps[start - 1].kind != "edit"):
        start -= 1
    same = [other for other in steps[start:] if _identity(other) == _identity(step)]
    undecided = [other for other in same if other.outcome == "unknown"]
    if step.outcome == "unknown":  # the report with the output
        waiting = [other for other in same if not any(other is done for done in with_output)]
        same_run = next((other for other in waiting if other in undecided and not other.detail), None)
        same_run = same_run or (waiting[-1] if waiting else step)
        with_output.append(same_run)
        if same_run is step:
            steps.append(step)
        elif same_run.outcome != "ok":
            same_run.detail = _lines_of(step, same_run)
    elif undecided:  # the report with the exit code, of a run whose output is known
        same_run = undecided[0]
        same_run.detail = step.detail if step.outcome == "ok" else _lines_of(same_run, step)
        same_run.outcome, same_run.exit_code = step.outcome, step.exit_code
    else:
        steps.append(step)


def _lines_of(*accounts: Step) -> str:
    """Joins the distinct lines of output that two reports of one run have."""
    lines = dict.fromkeys(line for account in accounts for line in account.detail.split("\n") if line)
    return "\n".join(list(lines)[:10])
