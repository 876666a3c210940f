"""A chat's title, its summary and its next step, from its first and last turns."""

from collections.abc import Sequence

from gitmem.distill.extract.chat import REACH, Exchange, exchanges
from gitmem.distill.extract.diagnosis import is_plain_claim
from gitmem.distill.extract.next_step import next_step, request
from gitmem.distill.extract.wording import join, shorten, state
from gitmem.model import Summary, Turn

_TITLE = 80


def summarize(turns: Sequence[Turn]) -> Summary:
    first, last = exchanges(turns[:REACH]), exchanges(turns[-2 * REACH :])
    asked = next(filter(None, map(request, first)), "") or _fallback(first)
    ended = next(filter(None, map(_result, reversed(last))), "")
    title = shorten(asked.split(". ")[0].split("。")[0].rstrip("."), _TITLE)
    return Summary(title, join([asked, ended]), next_step(last, turns))


def _fallback(first: list[Exchange]) -> str:
    """With nothing but a pasted error or a picture for a prompt, the agent's reading of it serves."""
    said = (each for exchange in first for each in [*exchange.opening, *exchange.user])
    texts = (state(each, "agent_lead") for each in said)
    return shorten(max([next(texts, ""), next(texts, "")], key=len), 200)


def _result(exchange: Exchange) -> str:
    done = (
        each for each in exchange.agent if (each.has("done") or each.has("changed")) and is_plain_claim(each)
    )
    return next((shorten(state(each, "agent_lead"), 200) for each in done), "")
