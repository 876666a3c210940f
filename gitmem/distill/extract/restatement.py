"""The agent's own wording of a correction, which is often cleaner than the user's."""

from collections.abc import Iterator, Sequence

from gitmem.distill.extract.diagnosis import is_plain_claim
from gitmem.distill.extract.exchange import Exchange, is_discussion
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import is_lasting, names_something
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import MAX_QUOTE, capitalized, is_question, is_redacted, join, state
from gitmem.model import Finding, Kind


def restated(exchange: Exchange, earlier: Sequence[Exchange]) -> Iterator[Finding]:
    """For a correction in which the user stated nothing that could be kept."""
    if (found := restatement(exchange)) and not is_discussion(exchange, earlier):
        sentence, confidence = found
        rest = sentence.without("agent_lead")
        kind: Kind = "preference" if rest.has("promise") or rest.has("principle") else "fact"
        quote = sentence.text[:MAX_QUOTE]
        yield Finding(kind, join([as_rule(sentence)]), exchange.turn.key, "agent", quote, confidence)


def restatement(exchange: Exchange) -> tuple[Sentence, float] | None:
    """The agent's wording counts only when it answers a correction, in words that the user used."""
    if not exchange.user or not exchange.corrects or exchange.muses:
        return None
    weighed = ((each, _confidence(exchange, each)) for each in exchange.opening)
    return next((each for each in weighed if each[1]), None)


def as_rule(sentence: Sentence) -> str:
    return capitalized(sentence.language.rewrite("promises", state(sentence, "agent_lead")))


def _confidence(exchange: Exchange, sentence: Sentence) -> float:
    rest = sentence.without("agent_lead")
    substance = terms(rest.text, rest.language)
    shared = substance & exchange.topic
    if not shared or is_redacted(rest.text) or is_question(rest):
        return 0.0
    if sentence.has("promise"):
        return 0.0 if exchange.is_output(sentence) else 0.68
    if not is_plain_claim(rest) or rest.has("guess") or rest.has("changed") or rest.has("concession"):
        return 0.0
    # The agent agrees as warmly with a bug report, so a bare claim needs a name and the user's own words.
    specific = len(substance) >= 4 and (is_lasting(rest) or (len(shared) >= 2 and names_something(rest)))
    doubted = rest.has("trouble") or rest.has("apology") or exchange.user_says("trouble", 1)
    is_kept = rest.has("principle") or (specific and not doubted and not rest.has("one_element"))
    return 0.6 if is_kept and not exchange.is_output(sentence) else 0.0
