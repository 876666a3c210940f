"""Cuts a turn down to what a reader needs in order to say what it settled.

The user's own words are kept nearly whole, since a rule may come as any offhand correction. Of the agent's reply,
which is mostly narration, only a few sentences are kept. Pastes, code and tool output are left out.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from gitmem.distill.extract.exchange import Exchange
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.terms import coverage, terms
from gitmem.text import one_line, shorten

_USER, _AGENT, _AGENT_EXPLAINING = 2000, 380, 700  # characters
_SENTENCE, _COMMAND, _TRACE = 280, 110, 140
_MOST_FAILURES = 2
_BRIEF = 8  # terms
_GAP = "…"
_BOLD = re.compile(r"(?<![\w/])\*\*(?![\s/])([^*]{1,200})\*\*")
_SAID_BEFORE = 0.8  # the share of a sentence's terms at which it adds nothing to better ones


def excerpt(exchange: Exchange, following: Exchange | None, is_hidden: Callable[[str], bool]) -> list[str]:
    """Return a turn's excerpt, as one line for each speaker. No sentence that `is_hidden` is in it."""
    user = [each for each in exchange.user if not is_hidden(each.text)]
    distinct = {each.text: each for each in exchange.agent}.values()
    agent = [each for each in distinct if not exchange.is_output(each) and not is_hidden(each.text)]
    traces = [("pasted error", exchange.error), *(("ran", run) for run in _failures(exchange))]
    lines = [
        ("user", _users_words(user)),
        *((what, shorten(text, _TRACE)) for what, text in traces if not is_hidden(text)),
        ("agent", _agents_words(agent, exchange, following)),
    ]
    return [f"{speaker}: {one_line(text)}" for speaker, text in lines if text]


def _users_words(said: Sequence[Sentence]) -> str:
    """Return the user's sentences. A long message loses its middle."""
    from_the_ends = sorted(range(len(said)), key=lambda at: min(at, 2 * (len(said) - 1 - at)))
    return _joined(said, from_the_ends, _USER, _USER)


def _failures(exchange: Exchange) -> list[str]:
    """Return the last commands that failed, each with how it went on. Their output is not shown."""
    last_outcome = {step.text: step.outcome for step in exchange.runs}
    failed = dict.fromkeys(step.text for step in exchange.runs if step.outcome == "failed")
    return [
        f"{shorten(command, _COMMAND)} (failed{', then passed' * (last_outcome[command] == 'ok')})"
        for command in list(failed)[-_MOST_FAILURES:]
    ]


def _agents_words(said: Sequence[Sentence], exchange: Exchange, following: Exchange | None) -> str:
    """Return the sentences of the reply that explain a cause, or that the user spoke of before or after."""
    own_terms = [terms(each.text, each.language) for each in said]
    spread = Counter(term for found in own_terms for term in found)
    asked, answered = (_terms_of(each.user) if each else set() for each in (exchange, following))
    causes = [each.has("cause") or each.has("explaining") for each in said]
    # "Yes" and "the second one" mean nothing without what was on offer.
    is_answered_briefly = following is not None and len(answered) < _BRIEF
    if following and is_answered_briefly:
        answered |= _terms_of(following.opening)  # the agent tends to say what it took them to mean

    def worth(at: int) -> float:
        def shared(with_user: set[str]) -> float:
            return min(sum(spread[term] ** -0.5 for term in own_terms[at] & with_user), 3)

        is_on_offer = said[at].text.endswith(("?", "？")) or said[at].form == "heading"
        return (
            3 * causes[at]
            + 2 * any(causes[max(at - 2, 0) : at])
            + shared(asked)
            + shared(answered)
            + 1.5 * (is_answered_briefly and is_on_offer)
            + (at == 0)
            - said[at].introduces  # code, as a rule, which is left out
            + min(len(own_terms[at]), 10) / 5
            + at / len(said) / 2  # an early diagnosis is often wrong
        )

    best_first, covered = [], set[str]()
    for at in sorted(range(len(said)), key=worth, reverse=True):
        if coverage(own_terms[at], covered) < _SAID_BEFORE:
            best_first.append(at)
            covered |= own_terms[at]
    return _joined(said, best_first, _AGENT_EXPLAINING if any(causes) else _AGENT, _SENTENCE)


def _terms_of(said: Sequence[Sentence]) -> set[str]:
    return {term for each in said for term in terms(each.text, each.language)}


def _joined(said: Sequence[Sentence], best_first: Sequence[int], room: int, longest: int) -> str:
    """Join as many of the best sentences as fit, in their own order, and mark where others were left out."""
    chosen = {}
    for at in best_first:
        text = shorten(_BOLD.sub(r"\1", said[at].text), longest)
        if len(text) > room:
            break
        chosen[at] = text
        room -= len(text) + len(_GAP) + 2
    return " ".join(
        f"{_GAP} {chosen[at]}" if at and at - 1 not in chosen else chosen[at] for at in sorted(chosen)
    )
