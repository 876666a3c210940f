"""Lessons: what failed, what worked, and the evidence."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from gitmem.distill.extract import evidence
from gitmem.distill.extract.chat import Exchange
from gitmem.distill.extract.diagnosis import Diagnosis, diagnose, find_fix, is_plain_claim
from gitmem.distill.extract.language import Language, english
from gitmem.distill.extract.prose import Sentence
from gitmem.distill.extract.terms import coverage, terms
from gitmem.distill.extract.wording import MAX_QUOTE, is_question, is_redacted, join, shorten, state
from gitmem.model import MAX_STATEMENT, Evidence, Finding, Step

# Without a passing run or the user's word, a diagnosis must be this clear to be kept at all.
_CLEAR = 0.7
_CLEAR_WHEN_ASKED = 0.65
_UNPROVEN = 0.6


def lessons(exchange: Exchange, earlier: Sequence[Exchange], later: Sequence[Exchange]) -> Iterator[Finding]:
    recovery = evidence.recovery(exchange, earlier)
    failed = any(run.outcome == "failed" for run in exchange.runs)
    if not (recovery or failed or exchange.reports_trouble or exchange.explains):
        return
    failing = None if recovery else evidence.still_failing(exchange)
    yield from _dead_end(exchange, earlier, failing)
    verdict = evidence.verdict(exchange, later)
    if verdict == "disproved" or (exchange.edits and failing):
        return
    found = list(_fix(exchange, earlier, recovery, confirmed=verdict == "confirmed"))
    yield from found or _other_command(exchange)


def _fix(
    exchange: Exchange, earlier: Sequence[Exchange], recovery: evidence.Recovery | None, confirmed: bool
) -> Iterator[Finding]:
    diagnosis, symptom = diagnose(exchange), _symptom(exchange, earlier)
    if diagnosis is None and (recovery or confirmed) and symptom:
        fix = find_fix(exchange.agent, set())
        diagnosis = Diagnosis(fix, [fix], 0.5) if fix and not fix.has("slip") else None
    if diagnosis is None or not (recovery or confirmed or _is_clear(diagnosis, exchange)):
        return
    shown: Evidence = "proven" if recovery else "confirmed" if confirmed else ""
    confidence = 0.9 if recovery else 0.78 if confirmed else _UNPROVEN
    text = _fix_text(diagnosis, symptom, recovery)
    yield _lesson(exchange, text, diagnosis.cause.text, confidence, shown)


def _is_clear(diagnosis: Diagnosis, exchange: Exchange) -> bool:
    if exchange.user_says("musing", 2) and not exchange.edits:
        return False
    return diagnosis.weight >= (_CLEAR_WHEN_ASKED if exchange.reports_trouble else _CLEAR)


def _fix_text(diagnosis: Diagnosis, symptom: str, recovery: evidence.Recovery | None) -> str:
    labels = diagnosis.cause.language.labels
    proof = f"{labels['proof']} {evidence.outcome(recovery.passed)}." if recovery else ""
    parts = [state(each, "agent_lead").removeprefix(f"{labels['problem']} ") for each in diagnosis.passage]
    room = MAX_STATEMENT - len(proof) - 1
    if len(parts) > 2 and len(" ".join(parts)) > room:
        # The fix matters more than a second sentence about the cause.
        parts = [parts[0], parts[-1]] if diagnosis.passage[0] is diagnosis.cause else parts
    if symptom and len(symptom) + len(" ".join(parts)) < room - 20:
        parts.insert(0, f"{labels['problem']} {symptom}")
    return join([join(parts, room), proof])


def _dead_end(exchange: Exchange, earlier: Sequence[Exchange], failing: Step | None) -> Iterator[Finding]:
    if not (failing or exchange.reply_has("no_help")):
        return
    said = exchange.agent
    # A failing run condemns an edit only when the edit was meant to mend something.
    failing = failing if exchange.edits and exchange.reports_trouble else None
    for index, sentence in enumerate(said):
        if not (sentence.has("no_help") or (failing and sentence.has("changed"))) or not is_plain_claim(
            sentence
        ):
            continue
        tried = [sentence] if sentence.has("changed") else [e for e in said[:index][-1:] if e.has("changed")]
        if not tried and not sentence.has("reason"):
            continue
        why = [each for each in said[index + 1 : index + 2] if each.has("reason") or each.has("no_help")]
        parts = [state(each, "agent_lead") for each in [*tried, sentence, *filter(is_plain_claim, why)]]
        yield _warning(exchange, sentence, parts, _symptom(exchange, earlier), failing)
        return


def _warning(
    exchange: Exchange, sentence: Sentence, parts: list[str], symptom: str, failing: Step | None
) -> Finding:
    labels = sentence.language.labels
    proof = f"{labels['disproof']} {evidence.outcome(failing)}." if failing else ""
    problem = f"{labels['problem']} {symptom}" if symptom else ""
    body = join([labels["dead_end"], *parts, problem], MAX_STATEMENT - len(proof) - 1)
    shown = any(run.outcome == "failed" for run in exchange.runs)
    return _lesson(exchange, join([body, proof]), sentence.text, 0.8 if shown else _UNPROVEN, "failed")


def _other_command(exchange: Exchange) -> Iterator[Finding]:
    """A command that failed, and at once a variant of it that worked."""
    acts = [step for step in exchange.turn.steps if step.kind == "edit" or evidence.is_check(step)]
    passed = {evidence.command(run) for run in exchange.runs if run.outcome == "ok"}
    for first, second in pairwise(acts):
        if (first.outcome, second.outcome, second.kind) != ("failed", "ok", "run"):
            continue
        bad, good, why = evidence.command(first), evidence.command(second), evidence.complaint(first)
        alike = coverage(terms(bad, english()), terms(good, english())) >= 0.6
        # A narrower run of failing tests also passes, and teaches nothing.
        if not alike or bad in passed or not english().cue("unusable").search(why.lower()):
            continue
        anchor = exchange.agent[-1:] or exchange.user[:1]
        text = _language(exchange).labels["other_command"].format(bad=bad[:120], good=good[:120], why=why)
        if anchor and not is_redacted(text):
            yield _lesson(exchange, shorten(text, MAX_STATEMENT), anchor[0].text, 0.75, "proven")
            return


def _language(exchange: Exchange) -> Language:
    return exchange.user[0].language if exchange.user else english()


def _symptom(exchange: Exchange, earlier: Sequence[Exchange]) -> str:
    """The problem as the user put it, looking back past "still broken"."""
    for each in [exchange, *reversed(earlier[-3:])]:
        for sentence in each.user[:4]:
            rest = sentence.without("lead").without("request").without("repair")
            if sentence.has("trouble") and not sentence.has("persists") and _is_telling(rest):
                return state(rest)
        if not each.user_says("persists"):
            break
    return ""


def _is_telling(symptom: Sentence) -> bool:
    if is_question(symptom) or symptom.opens_with("verb"):
        return False
    if (
        len(symptom.text) > 140
        or is_redacted(symptom.text)
        or symptom.has("pointing")
        or symptom.has("chore")
    ):
        return False
    return len(terms(symptom.language.cue("vague").sub("", symptom.text.lower()), symptom.language)) >= 2


def _lesson(exchange: Exchange, text: str, quote: str, confidence: float, shown: Evidence) -> Finding:
    key, paths = exchange.turn.key, exchange.edits[:5]
    return Finding("lesson", text, key, "agent", quote[:MAX_QUOTE], confidence, evidence=shown, paths=paths)
