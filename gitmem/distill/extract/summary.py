"""Writes a chat's title, summary and next step from its first and last turns."""

from collections.abc import Sequence

from gitmem.distill.extract.diagnosis import is_plain_claim
from gitmem.distill.extract.exchange import REACH, Exchange, exchanges
from gitmem.distill.extract.next_step import asks_for_work, next_step, request
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.terms import terms
from gitmem.distill.extract.wording import account, capitalized, is_prose, is_redacted, join, plan, state
from gitmem.model import Summary, Turn
from gitmem.text import shorten

_TITLE = 80


def summarize(turns: Sequence[Turn]) -> Summary:
    """Sum a chat up as what was first asked and what was last done."""
    first, last = exchanges(turns[:REACH]), exchanges(turns[-2 * REACH :])
    asked = next(filter(None, map(request, first)), "") or _fallback(first)
    ended = next(filter(None, map(_result, reversed(last))), "")
    title = capitalized(next(filter(None, map(_subject, first[:2])), asked))
    return Summary(shorten(title.rstrip(".。:："), _TITLE), join([asked, ended]), next_step(last, turns))


def _subject(exchange: Exchange) -> str:
    """Return the first sentence that says what the work is: not "look at this", nor "give me a list"."""
    informative = [
        each for each in exchange.user[:6] if _is_informative(each.without("lead").without("request"))
    ]
    asks = [each for each in informative[:2] if asks_for_work(each)]
    whole = [each for each in asks if not each.has("hanging") and len(terms(each.text, each.language)) > 2]
    # The agent's first words name what a picture, a paste or "this" stood for.
    helping = [each for each in exchange.opening[:2] if each.without("agent_lead").has("helping")]
    if not whole and helping and not is_redacted(helping[0].text):
        return plan(helping[0])
    chosen = (each.without("lead").without("wish") for each in whole or asks or informative)
    return next((each.language.rewrite("titles", state(each)) for each in chosen), "")


def _is_informative(sentence: Sentence) -> bool:
    if is_redacted(sentence.text) or sentence.has("pointing") or sentence.opens_with("preamble"):
        return False
    return is_prose(sentence) and len(terms(sentence.text, sentence.language)) >= 2


def _fallback(first: list[Exchange]) -> str:
    """Return the agent's reading of a prompt that is only a pasted error or a picture."""
    said = (each for exchange in first for each in [*exchange.opening, *exchange.user])
    texts = (state(each, "agent_lead") for each in said)
    return shorten(max([next(texts, ""), next(texts, "")], key=len), 200)


def _result(exchange: Exchange) -> str:
    done = (
        each for each in exchange.agent if (each.has("done") or each.has("changed")) and is_plain_claim(each)
    )
    return next((shorten(capitalized(account(each)), 200) for each in done), "")
