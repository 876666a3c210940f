"""Finds the memories that a text repeats or resembles, by the terms that they share."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from gitmem.distill.extract.terms import terms
from gitmem.store.catalog import Entry

# The latest memories with each term, so that a common word costs no more than a rare one.
_MOST_PER_TERM = 100


@lru_cache(maxsize=20_000)  # the same memories are looked at for every batch
def terms_of(statement: str) -> frozenset[str]:
    return frozenset(terms(statement))


class Alike:
    """Some memories, indexed by their terms."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        self._with_term: dict[str, list[Entry]] = defaultdict(list)
        for entry in sorted(entries, key=lambda entry: (entry.said, entry.id)):
            for term in terms_of(entry.text):
                self._with_term[term].append(entry)

    def within(self, text: str, share: float) -> list[Entry]:
        """Return the memories that have at least this share of their terms in a text, best first."""
        rated = [(shared / len(terms_of(entry.text)), entry) for entry, shared in self._shared(text).items()]
        return _best_first(rated, share)

    def like(self, text: str, share: float) -> list[Entry]:
        """Return the memories that have this share of terms in common with a text, of whichever is shorter."""
        size = len(terms_of(text))
        rated = [
            (shared / min(size, len(terms_of(entry.text))), entry)
            for entry, shared in self._shared(text).items()
            if shared > 1 or len(terms_of(entry.text)) == 1
        ]
        return _best_first(rated, share)

    def _shared(self, text: str) -> Counter[Entry]:
        found = terms(text) if self._with_term else set()
        return Counter(entry for term in found for entry in self._with_term.get(term, [])[-_MOST_PER_TERM:])


def _best_first(rated: list[tuple[float, Entry]], least: float) -> list[Entry]:
    kept = [(-share, entry.id, entry) for share, entry in rated if share >= least]
    return [entry for _, _, entry in sorted(kept)]
