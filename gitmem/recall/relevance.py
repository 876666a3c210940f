"""Judges whether a memory, or a part of a chat, is about the same thing as a prompt.

BM25 finds the candidates, but its score cannot say when to stay silent. So each candidate gets a *fit*: the weight
of the terms that it shares with the prompt, over what is needed for a prompt of that length. A fit of 1 is just
enough. The constants were set with benchmarks/prompt_recall.py.
"""

from itertools import pairwise

from gitmem.index.bm25 import Postings, idf
from gitmem.recall.cues import CONCLUDING
from gitmem.recall.lookup import Lookup, RecallItem, among
from gitmem.terms import identifiers, is_common, is_stop_word, is_unspaced, stem, tokens

_HEAD, _TAIL = 2500, 1000  # characters read of a long prompt: the request is before or after what was pasted
_LONGEST_TOKEN = 60
_MOST_TERMS = 36
_MOST_CANDIDATES = 120
_MOST_MEMORIES = 20

_UNSEEN_ITEMS = 300  # a small store is weighed as if it also had this many items on other subjects
_COMMON_WEIGHT = 0.35
_IDENTIFIER_WEIGHT = 1.5
_UNSPACED_WEIGHT = 0.6  # one Chinese or Japanese word gives several overlapping pairs of characters
_UNKNOWN_WEIGHT = 0.5  # a term that no item has may be a new subject, or a new word for an old one
PHRASE_WEIGHT = 0.25

_BEFORE, _AFTER = 6, 14  # passages of a window on either side of its best one
_HALF_DISTANCE = 2500  # characters from the best passage at which a term counts half
_BY_REPEATS = (0, 0.6, 0.9, 1.1, 1.2)  # a term's worth, by how often a window has it
_USUAL_LENGTH = 3000  # characters; a longer window has more terms by chance
_LONG_WINDOW, _LONG_WINDOW_PENALTY = 8000, 1.3  # a long working chat is mostly a log of activity
_CONCLUSION_BONUS = 1.15  # a chat that came to a conclusion is worth more than a discussion
_LEAD_BONUS = 0.25


class PromptTerm:
    """One term of a prompt, with its weight: about 1 for a rare word, and 0 for one that every item has."""

    def __init__(self, token: str, is_identifier: bool, postings: Postings, index_size: int) -> None:
        self.token = token  # as it is shown to the user
        self.postings = postings
        self.pattern = f" {postings.term} "  # as it is found in `RecallItem.terms`
        self.is_identifier = is_identifier
        self.is_common = not is_identifier and is_common(postings.term)
        self._among = index_size + _UNSEEN_ITEMS
        self._prior = _COMMON_WEIGHT if self.is_common else _IDENTIFIER_WEIGHT if is_identifier else 1
        self._prior *= _UNSPACED_WEIGHT if is_unspaced(token) else 1
        self.weight = self._weight_if_in(postings.frequency)

    def weight_outside(self, numbers: set[int]) -> float:
        """Return the weight with these items left out, so that a chat cannot make its own subject look common."""
        return self._weight_if_in(self.postings.frequency - len(self.postings.counts.keys() & numbers))

    def _weight_if_in(self, items: float) -> float:
        return self._prior * idf(items + 1, self._among) / idf(1, self._among)


class Subject:
    """What a text is about: its weighted terms, and its phrases of two terms."""

    def __init__(self, lookup: Lookup, text: str, most_terms: int = _MOST_TERMS) -> None:
        self.text = text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]}\n{text[-_TAIL:]}"
        self._lookup = lookup
        sequence, whole = tokens(self.text), identifiers(self.text)
        stems = {token: stem(token) for token in dict.fromkeys(sequence) if _is_significant(token)}
        self.terms = [
            PromptTerm(token, token in whole, lookup.postings(stems[token]), lookup.bm25.size)
            for token in _most_significant(stems, whole, most_terms)
        ]
        self.weight = sum(t.weight * (1 if t.postings.frequency else _UNKNOWN_WEIGHT) for t in self.terms)
        words = {
            token: term for token, term in stems.items() if token not in whole and not is_unspaced(token)
        }
        pairs = dict.fromkeys(
            (words[a], words[b]) for a, b in pairwise(sequence) if a in words and b in words
        )
        self.phrases = [f" {a} {b} " for a, b in pairs if not (is_common(a) and is_common(b))][:most_terms]

    @property
    def is_known(self) -> bool:
        """Whether the index has any of its terms that is not a common word."""
        return any(term.postings.frequency and not term.is_common for term in self.terms)

    @property
    def needed(self) -> float:
        """The shared weight that gives a fit of 1 to a window, a doc or a commit."""
        return 1.35 + 0.19 * self.weight

    def best_items(self, limit: int) -> list[int]:
        """Return the numbers of the items that BM25 ranks highest."""
        return self._lookup.bm25.best({term.postings: term.weight for term in self.terms}, limit)


class Window:
    """The passages of a chat around the one that BM25 ranks highest for a subject."""

    def __init__(self, items: list[RecallItem], best: RecallItem) -> None:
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
        self.fit = overlap / needed * specificity(shared, 2)
        self.shared = heaviest_first(shared)

    def _nearness(self, pattern: str) -> float:
        """1 inside the best passage, less with distance from it, and 0 if the window lacks the pattern."""
        after = self._terms.find(pattern, self._best_start)
        if 0 <= after < self._best_end:
            return 1
        before = self._terms.rfind(pattern, 0, self._best_start)
        distances = [after - self._best_end] * (after >= 0) + [self._best_start - before] * (before >= 0)
        return 0.9 * _HALF_DISTANCE / (_HALF_DISTANCE + min(distances)) if distances else 0


def candidates(lookup: Lookup, subject: Subject, most_chats: int) -> tuple[list[RecallItem], list[Window]]:
    """Return the memories that are worth judging, and a window for each of the best chats."""
    memories: list[int] = []
    best_positions: dict[str, int] = {}
    for number, chat, position in lookup.places(subject.best_items(_MOST_CANDIDATES)):
        if position < 0:
            memories.append(number)
        elif len(best_positions) < most_chats and not best_positions.get(chat):
            best_positions[chat] = position  # a summary, at position 0, gives way to any passage of its chat
    windows = []
    for chat, position in best_positions.items():
        items = lookup.passages(chat, position - _BEFORE, position + _AFTER)
        windows += [Window(items, item) for item in items if item.position == position][:1]
    return lookup.where(among(memories[:_MOST_MEMORIES])), windows


def best_first(windows: list[Window], subject: Subject) -> list[Window]:
    """Judge the windows, and return them by fit."""
    for window in windows:
        window.judge(subject)
    ranked = sorted(windows, key=lambda window: -window.fit)
    if ranked:
        ranked[0].fit *= lead_bonus([window.fit for window in ranked], ranked[0].shared)
    return ranked


def lead_bonus(fits: list[float], shared: list[str]) -> float:
    """Return a factor for the best fit: one far above the rest, on several terms, is no chance match."""
    third = fits[2] if fits[2:] else 0  # the second may be on the same subject
    lead = fits[0] / max(third, 0.01)
    return 1 + _LEAD_BONUS * min(max(lead - 1.2, 0), 1) if len(shared) >= 3 else 1


def memory_fit(memory: RecallItem, subject: Subject) -> tuple[float, list[str]]:
    """Return a memory's fit and shared words. It fits by covering the prompt, or by being mostly in it."""
    shared = [term for term in subject.terms if term.pattern in memory.terms]
    overlap = sum(term.weight for term in shared)
    overlap += PHRASE_WEIGHT * sum(phrase in memory.terms for phrase in subject.phrases)
    own_weight = len(memory.text.encode()) / 25  # roughly what its own terms would weigh
    needed = min(0.35 + 0.4 * subject.weight, 0.6 + 0.15 * subject.weight + 0.15 * own_weight)
    return overlap / needed * specificity(shared, 1), heaviest_first(shared)


def specificity(shared: list[PromptTerm], least: int) -> float:
    """Return a factor that is 1 once `least` uncommon terms are shared. Common words alone make no subject."""
    uncommon = sum(2 if term.is_identifier else 1 for term in shared if not term.is_common)
    return min(uncommon / least, 1) ** 2


def heaviest_first(shared: list[PromptTerm]) -> list[str]:
    return [term.token for term in sorted(shared, key=lambda term: -term.weight)]


def _is_significant(token: str) -> bool:
    return 1 < len(token) < _LONGEST_TOKEN and not is_stop_word(token)


def _most_significant(stems: dict[str, str], whole: set[str], most: int) -> list[str]:
    """Choose one token for each term: the uncommon ones first, then those nearest to either end of the text."""
    first_tokens: dict[str, str] = {}
    for token, term in stems.items():
        first_tokens.setdefault(term, token)
    found = list(first_tokens.values())

    def priority(at: int) -> tuple[bool, int]:
        return found[at] not in whole and is_common(stems[found[at]]), min(at, 2 * (len(found) - at))

    return [found[at] for at in sorted(sorted(range(len(found)), key=priority)[:most])]
