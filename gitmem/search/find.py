"""Answering a query."""

import sqlite3
from dataclasses import replace
from functools import partial

from gitmem.index.index import Index
from gitmem.index.items import passage_id
from gitmem.index.query import HIT_COLUMNS, LONGEST_QUERY, Hit, Query
from gitmem.index.terms import terms
from gitmem.search import filters
from gitmem.text import one_line, printable

_MOST_HITS = 1 << 31


def search(indexes: list[Index], query: Query) -> list[Hit]:
    """Best first, unless the query orders by date or has no words. Global memory comes from the first index."""
    query = _tidied(query)
    hits: list[Hit] = []
    for at, index in enumerate({index.branch: index for index in indexes}.values()):
        index.follow_checkouts()
        hits += index.use(partial(_answer, index, query, at == 0))
    if terms(query.text) and query.order == "relevance":
        hits.sort(key=lambda hit: -hit.score)
    else:
        hits.sort(key=lambda hit: hit.said, reverse=query.order != "date_asc")
    return hits[query.offset : query.offset + query.limit]


def _tidied(query: Query) -> Query:
    return replace(
        query,
        text=one_line(printable(query.text[:LONGEST_QUERY].replace("\0", " "))),
        file=printable(query.file),
        chat=printable(query.chat),
        folder=printable(query.folder),
        limit=min(max(query.limit, 0), _MOST_HITS),
        offset=min(max(query.offset, 0), _MOST_HITS),
    )


def _answer(index: Index, query: Query, with_global: bool, db: sqlite3.Connection) -> list[Hit]:
    if terms(query.text):
        from gitmem.search import ranking  # with numpy

        hits = ranking.best(index, db, query, with_global)
    else:
        hits = _listed(db, query, with_global)
    if not all(map(_is_intact, hits)):
        raise sqlite3.DatabaseError("a passage in it has changed")
    return hits


def _is_intact(hit: Hit) -> bool:
    """SQLite does not notice damage inside a value, but a passage's id is its checksum."""
    parts = (hit.chat, hit.turn, hit.kind, hit.text)
    return hit.position == -1 or hit.id == passage_id(*map(str, parts))


def _listed(db: sqlite3.Connection, query: Query, with_global: bool) -> list[Hit]:
    """A query of signs alone, such as `?.`, is looked for as it stands. Docs and commits are listed on request."""
    where, values = filters.as_sql(query, with_global)
    way = "ASC" if query.order == "date_asc" else "DESC"
    view = "findable" if query.kinds or query.text else "offered"
    statement = f"""SELECT {HIT_COLUMNS} FROM {view} WHERE {where} AND instr(text, ?)
        ORDER BY said {way}, position {way}, id LIMIT ?"""
    return [Hit(*row) for row in db.execute(statement, (*values, query.text, query.offset + query.limit))]
