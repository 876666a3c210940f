"""Find, in the agent's reply, the sentences that name a cause and its fix."""

from dataclasses import dataclass

from gitmem.distill.extract.chat import Exchange
from gitmem.distill.extract.prose import Sentence
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import is_question, is_redacted, names_something

_GOOD_ENOUGH = 0.5


@dataclass(frozen=True)
class Diagnosis:
    cause: Sentence
    detail: Sentence | None
    fix: Sentence | None
    weight: float


def diagnose(exchange: Exchange) -> Diagnosis | None:
    said = exchange.agent
    # A diagnosis that the agent took back within the reply does not count.
    start = max((index for index, each in enumerate(said) if each.has("retraction")), default=0)
    weights = [(_weight(said, index), index) for index in range(start, len(said))]
    weight, index = max(weights, default=(0.0, 0))
    if weight < _GOOD_ENOUGH or exchange.is_output(said[index]):
        return None
    fix = find_fix(said[index + 1 :])
    following = said[index + 1] if index + 1 < len(said) else None
    elaborates = following and following is not fix and following.line == said[index].line
    detail = following if following and elaborates and is_plain_claim(following) else None
    return Diagnosis(said[index], detail, fix, weight)


def find_fix(said: list[Sentence]) -> Sentence | None:
    for cue in ("fix", "changed"):
        for index, sentence in enumerate(said):
            labelled = cue == "fix" and index > 0 and _is_label(said[index - 1], "fix_label")
            if (labelled or sentence.has(cue)) and is_plain_claim(sentence):
                return sentence
    return None


def is_plain_claim(sentence: Sentence) -> bool:
    rest = sentence.without("agent_lead")
    if sentence.form == "heading" or is_question(sentence) or is_redacted(sentence.text):
        return False
    introduces = sentence.text.rstrip("*").endswith((":", "："))
    return not introduces and not rest.has("narration") and len(terms(rest.text, rest.language)) >= 3


def _is_label(sentence: Sentence, cue: str) -> bool:
    is_heading = sentence.form == "heading" or sentence.text.rstrip("*").endswith((":", "："))
    return len(sentence.text) < 45 and (is_heading or len(sentence.text) < 20) and sentence.has(cue)


def _weight(said: list[Sentence], index: int) -> float:
    sentence = said[index]
    weight = _cue_weight(sentence, said[index - 1] if index else None)
    if not weight:
        return 0.0
    rest = sentence.without("agent_lead")
    size = len(terms(rest.text, rest.language))
    if size < 4 or is_question(sentence) or is_redacted(sentence.text) or rest.has("narration"):
        return 0.0
    weight += 0.1 * names_something(rest) + 0.1 * sentence.has("environment") + 0.05 * (size >= 8)
    weight += 0.05 * (sentence.has("reason") or sentence.has("mismatch"))
    weight -= 0.2 * sentence.has("guess") + 0.3 * sentence.has("slip")
    return round(weight - 0.2 * sentence.text.rstrip("*").endswith((":", "：")), 2)


def _cue_weight(sentence: Sentence, before: Sentence | None) -> float:
    if sentence.has("cause"):
        return 0.55
    if before and _is_label(before, "cause_label"):
        return 0.5
    if before and before.line == sentence.line and before.has("discovery"):
        return 0.45
    return 0.35 if sentence.has("mismatch") else 0.0
