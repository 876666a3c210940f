"""Finds leads that take both speakers: an accepted proposal, and a restated correction. Both are guesses."""

import re
from collections.abc import Iterator, Sequence

from gitmem.distill.extract.diagnosis import is_plain_claim
from gitmem.distill.extract.exchange import Exchange, is_discussion
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import is_lasting, names_tool
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.trust import UNSURE
from gitmem.distill.extract.wording import (
    MAX_QUOTE,
    capitalized,
    is_question,
    is_redacted,
    join,
    labelled,
    state,
)
from gitmem.model import Finding

GUESSED = "it is a guess at which proposal the user took"
RESTATED = "it is the agent's reading of a correction"


def accepted(exchange: Exchange, earlier: Sequence[Exchange]) -> Iterator[Finding]:
    """Yield the option or recommendation that the agent put into words and the user took."""
    if not earlier or not 0 < len(exchange.user) <= 3:
        return
    answer, offer = exchange.user[0], earlier[-1]
    if is_question(answer) or answer.has("objection") or answer.has("negation"):
        return
    proposal = _picked(answer, offer) or (
        _recommended(offer) if _only_agrees(answer) and offer.reply_has("recommendation") else []
    )
    if not proposal or offer.is_output(proposal[0]):
        return
    first, *detail = (state(each, "agent_lead") for each in proposal)
    text = join([labelled("chosen", first, proposal[0].language), *detail])
    if not is_redacted(text):
        quote, paths = answer.text[:MAX_QUOTE], exchange.edits[:5]
        yield Finding("decision", text, exchange.turn.key, "user", quote, UNSURE, paths=paths, reason=GUESSED)


def _only_agrees(answer: Sentence) -> bool:
    agreement = answer.language.cue("agreement")
    return answer.has("assent") and len(terms(agreement.sub(" ", answer.words), answer.language)) <= 2


def _picked(answer: Sentence, offer: Exchange) -> list[Sentence]:
    pick = answer.language.cue("pick").search(answer.words)
    label: str = next(filter(None, pick.groups()), "") if pick else ""
    if not label:
        return []
    label = re.escape(answer.language.synonyms.get(label) or label)
    named = re.compile(rf"\W*(?:\w{{2,10}} ?)?(?<![a-z0-9]){label}(?: \w+)?(?: \(\w+\))?\W{{0,2}}[:：.)—–-]")
    options = [each for each in offer.agent if named.match(each.words)] or [
        each
        for each in offer.agent
        if offer.reply[each.line : each.start].strip("#* ") in (f"{label}.", f"{label})")
    ]
    if not options:
        return []
    option = options[-1]
    label_end = named.match(option.words)
    body = option.part(label_end.end()) if label_end else option
    detail = [each for each in offer.agent if each.start > option.start and each.form != "heading"][:1]
    if option.form != "heading":
        detail = [each for each in detail if each.line == option.line]
    # A numbered list may as well be of things to do next.
    is_choice = label_end or (offer.reply_has("alternatives") and not body.has("chore"))
    said = [body, *(each for each in detail if not is_question(each) and not each.introduces)]
    return said if is_choice and any(terms(each.text, each.language) for each in said) else []


def _recommended(offer: Exchange) -> list[Sentence]:
    advice = [each for each in offer.agent[-8:] if each.has("recommendation")]
    if len(advice) != 1:
        return []
    found = advice[0].language.cue("recommendation").search(advice[0].words)
    is_lead = found and advice[0].language.spaced and found.start() < 12
    body = advice[0].part(found.end()) if found and is_lead else advice[0]
    if (
        body.has("chore")
        or body.introduces
        or len(terms(body.text, body.language)) < 3 - 2 * names_tool(body)
    ):
        return []
    following = [each for each in offer.agent if each.line == body.line and each.start > body.start][:1]
    return [body, *(each for each in following if not is_question(each) and not each.has("offer"))]


def restated(exchange: Exchange, earlier: Sequence[Exchange]) -> Iterator[Finding]:
    """Yield the agent's sentence that repeats a correction in the user's terms."""
    if not exchange.user or not exchange.corrects or is_discussion(exchange, earlier):
        return
    for sentence in exchange.opening:
        rest = sentence.without("agent_lead")
        if (
            not terms(rest.text, rest.language) & exchange.topic
            or is_redacted(rest.text)
            or is_question(rest)
        ):
            continue
        is_claim = is_plain_claim(rest) and not any(
            map(rest.has, ("guess", "changed", "trouble", "first_person"))
        )
        is_kept = sentence.has("promise") or (
            is_claim and not is_question(exchange.user[0]) and (rest.has("norm") or is_lasting(rest))
        )
        if is_kept and not exchange.is_output(sentence):
            text = capitalized(sentence.language.rewrite("promises", state(sentence, "agent_lead")))
            yield Finding(
                "preference",
                join([text]),
                exchange.turn.key,
                "agent",
                sentence.text[:MAX_QUOTE],
                UNSURE,
                reason=RESTATED,
            )
            return
