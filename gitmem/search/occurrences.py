"""Where each word of a query occurs, itself or as a word of like meaning, and how much it tells."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gitmem.index.terms import terms
from gitmem.search.corpus import Corpus, Rows
from gitmem.search.embedding import Floats, cosines, model
from gitmem.search.query_words import in_a_row, in_any_form, meaningful

MOST_WORDS = 24  # of a longer query, the rarest
MOST_READ = 120_000  # matches; after so many, the commoner words are left out
COMMON = 3000  # matches; FTS5's BM25 costs too much for more, and would tell little
MOST_ALIKE, LEAST_LIKENESS, SYNONYM = 6, 0.3, 0.5
_MATCHING = "words WHERE words MATCH ?"


class Word(NamedTuple):
    weight: float
    salience: float
    rows: Rows  # that hold the word itself
    bm25: Floats  # for each of those, without the word's rarity: 1 for once in an item of average length
    alike: list[tuple[Rows, float, bool]]  # rows, their share of the weight, and whether that makes them hits


class Matches(NamedTuple):
    words: list[Word]
    phrases: list[Rows]  # for each two words that follow each other, the rows where they do too
    is_understood: bool  # whether the model knows enough of the words for the query's vector to mean much


def rarity(holding: int, among: int, prior: int = 8) -> float:
    """BM25's inverse frequency. `prior` unseen items keep words worth something in a nearly empty index."""
    return math.log(1 + (among + prior - holding + 0.5) / (max(holding, 1) + 0.5))


def match(corpus: Corpus, text: str, literals: list[str]) -> Matches:
    """`literals` count as one word each, if they occur."""
    sequence = terms(text)
    words = meaningful([*sequence, *literals])[: 10 * MOST_WORDS]
    asked = {word: in_a_row(terms(word)) if word in literals else in_any_form(word) for word in words}
    counts = {word: _estimate(corpus, asked[word]) for word in words}
    chosen = [word for word in words if counts[word] or word not in literals]
    chosen = sorted(chosen, key=lambda word: counts[word] or COMMON)[:MOST_WORDS]
    # A word of many tokens that occurs nowhere is more likely made up than a synonym.
    known = [
        word for word in chosen if model().knows(word) and (counts[word] or len(model().tokens(word)) <= 2)
    ]
    likeness = dict(zip(known, cosines(corpus.word_vectors, model().embed(known)).T, strict=True))
    found: list[Word] = []
    for word in chosen:
        if found and sum(len(each.rows) for each in found) + counts[word] > MOST_READ:
            break
        rows, bm25 = _occurrences(corpus, asked[word], counts[word])
        alike = list(_alike(corpus, word, likeness[word], rows)) if word in likeness else []
        salience = model().salience(word)
        found.append(Word(rarity(len(rows), corpus.count) * salience, salience, rows, bm25, alike))
    telling = {word for word in chosen if 0 < counts[word] < COMMON}
    pairs = [
        pair
        for pair in dict.fromkeys(pairwise(sequence))
        if telling.intersection(pair) and all(counts.get(word, 1) for word in pair)
    ]
    phrases = [corpus.select(_MATCHING, in_a_row(list(pair))) for pair in pairs[:MOST_WORDS]]
    return Matches(found, phrases, 2 * len(known) > len(chosen))


def _estimate(corpus: Corpus, expression: str) -> int:
    """The number of matches: exact below COMMON, and above it judged from how closely the first ones lie."""
    statement = f"SELECT count(*), max(rowid) FROM (SELECT rowid FROM {_MATCHING} LIMIT {COMMON})"
    count, last = corpus.db.execute(statement, (expression,)).fetchone()
    if count < COMMON:
        return int(count)
    return COMMON * len(corpus) // max(int(np.searchsorted(corpus["number"], last)), 1)


def _occurrences(corpus: Corpus, expression: str, count: int) -> tuple[Rows, Floats]:
    if count >= COMMON:
        rows = corpus.select(_MATCHING, expression)
        lengths = corpus["length"][rows] * np.float32(corpus.count / max(corpus.chat_lengths.sum(), 1))
        return rows, 2.2 / (1.3 + 0.9 * lengths)
    found = corpus.db.execute(f"SELECT rowid, -rank FROM {_MATCHING}", (expression,)).fetchall()
    rows = corpus.rows_of([number for number, _ in found])
    scores = np.array([score for _, score in found], np.float32)[rows >= 0]
    fts_rarity = max(math.log(max(corpus.indexed - count + 0.5, 0.5) / (count + 0.5)), 1e-6)
    return rows[rows >= 0], np.clip(scores / np.float32(fts_rarity), 0, 2.2)


def _alike(corpus: Corpus, word: str, likeness: Floats, own: Rows) -> Iterator[tuple[Rows, float, bool]]:
    near = sorted(
        (-float(likeness[at]), corpus.words[at]) for at in np.flatnonzero(likeness > LEAST_LIKENESS)
    )
    given = 0
    for distance, other in near:
        if given == MOST_ALIKE:
            return
        if other == word or _only_spelt_alike(word, other):
            continue
        rows = corpus.select(f"(SELECT rowid FROM {_MATCHING} LIMIT {COMMON})", f'"{other}"')
        if len(rows) and not np.array_equal(rows, own):  # the same rows: another form of the same word
            given += 1
            if _estimate(corpus, f'"{other}"') < COMMON:
                rarer = min(1, rarity(len(rows), corpus.count) / rarity(len(own), corpus.count))
                yield rows, (-distance - 0.2) / 0.8 * rarer, -distance >= SYNONYM


def _only_spelt_alike(one: str, other: str) -> bool:
    """The vector of "redis" is that of "red" plus that of "is"."""
    return one[:4] != other[:4] and not set(model().tokens(one)).isdisjoint(model().tokens(other))
