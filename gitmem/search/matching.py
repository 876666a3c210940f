"""Finds the rows of a corpus that have each word of a query, or a similar word, and weighs the words."""

from collections.abc import Iterator
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from gitmem.index.bm25 import CHECKOUT_WORDS, MEMORY_WORDS, Bm25, Postings, idf, saturation
from gitmem.search.corpus import Corpus, Rows
from gitmem.search.embedding import Floats, Model, cosines
from gitmem.terms import is_common, stem, terms, tokens, without_stop_words

MOST_WORDS = 24  # of a longer query, the rarest
MOST_READ = 120_000  # matches; after so many, the commoner words are left out
FREQUENT = 3000  # items; a word in so many is read last, and makes no phrase or synonym
MOST_COUNTED = 1000  # items; in more, the repeats of a word are not counted, and a stop word is not read
UNSEEN_ITEMS = 8  # added to a corpus's size, so that words are worth something in a nearly empty one
MOST_SIMILAR, LEAST_LIKENESS, SYNONYM = 6, 0.3, 0.5  # the last two are cosines
USUAL_SALIENCE, COMMON_SALIENCE = 1.25, 1.0  # without a model
STOP_SALIENCE = 0.25  # "not", "before" and "try" may tell two hits apart


class Similar(NamedTuple):
    """The rows that have a word of similar meaning."""

    rows: Rows
    share: float  # of the weight of the query's word
    makes_hits: bool  # else it only adds to rows that are hits anyway


class QueryWord(NamedTuple):
    """One word of a query, and where it occurs."""

    weight: float  # its idf times its salience
    salience: float  # how much such a word says in any text, around 1
    is_stop_word: bool  # then it adds a little to the score of a hit, but makes none
    rows: Rows  # those that have the word itself
    saturation: Floats  # BM25's, for each of those
    similar: list[Similar]


class Matches(NamedTuple):
    """Where a query's words and phrases occur."""

    words: list[QueryWord]
    phrases: list[Rows]  # for each two neighbours in the query, the rows where they are neighbours too
    is_understood: bool  # whether the model knows enough of the words for the query's vector to mean much


def rarity(corpus: Corpus, rows: Rows) -> float:
    """Return the idf of something that is in these rows."""
    return idf(len(rows), corpus.count + UNSEEN_ITEMS)


def match(corpus: Corpus, text: str, literals: list[str]) -> Matches:
    """Match a query's words and phrases. Each of `literals` is a phrase that counts as a word, if it occurs."""
    bm25 = Bm25(corpus.db, MEMORY_WORDS, CHECKOUT_WORDS)
    sequence = tokens(text)
    words = without_stop_words([*sequence, *literals])[: 10 * MOST_WORDS]
    by_term = {" ".join(terms(word)) if word in literals else stem(word): word for word in words}
    postings = {word: bm25.postings(term, FREQUENT, repeats=False) for term, word in by_term.items()}
    chosen = [word for word in postings if postings[word].frequency or word not in literals]
    chosen = sorted(chosen, key=lambda word: postings[word].frequency or FREQUENT)[:MOST_WORDS]
    likeness = _likeness(corpus, {word: postings[word] for word in chosen})
    found: list[QueryWord] = []
    for word in chosen:
        if found and sum(len(each.rows) for each in found) + postings[word].frequency > MOST_READ:
            break
        # Counting the repeats of a frequent word would take long, and tell little.
        complete = bm25.postings(postings[word].term, repeats=postings[word].frequency < MOST_COUNTED)
        found.append(_weigh(corpus, complete, _salience(corpus, word)))
        if corpus.model and word in likeness:
            similar = _similar(corpus, corpus.model, bm25, word, likeness[word], found[-1].rows)
            found[-1].similar.extend(islice(similar, MOST_SIMILAR))
    stems = list(map(stem, sequence))
    stop_terms = [term for term in dict.fromkeys(stems) if term not in by_term][: MOST_WORDS - len(chosen)]
    for each in (bm25.postings(term, MOST_COUNTED, repeats=False) for term in stop_terms):
        found += [_weigh(corpus, each, STOP_SALIENCE, is_stop_word=True)] if each.listed else []
    rare = {postings[word].term for word in chosen if postings[word].listed}
    absent = {each.term for each in postings.values() if not each.frequency}
    pairs = [
        pair for pair in dict.fromkeys(pairwise(stems)) if rare.intersection(pair) and absent.isdisjoint(pair)
    ]
    phrases = [corpus.occurrences(bm25.postings(" ".join(pair)))[0] for pair in pairs[:MOST_WORDS]]
    return Matches(found, phrases, 2 * len(likeness) > len(chosen))


def _weigh(corpus: Corpus, postings: Postings, salience: float, is_stop_word: bool = False) -> QueryWord:
    rows, counts = corpus.occurrences(postings)
    saturated = saturation(counts, corpus["length"][rows] / corpus.average_length).astype(np.float32)
    return QueryWord(rarity(corpus, rows) * salience, salience, is_stop_word, rows, saturated, [])


def _salience(corpus: Corpus, word: str) -> float:
    if corpus.model:
        return corpus.model.salience(word)
    return COMMON_SALIENCE if is_common(stem(word)) else USUAL_SALIENCE


def _likeness(corpus: Corpus, words: dict[str, Postings]) -> dict[str, Floats]:
    """For each of these words that the model knows, return its cosine with every word of the corpus."""
    if not (model := corpus.model):
        return {}
    # A word of many model tokens that occurs nowhere is more likely made up than a synonym.
    known = [
        word
        for word, postings in words.items()
        if model.knows(word) and (postings.frequency or len(model.tokens(word)) <= 2)
    ]
    return dict(zip(known, cosines(corpus.word_vectors, model.embed(known)).T, strict=True))


def _similar(
    corpus: Corpus, model: Model, bm25: Bm25, word: str, likeness: Floats, own: Rows
) -> Iterator[Similar]:
    """Yield the rows of the corpus's words that are close in meaning, closest first."""
    near = [(float(likeness[at]), corpus.words[at]) for at in np.flatnonzero(likeness > LEAST_LIKENESS)]
    for cosine, other in sorted(near, reverse=True):
        if stem(other) == stem(word) or _only_spelt_alike(model, word, other):
            continue
        postings = bm25.postings(stem(other), FREQUENT, repeats=False)
        rows = corpus.occurrences(postings)[0]
        if len(rows) or not postings.is_complete:
            commoner = min(1, rarity(corpus, rows) / rarity(corpus, own))
            yield Similar(rows, (cosine - 0.2) / 0.8 * commoner, cosine >= SYNONYM)


def _only_spelt_alike(model: Model, one: str, other: str) -> bool:
    """The model takes "redis" for "red" plus "is", and so finds it close to "red"."""
    return one[:4] != other[:4] and not set(model.tokens(one)).isdisjoint(model.tokens(other))
