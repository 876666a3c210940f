"""Gathers what each turn of a chat teaches."""

from collections.abc import Sequence

from gitmem.distill.extract.exchange import Exchange, exchanges
from gitmem.distill.extract.lessons import lessons
from gitmem.distill.extract.replies import accepted, restated
from gitmem.distill.extract.statements import statements
from gitmem.model import Finding, Turn

# An exchange itself looks two turns further back, which keeps the whole within REACH.
_BACK, _AHEAD = 3, 4


def find(turns: Sequence[Turn]) -> list[Finding]:
    """Return what is worth remembering in these turns, in their order."""
    chat = exchanges(turns)
    return [
        finding
        for index, exchange in enumerate(chat)
        for finding in _in_turn(
            exchange, chat[max(0, index - _BACK) : index], chat[index + 1 : index + 1 + _AHEAD]
        )
    ]


def _in_turn(exchange: Exchange, earlier: list[Exchange], later: list[Exchange]) -> list[Finding]:
    # Of two findings with one quote the first stays.
    stated = [*accepted(exchange, earlier), *statements(exchange, earlier, later)]
    learned = list(lessons(exchange, earlier, later))
    by_quote: dict[str, Finding] = {}
    for finding in [*stated, *learned] or restated(exchange, earlier):
        if finding.text:
            by_quote.setdefault(finding.quote, finding)
    return list(by_quote.values())
