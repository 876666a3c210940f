"""What commands and later turns show about an attempted fix."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gitmem import patterns
from gitmem.distill.extract.exchange import Exchange
from gitmem.distill.extract.wording import is_question
from gitmem.model import Step
from gitmem.text import shorten

# These fail as a way of answering, or pass whatever state the code is in.
_NO_TEST = patterns.pattern(r"(?:grep|rg|ls|cat|find|which|echo|head|tail|sed|diff|test|cd|pwd|git|gh)\b")
_PREFIX = patterns.pattern(r"^(?:cd \S+ *(?:&&|;) *)+")
_SUFFIX = patterns.pattern(r" 2>&1$")
_RESULT = patterns.pattern(r"\b\d{1,6} (?:tests? )?(?:passed|passing)\b")
_COMPLAINT = patterns.pattern(
    r"error|exception|fatal|not found|denied|cannot|failed|unknown|no such", re.IGNORECASE
)


@dataclass(frozen=True)
class Recovery:
    failed: Step
    passed: Step


def command(step: Step) -> str:
    return _SUFFIX.sub("", _PREFIX.sub("", " ".join(step.text[:500].split())))


def is_check(step: Step) -> bool:
    return step.kind == "run" and not _NO_TEST.match(command(step))


def recovery(exchange: Exchange, earlier: Sequence[Exchange]) -> Recovery | None:
    """A command that failed, and passed for good in this turn after something was changed."""
    failing: dict[str, tuple[Step, int]] = {}
    found: dict[str, Recovery] = {}
    changes = 0
    for each in [*earlier[-3:], exchange] if exchange.runs else []:
        for step in each.turn.steps:
            name = command(step) if is_check(step) else ""
            if name and step.outcome == "failed":
                failing[name] = (step, changes)
                found.pop(name, None)
            elif name in failing and step.outcome == "ok":
                failed, changes_then = failing.pop(name)
                if each is exchange and changes > changes_then:
                    found[name] = Recovery(failed, step)
            elif step.kind == "edit" or (name and step.outcome == "ok"):
                changes += 1
    return next(reversed(found.values()), None)


def still_failing(exchange: Exchange) -> Step | None:
    """A command that failed after the turn's last edit and did not pass again."""
    failing: dict[str, Step] = {}
    for step in exchange.turn.steps:
        if step.kind == "edit":
            failing.clear()
        elif is_check(step) and step.outcome == "failed":
            failing[command(step)] = step
        elif is_check(step) and step.outcome == "ok":
            failing.pop(command(step), None)
    return next(reversed(failing.values()), None)


def verdict(exchange: Exchange, later: Sequence[Exchange]) -> Literal["confirmed", "disproved", ""]:
    """What the user, or the agent on second thoughts, said of this turn's fix."""
    if later and exchange.error and exchange.error == later[0].error:
        return "disproved"
    answers = [each for each in later if each.user]
    for distance, answer in enumerate(answers):
        related = distance == 0 or len(exchange.topic & answer.topic) >= 2
        if related and (
            answer.user_says("persists", 3) or any(each.has("retraction") for each in answer.opening)
        ):
            partly = distance == 0 and _confirms(answer) and not answer.user_says("persists", 1)
            return "confirmed" if partly else "disproved"
        if related and _confirms(answer):
            return "confirmed"
    return ""


def _confirms(answer: Exchange) -> bool:
    return any(
        each.has("works") and not is_question(each) and not each.has("negation") for each in answer.user[:2]
    )


def complaint(step: Step) -> str:
    lines = (line for line in step.detail[:4000].splitlines() if _COMPLAINT.search(line))
    return shorten(" ".join(next(lines, "").removeprefix("E ").split()), 90)


def outcome(step: Step) -> tuple[str, str]:
    """A command and how it ended, in a form that needs no translation."""
    result = _RESULT.search(step.detail[:4000]) if step.outcome == "ok" else None
    code = f"exit {step.exit_code}" if step.exit_code is not None else step.outcome
    return shorten(command(step), 60), result[0] if result else code
