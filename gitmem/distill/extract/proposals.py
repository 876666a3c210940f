"""Decisions that the agent put into words: a proposal that the user took, a correction that it restated."""

import re
from collections.abc import Iterator, Sequence

from gitmem.distill.extract.chat import Exchange
from gitmem.distill.extract.diagnosis import is_plain_claim
from gitmem.distill.extract.prose import Sentence
from gitmem.distill.extract.statements import corrects
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import MAX_QUOTE, is_question, is_redacted, join, names_something, state
from gitmem.model import Finding, Kind


def accepted(exchange: Exchange, earlier: Sequence[Exchange]) -> Iterator[Finding]:
    if not earlier or not 0 < len(exchange.user) <= 2:
        return
    answer = exchange.user[0]
    if is_question(answer) or answer.has("objection"):
        return
    proposal, confidence = _picked(answer, earlier[-1]), 0.72
    if not proposal and answer.has("assent") and len(terms(answer.text, answer.language)) <= 2:
        proposal, confidence = _recommended(earlier[-1]), 0.7
    if proposal and not is_redacted(proposal):
        quote = answer.text[:MAX_QUOTE]
        yield Finding(
            "decision", proposal, exchange.turn.key, "user", quote, confidence, paths=exchange.edits[:5]
        )


def restated(exchange: Exchange) -> Iterator[Finding]:
    """The agent's wording counts only when it answers a correction, in words that the user used."""
    if not exchange.user or not corrects(exchange) or exchange.user_says("musing"):
        return
    for sentence in exchange.opening:
        rest = sentence.without("agent_lead")
        if confidence := _as_restatement(exchange, sentence, rest):
            kind: Kind = "preference" if rest.has("promise") or rest.has("principle") else "fact"
            quote = sentence.text[:MAX_QUOTE]
            yield Finding(kind, join([state(rest)]), exchange.turn.key, "agent", quote, confidence)
            return


def _as_restatement(exchange: Exchange, sentence: Sentence, rest: Sentence) -> float:
    substance = terms(rest.text, rest.language)
    shared = substance & exchange.topic
    if not shared or is_redacted(rest.text) or is_question(rest) or exchange.is_output(rest):
        return 0.0
    if sentence.has("promise"):
        return 0.68
    if not is_plain_claim(rest) or rest.has("guess"):
        return 0.0
    # The agent agrees as warmly with a bug report, so a bare claim needs a name and the user's own words.
    specific = len(shared) >= 2 and len(substance) >= 5 and names_something(rest)
    lasting = specific and not (
        rest.has("trouble") or rest.has("apology") or exchange.user_says("trouble", 1)
    )
    return 0.6 if lasting or rest.has("principle") else 0.0


def _picked(answer: Sentence, offer: Exchange) -> str:
    pick = answer.language.cue("pick").search(answer.words)
    label: str = next(filter(None, pick.groups()), "") if pick else ""
    if not label:
        return ""
    label = re.escape(answer.language.synonyms.get(label) or label)
    named = re.compile(rf"\W*(?:\w{{2,10}} ?)?(?<![a-z0-9]){label}(?: \w+)?(?: \(\w+\))?\W{{0,2}}[:：.)—–-]")
    options = [each for each in offer.agent if named.match(each.words)] or [
        each
        for each in offer.agent
        if offer.reply[each.line : each.start].strip("#* ") in (f"{label}.", f"{label})")
    ]
    if not options:
        return ""
    option = options[-1]
    label_end = named.match(option.words)
    body = option.part(label_end.end()) if label_end else option
    detail = [each for each in offer.agent if each.start > option.start and each.form != "heading"][:1]
    if option.form != "heading":
        detail = [each for each in detail if each.line == option.line]
    if len(terms(body.text, body.language)) < 2 or (body.has("chore") and not label_end):
        return ""
    return join([f"{body.language.labels['chosen']} {state(body, 'agent_lead')}", *map(state, detail)])


def _recommended(offer: Exchange) -> str:
    advice = [each for each in offer.agent[-6:] if each.has("recommendation") and not offer.is_output(each)]
    if len(advice) != 1:
        return ""
    found = advice[0].language.cue("recommendation").search(advice[0].words)
    body = advice[0].part(found.end()) if found and advice[0].language.spaced else advice[0]
    if body.has("chore") or len(terms(body.text, body.language)) < 3:
        return ""
    return join([f"{body.language.labels['chosen']} {state(body)}"])
