"""Follows one link from a search's hits: from an error to its fix, or from a library to what replaced it."""

import json
import sqlite3
from collections.abc import Iterator

from gitmem.terms import tokens, without_stop_words

MOST_ENDS = 3  # for one entity
SAME_ERROR = 0.6  # of the query's words, or of the error's
CODE_LENGTH = 9  # a single word names an error if it is as long as ECONNRESET
_STARTS = """SELECT number, entity, kind, name FROM graph_mentions
    WHERE number IN (SELECT value FROM json_each(?)) AND kind IN ('error', 'library', 'technology')
    AND layer != 'work' AND EXISTS (SELECT 1 FROM graph_links WHERE end = entity AND type IN ('fixes', 'supersedes'))"""
# A library that was taken up again after it was replaced leads nowhere.
# If no memory tells of the exchange, those that choose the new library stand in.
_ENDS = f"""WITH direct AS (SELECT start, number FROM graph_links CROSS JOIN items USING (number)
        WHERE end = :entity AND type IN ('fixes', 'supersedes') AND said >= (
            SELECT coalesce(max(said), '') FROM graph_mentions CROSS JOIN items USING (number)
            WHERE entity = :entity AND role = 'adopted')),
    reached AS (SELECT number, 0 AS far FROM direct
        UNION SELECT number, 1 FROM graph_links WHERE type = 'uses' AND layer = 'memories'
        AND end IN (SELECT start FROM direct)
        AND NOT EXISTS (SELECT 1 FROM direct CROSS JOIN offered USING (number)
            WHERE position < 0 AND status = 'active'))
    SELECT number FROM reached CROSS JOIN offered USING (number) WHERE status != 'superseded' GROUP BY number
    ORDER BY position >= 0, min(far), kind NOT IN ('reply', 'prompt'), said DESC, id LIMIT {MOST_ENDS}"""


def from_items(
    db: sqlite3.Connection, numbers: list[int], query: str
) -> Iterator[tuple[list[int], list[int]]]:
    """For each entity that the query names, yield those of these items that hold it, and the items it leads to."""
    asked = set(without_stop_words(tokens(query)))
    starts: dict[str, list[int]] = {}
    for number, entity, kind, name in db.execute(_STARTS, (json.dumps(numbers),)).fetchall():
        if _is_named(asked, kind, set(without_stop_words(tokens(str(name))))):
            starts.setdefault(entity, []).append(number)
    for entity, holding in starts.items():
        yield holding, [number for (number,) in db.execute(_ENDS, {"entity": entity})]


def _is_named(asked: set[str], kind: str, name: set[str]) -> bool:
    """Whether the query is about this entity. A failed run is also a hit for its command, which names no error."""
    shared = asked & name
    if kind != "error":
        return shared == name
    is_specific = len(shared) > 1 or any(len(word) >= CODE_LENGTH for word in shared)
    return is_specific and len(shared) >= SAME_ERROR * min(len(asked), len(name))
