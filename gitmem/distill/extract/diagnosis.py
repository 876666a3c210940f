"""Finds, in the agent's reply, the sentences that name a cause and its fix."""

from dataclasses import dataclass
from itertools import dropwhile

from gitmem.distill.extract.exchange import Exchange
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import names_something, names_tool
from gitmem.distill.extract.terms import coverage, terms
from gitmem.distill.extract.wording import is_question, is_redacted

_GOOD_ENOUGH = 0.5
# A sentence with no cue is taken for the answer only near the start of the reply.
_OPENING = 6
_UNANNOUNCED = 20


@dataclass(frozen=True)
class Diagnosis:
    """The agent's explanation of a problem. `weight` says how clearly it is one."""

    cause: Sentence | None
    passage: list[Sentence]  # the cause and what completes it
    fix: Sentence | None
    weight: float


def diagnose(exchange: Exchange) -> Diagnosis | None:
    """Return the reply's clearest explanation, if any is clear enough."""
    said = exchange.explanation
    # A diagnosis that the agent took back within the reply does not count.
    start = max((index for index, each in enumerate(said) if each.has("retraction")), default=0)
    answer = _answer(said) if exchange.reports_trouble or exchange.is_mended else None
    weights = [(_weight(exchange, index, index == answer), index) for index in range(start, len(said))]
    weight, index = max(weights, default=(0.0, 0))
    if weight < _GOOD_ENOUGH or exchange.is_output(said[index]):
        return None
    passage = [each for each in _passage(said, index) if not exchange.is_output(each)]
    if passage[-1].introduces and passage[-1].has("unended"):
        return None
    topic = {term for each in passage for term in terms(each.text, each.language)}
    # The list under "it fails for two reasons:" holds causes, whatever its verbs.
    rest = dropwhile(lambda each: said[index].introduces and each.form == "item", said[index + 1 :])
    fix = find_fix(list(rest), topic)
    if fix and exchange.is_output(fix):
        fix = None
    return Diagnosis(said[index], [each for each in passage if each is not fix], fix, weight)


def _answer(said: list[Sentence]) -> int | None:
    """Return the index of the first claim. Asked about a problem, the agent often explains it unannounced."""
    claims = (index for index, each in enumerate(said[:_OPENING]) if _is_explanation(each))
    return next(claims, None)


def _is_explanation(sentence: Sentence) -> bool:
    rest = sentence.without("agent_lead")
    return is_plain_claim(sentence) and not (
        rest.has("changed") or rest.opens_with("verb") or rest.has("offer") or rest.has("report")
    )


def _passage(said: list[Sentence], index: int) -> list[Sentence]:
    cause = said[index]
    refers = cause.without("agent_lead").opens_with("refers_back") and not cause.has("cause_lead")
    passage = [*filter(_is_explanation, said[max(0, index - 1) : index] if refers else []), cause]
    for each in said[index + 1 : index + 3]:
        listed = each.form == "item" and cause.introduces
        if not (listed or each.line == cause.line) or not _is_explanation(each) or each.has("guess"):
            break
        passage.append(each)
    return passage


def find_fix(said: list[Sentence], topic: set[str]) -> Sentence | None:
    """Return a sentence that says it is the fix, or else the change or advice closest to the topic."""
    changes = []
    for index, sentence in enumerate(said[:40]):
        is_labelled = index > 0 and _is_label(said[index - 1], "fix_label") and not sentence.has("failing")
        if sentence.has("fix") and is_plain_claim(sentence):
            return sentence
        advises = bool(topic) and index < 3 and sentence.without("agent_lead").opens_with("remedy")
        reports = sentence.has("changed") or (bool(topic) and index < 2 and sentence.has("now_so"))
        if (is_labelled or advises or reports) and is_plain_claim(sentence, 2):
            shared = len(topic & terms(sentence.text, sentence.language))
            changes += (
                []
                if sentence.has("probe") or sentence.has("cause_lead")
                else [(is_labelled + advises + shared, -index)]
            )
    shared, index = max(changes, default=(0, 0))
    # In a short reply the one change reported is the fix, whatever its words.
    return said[-index] if changes and (shared or not topic or len(said) <= 6) else None


def is_plain_claim(sentence: Sentence, least_terms: int = 3) -> bool:
    """Whether it states something, and is no heading, question or narration."""
    if sentence.form == "heading" or sentence.introduces or is_redacted(sentence.text):
        return False
    rest = sentence.without("agent_lead")
    if rest.has("narration") or is_question(rest):
        return False
    return len(terms(rest.text, rest.language)) >= least_terms


def _is_label(sentence: Sentence, cue: str) -> bool:
    if len(sentence.text) >= 45:
        return False
    is_heading = sentence.form == "heading" or (sentence.introduces and not sentence.has("narration"))
    return (is_heading or (sentence.text.count(" ") < 3 and sentence.text[-1].isalpha())) and sentence.has(
        cue
    )


def _weight(exchange: Exchange, index: int, is_answer: bool) -> float:
    said = exchange.explanation
    sentence = said[index]
    weight = _cue_weight(said, index, is_answer, index < _UNANNOUNCED or bool(exchange.runs))
    if not weight:
        return 0.0
    rest = sentence.without("agent_lead")
    substance = terms(rest.text, rest.language)
    size = len(substance)
    if (
        size < 4
        or is_question(sentence)
        or is_redacted(sentence.text)
        or rest.has("narration")
        or rest.opens_with("next")
    ):
        return 0.0
    if sentence.introduces and not any(each.form == "item" for each in said[index + 1 : index + 2]):
        weight -= 0.1 + sentence.has("unended")
    weight -= 0.15 * rest.opens_with("report")
    weight += 0.1 * names_something(rest) + 0.05 * (size >= 8) - 0.1 * sentence.introduces
    # How a tool behaves will matter again; a slip in the project's own code will not.
    weight += 0.07 * sentence.has("environment") + 0.08 * names_tool(rest)
    explains = sentence.has("reason") or sentence.has("mismatch") or sentence.has("consequence")
    weight += 0.05 * explains + 0.05 * sentence.has("verdict")
    # "The problem is that" often only says the symptom back.
    weight -= 0.15 * (not explains and coverage(substance, exchange.topic) >= 0.4)
    return round(weight - 0.2 * sentence.has("guess") - 0.3 * sentence.has("slip"), 2)


def _cue_weight(said: list[Sentence], index: int, is_answer: bool, may_be_unannounced: bool) -> float:
    sentence = said[index]
    if len(sentence.text) < (25 if sentence.language.spaced else 10) or sentence.opens_with("narration"):
        return 0.0
    if sentence.has("cause"):
        return 0.55
    before = said[index - 1] if index else None
    if before and _is_label(before, "cause_label"):
        return 0.5
    if before and len(before.text) < 60 and before.has("discovery"):
        return 0.5
    if not may_be_unannounced:
        return 0.0
    if is_answer and not sentence.has("limitation"):
        following = said[index + 1 : index + 5]
        return 0.5 if any(each.has("mending") for each in following) else 0.38
    # With no cue at all, a claim that the agent at once acts on is its diagnosis.
    after = said[index + 1] if index + 1 < len(said) else None
    if after and after.line == sentence.line and after.has("changed") and not sentence.has("changed"):
        return 0.4
    return (0.45 if sentence.has("limitation") else 0.38) if sentence.has("mismatch") else 0.0
