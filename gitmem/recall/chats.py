"""Finds the chats that are about the same thing as a prompt.

The part of a chat that is judged is a *window* around its best passage. The constants were set with
benchmarks/prompt_recall.py.
"""

from functools import cached_property

from gitmem.recall.cues import AMENDING, CONCLUDING
from gitmem.recall.excerpts import best_excerpts
from gitmem.recall.lookup import Lookup, RecallItem
from gitmem.recall.relevance import (
    NEARLY_AS_GOOD,
    PHRASE_WEIGHT,
    PromptTerm,
    Subject,
    heaviest_first,
    lead_bonus,
    specificity,
)

_MOST_PASSAGES, _MOST_CHATS = 120, 5  # candidates
_QUOTABLE_BEFORE, _QUOTABLE_AFTER = 10, 40  # passages; the outcome may come long after the words that matched
_BEFORE, _AFTER = 6, 14  # passages of a window on either side of its best one
_HALF_DISTANCE = 2500  # characters from the best passage at which a term counts half
_BY_REPEATS = (0, 0.6, 0.9, 1.1, 1.2)  # a term's worth, by how often a window has it
_USUAL_LENGTH = 3000  # characters; a longer window has more terms by chance
_LONG_WINDOW, _LONG_WINDOW_PENALTY = 8000, 1.3  # a long working chat is mostly a log of activity
_CONCLUSION_BONUS = 1.15  # a chat that came to a conclusion is worth more than a discussion


class Window:
    """The passages of a chat around the one that BM25 ranks highest for a subject."""

    def __init__(self, lookup: Lookup, items: list[RecallItem], best: RecallItem) -> None:
        self._lookup = lookup
        self.items = items
        self.best = best
        self.chat = best.chat
        self.said = max(item.said for item in items)
        self.fit = 0.0  # this and `shared` are set by `judge`
        self.shared: list[str] = []
        # A chat's summary repeats its turns, so it counts only when it is itself the best passage.
        texts = ["" if item.kind == "chat" and item is not best else item.terms for item in items]
        self._terms = "".join(texts)
        self._best_start = sum(map(len, texts[: items.index(best)]))
        self._best_end = self._best_start + len(best.terms)
        self._numbers = {item.number for item in items}

    @cached_property
    def quotable(self) -> list[RecallItem]:
        """The passages from which excerpts may be taken."""
        at = self.best.position
        return self._lookup.passages(self.chat, at - _QUOTABLE_BEFORE, at + _QUOTABLE_AFTER)

    @property
    def later_prompts(self) -> list[str]:
        """The prompts after those passages, which may take back what they say."""
        return self._lookup.later_prompts(self.chat, self.best.position + _QUOTABLE_AFTER)

    @cached_property
    def amends(self) -> bool:
        """Whether the chat says, where it opens or where it ends, that it changes an earlier outcome."""
        said = [item.text for item in self.items if item.kind in ("prompt", "reply")]
        text = " ".join([*said[:1], *said[-3:]]).lower()
        return any(cue in text for cue in AMENDING)

    def recency(self) -> tuple[str, bool, str]:
        """A sort key. Chats imported together may have the same minute, and then one that amends is the later."""
        return self.said[:16], self.amends, self.said

    def overlap(self, subject: Subject) -> tuple[float, list[PromptTerm]]:
        """Return the shared weight and terms. A term counts more near the best passage, and when it recurs."""
        total, shared = 0.0, []
        for term in subject.terms:
            if times := self._terms.count(term.pattern):
                repeats = _BY_REPEATS[min(times + term.is_identifier, len(_BY_REPEATS) - 1)]
                total += term.weight_outside(self._numbers) * self._nearness(term.pattern) * repeats
                shared.append(term)
        total += PHRASE_WEIGHT * sum(map(self._nearness, subject.phrases))
        return total * (_USUAL_LENGTH / max(len(self._terms), 1000)) ** 0.2, shared

    def judge(self, subject: Subject) -> None:
        overlap, shared = self.overlap(subject)
        needed = subject.needed * (_LONG_WINDOW_PENALTY if len(self._terms) > _LONG_WINDOW else 1)
        openings = " ".join(item.text[:30] for item in self.items if item.kind == "reply").lower()
        needed /= _CONCLUSION_BONUS if any(cue in openings for cue in CONCLUDING) else 1
        self.fit = overlap / needed * specificity(shared)
        self.shared = heaviest_first(shared)

    def _nearness(self, pattern: str) -> float:
        """1 inside the best passage, less with distance from it, and 0 if the window lacks the pattern."""
        after = self._terms.find(pattern, self._best_start)
        if 0 <= after < self._best_end:
            return 1
        before = self._terms.rfind(pattern, 0, self._best_start)
        distances = [after - self._best_end] * (after >= 0) + [self._best_start - before] * (before >= 0)
        return 0.9 * _HALF_DISTANCE / (_HALF_DISTANCE + min(distances)) if distances else 0


def best_windows(lookup: Lookup, subject: Subject) -> list[Window]:
    """Return a window for each of the best chats, best fit first."""
    windows = _candidates(lookup, subject, _MOST_CHATS) if subject.is_known else []
    for window in windows:
        window.judge(subject)
    windows.sort(key=lambda window: -window.fit)
    if windows:
        windows[0].fit *= lead_bonus([window.fit for window in windows], windows[0].shared)
    return windows


def to_quote(lookup: Lookup, subject: Subject, windows: list[Window]) -> list[Window]:
    """Return the best window if it fits, and at most one more that may amend it, is amended by it or fits as well.

    The later comes first. A chat that changes an outcome need not say so, and often shares few words with
    the prompt. So any later chat that has the words of the best chat's outcome may amend it.
    """
    if not windows or windows[0].fit < 1:
        return []
    best = windows[0]
    excerpts = best_excerpts(best.quotable, subject.text, 700)
    outcome = Subject(lookup, " ".join(excerpt.text for excerpt in excerpts), most_terms=24)
    others = {window.chat: window for window in [*_candidates(lookup, outcome, 4), *windows]}
    del others[best.chat]
    scores = {}
    for other in others.values():
        if other not in windows:
            other.judge(subject)
        likeness = other.overlap(outcome)[0] / (1 + 0.2 * outcome.weight)
        may_amend = other.recency() > best.recency() or best.amends
        if may_amend and likeness >= 0.9 and likeness + other.fit >= 1.5:
            scores[other] = 1 + likeness + other.fit
        elif other.fit >= max(1, NEARLY_AS_GOOD * best.fit) or (likeness >= 1.1 and other.fit >= 0.7):
            scores[other] = likeness + other.fit
    second = sorted(scores, key=scores.__getitem__)[-1:]
    return sorted([best, *second], key=Window.recency, reverse=True)


def _candidates(lookup: Lookup, subject: Subject, most_chats: int) -> list[Window]:
    best_positions: dict[str, int] = {}
    for chat, position in lookup.places(subject.best_items(_MOST_PASSAGES)):
        if len(best_positions) < most_chats and not best_positions.get(chat):
            best_positions[chat] = position  # a summary, at position 0, gives way to any passage of its chat
    windows = []
    for chat, position in best_positions.items():
        items = lookup.passages(chat, position - _BEFORE, position + _AFTER)
        windows += [Window(lookup, items, item) for item in items if item.position == position][:1]
    return windows
