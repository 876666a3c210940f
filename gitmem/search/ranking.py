"""From a query to the best items of one index."""

import json
import sqlite3
from datetime import date

import numpy as np

from gitmem.graph import update
from gitmem.index.index import Index
from gitmem.index.query import HIT_COLUMNS, Hit, Query
from gitmem.search import filters, memories, signals, vectors
from gitmem.search.corpus import Corpus, Mask, Rows, corpus_of
from gitmem.search.embedding import Floats, model
from gitmem.search.occurrences import match
from gitmem.search.periods import named_in
from gitmem.search.signals import Tally

SHORTLIST = 1500
SHORTLISTED_CHATS = 100
SHORTLISTED_MEMORIES = 300
REPEAT = 0.15  # what each better passage of the same chat costs a passage
SUMMARY = 0.9  # a chat's summary repeats its turns
RELEVANT = 0.5  # of the best hit's words; in order of date, a hit that has fewer would only be in the way


def best(index: Index, db: sqlite3.Connection, query: Query, with_global: bool) -> list[Hit]:
    """The first `offset + limit` hits."""
    vectors.fill(db, index.progress)
    update.for_search(db)
    with db:
        db.execute("BEGIN")  # one snapshot, whatever the worker commits meanwhile
        corpus = corpus_of(index, db)
        if not corpus.count:
            return []
        tally = _tally(corpus, query, _allowed(corpus, query, with_global))
        wanted = query.offset + query.limit
        rows = _by_score(tally, wanted) if query.order == "relevance" else _by_date(tally, query)
        return _hits(tally, rows[:wanted])


def _allowed(corpus: Corpus, query: Query, with_global: bool) -> Mask:
    allowed = corpus.offered.copy()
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
        allowed[corpus.select(f"items WHERE {filters.ELSEWHERE}", query.folder)] = False
    if query.chat:
        allowed &= corpus["chat"] == corpus.chats.get(query.chat, -1)
    if not with_global:
        allowed &= ~corpus["is_global"]
    if clause := filters.about_file(query.file):
        about = np.zeros(len(corpus), np.bool_)
        about[corpus.select(f"items WHERE {clause[0]}", clause[1])] = True
        allowed &= about
    return allowed


def _tally(corpus: Corpus, query: Query, allowed: Mask) -> Tally:
    named = named_in(query.text, query.today or date.today())
    scores, own = np.zeros((2, len(corpus)), np.float32)
    matches = match(corpus, named.rest, named.phrases)
    vector = model().embed([named.rest.lower()])
    tally = Tally(corpus, matches, named.periods, vector, allowed, scores, own, np.zeros_like(allowed))
    tally.text = named.rest
    for signal in signals.SIGNALS:
        signal(tally)
    tally.is_hit &= allowed
    return tally


def _by_date(tally: Tally, query: Query) -> Rows:
    rows = np.flatnonzero(tally.is_hit)
    rows = rows[tally.own[rows] >= RELEVANT * tally.own[rows].max(initial=0)]
    days = tally.corpus["day"][rows] * (-1 if query.order == "date_desc" else 1)
    if len(rows) > (wanted := query.offset + query.limit):
        rows = rows[days <= np.partition(days, wanted)[wanted]]
    order: Rows = np.lexsort([tally.corpus[column][rows] for column in ("lot", "position", "day")])
    ordered: Rows = rows[order]
    return ordered[::-1] if query.order == "date_desc" else ordered


def _by_score(tally: Tally, wanted: int) -> Rows:
    corpus = tally.corpus
    rows = _shortlist(tally, max(SHORTLIST, wanted))
    scores = tally.scores[rows] + signals.meaning(tally, rows) + 0.01
    tally.scores[:] = 0
    tally.scores[rows] = scores * np.where(corpus.of_kinds(["chat"])[rows], SUMMARY, 1)
    remembered = memories.among(corpus, rows)
    memories.weigh(tally, remembered)
    memories.put_above_sources(tally, remembered)
    rows = np.union1d(rows, memories.put_below_successors(tally, remembered))
    memories.put_above_cited(tally, rows)
    _spread_over_chats(tally, _in_order(tally, rows[corpus["position"][rows] >= 0]))
    return _in_order(tally, rows)


def _shortlist(tally: Tally, size: int) -> Rows:
    """The best rows, with the best memories and each good chat's best row, lest one long chat fill the list."""
    rows = np.flatnonzero(tally.is_hit)
    if len(rows) <= size:
        return rows
    scores, chats = tally.scores[rows], tally.corpus["chat"][rows]
    best_of_chat = np.zeros(len(tally.corpus.chats), np.float32)
    np.maximum.at(best_of_chat, chats, scores)
    leading = rows[scores == best_of_chat[chats]]
    leading = leading[np.unique(tally.corpus["chat"][leading], return_index=True)[1]]
    remembered = rows[tally.corpus["position"][rows] < 0]
    groups = ((rows, size), (leading, SHORTLISTED_CHATS), (remembered, SHORTLISTED_MEMORIES))
    return np.unique(np.concatenate([_top(tally.scores, *group) for group in groups]))


def _top(scores: Floats, rows: Rows, count: int) -> Rows:
    return rows[np.argpartition(scores[rows], -count)[-count:]] if len(rows) > count else rows


def _in_order(tally: Tally, rows: Rows) -> Rows:
    corpus = tally.corpus
    order: Rows = np.lexsort((corpus["lot"][rows], -corpus["day"][rows], -tally.scores[rows]))
    return rows[order]


def _spread_over_chats(tally: Tally, ordered: Rows) -> None:
    grouped = ordered[np.argsort(tally.corpus["chat"][ordered], kind="stable")]
    chats = tally.corpus["chat"][grouped]
    better = np.arange(len(grouped)) - np.searchsorted(chats, chats)
    tally.scores[grouped] /= 1 + REPEAT * better * np.maximum(better / 3, 1)


def _hits(tally: Tally, rows: Rows) -> list[Hit]:
    numbers = tally.corpus["number"][rows].tolist()
    statement = f"SELECT number, {HIT_COLUMNS} FROM findable WHERE number IN (SELECT value FROM json_each(?))"
    found = {number: fields for number, *fields in tally.corpus.db.execute(statement, (json.dumps(numbers),))}
    if len(found) < len(numbers):
        raise sqlite3.DatabaseError("items are missing from it")
    scored = zip(numbers, tally.scores[rows].tolist(), strict=True)
    return [Hit(*[*found[number], score]) for number, score in scored]
