"""Find, in the agent's reply, the sentences that name a cause and its fix."""

from dataclasses import dataclass

from gitmem.distill.extract.chat import Exchange
from gitmem.distill.extract.prose import Sentence
from gitmem.distill.extract.terms import coverage, terms
from gitmem.distill.extract.wording import is_question, is_redacted, names_something

_GOOD_ENOUGH = 0.5


@dataclass(frozen=True)
class Diagnosis:
    cause: Sentence
    passage: list[Sentence]  # the cause, what completes it, and the fix
    weight: float


def diagnose(exchange: Exchange) -> Diagnosis | None:
    said = exchange.agent
    # A diagnosis that the agent took back within the reply does not count.
    doubted = enumerate(said if exchange.reply_has("retraction") else [])
    start = max((index for index, each in doubted if each.has("retraction")), default=0)
    weights = [(_weight(said, index, exchange.topic), index) for index in range(start, len(said))]
    weight, index = max(weights, default=(0.0, 0))
    if weight < _GOOD_ENOUGH or exchange.is_output(said[index]):
        return None
    passage = _passage(said, index)
    topic = {term for each in passage for term in terms(each.text, each.language)}
    fix = find_fix(said[index + 1 :], topic)
    return Diagnosis(said[index], passage if fix is None or fix in passage else [*passage, fix], weight)


def _passage(said: list[Sentence], index: int) -> list[Sentence]:
    cause = said[index]
    before = said[max(0, index - 1) : index] if cause.without("agent_lead").opens_with("refers_back") else []
    after = [each for each in said[index + 1 : index + 2] if each.line == cause.line or cause.introduces]
    return [*filter(is_plain_claim, before), cause, *filter(is_plain_claim, after)]


def find_fix(said: list[Sentence], topic: set[str]) -> Sentence | None:
    """A sentence that says it is the fix, else the reported change that has most to do with the topic."""
    changes = []
    for index, sentence in enumerate(said[:60]):
        if sentence.has("fix") and is_plain_claim(sentence):
            return sentence
        labelled = index > 0 and _is_label(said[index - 1], "fix_label")
        if (labelled or sentence.has("changed")) and is_plain_claim(sentence):
            changes.append((labelled + len(topic & terms(sentence.text, sentence.language)), -index))
    shared, index = max(changes, default=(0, 0))
    # In a short reply the one change reported is the fix, whatever its words.
    return said[-index] if changes and (shared or not topic or len(said) <= 6) else None


def is_plain_claim(sentence: Sentence) -> bool:
    rest = sentence.without("agent_lead")
    if sentence.form == "heading" or is_question(sentence) or is_redacted(sentence.text):
        return False
    return not sentence.introduces and not rest.has("narration") and len(terms(rest.text, rest.language)) >= 3


def _is_label(sentence: Sentence, cue: str) -> bool:
    is_heading = sentence.form == "heading" or sentence.introduces
    return (
        len(sentence.text) < 45
        and (is_heading or (len(sentence.text.split()) <= 3 and sentence.text[-1].isalpha()))
        and sentence.has(cue)
    )


def _weight(said: list[Sentence], index: int, symptom: set[str]) -> float:
    sentence = said[index]
    weight = _cue_weight(
        sentence, said[index - 1] if index else None, next(iter(said[index + 1 : index + 2]), None)
    )
    if not weight:
        return 0.0
    rest = sentence.without("agent_lead")
    substance = terms(rest.text, rest.language)
    size = len(substance)
    if size < 4 or is_question(sentence) or is_redacted(sentence.text) or rest.has("narration"):
        return 0.0
    weight += 0.1 * names_something(rest) + 0.1 * sentence.has("environment") + 0.05 * (size >= 8)
    explains = sentence.has("reason") or sentence.has("mismatch")
    weight += 0.05 * explains
    # "The problem is that" often only says the symptom back.
    weight += 0.05 * sentence.has("verdict") - 0.15 * (not explains and coverage(substance, symptom) >= 0.4)
    weight -= 0.2 * sentence.has("guess") + 0.3 * sentence.has("slip")
    return round(weight - 0.2 * sentence.introduces, 2)


def _cue_weight(sentence: Sentence, before: Sentence | None, after: Sentence | None) -> float:
    if len(sentence.text) < (25 if sentence.language.spaced else 10):
        return 0.0
    if sentence.has("cause"):
        return 0.55
    if before and _is_label(before, "cause_label"):
        return 0.5
    if before and before.line == sentence.line and before.has("discovery"):
        return 0.45
    # With no cue at all, a claim that the agent at once acts on is its diagnosis.
    if after and after.line == sentence.line and after.has("changed") and not sentence.has("changed"):
        return 0.4
    return 0.35 if sentence.has("mismatch") else 0.0
