"""A turn as the distiller reads it: who really said what."""

from collections.abc import Sequence
from functools import cached_property

from gitmem import failures
from gitmem.distill.extract.echoes import Echoes
from gitmem.distill.extract.language import Language, detect, english, lower
from gitmem.distill.extract.pastes import ERROR, own_words
from gitmem.distill.extract.sentences import Sentence, sentences
from gitmem.distill.extract.terms import terms
from gitmem.model import Step, Turn

# What is found in a turn depends on no turn further away than this.
REACH = 6

# Most of a long reply is narration, and reading it is most of what distilling costs.
_WHOLE, _SCANNED = 1200, 20_000
_BEFORE, _AFTER, _MOST_CUES = 400, 700, 3


class Exchange:
    def __init__(self, turn: Turn, earlier: Sequence[Turn]) -> None:
        self.turn = turn
        self._echoes = Echoes(turn, earlier)

    @cached_property
    def reply(self) -> str:
        return self.turn.reply

    @cached_property
    def canned(self) -> bool:
        """Whether the editor wrote the prompt."""
        return english().cue("canned").match(lower(self.turn.prompt[:300]).lstrip(" \n<[/")) is not None

    @cached_property
    def user(self) -> list[Sentence]:
        """The user's own sentences: nothing pasted, and nothing copied from the agent or a tool."""
        if self.canned:
            return []
        said = own_words(self.turn.prompt)
        return [each for each in said if not self._echoes.by_user(each)]

    @cached_property
    def agent(self) -> list[Sentence]:
        return [each for each in sentences(self.reply, by_agent=True) if each.form != "machine"]

    @cached_property
    def explanation(self) -> list[Sentence]:
        """The parts of the reply that may name a cause: its start, and what surrounds its last few cues."""
        reply = self.reply
        if len(reply) <= _WHOLE or self.runs or len(reply) > _SCANNED:
            return self.agent
        cues = self._language.finder("explaining").finditer("\n" + lower(reply))
        spans = [(0, _line_end(reply, _BEFORE))]
        for cue in list(cues)[-_MOST_CUES:]:
            start, end = reply.rfind("\n", 0, cue.start()) + 1, _line_end(reply, cue.start() + _AFTER)
            spans.append((spans.pop()[0] if start <= spans[-1][1] else start, end))
        return [each for each in sentences(reply, by_agent=True, within=spans) if each.form != "machine"]

    @cached_property
    def opening(self) -> list[Sentence]:
        """How the agent first reacted; much cheaper than reading its whole reply."""
        first = self.reply[:500].partition("\n")[0]
        return [each for each in sentences(first) if each.form != "machine"][:3]

    @cached_property
    def closing(self) -> list[Sentence]:
        """The reply's last line."""
        last = self.reply[-700:].rstrip().rpartition("\n")[2]
        return [each for each in sentences(last) if each.form != "machine"]

    @cached_property
    def runs(self) -> list[Step]:
        return [step for step in self.turn.steps if step.kind == "run"]

    @cached_property
    def edits(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step.text for step in self.turn.steps if step.kind == "edit"))

    @cached_property
    def reports_trouble(self) -> bool:
        pasted = ERROR.search(self.turn.prompt[:3000].lower()) is not None
        return pasted or self.user_says("symptom") or self.investigates

    @cached_property
    def error(self) -> str:
        """The first error message that the user pasted."""
        return failures.pasted_error(self.turn.prompt[:3000])

    @cached_property
    def investigates(self) -> bool:
        return any(each.has("investigating") for each in self.opening)

    @cached_property
    def is_mended(self) -> bool:
        """A bare description that the agent answers with a change was a problem, whatever its words."""
        describes = 0 < len(self.user) <= 3 and not (self.orders or self.corrects or self.user_says("norm"))
        return describes and len(self.reply) < 1500 and self.reply_has("mended")

    @cached_property
    def explains(self) -> bool:
        """A quick test that spares reading most replies in full."""
        return self.reply_has("explaining")

    def reply_has(self, cue: str) -> bool:
        return self._language.finder(cue).search(self._ending) is not None

    @cached_property
    def _ending(self) -> str:
        return "\n" + lower(self.reply[-6000:])

    @cached_property
    def _language(self) -> Language:
        return detect(self._ending[-200:])

    @cached_property
    def topic(self) -> set[str]:
        return {term for sentence in self.user[:3] for term in terms(sentence.text, sentence.language)}

    @cached_property
    def asks(self) -> bool:
        """Whether the reply ends on questions for the user, rather than on one offer."""
        ending = self.reply[-1200:]
        return ending.count("?") + ending.count("？") >= 2

    def user_says(self, cue: str, within: int = 8) -> bool:
        return any(sentence.has(cue) for sentence in self.user[:within])

    @cached_property
    def ends_asking(self) -> bool:
        return "?" in self.reply[-600:] or "？" in self.reply[-600:]

    @cached_property
    def corrects(self) -> bool:
        return self.user_says("objection", 1) or any(each.has("concession") for each in self.opening[:2])

    @cached_property
    def orders(self) -> bool:
        """Whether the message sets a piece of work."""
        return any(each.without("lead").without("request").has("task") for each in self.user[:8])

    @cached_property
    def musings(self) -> int:
        return sum(each.has("musing") for each in self.user[:8])

    @cached_property
    def muses(self) -> bool:
        """Whether the user is thinking aloud rather than directing work."""
        return self.musings >= 2 or (self.musings == 1 and len(self.user) <= 2) or self.user_says("musing", 1)

    @cached_property
    def chats(self) -> bool:
        """Whether the agent answers as in a conversation, with no sign of work."""
        return any(each.has("chatting") for each in self.opening)

    def is_output(self, sentence: Sentence) -> bool:
        """Whether the agent is only repeating a tool, the prompt or a memory."""
        return self._echoes.by_agent(sentence)


def exchanges(turns: Sequence[Turn]) -> list[Exchange]:
    return [Exchange(turn, turns[max(0, index - 2) : index]) for index, turn in enumerate(turns)]


def is_discussion(exchange: Exchange, earlier: Sequence[Exchange]) -> bool:
    """Talk about code is full of "should" and "because", and settles nothing."""
    if exchange.edits or exchange.runs:
        return exchange.muses
    around = [*earlier[-3:], exchange]
    return exchange.muses or sum(each.musings + each.chats for each in around) >= 2


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at)
    return end if end >= 0 else len(text)
