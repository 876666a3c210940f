"""Gather what each turn teaches."""

from collections.abc import Sequence

from gitmem.distill.extract.chat import Exchange, exchanges
from gitmem.distill.extract.lessons import lessons
from gitmem.distill.extract.proposals import accepted, restated
from gitmem.distill.extract.statements import statements
from gitmem.model import Finding, Turn

# An exchange itself looks two turns further back, which keeps the whole within REACH.
_BACK, _AHEAD = 3, 4


def find(turns: Sequence[Turn]) -> list[Finding]:
    chat = exchanges(turns)
    return [
        finding
        for index, exchange in enumerate(chat)
        for finding in _in_turn(
            exchange, chat[max(0, index - _BACK) : index], chat[index + 1 : index + 1 + _AHEAD]
        )
    ]


def _in_turn(exchange: Exchange, earlier: list[Exchange], later: list[Exchange]) -> list[Finding]:
    stated = list(accepted(exchange, earlier))
    stated += statements(exchange, earlier)
    by_quote: dict[str, Finding] = {}
    for finding in [*stated, *lessons(exchange, earlier, later), *([] if stated else restated(exchange))]:
        if finding.text:
            by_quote.setdefault(finding.quote, finding)
    return list(by_quote.values())
