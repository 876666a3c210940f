"""Answering a query."""

from gitmem.search.index import Index
from gitmem.search.query import HIT_COLUMNS, Hit, Query
from gitmem.search.terms import any_of, terms


def search(indexes: list[Index], query: Query) -> list[Hit]:
    """Best first, unless the query orders by date."""
    wanted = any_of(terms(query.text))
    statement = f"SELECT {HIT_COLUMNS}, -rank FROM words JOIN offered ON number = words.rowid WHERE words MATCH ?"
    rows = [
        row
        for index in indexes
        if wanted
        for row in index.use(lambda db: db.execute(statement, (wanted,)).fetchall())
    ]
    return sorted((Hit(*row) for row in rows), key=lambda hit: -hit.score)[
        query.offset : query.offset + query.limit
    ]
