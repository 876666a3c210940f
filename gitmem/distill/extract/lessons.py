"""Finds lessons: what failed, what worked, and the evidence for it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from gitmem.distill.extract import evidence
from gitmem.distill.extract.diagnosis import Diagnosis, diagnose, find_fix, is_plain_claim
from gitmem.distill.extract.evidence import quotable, symptom
from gitmem.distill.extract.exchange import Exchange, is_discussion
from gitmem.distill.extract.language import Language, english, lower
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import names_tool
from gitmem.distill.extract.terms import coverage, terms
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

# Without a passing run or the user's word, a diagnosis must be this clear to be kept at all. It is indexed by how
# many of these hold: the user reported a problem, the agent gave a fix, the cause is in a tool or the environment.
_CLEAR = (0.85, 0.72, 0.62, 0.55)
_UNPROVEN = 0.6
_SHORT_REPLY = 1200


def lessons(exchange: Exchange, earlier: Sequence[Exchange], later: Sequence[Exchange]) -> Iterator[Finding]:
    """Yield a turn's dead end and its fix. A fix that later turns disproved is left out."""
    recovery = evidence.proof(exchange, earlier)
    failed = any(run.outcome == "failed" for run in exchange.runs)
    if not exchange.turn.steps or (
        not (exchange.runs or exchange.edits) and is_discussion(exchange, earlier)
    ):
        return
    if not (recovery or failed or exchange.reports_trouble or exchange.explains or exchange.is_mended):
        return
    failing = None if recovery else evidence.still_failing(exchange)
    yield from _dead_end(exchange, earlier, failing)
    verdict = evidence.verdict(exchange, later)
    if verdict == "disproved" or (exchange.edits and failing):
        return
    found = list(_fix(exchange, earlier, recovery, confirmed=verdict == "confirmed"))
    yield from found or _other_command(exchange)


def _fix(
    exchange: Exchange, earlier: Sequence[Exchange], recovery: evidence.Proof | None, confirmed: bool
) -> Iterator[Finding]:
    diagnosis = diagnose(exchange)
    if not (recovery or confirmed or (diagnosis and _is_clear(diagnosis, exchange))):
        return
    problem = symptom(exchange, earlier)
    if diagnosis is None:
        fix = find_fix(exchange.agent, set()) if problem else None
        if fix is None or exchange.reply_has("slip") or exchange.is_output(fix):
            return
        diagnosis = Diagnosis(None, [], fix, 0.5)
    anchor = diagnosis.cause or diagnosis.fix
    assert anchor
    shown: Evidence = "proven" if recovery else "confirmed" if confirmed else ""
    confidence = 0.9 if recovery else _UNPROVEN
    if shown == "confirmed":
        confidence = 0.78 if _will_recur(diagnosis, exchange) else 0.68
    text = _fix_text(diagnosis, problem, recovery, anchor.language)
    cause = _part_of(text, next(iter(_causes(diagnosis.passage)), ""))
    fix_text = _part_of(text, _account(diagnosis.fix, "fix_lead")) if diagnosis.fix else ""
    yield replace(_lesson(exchange, text, anchor.text, confidence, shown), cause=cause, fix=fix_text)


def _part_of(text: str, sentence: str) -> str:
    """Return a sentence as the lesson's text has it, without its full stop. Empty if there was no room for it."""
    wanted = lower(sentence.rstrip(".。:："))
    start = lower(text).find(wanted)
    return text[start : start + len(wanted)] if start >= 0 else ""


def _is_clear(diagnosis: Diagnosis, exchange: Exchange) -> bool:
    signs = exchange.reports_trouble + (diagnosis.fix is not None) + _is_about_tools(diagnosis)
    return diagnosis.weight >= _CLEAR[signs]


def _is_about_tools(diagnosis: Diagnosis) -> bool:
    said = diagnosis.passage or filter(None, [diagnosis.fix])
    return any(names_tool(each) or each.has("environment") for each in said)


def _will_recur(diagnosis: Diagnosis, exchange: Exchange) -> bool:
    """Whether a later chat may need this fix. "It works" is also said of features and one-off repairs."""
    if len(exchange.reply) <= _SHORT_REPLY:
        return diagnosis.cause is not None and (_is_about_tools(diagnosis) or diagnosis.fix is not None)
    # After a long hunt, a sentence with a faint cue is seldom the whole story.
    is_sure = exchange.reports_trouble and diagnosis.weight >= _CLEAR[1]
    return is_sure and _is_about_tools(diagnosis)


def _fix_text(diagnosis: Diagnosis, problem: str, recovery: evidence.Proof | None, language: Language) -> str:
    """Put symptom, cause, fix and proof into one statement. The symptom goes first if room is short."""
    proof = language.labels["proof"].format(*evidence.outcome(recovery.passed)) if recovery else ""
    fix = _account(diagnosis.fix, "fix_lead") if diagnosis.fix else ""
    if diagnosis.fix and not diagnosis.fix.without("agent_lead").without("fix_lead").opens_with("fix"):
        fix = labelled("fix", fix, language)
    causes = _causes(diagnosis.passage)
    room = MAX_STATEMENT - len(proof) - 2
    fix = shorten(capitalized(fix), max(room - len("".join(causes[:1])), 160))
    room -= len(fix)
    problem = labelled("problem", problem, language)
    if len(problem) + len(" ".join(causes[:2])) > room - 12:
        problem = ""
    if problem and causes and not _without_lead(diagnosis.passage[0], "cause_lead").has("cause"):
        causes[0] = labelled("cause", causes[0], language)
    return join([join([problem, *map(capitalized, causes)], room), fix, proof])


def _causes(passage: list[Sentence]) -> list[str]:
    """Word a cause as one statement a sentence, except that "it fails because:" runs on into its list."""
    causes: list[str] = []
    for before, sentence in zip([None, *passage], passage, strict=False):
        text = _account(sentence, "cause_lead")
        if before and before.introduces:
            start = causes.pop()
            text = f"{start.rstrip(':') if before.has('unended') else start} {uncapitalized(text, before.language)}"
        causes.append(text)
    return causes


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
    shown = any(run.outcome == "failed" for run in exchange.runs)
    return _lesson(exchange, join([tried, proof]), sentence.text, 0.8 if shown else _UNPROVEN, "failed")


def _other_command(exchange: Exchange) -> Iterator[Finding]:
    """Yield a lesson if a command failed, and a variant of it then worked at once."""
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
        why = quotable(why) or evidence.outcome(first)[1]
        text = _language(exchange).labels["other_command"].format(bad=bad[:120], good=good[:120], why=why)
        if anchor and not is_redacted(text):
            text = shorten(text, MAX_STATEMENT)
            lesson = _lesson(exchange, text, anchor[0].text, 0.75, "proven")
            yield replace(lesson, cause=_part_of(text, why), fix=_part_of(text, f"`{good}`"))
            return


def _language(exchange: Exchange) -> Language:
    return exchange.user[0].language if exchange.user else english()


def _lesson(exchange: Exchange, text: str, quote: str, confidence: float, shown: Evidence) -> Finding:
    key, paths = exchange.turn.key, exchange.edits[:5]
    return Finding("lesson", text, key, "agent", quote[:MAX_QUOTE], confidence, evidence=shown, paths=paths)
