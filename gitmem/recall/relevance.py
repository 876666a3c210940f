"""Weighs the words of a prompt, so that `memories`, `chats` and `citations` can judge what is about the same thing.

BM25 finds the candidates, but its score cannot say when to stay silent. So each candidate gets a *fit*: the weight
of the terms that it shares with the prompt, over what is needed for a prompt of that length. A fit of 1 is just
enough.
"""

from itertools import pairwise

from gitmem.index.bm25 import Postings, idf
from gitmem.recall.lookup import Lookup
from gitmem.terms import identifiers, is_common, is_stop_word, is_unspaced, stem, tokens

_HEAD, _TAIL = 2500, 1000  # characters read of a long prompt: the request is before or after what was pasted
_LONGEST_TOKEN = 60
_MOST_TERMS = 36

_UNSEEN_ITEMS = 300  # a small store is weighed as if it also had this many items on other subjects
_COMMON_WEIGHT = 0.35
_IDENTIFIER_WEIGHT = 1.5
_UNSPACED_WEIGHT = 0.6  # one Chinese or Japanese word gives several overlapping pairs of characters
_UNKNOWN_WEIGHT = 0.5  # a term that no item has may be a new subject, or a new word for an old one
PHRASE_WEIGHT = 0.25
NEARLY_AS_GOOD = 0.8  # of the best fit
_LEAD_BONUS = 0.25


class PromptTerm:
    """One term of a prompt, with its weight: about 1 for a rare word, and 0 for one that every item has."""

    def __init__(self, token: str, is_identifier: bool, postings: Postings, index_size: int) -> None:
        self.token = token  # as it is shown to the user
        self.postings = postings
        self.pattern = f" {postings.term} "  # as it is found in `RecallItem.terms`
        self.is_identifier = is_identifier
        self.is_common = not is_identifier and is_common(postings.term)
        self.rarity = rarity(postings.frequency, index_size)
        self._index_size = index_size
        self._prior = _COMMON_WEIGHT if self.is_common else _IDENTIFIER_WEIGHT if is_identifier else 1
        self._prior *= _UNSPACED_WEIGHT if is_unspaced(token) else 1
        self.weight = self._prior * self.rarity

    def weight_outside(self, numbers: set[int]) -> float:
        """Return the weight with these items left out, so that a chat cannot make its own subject look common."""
        outside = self.postings.frequency - len(self.postings.counts.keys() & numbers)
        return self._prior * rarity(outside, self._index_size)


class Subject:
    """What a text is about: its weighted terms, and its phrases of two terms."""

    def __init__(self, lookup: Lookup, text: str, most_terms: int = _MOST_TERMS) -> None:
        self.text = shortened(text)
        self._lookup = lookup
        self.tokens = sequence = tokens(self.text)
        whole = identifiers(self.text)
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


def shortened(prompt: str) -> str:
    """Return the part of a prompt that is read."""
    return prompt if len(prompt) <= _HEAD + _TAIL + 1 else f"{prompt[:_HEAD]}\n{prompt[-_TAIL:]}"


def rarity(items: float, index_size: int) -> float:
    """Return the idf of a term that so many items have, scaled so that it is 1 for a term that none has."""
    return idf(items + 1, index_size + _UNSEEN_ITEMS) / idf(1, index_size + _UNSEEN_ITEMS)


def lead_bonus(fits: list[float], shared: list[str]) -> float:
    """Return a factor for the best fit: one far above the rest, on several terms, is no chance match."""
    third = fits[2] if fits[2:] else 0  # the second may be on the same subject
    lead = fits[0] / max(third, 0.01)
    return 1 + _LEAD_BONUS * min(max(lead - 1.2, 0), 1) if len(shared) >= 3 else 1


def specificity(shared: list[PromptTerm]) -> float:
    """Return a factor that is 1 once two uncommon terms are shared. Common words alone make no subject."""
    uncommon = sum(2 if term.is_identifier else 1 for term in shared if not term.is_common)
    return min(uncommon / 2, 1) ** 2


def heaviest_first(shared: list[PromptTerm]) -> list[str]:
    return [term.token for term in sorted(shared, key=lambda term: -term.weight)]


def _is_significant(token: str) -> bool:
    return (
        1 < len(token) < _LONGEST_TOKEN
        and not is_stop_word(token.removesuffix("s"))
        and not is_stop_word(token)
    )


def _most_significant(stems: dict[str, str], whole: set[str], most: int) -> list[str]:
    """Choose one token for each term: the uncommon ones first, then those nearest to either end of the text."""
    first_tokens: dict[str, str] = {}
    for token, term in stems.items():
        first_tokens.setdefault(term, token)
    found = list(first_tokens.values())

    def priority(at: int) -> tuple[bool, int]:
        return found[at] not in whole and is_common(stems[found[at]]), min(at, 2 * (len(found) - at))

    return [found[at] for at in sorted(sorted(range(len(found)), key=priority)[:most])]
