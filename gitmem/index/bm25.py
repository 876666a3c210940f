"""BM25 over the index: the one ranking by words, under both search and the prompt hook.

An item's score is the sum, over the query's terms, of `idf` (how rare the term is) times `saturation` (how often
the item has it, for its length). Search applies these to arrays and adds its own signals. The prompt hook, which
cannot load numpy, takes its candidates from `Bm25.best`.
"""

import math
from collections import Counter
from functools import cached_property
from itertools import combinations
from sqlite3 import Connection

from gitmem.terms import is_unspaced

TYPE_CHECKING = False  # importing `typing` would slow the prompt hook
if TYPE_CHECKING:
    from typing import Any

# The full-text tables: one for memories and chats, and one for the checkout's docs and commits. They are apart
# so that a long manual does not make the words of a chat look common to the prompt hook.
MEMORY_WORDS, CHECKOUT_WORDS = "words", "checkout_words"
STATEMENT_WORDS = "statement_words"  # the memories once more, so that a prompt is weighed against them alone

K1, B = 1.2, 0.75  # BM25's usual constants: how soon repeats stop counting, and how much length counts
_MOST_INTERSECTED, _MOST_IN_INTERSECTION = 4, 40
_TOO_COMMON_TO_INTERSECT = 1 / 30  # of all items


def idf(holding: float, among: float) -> float:
    """Return the inverse document frequency of a term that is in `holding` of `among` items."""
    return math.log(1 + max(among - holding + 0.5, 0) / (max(holding, 1) + 0.5))


def saturation(count: "Any", relative_length: "Any") -> "Any":
    """Return what `count` occurrences are worth: 1 for one in an item of average length, and at most K1 + 1.

    It takes numbers or numpy arrays.
    """
    return (K1 + 1) * count / (count + K1 * (1 - B + B * relative_length))


class Postings:
    """Where a term occurs."""

    def __init__(self, term: str, frequency: float, listed: str, is_complete: bool) -> None:
        self.term = term
        self.frequency = frequency  # how many items have it; an estimate unless `is_complete`
        # An item's number for each occurrence, with commas between. One string crosses from SQLite ten times as
        # fast as a row for each.
        self.listed = listed
        self.is_complete = is_complete  # false if there were too many to read, and then none is listed

    @cached_property
    def counts(self) -> dict[int, int]:
        """How often each listed item has the term."""
        return Counter(map(int, self.listed.split(","))) if self.listed else {}


class Bm25:
    """Ranks the items of one or more full-text tables. It does not know which items are hidden."""

    def __init__(self, db: Connection, *tables: str) -> None:
        self._db = db
        totals = [row for row in db.execute("SELECT name, items, length FROM totals") if row[0] in tables]
        self._tables = [name for name, items, _ in totals if items]
        self.size: int = sum(items for _, items, _ in totals)
        self._average_length = max(sum(length for _, _, length in totals), 1) / max(self.size, 1)

    def postings(self, term: str, most: int = -1, repeats: bool = True) -> Postings:
        """Look up a term, or a phrase of terms with spaces between, reading at most `most` occurrences.

        Without `repeats`, and for a phrase, each item is listed once, which is several times as quick.
        """
        parts = [self._postings_in(table, term, most, repeats and " " not in term) for table in self._tables]
        is_complete = all(part.is_complete for part in parts)
        listed = ",".join(part.listed for part in parts if part.listed and is_complete)
        return Postings(term, sum(part.frequency for part in parts), listed, is_complete)

    def best(self, weights: dict[Postings, float], limit: int) -> list[int]:
        """Return the numbers of the best items, best first. A term's weight is its idf, adjusted by the caller."""
        counts = {postings: dict(postings.counts) for postings in weights}
        self._add_intersections(counts)
        # Lengths cost a lookup each, so they are read only for the items that lead on weights alone.
        rough: dict[int, float] = {}
        for postings, weight in weights.items():
            for number in counts[postings]:
                rough[number] = rough.get(number, 0) + weight
        scores = dict.fromkeys(_best_first(rough)[:limit], 0.0)
        statement = f"SELECT number, length(text) FROM items WHERE number IN ({','.join(map(str, scores))})"
        lengths = {number: length / self._average_length for number, length in self._db.execute(statement)}
        for postings, weight in weights.items():
            for number in counts[postings].keys() & lengths.keys():
                scores[number] += weight * saturation(counts[postings][number], lengths[number])
        return _best_first(scores)

    def _postings_in(self, table: str, term: str, most: int, repeats: bool) -> Postings:
        # A lone character is found in the pairs that it begins.
        is_prefix = len(term) == 1 and is_unspaced(term)
        if repeats and not is_prefix:
            source, value, count = f"SELECT doc FROM {table}_at WHERE term = ?", term, "count(DISTINCT doc)"
        else:
            source, value, count = (
                f"SELECT rowid AS doc FROM {table}(?)",
                f'"{term}"' + "*" * is_prefix,
                "count(*)",
            )
        statement = f"SELECT count(*), {count}, max(doc), group_concat(doc) FROM ({source} LIMIT ?)"
        read, items, last, listed = self._db.execute(statement, (value, most)).fetchone()
        if read != most:
            return Postings(term, items, listed or "", is_complete=True)
        # Occurrences come in the order of the items, so how far the first ones reach tells how dense they are.
        statement = "SELECT items, first, (SELECT max(number) FROM items) FROM totals WHERE name = ?"
        size, first, end = self._db.execute(statement, (table,)).fetchone()
        estimate = items * (end - first + 1) / (last - first + 1)
        return Postings(term, min(estimate, size), "", is_complete=False)

    def _add_intersections(self, counts: dict[Postings, dict[int, int]]) -> None:
        """In a large index, two terms that are each too frequent to list may still be rare together."""
        most = self.size * _TOO_COMMON_TO_INTERSECT
        frequent = [each for each in counts if not each.is_complete and each.frequency < most]
        frequent.sort(key=lambda each: each.frequency)
        for one, other in combinations(frequent[:_MOST_INTERSECTED], 2):
            for table in self._tables:
                statement = f"SELECT rowid FROM {table}(?) ORDER BY rowid DESC LIMIT {_MOST_IN_INTERSECTION}"
                for (number,) in self._db.execute(statement, (f'"{one.term}" AND "{other.term}"',)):
                    counts[one][number] = counts[other][number] = 1


def _best_first(scores: dict[int, float]) -> list[int]:
    """Among equal scores, the item that was indexed last leads."""
    return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)
