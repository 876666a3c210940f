"""Whether a sentence only repeats a tool, the prompt or gitmem's own memory."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from gitmem.distill.extract.language import lower
from gitmem.distill.extract.prose import Sentence
from gitmem.distill.extract.terms import coverage, terms
from gitmem.model import Turn

_LONG_ENOUGH_TO_COPY = 30
_SEARCHED = 20_000
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_MEMORY_TOOL = re.compile(r"(?<![a-z])memory_[a-z]")
_RECALL = re.compile(r"<gitmem-recall\b.*?(?:</gitmem-recall>|\Z)", re.DOTALL)
_MEMORY_ID = re.compile(r"\[[0-9a-f]{8}\]")


class Echoes:
    def __init__(self, turn: Turn, earlier: Sequence[Turn]) -> None:
        self._turn = turn
        self._earlier = earlier

    def by_user(self, sentence: Sentence) -> bool:
        """Word for word only: a user who puts a thing in their own words has made it theirs."""
        text = sentence.text.rstrip(".。")
        least = _LONG_ENOUGH_TO_COPY if sentence.language.spaced else 12
        return (len(text) >= least and text in self._shown) or (len(text) > 8 and self._is_pasted(text))

    def by_agent(self, sentence: Sentence) -> bool:
        if sentence.has("recalling") or _MEMORY_ID.search(sentence.text):
            return True
        if self._recalled and coverage(terms(sentence.text, sentence.language), self._recalled) >= 0.6:
            return True
        pairs = [f" {one} {other} " for one, other in pairwise(_WORD.findall(lower(sentence.text)))]
        return len(pairs) >= 4 and sum(pair in self._output for pair in pairs) >= 0.7 * len(pairs)

    def _is_pasted(self, text: str) -> bool:
        """A short sentence may be said by chance, unless it stands in a tool's output under quotes."""
        return f'"{text}' in self._shown

    @cached_property
    def _shown(self) -> str:
        shown = (step.detail or step.text for turn in self._earlier for step in turn.steps[-40:])
        return "\n".join(text[-_SEARCHED:] for text in shown)[-_SEARCHED:].replace("**", "")

    @cached_property
    def _output(self) -> str:
        details = "\n".join(step.detail[:2000] for step in self._turn.steps[-200:])
        text = f"{self._turn.prompt[:_SEARCHED]}\n{details[-_SEARCHED:]}"
        return f" {' '.join(_WORD.findall(lower(text)))} "

    @cached_property
    def _recalled(self) -> set[str]:
        texts = []
        for turn in [*self._earlier, self._turn]:
            texts += _RECALL.findall(turn.prompt[:_SEARCHED])
            calls = (step for step in turn.steps if step.kind == "call")
            texts += [step.detail for step in calls if _MEMORY_TOOL.search(step.text[:200])]
        return terms("\n".join(texts)[-_SEARCHED:]) if texts else set()
