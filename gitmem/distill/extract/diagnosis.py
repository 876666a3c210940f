"""Finds, in the agent's reply, the sentences that name a cause and its fix."""

from dataclasses import dataclass
from itertools import dropwhile

from gitmem.distill.extract.exchange import Exchange
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import is_question, is_redacted

# A sentence with no cue is taken for the answer only near the start of the reply.
_OPENING, _UNANNOUNCED = 6, 20


@dataclass(frozen=True)
class Diagnosis:
    """The agent's explanation of a problem."""

    cause: Sentence | None
    passage: list[Sentence]  # the cause and what completes it
    fix: Sentence | None
    is_announced: bool = False  # the agent called it the cause


def diagnose(exchange: Exchange) -> Diagnosis | None:
    """Return the reply's clearest explanation, if any is clear enough."""
    said = exchange.agent
    # A diagnosis that the agent took back within the reply does not count.
    start = max((index for index, each in enumerate(said) if each.has("retraction")), default=0)
    answer = _answer(said) if exchange.reports_trouble else None
    named = [index for index in range(start, len(said)) if _names_cause(said, index)]
    limits = [index for index, each in enumerate(said[:_UNANNOUNCED]) if each.has("limitation")]
    candidates = [index for index in [*named, *limits, answer] if index is not None and index >= start]
    clear = [index for index in candidates if _is_clear(said, index) and not exchange.is_output(said[index])]
    if not clear:
        return None
    # Of several, a sure one is best, and then the last: first diagnoses are often wrong.
    index = max(clear, key=lambda at: (at in named, not said[at].has("guess"), at))
    passage = [each for each in _passage(said, index) if not exchange.is_output(each)]
    topic = {term for each in passage for term in terms(each.text, each.language)}
    # The list under "it fails for two reasons:" holds causes, whatever its verbs.
    rest = dropwhile(lambda each: said[index].introduces and each.form == "item", said[index + 1 :])
    fix = find_fix(list(rest), topic)
    if fix and exchange.is_output(fix):
        fix = None
    return Diagnosis(said[index], [each for each in passage if each is not fix], fix, index in named)


def _answer(said: list[Sentence]) -> int | None:
    """Return the index of the first claim. Asked about a problem, the agent often explains it unannounced."""
    claims = (index for index, each in enumerate(said[:_OPENING]) if _is_explanation(each))
    return next(claims, None)


def _is_explanation(sentence: Sentence) -> bool:
    rest = sentence.without("agent_lead")
    return is_plain_claim(sentence) and not (
        rest.has("changed") or rest.opens_with("verb") or rest.has("offer")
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
    """Return a sentence that says it is the fix, or else the first change that bears on the topic."""
    changes = []
    for index, sentence in enumerate(said[:40]):
        if sentence.has("fix") and is_plain_claim(sentence):
            return sentence
        is_labelled = index > 0 and _is_label(said[index - 1], "fix_label")
        reports = sentence.has("changed") or (bool(topic) and index < 2 and sentence.has("now_so"))
        # "I added a guard:" runs on into its code, and is whole without it.
        claim = sentence.part(0, -1) if sentence.introduces and reports else sentence
        is_aside = sentence.has("incidental") or sentence.has("cause_lead")
        if (is_labelled or reports) and is_plain_claim(claim, 2) and not is_aside:
            changes.append((is_labelled or bool(topic & terms(claim.text, claim.language)), claim))
    # In a short reply the one change reported is the fix, whatever its words.
    only = changes[0][1] if changes and (not topic or len(said) <= 6) else None
    return next((claim for bears, claim in changes if bears), only)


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


def _names_cause(said: list[Sentence], index: int) -> bool:
    """Whether a sentence says that it gives the cause, or follows words that announce one."""
    before = said[index - 1] if index else None
    return bool(before and _is_label(before, "cause_label")) or said[index].has("cause")


def _is_clear(said: list[Sentence], index: int) -> bool:
    """Whether it is a whole claim, and about more than a slip that will not happen again."""
    sentence = said[index]
    rest = sentence.without("agent_lead")
    if sentence.introduces and not any(each.form == "item" for each in said[index + 1 : index + 2]):
        return False
    if is_question(sentence) or is_redacted(rest.text) or rest.has("narration") or rest.opens_with("next"):
        return False
    return len(terms(rest.text, rest.language)) >= 4 and not rest.has("slip")
