"""What a memory's kind, evidence, age and successor do to its score."""

import json
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from gitmem.index.items import CITED_KINDS
from gitmem.search.corpus import Corpus, Rows
from gitmem.search.signals import Tally

JUST_BELOW = 0.98
SUPERSEDED = 0.8
CITED = 0.9  # a doc or a commit, against a passage of a chat
SAYS_AS_MUCH = 0.7  # of the query's words in its passage, for a memory to stand in for it
_KIND = {"preference": 0.04, "decision": 0.04, "lesson": 0.02}
_EVIDENCE = {"proven": 0.05, "confirmed": 0.04, "failed": -0.02}
_MOST_FOR_AGE, _HALF_AT_DAYS = 0.08, 120


class Remembered(NamedTuple):
    row: int
    kind: str
    confidence: float
    evidence: str
    by: str
    successor: int  # its row; -1 when none is offered
    chat: str
    turn: str


def among(corpus: Corpus, rows: Rows) -> list[Remembered]:
    """Newest first."""
    statement = """SELECT number, kind, confidence, evidence, by,
        coalesce((SELECT number FROM items WHERE id = successor AND position < 0 AND branch = offered.branch), 0),
        chat, turn FROM offered WHERE number IN (SELECT value FROM json_each(?)) ORDER BY said DESC, id"""
    numbers = corpus["number"][rows[corpus["position"][rows] < 0]]
    found = corpus.db.execute(statement, (json.dumps(numbers.tolist()),)).fetchall()
    own, successors = (corpus.rows_of([fields[at] for fields in found]).tolist() for at in (0, 5))
    return [
        Remembered._make((row, *fields[1:5], successor, *fields[6:]))
        for row, successor, fields in zip(own, successors, found, strict=True)
    ]


def weigh(tally: Tally, memories: list[Remembered]) -> None:
    """As a factor, so that standing never lifts a memory that hardly matches over a passage that does."""
    days = tally.corpus["day"]
    newest = float(days.max(where=tally.corpus.offered & ~tally.corpus.of_kinds(CITED_KINDS), initial=0))
    for memory in memories:
        age = 0 if memory.kind == "preference" else newest - float(days[memory.row])  # a rule does not age
        worth = 0.2 * memory.confidence + _KIND.get(memory.kind, 0) + _EVIDENCE.get(memory.evidence, 0)
        worth -= _MOST_FOR_AGE * age / (age + _HALF_AT_DAYS) + 0.05 * (memory.by == "agent")
        tally.scores[memory.row] *= 1 + worth


def put_above_sources(tally: Tally, memories: list[Remembered]) -> None:
    """A memory has no neighbours to raise it, so it takes the score of the passage that it sums up."""
    cited = json.dumps([[memory.chat, memory.turn] for memory in memories])
    statement = """SELECT key, number FROM json_each(?) CROSS JOIN items ON chat = json_extract(value, '$[0]')
        AND position >= 0 AND turn IN (json_extract(value, '$[1]'), '*')"""
    found = np.array(tally.corpus.db.execute(statement, (cited,)).fetchall(), np.int64).reshape(-1, 2)
    rows = np.array([memory.row for memory in memories], np.intp)[found[:, 0]]
    sources = tally.corpus.rows_of(found[:, 1])
    summed_up = (
        (sources >= 0) & tally.is_hit[sources] & (tally.own[rows] >= SAYS_AS_MUCH * tally.own[sources])
    )
    np.maximum.at(tally.scores, rows[summed_up], tally.scores[sources[summed_up]] / JUST_BELOW)


def put_above_cited(tally: Tally, rows: Rows) -> None:
    """A doc or a commit goes below the best memory that holds nearly as much of the query."""
    corpus, scores = tally.corpus, tally.scores
    cited = rows[corpus.of_kinds(CITED_KINDS)[rows]]
    remembered = rows[(corpus["position"][rows] < 0) & ~corpus.superseded[rows] & (tally.own[rows] > 0)]
    remembered = remembered[np.argsort(-tally.own[remembered])]
    ceilings = np.concatenate([[np.inf], np.maximum.accumulate(scores[remembered]) * JUST_BELOW])
    as_good = np.searchsorted(-tally.own[remembered], -SAYS_AS_MUCH * tally.own[cited], side="right")
    scores[cited] = np.minimum(scores[cited] * CITED, ceilings[as_good])


def put_below_successors(tally: Tally, memories: list[Remembered]) -> Rows:
    """A successor takes the place of what it replaced, even if it shares no word. Returns the successors."""
    scores = tally.scores
    replaced: dict[int, list[int]] = defaultdict(list)
    for memory in memories:
        if memory.successor >= 0 and tally.allowed[memory.successor]:
            replaced[memory.successor].append(memory.row)
    for successor, rows in replaced.items():
        own = scores[successor] if tally.is_hit[successor] else 0
        ceiling = scores[successor] = max(own, scores[rows].max())
        for row in rows:
            ceiling = scores[row] = min(scores[row], ceiling * JUST_BELOW)
    scores[tally.corpus.superseded] *= SUPERSEDED
    return np.array(list(replaced), np.intp)
