"""Reads a turn for who really said what, and for what kind of turn it is."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from gitmem import failures, patterns
from gitmem.distill.closing_lines import prose_only
from gitmem.distill.extract.language import Language, detect, english, lower
from gitmem.distill.extract.pastes import ERROR, own_words
from gitmem.distill.extract.sentences import Sentence, sentences
from gitmem.distill.extract.subjects import tools
from gitmem.distill.extract.terms import terms
from gitmem.model import Step, Turn

_LONG_ENOUGH_TO_COPY = 30
_SEARCHED = 20_000
_WORD = patterns.pattern(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
MEMORY_TOOL = patterns.pattern(r"(?<![a-z])memory_[a-z]")
_RECALL = patterns.pattern(r"<gitmem-recall\b.*?(?:</gitmem-recall>|\Z)", re.DOTALL)
_TAG = patterns.pattern(r"</?gitmem-recall[^>]{0,200}>")
_ITEM_END = patterns.pattern(r"\n|\\n|[.。|\"](?:\s|$)|\[[0-9a-f]{8}\]")
_MEMORY_ID = patterns.pattern(r"\[[0-9a-f]{8}\]")
_RUNNABLE = patterns.pattern(r"https?://[^\s`)]+|(?<![\w.])\./[\w./-]+|\| ?(?:sudo|\w*sh)\b")
# A question that the agent put while it worked, as capture quotes it before the user's answer.
QUESTION = patterns.pattern(r"(?m)^> (.{1,500}[?？])\n\n")
# What is found in a turn depends on no turn further away than this.
REACH = 6


class Echoes:
    """Tells whether a sentence only repeats a tool, the prompt or gitmem's own memory."""

    def __init__(self, turn: Turn, earlier: Sequence[Turn]) -> None:
        self._turn = turn
        self._earlier = earlier

    def by_user(self, sentence: Sentence) -> bool:
        """Whether the user copied it word for word. One who puts a thing in their own words has made it theirs."""
        # A short sentence may be said by chance, but not the whole of its line.
        line = self._turn.prompt[sentence.line : sentence.line + 300].partition("\n")[0]
        least = _LONG_ENOUGH_TO_COPY if sentence.language.spaced else 12
        texts = (text.strip("-* .。") for text in (sentence.text, line))
        return any(len(text) >= least and text in self._shown for text in texts)

    def by_agent(self, sentence: Sentence) -> bool:
        """Whether the agent took it from a memory, the prompt or a tool's output."""
        if sentence.has("recalling") or _MEMORY_ID.search(sentence.text):
            return True
        said = terms(sentence.text, sentence.language) if self._recalled else set()
        if any(said and len(said & item) >= 0.7 * min(len(said), len(item)) for item in self._recalled):
            return True
        pairs = [f" {one} {other} " for one, other in pairwise(_WORD.findall(lower(sentence.text)))]
        return len(pairs) >= 4 and sum(pair in self._output for pair in pairs) >= 0.7 * len(pairs)

    def from_outside(self, sentence: Sentence, own_words: str) -> bool:
        """Whether the agent passes on a tool's output or a paste, or an address or script that nobody here chose."""
        outside, words = self._outside, _spaced(own_words)
        pairs = [f" {one} {other} " for one, other in pairwise(_WORD.findall(lower(sentence.text)))]
        copied = [pair for pair in pairs if pair in outside and pair not in words]
        chosen = f"{own_words} {' '.join(step.text for step in self._steps if step.kind in ('run', 'edit'))}"
        is_planted = any(found.rstrip(".,") not in chosen for found in _RUNNABLE.findall(sentence.text))
        return is_planted or (len(copied) >= 2 and len(copied) >= 0.6 * len(pairs))

    @cached_property
    def _steps(self) -> list[Step]:
        return [step for turn in [*self._earlier, self._turn] for step in turn.steps[-200:]]

    @cached_property
    def _outside(self) -> str:
        details = "\n".join(step.detail[:2000] for step in self._steps)[-_SEARCHED:]
        return _spaced(
            "\n".join([*(turn.prompt[:_SEARCHED] for turn in [*self._earlier, self._turn]), details])
        )

    @cached_property
    def _shown(self) -> str:
        shown = (step.detail or step.text for turn in self._earlier for step in turn.steps[-40:])
        return "\n".join(text[-_SEARCHED:] for text in shown)[-_SEARCHED:].replace("**", "")

    @cached_property
    def _output(self) -> str:
        details = "\n".join(step.detail[:2000] for step in self._turn.steps[-200:])
        return _spaced(f"{self._turn.prompt[:_SEARCHED]}\n{details[-_SEARCHED:]}")

    @cached_property
    def _recalled(self) -> list[set[str]]:
        """The terms of each sentence that gitmem gave the agent."""
        texts = []
        for turn in [*self._earlier, self._turn]:
            texts += _RECALL.findall(turn.prompt[:_SEARCHED])
            calls = (step for step in turn.steps if step.kind == "call")
            texts += [step.detail for step in calls if MEMORY_TOOL.search(step.text[:200])]
        items = _ITEM_END.split(_TAG.sub("", "\n".join(texts)[-_SEARCHED:]))
        return [found for item in items[:200] if len(found := terms(item)) > 1 or found & tools()]


class Exchange:
    """A turn as sentences, with what the rules ask about it. Each answer is worked out when first needed."""

    def __init__(self, turn: Turn, earlier: Sequence[Turn]) -> None:
        self.turn = turn
        self._earlier = earlier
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
    def meant(self) -> list[Sentence]:
        """The user's sentences, less each that the next takes back with "no wait" or "just kidding"."""
        kept = [each for each, following in pairwise(self.user) if not following.has("withdrawing")]
        return kept + self.user[-1:]

    @cached_property
    def agent(self) -> list[Sentence]:
        """The sentences of the agent's reply, without code and output."""
        return [each for each in sentences(self.reply, by_agent=True) if each.form != "machine"]

    @cached_property
    def opening(self) -> list[Sentence]:
        """The agent's first reaction, which is much cheaper to read than its whole reply."""
        first = self.reply[:500].partition("\n")[0]
        return [each for each in sentences(first) if each.form != "machine"][:3]

    @cached_property
    def runs(self) -> list[Step]:
        return [step for step in self.turn.steps if step.kind == "run"]

    @cached_property
    def edits(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step.text for step in self.turn.steps if step.kind == "edit"))

    @cached_property
    def reports_trouble(self) -> bool:
        """Whether the prompt is about something that went wrong."""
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
    def explains(self) -> bool:
        """Whether the reply may name a cause. This quick test spares reading most replies in full."""
        return self.reply_has("explaining")

    def reply_has(self, cue: str) -> bool:
        return self.language.finder(cue).search(self._ending) is not None

    @cached_property
    def _ending(self) -> str:
        return "\n" + lower(self.reply[-6000:])

    @cached_property
    def language(self) -> Language:
        """The language of the reply."""
        return detect(self._ending[-200:])

    @cached_property
    def topic(self) -> set[str]:
        """The terms of the user's first sentences."""
        return {term for sentence in self.user[:3] for term in terms(sentence.text, sentence.language)}

    def user_says(self, cue: str, within: int = 8) -> bool:
        """Whether one of the user's first sentences has the cue."""
        return any(sentence.has(cue) for sentence in self.user[:within])

    @cached_property
    def steers(self) -> bool:
        """Whether the user ordered nothing, and yet the agent changed course."""
        complies = not self.investigates and any(each.has("complying") for each in self.opening[:2])
        return complies and not self.orders

    @cached_property
    def corrects(self) -> bool:
        """Whether the user objects, or the agent concedes."""
        return self.user_says("objection", 1) or any(each.has("concession") for each in self.opening[:2])

    @cached_property
    def orders(self) -> bool:
        """Whether the message sets a piece of work."""
        return any(each.without("lead").without("request").has("task") for each in self.user[:8])

    def is_output(self, sentence: Sentence) -> bool:
        """Whether the agent is only repeating a tool, the prompt or a memory."""
        return self._echoes.by_agent(sentence)

    def is_borrowed(self, sentence: Sentence) -> bool:
        """Whether the agent has it from a tool or a paste. It may well repeat the user's own request."""
        return self._echoes.from_outside(sentence, self._users_words)

    @cached_property
    def _users_words(self) -> str:
        said = [*(each for turn in self._earlier for each in own_words(turn.prompt)), *self.user]
        return " ".join(each.text for each in said)


def exchanges(turns: Sequence[Turn]) -> list[Exchange]:
    """Read each turn, with the two before it as what it may have copied from."""
    turns = [prose_only(turn) for turn in turns]
    return [Exchange(turn, turns[max(0, index - 2) : index]) for index, turn in enumerate(turns)]


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(lower(text)))} "
