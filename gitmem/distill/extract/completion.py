"""Tells whether a later chat carried out an open next step."""

from collections.abc import Sequence

from gitmem.distill.extract.evidence import still_failing
from gitmem.distill.extract.exchange import Exchange, exchanges
from gitmem.distill.extract.language import detect, lower
from gitmem.distill.extract.sentences import Sentence, sentences
from gitmem.distill.extract.terms import coverage, terms
from gitmem.distill.extract.wording import is_question
from gitmem.model import MAX_STATEMENT, Turn

_ENOUGH = 0.6


def finishes(step: str, turns: Sequence[Turn]) -> bool:
    """Whether these turns report each part of the step done, and do not then leave it open again."""
    parts = _parts(step[:MAX_STATEMENT])
    wanted = set().union(*parts)
    done: set[str] = set()
    for exchange in exchanges(turns):
        if _leaves_open(exchange, wanted):
            done.clear()
        else:
            done |= _achieved(exchange, wanted)
    return (
        bool(parts)
        and all(coverage(part, done) >= 0.5 for part in parts)
        and coverage(wanted, done) > _ENOUGH
    )


def _parts(step: str) -> list[set[str]]:
    """Return the terms of each thing to do, without its verb: the report of it will use another."""
    language = detect(lower(step))
    label = language.labels["task"].format("")
    pieces = [
        piece
        for sentence in sentences(step.replace("; ", ". "))
        for piece in language.cue("then").split(lower(sentence.text.removeprefix(label)))
    ]
    return [
        found for piece in pieces if (found := terms(language.cue("plain_verb").sub(" ", piece), language))
    ]


def _terms(said: Sequence[Sentence]) -> set[str]:
    return {term for sentence in said for term in terms(sentence.text, sentence.language)}


def _todos(exchange: Exchange, *statuses: str) -> set[str]:
    lists = [step.text for step in exchange.turn.steps if step.kind == "todos"]
    items = lists[-1].splitlines() if lists else []
    return {term for item in items if item.startswith(statuses) for term in terms(item.partition("]")[2])}


def _is_open(sentence: Sentence) -> bool:
    return any(sentence.has(cue) for cue in ("unfinished", "no_help", "blocked"))


def _leaves_open(exchange: Exchange, wanted: set[str]) -> bool:
    if coverage(wanted, _terms([*exchange.user, *exchange.agent])) < 0.3:
        return exchange.user_says("persists", 1)
    owed = _terms([each for each in exchange.agent if each.has("next")])
    if coverage(wanted, owed | _todos(exchange, "[pending]", "[in_progress]")) >= 0.5:
        return True
    stopped = exchange.turn.ended in ("aborted", "error")
    return stopped or still_failing(exchange) is not None or any(map(_is_open, exchange.agent))


def _achieved(exchange: Exchange, wanted: set[str]) -> set[str]:
    reports = [
        each
        for each in exchange.agent
        if (each.has("done") or each.has("changed"))
        and not (is_question(each) or each.has("offer") or each.has("next") or each.has("narration"))
    ]
    passed = [run.text[:300] for run in exchange.runs if run.outcome == "ok"]
    asks = not exchange.user or any(map(is_question, exchange.user))
    only_asked = asks and not (exchange.edits or passed or exchange.orders)
    reports = [] if only_asked else reports
    reports += [each for each in exchange.user if each.has("did_it") and not each.has("negation")]
    # That the tests pass does not say that any were written.
    achieved = {
        t for e in reports for t in terms(e.language.cue("checked").sub(" ", lower(e.text)), e.language)
    }
    achieved |= _todos(exchange, "[completed]")
    if reports and not only_asked:
        # "Done." answers the request, so what was asked for counts as done.
        asked = [each for each in exchange.user if not each.has("negation") and not each.has("later")]
        achieved |= _terms(asked) | terms(" ".join(exchange.edits[:50]))
    return achieved if coverage(wanted, achieved) >= 0.3 else set()
