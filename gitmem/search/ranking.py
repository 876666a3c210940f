"""Ranks the items of one index for a query that has words: filter, score, adjust and order."""

import json
import sqlite3
from datetime import date

import numpy as np

from gitmem.graph import update
from gitmem.index.index import Index
from gitmem.index.query import HIT_COLUMNS, Hit, Query
from gitmem.search import filters, memories, signals, vectors
from gitmem.search.corpus import Corpus, Mask, Rows, corpus_of
from gitmem.search.embedding import model
from gitmem.search.embedding_files import has_model
from gitmem.search.matching import match
from gitmem.search.periods import named_in
from gitmem.search.signals import Scoring

SHORTLIST = 1500  # rows that go on to the slower steps
SHORTLISTED_CHATS = 100
SHORTLISTED_MEMORIES = 300
REPEAT = 0.15  # what each better passage of the same chat costs a passage
SUMMARY = 0.9  # a factor for a chat's summary, which repeats its turns
RELEVANT = 0.5  # of the best hit's matched weight; in order of date, a hit with less would only be in the way


def best(index: Index, db: sqlite3.Connection, query: Query, with_global: bool) -> list[Hit]:
    """Return the first `offset + limit` hits."""
    embedder = model() if has_model() else None
    vectors.fill(db, index.progress)
    update.for_search(db)
    with db:
        db.execute("BEGIN")  # one snapshot, whatever the worker commits meanwhile
        corpus = corpus_of(index, db, embedder)
        if not corpus.count:
            return []
        scoring = _score(corpus, query, _allowed(corpus, query, with_global))
        wanted = query.offset + query.limit
        rows = _by_score(scoring, wanted) if query.order == "relevance" else _by_date(scoring, query)
        return _hits(scoring, rows[:wanted])


def _allowed(corpus: Corpus, query: Query, with_global: bool) -> Mask:
    """Return the rows that pass the query's filters."""
    allowed = corpus.visible.copy()
    since, until = corpus.db.execute(
        "SELECT julianday(?), julianday(?)", (query.since, query.until)
    ).fetchone()
    if since:
        allowed &= corpus["day"] >= since
    if until:
        allowed &= corpus["day"] <= until
    if query.kinds:
        allowed &= corpus.of_kinds(query.kinds)
    elif until or query.order != "relevance":
        allowed &= ~corpus.of_kinds(["doc"])  # they have no date
    if query.folder:
        allowed[corpus.where(filters.IN_OTHER_CHECKOUTS, query.folder)] = False
    if query.chat:
        allowed &= corpus["chat"] == corpus.chats.get(query.chat, -1)
    if not with_global:
        allowed &= ~corpus["is_global"]
    if condition := filters.about_file(query.file):
        about = np.zeros(len(corpus), np.bool_)
        about[corpus.where(*condition)] = True
        allowed &= about
    return allowed


def _score(corpus: Corpus, query: Query, allowed: Mask) -> Scoring:
    named = named_in(query.text, query.today or date.today())
    scoring = Scoring(
        corpus,
        text=named.rest,
        periods=named.periods,
        matches=match(corpus, named.rest, named.phrases),
        vector=corpus.model.embed([named.rest.lower()]) if corpus.model else None,
        allowed=allowed,
        scores=np.zeros(len(corpus), np.float32),
        matched_weight=np.zeros(len(corpus), np.float32),
        is_hit=np.zeros_like(allowed),
    )
    for signal in signals.SIGNALS:
        signal(scoring)
    scoring.is_hit &= allowed
    return scoring


def _by_date(scoring: Scoring, query: Query) -> Rows:
    rows = np.flatnonzero(scoring.is_hit)
    matched = scoring.matched_weight[rows]
    rows = rows[matched >= RELEVANT * matched.max(initial=0)]
    days = scoring.corpus["day"][rows] * (-1 if query.order == "date_desc" else 1)
    if len(rows) > (wanted := query.offset + query.limit):
        rows = rows[days <= np.partition(days, wanted)[wanted]]
    order: Rows = np.lexsort([scoring.corpus[column][rows] for column in ("tiebreak", "position", "day")])
    ordered: Rows = rows[order]
    return ordered[::-1] if query.order == "date_desc" else ordered


def _by_score(scoring: Scoring, wanted: int) -> Rows:
    corpus = scoring.corpus
    rows = _shortlist(scoring, max(SHORTLIST, wanted))
    scores = scoring.scores[rows] + signals.meaning(scoring, rows) + 0.01  # factors need a score above 0
    scoring.scores[:] = 0
    scoring.scores[rows] = scores * np.where(corpus.of_kinds(["chat"])[rows], SUMMARY, 1)
    found = memories.among(corpus, rows)
    memories.weigh(scoring, found)
    memories.put_above_sources(scoring, found)
    rows = np.union1d(rows, memories.put_below_successors(scoring, found))
    memories.put_above_cited(scoring, rows)
    _diversify(scoring, _in_order(scoring, rows[corpus["position"][rows] >= 0]))
    return _in_order(scoring, rows)


def _shortlist(scoring: Scoring, size: int) -> Rows:
    """Return the best hits, with the best memories and each good chat's best hit, so no one chat fills the list."""
    rows, corpus = np.flatnonzero(scoring.is_hit), scoring.corpus
    if len(rows) <= size:
        return rows
    scores, chats = scoring.scores[rows], corpus["chat"][rows]
    best_of_chat = np.zeros(len(corpus.chats), np.float32)
    np.maximum.at(best_of_chat, chats, scores)
    leading = rows[scores == best_of_chat[chats]]
    leading = leading[np.unique(corpus["chat"][leading], return_index=True)[1]]
    remembered = rows[corpus["position"][rows] < 0]
    groups = ((rows, size), (leading, SHORTLISTED_CHATS), (remembered, SHORTLISTED_MEMORIES))
    return np.unique(np.concatenate([signals.highest(scoring.scores, *group) for group in groups]))


def _in_order(scoring: Scoring, rows: Rows) -> Rows:
    corpus = scoring.corpus
    order: Rows = np.lexsort((corpus["tiebreak"][rows], -corpus["day"][rows], -scoring.scores[rows]))
    return rows[order]


def _diversify(scoring: Scoring, ordered: Rows) -> None:
    """Lower each passage by the number of better ones in its chat, so that a page of hits covers several chats."""
    grouped = ordered[np.argsort(scoring.corpus["chat"][ordered], kind="stable")]
    chats = scoring.corpus["chat"][grouped]
    better = np.arange(len(grouped)) - np.searchsorted(chats, chats)
    scoring.scores[grouped] /= 1 + REPEAT * better * np.maximum(better / 3, 1)


def _hits(scoring: Scoring, rows: Rows) -> list[Hit]:
    numbers = scoring.corpus["number"][rows].tolist()
    statement = f"SELECT number, {HIT_COLUMNS} FROM findable WHERE number IN (SELECT value FROM json_each(?))"
    found = {
        number: fields for number, *fields in scoring.corpus.db.execute(statement, (json.dumps(numbers),))
    }
    if len(found) < len(numbers):
        raise sqlite3.DatabaseError("items are missing from it")  # so it is rebuilt
    scored = zip(numbers, scoring.scores[rows].tolist(), strict=True)
    return [Hit(*[*found[number], score]) for number, score in scored]
