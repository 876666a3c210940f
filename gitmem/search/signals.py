"""The kinds of evidence that an item answers a query. Each signal adds to the score of every row.

The weights are log odds, fitted on questions about long chats: docs/benchmarks.md has the method.
"""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

import numpy as np

from gitmem.graph import hops
from gitmem.index.bm25 import idf, saturation
from gitmem.search.corpus import REACH, Corpus, Mask, Rows
from gitmem.search.embedding import Floats, cosines
from gitmem.search.matching import Matches, QueryWord, rarity
from gitmem.search.periods import Period
from gitmem.search.snippets import literals

OWN_WORDS, NEARBY_WORDS, CHAT_WORDS, PHRASES = 0.4, 1.35, 1.25, 0.45
OWN_MEANING, NEARBY_MEANING = 5.2, 3.2
ON_THE_DAY, DAYS_AFTER, DAYS_BEFORE = 6.4, 5.5, 1.9
NEIGHBOUR, EACH_FURTHER = 0.9, 0.8  # a word's worth in the next passage, and from there on
FEW_HITS, SAME_MEANING = 100, 0.4  # with fewer hits by words, an item with this cosine is a hit too
SHORTEST_MEANING = 16  # characters; one stray token rules the vector of a shorter text
LONGEST_LISTED = timedelta(31)  # every item in a named period up to this long is a hit
MOST_READ_FOR_SIGNS = 3000  # of the best hits
HOP_FROM = 50  # the best rows, whose links are followed
ONE_HOP = 0.95  # the share of a score that crosses a link


@dataclass
class Scoring:
    """A query, and the scores so far. The arrays have a value for each row of the corpus."""

    corpus: Corpus
    text: str  # the query without its dates
    periods: list[Period]  # the dates that it names
    matches: Matches
    vector: Floats | None  # the query's, as one row; None without a model
    allowed: Mask  # by the query's filters
    scores: Floats
    matched_weight: Floats  # of the query's words that the row itself has
    is_hit: Mask  # its neighbours and its chat can raise an item, but never make it a hit

    @property
    def scale(self) -> float:
        """A factor for the scores by words: longer queries give surer scores, but not in proportion."""
        return 1 / math.sqrt(sum(word.weight for word in self.matches.words) or 1)


def words(scoring: Scoring) -> None:
    """Add BM25 at three widths: the item, the passages around it, and its chat."""
    corpus, scale = scoring.corpus, scoring.scale
    nearby = np.zeros(len(corpus.row_in_slot), np.float32)
    chats = np.zeros(len(corpus.chats), np.float32)
    for word in scoring.matches.words:
        shares = np.zeros(len(corpus), np.float32)  # 1 for the word itself, and less for a similar one
        for rows, share, makes_hits in word.similar:
            shares[rows] = np.maximum(shares[rows], share)
            scoring.is_hit[rows] |= makes_hits
        shares[word.rows] = 1
        if not word.is_stop_word:
            scoring.is_hit[word.rows] = True
            scoring.matched_weight += word.weight * shares
        rows = np.flatnonzero(shares > 0)
        nearby += word.weight * _spread_to_neighbours(corpus, rows, shares[rows])
        chats += _chat_bm25(corpus, word, rows, shares[rows])
        shares[word.rows] = word.saturation
        scoring.scores += scale * OWN_WORDS * word.weight * shares
    scoring.scores += scale * (NEARBY_WORDS * nearby[corpus.slot] + CHAT_WORDS * chats[corpus["chat"]])


def phrases(scoring: Scoring) -> None:
    """Raise the items in which two words follow each other as they do in the query."""
    for rows in scoring.matches.phrases:
        scoring.scores[rows] += scoring.scale * PHRASES * rarity(scoring.corpus, rows)


def signs(scoring: Scoring) -> None:
    """Raise the items that have `$state` or `C++` as it was typed, above those that have only the bare word."""
    corpus = scoring.corpus
    for literal, finder in literals(scoring.text).items():
        hits = highest(scoring.scores, np.flatnonzero(scoring.is_hit & scoring.allowed), MOST_READ_FOR_SIGNS)
        statement = """SELECT number, text FROM items
            WHERE number IN (SELECT value FROM json_each(?)) AND instr(lower(text), lower(?))"""
        texts = corpus.db.execute(statement, (json.dumps(corpus["number"][hits].tolist()), literal))
        rows = corpus.rows_of(np.array([number for number, text in texts if finder.search(text)], np.int64))
        # It decides a search for that alone, and is one vote among the words of a long question.
        lead = scoring.scores.max(initial=0) + OWN_MEANING + NEARBY_MEANING
        scoring.scores[rows] += lead / len(scoring.text.split()) ** 2


def dates(scoring: Scoring) -> None:
    """Raise the items in or near a named period. The days after it count more, since things are told late."""
    if not scoring.periods:
        return
    days = scoring.corpus["day"]
    earliest, latest = days.min(where=days > 0, initial=math.inf), days.max()
    best = np.zeros(len(days), np.float32)
    for period in scoring.periods:
        start, end = _julian(period.first), _julian(period.last + timedelta(1))
        if end < earliest - 60 or start > latest + 60:
            continue
        within = (days >= start) & (days < end)
        distance = np.clip(np.maximum(start - days, days - end) + 0.5, 0, 400).astype(np.float32)
        near = np.where(days < start, DAYS_BEFORE, DAYS_AFTER) * np.exp(-distance / period.slack)
        np.maximum(best, np.where(within, ON_THE_DAY, near), out=best)
        if period.last - period.first <= LONGEST_LISTED or not scoring.matches.words:
            scoring.is_hit |= within
    scoring.scores += best


def meaning_alone(scoring: Scoring) -> None:
    """When words find little, make hits of the items that say the same in other words."""
    if scoring.vector is None or not scoring.matches.is_understood:
        return
    if np.count_nonzero(scoring.is_hit & scoring.allowed) < FEW_HITS:
        corpus = scoring.corpus
        alike = cosines(corpus.vectors[: len(corpus)], scoring.vector)[:, 0] >= SAME_MEANING
        scoring.is_hit |= alike & (corpus["length"] >= SHORTEST_MEANING)


def one_hop(scoring: Scoring) -> None:
    """Rank an error's fix, or what replaced a library, just below it, even if it shares no word with the query."""
    corpus, matched = scoring.corpus, scoring.matched_weight
    rows = np.flatnonzero(matched > matched.max(initial=0) / 2)
    if not (scoring.text and len(rows)):
        return
    rows = highest(scoring.scores, rows, HOP_FROM)
    for holding, reached in hops.from_items(corpus.db, corpus["number"][rows].tolist(), scoring.text):
        starts, ends = corpus.rows_of(holding), corpus.rows_of(reached)
        ends = ends[ends >= 0]
        best = (scoring.scores[starts] + meaning(scoring, starts)).max()
        # Their score for meaning is taken off here, because it is added to every row later.
        worth = best * ONE_HOP ** np.arange(1, len(ends) + 1) - meaning(scoring, ends)
        scoring.scores[ends] = np.maximum(scoring.scores[ends], worth)
        matched[ends] = np.maximum(matched[ends], matched[starts].max())
        scoring.is_hit[ends] = True


# In order: each sees what those before it found, and may make more rows hits.
SIGNALS: list[Callable[[Scoring], None]] = [words, phrases, signs, dates, meaning_alone, one_hop]


def meaning(scoring: Scoring, rows: Rows) -> Floats:
    """Return a score for how close these rows and their two neighbours are to the query in meaning.

    It is too slow to compute for every row, so it is not among the SIGNALS, and only the best rows get it.
    """
    if scoring.vector is None:
        return np.zeros(len(rows), np.float32)
    corpus = scoring.corpus
    own = cosines(corpus.vectors[rows], scoring.vector)[:, 0]
    scores: Floats = OWN_MEANING * own
    for side in (-1, 1):
        beside = corpus.row_in_slot[corpus.slot[rows] + side]
        theirs = cosines(corpus.vectors[beside], scoring.vector)[:, 0]
        scores += NEARBY_MEANING / 2 * np.where(beside >= 0, theirs, own / 2)
    return scores.clip(0)


def highest(scores: Floats, rows: Rows, count: int) -> Rows:
    """Return the `count` of these rows that score highest, in no order."""
    return rows[np.argpartition(scores[rows], -count)[-count:]] if len(rows) > count else rows


def _spread_to_neighbours(corpus: Corpus, rows: Rows, shares: Floats) -> Floats:
    """Return, for each slot, the most that any occurrence of a word within REACH is worth to it."""
    worth = np.zeros(len(corpus.row_in_slot), np.float32)
    worth[corpus.slot[rows]] = shares
    best = worth.copy()
    for distance in range(1, REACH + 1):
        worth *= NEIGHBOUR if distance == 1 else EACH_FURTHER
        np.maximum(best[distance:], worth[:-distance], out=best[distance:])
        np.maximum(best[:-distance], worth[distance:], out=best[:-distance])
    return best


def _chat_bm25(corpus: Corpus, word: QueryWord, rows: Rows, shares: Floats) -> Floats:
    """Return one word's BM25 for each chat, taking a chat as a document and a passage as an occurrence."""
    lengths, chat = corpus.chat_lengths, corpus["chat"]
    among = int(np.count_nonzero(lengths))
    holding = int(np.count_nonzero(np.bincount(chat[word.rows])))
    counts = np.bincount(chat[rows], shares * shares, len(lengths))
    saturated = saturation(counts, lengths * among / max(lengths.sum(), 1))
    scores: Floats = (word.salience * idf(holding, among) * saturated).astype(np.float32)
    return scores


def _julian(day: date) -> float:
    """Return the Julian day of its local midnight. Windows has no local time before 1970."""
    return datetime.combine(max(day, date(1971, 1, 1)), time()).timestamp() / 86400 + 2440587.5
