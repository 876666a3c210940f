"""The kinds of evidence that an item answers a query. Each adds to every row's score.

The weights are log odds, fitted on questions about long chats: docs/benchmarks.md has the method.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import numpy as np

from gitmem.graph import hops
from gitmem.search.corpus import REACH, Corpus, Mask, Rows
from gitmem.search.embedding import Floats, cosines
from gitmem.search.occurrences import Matches, Word, rarity
from gitmem.search.periods import Period

OWN_WORDS, NEARBY_WORDS, CHAT_WORDS, PHRASES = 0.4, 1.35, 1.25, 0.45
OWN_MEANING, NEARBY_MEANING = 5.2, 3.2
ON_THE_DAY, DAYS_AFTER, DAYS_BEFORE = 6.4, 5.5, 1.9
NEIGHBOUR, EACH_FURTHER = 0.9, 0.8  # a word's worth in the next passage, and from there on
FEW_HITS, SAME_MEANING = 100, 0.4
SHORTEST_MEANING = 16  # characters; one stray token rules the vector of a shorter text
LONGEST_LISTED = timedelta(31)
HOP_FROM, ONE_HOP = (
    50,
    0.95,
)  # the best rows whose links are followed, and the share of a score that crosses one


@dataclass
class Tally:
    corpus: Corpus
    matches: Matches
    periods: list[Period]
    vector: Floats  # the query's, as one row
    allowed: Mask  # by the filters
    scores: Floats
    own: Floats  # the weight of the query's words that the row itself holds
    is_hit: Mask  # its neighbours and its chat can raise an item, but never make it a hit
    text: str = ""  # the query without its dates

    @property
    def scale(self) -> float:
        """Longer queries give surer scores, but not in proportion."""
        return 1 / math.sqrt(sum(word.weight for word in self.matches.words) or 1)


def words(tally: Tally) -> None:
    """BM25 at three widths: the item, the passages around it, and its chat."""
    corpus, scale = tally.corpus, tally.scale
    nearby = np.zeros(len(corpus.row_in_slot), np.float32)
    chats = np.zeros(len(corpus.chats), np.float32)
    for word in tally.matches.words:
        held = np.zeros(len(corpus), np.float32)
        for rows, share, makes_hits in word.alike:
            held[rows] = np.maximum(held[rows], share)
            tally.is_hit[rows] |= makes_hits
        tally.is_hit[word.rows] = True
        held[word.rows] = 1
        tally.own += word.weight * held
        rows = np.flatnonzero(held > 0)
        nearby += word.weight * _reaching(corpus, rows, held[rows])
        chats += _chat_bm25(corpus, word, rows, held[rows])
        held[word.rows] = word.bm25
        tally.scores += scale * OWN_WORDS * word.weight * held
    tally.scores += scale * (NEARBY_WORDS * nearby[corpus.slot] + CHAT_WORDS * chats[corpus["chat"]])


def phrases(tally: Tally) -> None:
    for rows in tally.matches.phrases:
        tally.scores[rows] += tally.scale * PHRASES * rarity(len(rows), tally.corpus.count)


def dates(tally: Tally) -> None:
    if not tally.periods:
        return
    days = tally.corpus["day"]
    earliest, latest = days.min(where=days > 0, initial=math.inf), days.max()
    best = np.zeros(len(days), np.float32)
    for period in tally.periods:
        start, end = _julian(period.first), _julian(period.last + timedelta(1))
        if end < earliest - 60 or start > latest + 60:
            continue
        within = (days >= start) & (days < end)
        distance = np.clip(np.maximum(start - days, days - end) + 0.5, 0, 400).astype(np.float32)
        near = np.where(days < start, DAYS_BEFORE, DAYS_AFTER) * np.exp(-distance / period.slack)
        np.maximum(best, np.where(within, ON_THE_DAY, near), out=best)
        if period.last - period.first <= LONGEST_LISTED or not tally.matches.words:
            tally.is_hit |= within
    tally.scores += best


def meaning_alone(tally: Tally) -> None:
    """When words find little, items that say the same in other words are hits too."""
    if tally.matches.is_understood and np.count_nonzero(tally.is_hit & tally.allowed) < FEW_HITS:
        corpus = tally.corpus
        alike = cosines(corpus.vectors[: len(corpus)], tally.vector)[:, 0] >= SAME_MEANING
        tally.is_hit |= alike & (corpus["length"] >= SHORTEST_MEANING)


def one_hop(tally: Tally) -> None:
    """An error's fix, and what replaced a library, rank beside it even if they share no word with the query."""
    corpus = tally.corpus
    rows = np.flatnonzero(tally.own > tally.own.max(initial=0) / 2)
    if not (tally.text and len(rows)):
        return
    if len(rows) > HOP_FROM:
        rows = rows[np.argpartition(tally.scores[rows], -HOP_FROM)[-HOP_FROM:]]
    for holding, reached in hops.from_items(corpus.db, corpus["number"][rows].tolist(), tally.text):
        starts, ends = corpus.rows_of(holding), corpus.rows_of(reached)
        ends = ends[ends >= 0]
        best = (tally.scores[starts] + meaning(tally, starts)).max()
        worth = best * ONE_HOP ** np.arange(1, len(ends) + 1) - meaning(tally, ends)  # which is added later
        tally.scores[ends] = np.maximum(tally.scores[ends], worth)
        tally.own[ends] = np.maximum(tally.own[ends], tally.own[starts].max())
        tally.is_hit[ends] = True


# In order: each sees what those before it found, and may make more rows hits.
SIGNALS: list[Callable[[Tally], None]] = [words, phrases, dates, meaning_alone, one_hop]


def meaning(tally: Tally, rows: Rows) -> Floats:
    """Dearer than the signals above, so it is asked only of the best rows."""
    corpus = tally.corpus
    own = cosines(corpus.vectors[rows], tally.vector)[:, 0]
    scores: Floats = OWN_MEANING * own
    for side in (-1, 1):
        beside = corpus.row_in_slot[corpus.slot[rows] + side]
        theirs = cosines(corpus.vectors[beside], tally.vector)[:, 0]
        scores += NEARBY_MEANING / 2 * np.where(beside >= 0, theirs, own / 2)
    return scores.clip(0)


def _reaching(corpus: Corpus, rows: Rows, shares: Floats) -> Floats:
    """For each slot, the most that any occurrence within reach is worth to it."""
    held = np.zeros(len(corpus.row_in_slot), np.float32)
    held[corpus.slot[rows]] = shares
    best = held.copy()
    for distance in range(1, REACH + 1):
        held *= NEIGHBOUR if distance == 1 else EACH_FURTHER
        np.maximum(best[distance:], held[:-distance], out=best[distance:])
        np.maximum(best[:-distance], held[distance:], out=best[:-distance])
    return best


def _chat_bm25(corpus: Corpus, word: Word, rows: Rows, shares: Floats) -> Floats:
    lengths, chat = corpus.chat_lengths, corpus["chat"]
    among = int(np.count_nonzero(lengths))
    holding = int(np.count_nonzero(np.bincount(chat[word.rows])))
    counts = np.bincount(chat[rows], shares * shares, len(lengths))
    saturated = 2.2 * counts / (counts + 1.2 * (0.25 + 0.75 * lengths * among / max(lengths.sum(), 1)))
    scores: Floats = (word.salience * rarity(holding, among, prior=0) * saturated).astype(np.float32)
    return scores


def _julian(day: date) -> float:
    """Of its local midnight. Windows has no local time before 1970."""
    return datetime.combine(max(day, date(1971, 1, 1)), time()).timestamp() / 86400 + 2440587.5
