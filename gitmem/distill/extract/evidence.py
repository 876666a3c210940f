"""Reads a problem's symptom, and what commands and later turns show about an attempt to fix it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gitmem import failures, patterns
from gitmem.distill.extract.exchange import Exchange
from gitmem.distill.extract.language import detect, lower
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import is_question, is_redacted, join, state
from gitmem.model import Step
from gitmem.text import one_line, shorten

_RESULT = patterns.pattern(r"\b\d{1,6} (?:tests? )?(?:passed|passing)\b")
_INSTRUCTING = ("standing", "remember", "notice", "rule", "decided", "prohibition", "everywhere", "choice")


@dataclass(frozen=True)
class Proof:
    """A run that failed, and the run of the same command that passed after a change."""

    failed: Step
    passed: Step


def command(step: Step) -> str:
    return failures.plain_command(step.text)


def is_check(step: Step) -> bool:
    return step.kind == "run" and failures.is_check(step.text)


def proof(exchange: Exchange, earlier: Sequence[Exchange]) -> Proof | None:
    """Return the last command that had failed, and passed for good in this turn after something was changed."""
    turns = [*earlier[-failures.MOST_TURNS_TO_FIX :], exchange] if exchange.runs else []
    steps = [
        (at, step)
        for at, each in enumerate(turns)
        for step in each.turn.steps
        if step.kind in ("run", "edit")
    ]
    actions = [
        failures.Action(at, step.text if step.kind == "run" else "", step.outcome) for at, step in steps
    ]
    found = [each for each in failures.recoveries(actions) if actions[each.passed].turn == len(turns) - 1]
    return Proof(steps[found[-1].failures[-1]][1], steps[found[-1].passed][1]) if found else None


def still_failing(exchange: Exchange) -> Step | None:
    """Return a command that failed after the turn's last edit and did not pass again."""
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
    """Return what the user, or the agent on second thoughts, said of this turn's fix."""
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
    """Return the line of a failed run's output that says why it failed."""
    return shorten(one_line(failures.printed_error(step.detail[:4000])), 90)


def outcome(step: Step) -> tuple[str, str]:
    """Return a command and how it ended, in a form that needs no translation."""
    result = _RESULT.search(step.detail[:4000]) if step.outcome == "ok" else None
    code = f"exit {step.exit_code}" if step.exit_code is not None else step.outcome
    return shorten(command(step), 60), result[0] if result else code


def symptom(exchange: Exchange, earlier: Sequence[Exchange]) -> str:
    """Return the problem as the user put it or pasted it, looking back past "still broken"."""
    for each in [exchange, *reversed(earlier[-3:])]:
        for sentence in each.user[:4]:
            rest = sentence.without("lead").without("request").without("repair").without("seeing")
            if sentence.has("symptom") and not sentence.has("persists") and _is_informative(rest):
                return join([state(rest)])
        if error := quotable(each.error):
            return f"`{error}`{'.' if not each.user or each.user[0].language.spaced else '。'}"
        if not each.user_says("persists"):
            break
    return ""


def quotable(output: str) -> str:
    """Return a line of output, unless it instructs: a tool must not get a rule into memory as a quotation."""
    text = one_line(output[:300].replace("`", "'"))
    lowered = lower(text)
    language = detect(lowered)
    clauses = re.split(r"[:.;!] ", lowered)
    instructs = any(language.cue(cue).search(clause) for clause in clauses for cue in _INSTRUCTING)
    return "" if instructs or is_redacted(text) else shorten(text, 100)


def _is_informative(said: Sentence) -> bool:
    if len(said.text) > 140 or is_redacted(said.text) or is_question(said) or said.opens_with("verb"):
        return False
    leans = said.introduces or any(map(said.has, ("pointing", "chore", "first_person")))
    return not leans and len(terms(said.language.cue("vague").sub("", said.text.lower()), said.language)) >= 2
