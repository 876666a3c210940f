"""Adjusts the scores of memories: by kind, evidence and age, and against their sources and successors."""

import json
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from gitmem.index.items import CITED_KINDS
from gitmem.search.corpus import Corpus, Rows
from gitmem.search.signals import Scoring

JUST_BELOW = 0.98  # the factor that ranks one item directly under another
SUPERSEDED = 0.8  # the factor for a superseded memory or turn
CITED = 0.9  # the factor for a doc or a commit
SAYS_AS_MUCH = 0.7  # of another item's matched weight, which a memory needs to rank above it
_KIND = {"preference": 0.04, "decision": 0.04, "lesson": 0.02}
_EVIDENCE = {"proven": 0.05, "confirmed": 0.04, "failed": -0.02}
_MOST_FOR_AGE, _HALF_AT_DAYS = 0.08, 120


class MemoryRow(NamedTuple):
    """A memory among the hits."""

    row: int
    kind: str
    confidence: float
    evidence: str
    by: str
    successor: int  # its row; -1 when none is visible
    chat: str
    turn: str


def among(corpus: Corpus, rows: Rows) -> list[MemoryRow]:
    """Return the memories among these rows, newest first."""
    statement = """SELECT number, kind, confidence, evidence, by,
        coalesce((SELECT number FROM items WHERE id = successor AND position < 0 AND branch = offered.branch), 0),
        chat, turn FROM offered WHERE number IN (SELECT value FROM json_each(?)) ORDER BY said DESC, id"""
    numbers = corpus["number"][rows[corpus["position"][rows] < 0]]
    found = corpus.db.execute(statement, (json.dumps(numbers.tolist()),)).fetchall()
    own, successors = (corpus.rows_of([fields[at] for fields in found]).tolist() for at in (0, 5))
    return [
        MemoryRow._make((row, *fields[1:5], successor, *fields[6:]))
        for row, successor, fields in zip(own, successors, found, strict=True)
    ]


def weigh(scoring: Scoring, memories: list[MemoryRow]) -> None:
    """Raise each memory by its confidence, kind and evidence, and lower it a little by its age.

    This is a factor, so that it never lifts a memory that hardly matches over a passage that matches well.
    """
    days = scoring.corpus["day"]
    newest = float(days.max(where=scoring.corpus.visible & ~scoring.corpus.of_kinds(CITED_KINDS), initial=0))
    for memory in memories:
        age = 0 if memory.kind == "preference" else newest - float(days[memory.row])  # a rule does not age
        worth = 0.2 * memory.confidence + _KIND.get(memory.kind, 0) + _EVIDENCE.get(memory.evidence, 0)
        worth -= _MOST_FOR_AGE * age / (age + _HALF_AT_DAYS) + 0.05 * (memory.by == "agent")
        scoring.scores[memory.row] *= 1 + worth


def put_above_sources(scoring: Scoring, memories: list[MemoryRow]) -> None:
    """Rank a memory above the passage that it sums up, since a memory has no neighbours to raise it."""
    cited = json.dumps([[memory.chat, memory.turn] for memory in memories])
    statement = """SELECT key, number FROM json_each(?) CROSS JOIN items ON chat = json_extract(value, '$[0]')
        AND position >= 0 AND turn IN (json_extract(value, '$[1]'), '*')"""
    found = np.array(scoring.corpus.db.execute(statement, (cited,)).fetchall(), np.int64).reshape(-1, 2)
    rows = np.array([memory.row for memory in memories], np.intp)[found[:, 0]]
    sources = scoring.corpus.rows_of(found[:, 1])
    summed_up = (
        (sources >= 0)
        & scoring.is_hit[sources]
        & (scoring.matched_weight[rows] >= SAYS_AS_MUCH * scoring.matched_weight[sources])
    )
    np.maximum.at(scoring.scores, rows[summed_up], scoring.scores[sources[summed_up]] / JUST_BELOW)


def put_above_cited(scoring: Scoring, rows: Rows) -> None:
    """Rank a doc or a commit below the best memory that has nearly as much of the query."""
    corpus, scores = scoring.corpus, scoring.scores
    cited = rows[corpus.of_kinds(CITED_KINDS)[rows]]
    remembered = rows[
        (corpus["position"][rows] < 0) & ~corpus.superseded[rows] & (scoring.matched_weight[rows] > 0)
    ]
    remembered = remembered[np.argsort(-scoring.matched_weight[remembered])]
    # With the memories in order of matched weight, ceilings[n] is just under the best score of the first n.
    ceilings = np.concatenate([[np.inf], np.maximum.accumulate(scores[remembered]) * JUST_BELOW])
    as_good = np.searchsorted(
        -scoring.matched_weight[remembered], -SAYS_AS_MUCH * scoring.matched_weight[cited], side="right"
    )
    scores[cited] = np.minimum(scores[cited] * CITED, ceilings[as_good])


def put_below_successors(scoring: Scoring, memories: list[MemoryRow]) -> Rows:
    """Give a successor the rank of what it replaced, even if it shares no word. Return the successors' rows."""
    scores = scoring.scores
    replaced: dict[int, list[int]] = defaultdict(list)
    for memory in memories:
        if memory.successor >= 0 and scoring.allowed[memory.successor]:
            replaced[memory.successor].append(memory.row)
    for successor, rows in replaced.items():
        own = scores[successor] if scoring.is_hit[successor] else 0
        ceiling = scores[successor] = max(own, scores[rows].max())
        for row in rows:
            ceiling = scores[row] = min(scores[row], ceiling * JUST_BELOW)
    scores[scoring.corpus.superseded] *= SUPERSEDED
    return np.array(list(replaced), np.intp)
