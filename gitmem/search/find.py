"""Answers a query from one or more indexes."""

import sqlite3
from dataclasses import replace
from functools import partial

from gitmem.index.index import Index
from gitmem.index.items import passage_id
from gitmem.index.query import HIT_COLUMNS, LONGEST_QUERY, Hit, Query
from gitmem.search import filters
from gitmem.terms import tokens
from gitmem.text import one_line, printable

_MOST_HITS = 1 << 31


def search(indexes: list[Index], query: Query) -> list[Hit]:
    """Return a page of hits: best first, unless the query orders by date or has no words.

    Every index has global memory in it, so that is taken from the first alone.
    """
    query = _sanitized(query)
    hits: list[Hit] = []
    for at, index in enumerate({index.branch: index for index in indexes}.values()):
        hits += index.use(partial(_search_one, index, query, at == 0))
    if tokens(query.text) and query.order == "relevance":
        hits.sort(key=lambda hit: -hit.score)
    else:
        hits.sort(key=lambda hit: hit.said, reverse=query.order != "date_asc")
    return hits[query.offset : query.offset + query.limit]


def _sanitized(query: Query) -> Query:
    return replace(
        query,
        text=one_line(printable(query.text[:LONGEST_QUERY].replace("\0", " "))),
        file=printable(query.file),
        chat=printable(query.chat),
        folder=printable(query.folder),
        limit=min(max(query.limit, 0), _MOST_HITS),
        offset=min(max(query.offset, 0), _MOST_HITS),
    )


def _search_one(index: Index, query: Query, with_global: bool, db: sqlite3.Connection) -> list[Hit]:
    if tokens(query.text):
        from gitmem.search import ranking  # it loads numpy, which a listing does not need

        hits = ranking.best(index, db, query, with_global)
    else:
        hits = _listed(db, query, with_global)
    if not all(map(_is_intact, hits)):
        raise sqlite3.DatabaseError("a passage in it has changed")  # so it is rebuilt
    return hits


def _is_intact(hit: Hit) -> bool:
    """SQLite does not notice damage inside a value, but a passage's id is its checksum."""
    parts = (hit.chat, hit.turn, hit.kind, hit.text)
    return hit.position == -1 or hit.id == passage_id(*map(str, parts))


def _listed(db: sqlite3.Connection, query: Query, with_global: bool) -> list[Hit]:
    """List items by date, for a query with no words. Signs alone, such as `?.`, are looked for as they stand.

    An empty query lists docs and commits only if it asks for their kinds.
    """
    where, values = filters.as_sql(query, with_global)
    way = "ASC" if query.order == "date_asc" else "DESC"
    view = "findable" if query.kinds or query.text else "offered"
    statement = f"""SELECT {HIT_COLUMNS} FROM {view} WHERE {where} AND instr(text, ?)
        ORDER BY said {way}, position {way}, id LIMIT ?"""
    return [Hit(*row) for row in db.execute(statement, (*values, query.text, query.offset + query.limit))]
