"""Gathers what each turn of a chat teaches."""

from collections.abc import Sequence

from gitmem.distill.extract.exchange import Exchange, exchanges
from gitmem.distill.extract.lessons import FRAGMENT, lessons
from gitmem.distill.extract.sentences import sentences
from gitmem.distill.extract.statements import promised, statements
from gitmem.distill.extract.terms import coverage, terms
from gitmem.distill.extract.trust import NOT_PLAIN, ONE_TASK, core_of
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


def why_not_found(text: str, found: Sequence[Finding]) -> str:
    """Return why a stored text is not trusted, given what is now found in its passage. Empty if it is."""
    trusted = [each for each in found if not each.reason]
    if not trusted:
        return found[0].reason if found else NOT_PLAIN
    # The stored text may have taken in a neighbouring sentence, or another fix.
    known = terms(" ".join(each.text for each in trusted))
    added = [each for each in sentences(text) if coverage(terms(each.text), known) < 0.7]
    if trusted[0].kind == "lesson":
        return FRAGMENT if added else ""
    cues = ("order", "chore", "passing", "pointing", "joking")
    return ONE_TASK if any(core_of(each).has(cue) for each in added for cue in cues) else ""


def _in_turn(exchange: Exchange, earlier: list[Exchange], later: list[Exchange]) -> list[Finding]:
    # Of two findings with one quote the first stays.
    by_quote: dict[str, Finding] = {}
    found = [*statements(exchange, earlier, later), *lessons(exchange, earlier, later)]
    for finding in found or promised(exchange):
        if finding.text:
            by_quote.setdefault(finding.quote, finding)
    return list(by_quote.values())
