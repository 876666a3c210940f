"""Finds lessons: what failed, what worked, and the evidence for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from gitmem import failures, patterns
from gitmem.distill.extract import evidence
from gitmem.distill.extract.diagnosis import Diagnosis, diagnose, find_fix, is_plain_claim
from gitmem.distill.extract.evidence import quotable, symptom
from gitmem.distill.extract.exchange import Exchange
from gitmem.distill.extract.language import Language, english, lower
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import names_tool
from gitmem.distill.extract.terms import coverage, terms
from gitmem.distill.extract.trust import UNSURE, stands_alone
from gitmem.distill.extract.wording import (
    MAX_QUOTE,
    account,
    capitalized,
    is_redacted,
    join,
    labelled,
    uncapitalized,
)
from gitmem.model import MAX_STATEMENT, Evidence, Finding, Step
from gitmem.text import shorten

_PROVEN, _DEAD_END = 0.9, 0.8
UNPROVEN = "no failing and passing runs prove it"
FRAGMENT = "it is a fragment of the agent's reply"
# A command that chains others or names an address may have been dictated by the error itself.
_UNSAFE = patterns.pattern(r"[|;&<>`]|\$\(|://")


def lessons(exchange: Exchange, earlier: Sequence[Exchange], later: Sequence[Exchange]) -> Iterator[Finding]:
    """Yield a turn's dead end and its fix. A fix that later turns disproved is left out."""
    recovery = evidence.proof(exchange, earlier)
    failed = any(run.outcome == "failed" for run in exchange.runs)
    if not exchange.turn.steps:
        return
    if other := _other_command(exchange, earlier):
        yield other
    if not (recovery or failed or exchange.reports_trouble or exchange.explains):
        return
    failing = None if recovery else evidence.still_failing(exchange)
    yield from _dead_end(exchange, earlier, failing)
    verdict = evidence.verdict(exchange, later)
    if verdict == "disproved" or (exchange.edits and failing):
        return
    if recovery or not other:
        yield from _fix(exchange, earlier, recovery, confirmed=verdict == "confirmed")


def _fix(
    exchange: Exchange, earlier: Sequence[Exchange], recovery: evidence.Proof | None, confirmed: bool
) -> Iterator[Finding]:
    diagnosis = diagnose(exchange)
    if not (recovery or confirmed or (diagnosis and _may_recur(diagnosis, exchange))):
        return
    problem = symptom(exchange, earlier)
    if diagnosis is None:
        fix = find_fix(exchange.agent, set()) if problem else None
        if fix is None or exchange.reply_has("slip") or exchange.is_output(fix):
            return
        diagnosis = Diagnosis(None, [], fix)
    anchor = diagnosis.cause or diagnosis.fix
    assert anchor
    shown: Evidence = "proven" if recovery else "confirmed" if confirmed else ""
    if recovery and diagnosis.cause and diagnosis.fix and diagnosis.fix.form == "item":
        diagnosis = replace(diagnosis, fix=None)  # which bullet of a summary was the fix is a guess
    why = UNPROVEN if not recovery else "" if _is_whole(diagnosis, problem) else FRAGMENT
    text = _fix_text(diagnosis, problem, recovery, anchor.language)
    cause = _part_of(text, _account(diagnosis.passage[0], "cause_lead")) if diagnosis.passage else ""
    fix_text = _part_of(text, _account(diagnosis.fix, "fix_lead")) if diagnosis.fix else ""
    yield replace(_lesson(exchange, text, anchor.text, why, shown), cause=cause, fix=fix_text)


def _part_of(text: str, sentence: str) -> str:
    """Return a sentence as the lesson's text has it, without its full stop. Empty if there was no room for it."""
    wanted = lower(sentence.rstrip(".。:："))
    start = lower(text).find(wanted)
    return text[start : start + len(wanted)] if start >= 0 else ""


def _may_recur(diagnosis: Diagnosis, exchange: Exchange) -> bool:
    """Whether a cause that nothing confirms is worth keeping. How a tool behaves will matter again."""
    signs = diagnosis.is_announced + exchange.reports_trouble + (diagnosis.fix is not None)
    return signs + any(map(names_tool, diagnosis.passage)) >= 2


def _is_whole(diagnosis: Diagnosis, problem: str) -> bool:
    """Whether the sentences of a proven lesson can be read without the reply that they come from."""
    first = next(iter(diagnosis.passage), diagnosis.fix)
    if first is None or first.has("guess") or (first.form == "item" and not first.has("cause_lead")):
        return False
    # After a symptom, "it" has its noun.
    return bool(problem) or stands_alone(_without_lead(first, "cause_lead"))


def _fix_text(diagnosis: Diagnosis, problem: str, recovery: evidence.Proof | None, language: Language) -> str:
    """Put symptom, cause, fix and proof into one statement. The symptom goes first if room is short."""
    proof = language.labels["proof"].format(*evidence.outcome(recovery.passed)) if recovery else ""
    fix = _account(diagnosis.fix, "fix_lead") if diagnosis.fix else ""
    if diagnosis.fix and not diagnosis.fix.without("agent_lead").without("fix_lead").opens_with("fix"):
        fix = labelled("fix", fix, language)
    causes = [_account(each, "cause_lead") for each in diagnosis.passage]
    room = MAX_STATEMENT - len(proof) - 2
    fix = shorten(capitalized(fix), max(room - len("".join(causes[:1])), 160))
    room -= len(fix)
    problem = labelled("problem", problem, language)
    if len(problem) + len(" ".join(causes[:2])) > room - 12:
        problem = ""
    if problem and causes and not _without_lead(diagnosis.passage[0], "cause_lead").has("cause"):
        causes[0] = labelled("cause", causes[0], language)
    return join([join([problem, *map(capitalized, causes)], room), fix, proof])


def _without_lead(sentence: Sentence, lead: str) -> Sentence:
    """Remove "the problem is that" and the like."""
    return sentence.part(0).without("agent_lead").without(lead)


def _account(sentence: Sentence, lead: str = "agent_lead") -> str:
    return account(_without_lead(sentence, lead))


def _dead_end(exchange: Exchange, earlier: Sequence[Exchange], failing: Step | None) -> Iterator[Finding]:
    if not (failing or exchange.reply_has("no_help")):
        return
    said = exchange.agent
    # A failing run condemns an edit only when the edit was meant to mend something.
    failing = failing if exchange.edits and exchange.reports_trouble else None
    for index, sentence in enumerate(said):
        condemned = sentence.has("no_help") or (failing and sentence.has("changed"))
        if not condemned or not is_plain_claim(sentence):
            continue
        tried = [] if sentence.has("changed") else [e for e in said[:index][-1:] if e.has("changed")]
        if not (tried or sentence.has("changed") or sentence.has("reason")) or exchange.is_output(sentence):
            continue
        why = [each for each in said[index + 1 : index + 2] if each.has("reason") or each.has("no_help")]
        parts = [_account(each) for each in [*tried, sentence, *filter(is_plain_claim, why)]]
        yield _warning(exchange, sentence, parts, symptom(exchange, earlier), failing)
        return


def _warning(
    exchange: Exchange, sentence: Sentence, parts: list[str], problem: str, failing: Step | None
) -> Finding:
    language = sentence.language
    proof = language.labels["disproof"].format(*evidence.outcome(failing)) if failing else ""
    parts[1:] = map(capitalized, parts[1:])
    tried = labelled("dead_end", join(parts, MAX_STATEMENT - len(proof) - 50), language)
    problem = uncapitalized(problem, language).rstrip(".。")
    if problem and len(tried) + len(problem) + len(proof) < MAX_STATEMENT - 10:
        colon = max(tried.find(":", 0, 50), 0) or tried.find("：")
        tried = f"{tried[:colon].rstrip()} ({problem}){tried[colon:]}"
    # A run may also fail because the work is only half done, so the agent must have given the attempt up.
    is_shown = any(run.outcome == "failed" for run in exchange.runs) and exchange.reply_has("no_help")
    is_whole = sentence.form != "item" and (len(parts) > 1 or stands_alone(sentence))
    why = UNPROVEN if not is_shown else "" if is_whole else FRAGMENT
    return _lesson(exchange, join([tried, proof]), sentence.text, why, "failed")


def _other_command(exchange: Exchange, earlier: Sequence[Exchange]) -> Finding | None:
    """Return a lesson if a command failed, here or in the turns before, and a variant of it worked next."""
    turns = [*earlier[-failures.MOST_TURNS_TO_FIX :], exchange] if exchange.runs else []
    acts = [
        step for each in turns for step in each.turn.steps if step.kind == "edit" or evidence.is_check(step)
    ]
    passed = {evidence.command(step) for step in acts if step.outcome == "ok"}
    own = set(map(id, exchange.runs))
    for first, second in pairwise(acts):
        if (first.outcome, second.outcome) != ("failed", "ok") or id(second) not in own:
            continue
        bad, good, why = evidence.command(first), evidence.command(second), evidence.complaint(first)
        # A narrower run of failing tests also passes, and teaches nothing.
        is_unusable = english().cue("unusable").search(why.lower())
        alike = is_unusable and coverage(terms(bad, english()), terms(good, english())) >= 0.5
        if bad in passed or not (alike or good.endswith(f" {bad}")) or _UNSAFE.search(good):
            continue
        anchor = exchange.agent[-1:] or exchange.user[:1]
        why = quotable(why) or evidence.outcome(first)[1]
        language = exchange.user[0].language if exchange.user else english()
        text = language.labels["other_command"].format(bad=bad, good=good, why=why)
        if anchor and not is_redacted(text) and len(text) <= MAX_STATEMENT:
            lesson = _lesson(exchange, text, anchor[0].text, "", "proven")
            return replace(lesson, cause=_part_of(text, why), fix=_part_of(text, f"`{good}`"))
    return None


def _lesson(exchange: Exchange, text: str, quote: str, why: str, shown: Evidence) -> Finding:
    """Make a lesson, which is unsure if there is a reason `why`."""
    key, paths = exchange.turn.key, exchange.edits[:5]
    confidence = UNSURE if why else _DEAD_END if shown == "failed" else _PROVEN
    return Finding(
        "lesson", text, key, "agent", quote[:MAX_QUOTE], confidence, evidence=shown, paths=paths, reason=why
    )
