"""Who really said a passage. It goes by the default distiller's reading of pastes, output and recalled text."""

import re
from collections.abc import Iterable
from functools import cached_property

from gitmem.distill.extract.exchange import exchanges
from gitmem.distill.extract.scope import clauses, is_global
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.terms import coverage, terms
from gitmem.model import Speaker, Turn
from gitmem.text import overlaps

__all__ = ["Voices", "coverage", "likeness", "terms"]

_LONGEST_QUOTE = 700
_LONG_ENOUGH_TO_COPY = 20


class Voices:
    """The words of one turn that are the user's or the agent's own."""

    def __init__(self, turn: Turn, earlier: list[Turn]) -> None:
        self.turn = turn
        self._nearby = [*earlier[-2:], turn]
        self._exchange = exchanges(self._nearby)[-1]

    @cached_property
    def spoken(self) -> str:
        return " ".join(sentence.text for sentence in [*self._exchange.user, *self._agent])

    def locate(self, quote: str) -> tuple[Speaker, str] | None:
        """The speaker and the passage as the turn has it. Only spacing, case and punctuation may differ."""
        tokens = re.findall(r"[^\W_]+", quote)
        letters = _letters(quote)
        if len(letters) < 2 or len(quote) > _LONGEST_QUOTE:
            return None
        body = r"[\W_]+".join(map(re.escape, tokens))
        pattern = re.compile(rf"`?(?<![a-z0-9]){body}(?![a-z0-9])`?[.!?。]?", re.IGNORECASE)
        if (found := pattern.search(self.turn.prompt)) and letters in _joined(self._exchange.user):
            return "user", found[0]
        found = pattern.search(self.turn.reply)
        if found and letters in _joined(self._agent) and not self._is_echo(found[0]):
            return "agent", found[0]
        return None

    def said_of_all_projects(self, quote: str) -> str:
        """The clause of this passage in which the user speaks of themselves or of all their work, if any."""
        parts = (part for sentence in self._exchange.user for part in clauses(sentence))
        return next((part.text for part in parts if is_global(part) and overlaps(part.text, quote)), "")

    @cached_property
    def _agent(self) -> list[Sentence]:
        return [sentence for sentence in self._exchange.agent if not self._exchange.is_output(sentence)]

    def _is_echo(self, quote: str) -> bool:
        letters = _letters(quote)
        heard = [self.turn.prompt, *(step.detail for turn in self._nearby for step in turn.steps)]
        return len(letters) >= _LONG_ENOUGH_TO_COPY and any(letters in _letters(text) for text in heard)


def likeness(one: str, other: str) -> float:
    """The share of the shorter text's terms that the longer has."""
    return coverage(*sorted((terms(one), terms(other)), key=len))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).casefold()


def _joined(sentences: Iterable[Sentence]) -> str:
    return _letters("".join(sentence.text for sentence in sentences))
