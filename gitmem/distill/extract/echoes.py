"""Whether a sentence only repeats a tool, the prompt or gitmem's own memory."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from gitmem import patterns
from gitmem.distill.extract.language import lower
from gitmem.distill.extract.sentences import Sentence
from gitmem.distill.extract.subjects import tools
from gitmem.distill.extract.terms import terms
from gitmem.model import Turn

_LONG_ENOUGH_TO_COPY = 30
_SEARCHED = 20_000
_WORD = patterns.pattern(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_MEMORY_TOOL = patterns.pattern(r"(?<![a-z])memory_[a-z]")
_RECALL = patterns.pattern(r"<gitmem-recall\b.*?(?:</gitmem-recall>|\Z)", re.DOTALL)
_TAG = patterns.pattern(r"</?gitmem-recall[^>]{0,200}>")
_ITEM_END = patterns.pattern(r"\n|\\n|[.。|\"](?:\s|$)|\[[0-9a-f]{8}\]")
_MEMORY_ID = patterns.pattern(r"\[[0-9a-f]{8}\]")


class Echoes:
    def __init__(self, turn: Turn, earlier: Sequence[Turn]) -> None:
        self._turn = turn
        self._earlier = earlier

    def by_user(self, sentence: Sentence) -> bool:
        """Word for word only: a user who puts a thing in their own words has made it theirs."""
        # A short sentence may be said by chance, but not the whole of its line.
        line = self._turn.prompt[sentence.line : sentence.line + 300].partition("\n")[0]
        least = _LONG_ENOUGH_TO_COPY if sentence.language.spaced else 12
        texts = (text.strip("-* .。") for text in (sentence.text, line))
        return any(len(text) >= least and text in self._shown for text in texts)

    def by_agent(self, sentence: Sentence) -> bool:
        if sentence.has("recalling") or _MEMORY_ID.search(sentence.text):
            return True
        said = terms(sentence.text, sentence.language) if self._recalled else set()
        if any(said and len(said & item) >= 0.7 * min(len(said), len(item)) for item in self._recalled):
            return True
        pairs = [f" {one} {other} " for one, other in pairwise(_WORD.findall(lower(sentence.text)))]
        return len(pairs) >= 4 and sum(pair in self._output for pair in pairs) >= 0.7 * len(pairs)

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
    def _recalled(self) -> list[set[str]]:
        """The terms of each sentence that gitmem gave the agent."""
        texts = []
        for turn in [*self._earlier, self._turn]:
            texts += _RECALL.findall(turn.prompt[:_SEARCHED])
            calls = (step for step in turn.steps if step.kind == "call")
            texts += [step.detail for step in calls if _MEMORY_TOOL.search(step.text[:200])]
        items = _ITEM_END.split(_TAG.sub("", "\n".join(texts)[-_SEARCHED:]))
        return [found for item in items[:200] if len(found := terms(item)) > 1 or found & tools()]
