"""Decisions that the agent put into words: a proposal that the user took, a correction that it restated."""

import re
from collections.abc import Iterator, Sequence

from gitmem.distill.extract.chat import Exchange
from gitmem.distill.extract.prose import Sentence
from gitmem.distill.extract.statements import corrects
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import MAX_QUOTE, is_question, is_redacted, join, state
from gitmem.model import Finding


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
    if not exchange.user or not corrects(exchange):
        return
    asked = {term for sentence in exchange.user[:6] for term in terms(sentence.text, sentence.language)}
    for sentence in exchange.opening:
        rest = sentence.without("agent_lead")
        substance = terms(rest.text, rest.language)
        promises = sentence.has("promise")
        if not (promises or rest.has("principle")) or len(substance) < 3 or not substance & asked:
            continue
        if (promises or not rest.has("narration")) and not is_redacted(rest.text) and not is_question(rest):
            text, quote = join([state(rest)]), sentence.text[:MAX_QUOTE]
            yield Finding("preference", text, exchange.turn.key, "agent", quote, 0.68 if promises else 0.6)
            return


def _picked(answer: Sentence, offer: Exchange) -> str:
    pick = answer.language.cue("pick").search(answer.words)
    label = next(filter(None, pick.groups()), None) if pick else None
    if label is None:
        return ""
    label = re.escape(answer.language.synonyms.get(label, label))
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
    if len(terms(body.text, body.language)) < (4 if body.has("chore") else 2):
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
