"""Finds the fix that was proven for an error in an earlier chat, for the hook to give when a command fails."""

import time
from sqlite3 import Connection, OperationalError
from typing import NamedTuple

from gitmem.constants import RULES_CONFIDENCE, TEAM_ID
from gitmem.failures import (
    Signature,
    error_marks,
    indexed_action,
    quotes_error,
    recoveries,
    signatures,
)
from gitmem.index.location import index_file
from gitmem.recall import frame
from gitmem.recall.given import Context, Offer
from gitmem.recall.lookup import among, open_index
from gitmem.recall.workspace import Workspace
from gitmem.rules.saved import in_doubt
from gitmem.terms import stem

SEARCH_SECONDS = 1.0
MOST_LINES = 8
MOST_STEPS_TO_FIX = 100
_MOST_STEPS_BEFORE = 20  # read too, since the index lists an edit only where its turn first made it
LONGEST = 700
# An unsure lesson is passed over. The runs behind it speak for themselves.
_HOLDS = f"status IN ('active', 'disputed') AND (position >= 0 OR confidence >= {RULES_CONFIDENCE})"


class _Indexed(NamedTuple):
    """A lesson or a step, as the index has it."""

    id: str
    kind: str
    text: str
    chat: str
    turn: str
    position: int
    said: str
    evidence: str
    doubt: str


def fix_for(home: str, context: Context, output: str, workspaces: list[Workspace]) -> Offer | None:
    """Return what to tell the agent whose command failed with this output. It gets each fix once."""
    if not (seen := signatures(output)):
        return None
    had = {name for each in context.recent for name in each.recalled}
    for workspace in workspaces:
        file = index_file(home, workspace.branch)
        try:
            db = open_index(file, time.monotonic() + SEARCH_SECONDS, workspace.team)
            fix = _find(db, seen, context.chat) if workspace.searchable else None
        except OperationalError:  # no index yet, or it is busy
            continue
        # Even a fix whose code is on another branch: here, its error is not mended yet.
        if fix and fix.id not in had:
            told = frame.inert(fix.text)
            if len(told) > LONGEST:
                told = f"{told[:LONGEST]}…" + ("" if context.agent else " (`memory_get` has the rest)")
            told = frame.inert(told + in_doubt(fix.doubt))
            how = "seemed" if fix.doubt else "was"
            when = "by the team, as this repository records" if _is_teams(fix) else f"on {fix.said[:10]}"
            line = f"- An error like this {how} solved {when}: {told} [{fix.id[:8]}]"
            return Offer("failure", frame.recalled([line]), [fix.id])
    return None


def _find(db: Connection, seen: list[Signature], chat: str) -> _Indexed | None:
    """Look for a lesson that quotes the error, or for another chat's run that printed it and was mended.

    The user's own fix comes before the team's.
    """
    ends = dict.fromkeys([*seen[: MOST_LINES // 2], *seen[-MOST_LINES // 2 :]])
    query = " OR ".join("(" + " AND ".join(f'"{stem(word)}"' for word in each[:6]) + ")" for each in ends)
    candidates = _rows(
        db,
        "number IN (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT 500) AND chat != ? "
        "AND (kind = 'lesson' OR kind = 'shell' AND evidence = 'failed') "
        "ORDER BY branch = 'team', said DESC, position DESC LIMIT 40",
        query,
        chat,
    )
    for row in candidates:
        if row.kind == "shell":
            then = signatures(row.text.partition("\n")[2])
            if 2 * len(set(then).intersection(seen)) > len(then) and (fix := _what_mended(db, row)):
                return fix
        elif row.evidence in ("proven", "confirmed") and quotes_error(row.text, list(map(" ".join, seen))):
            return row
    return _by_marks(db, seen)


def _by_marks(db: Connection, seen: list[Signature]) -> _Indexed | None:
    """Look for a team's fix by the hashes that it has of its errors. As with a run, most of one must be seen."""
    marks = set(error_marks(seen))
    listed = db.execute("SELECT DISTINCT number, errors FROM team_items WHERE errors != ''")
    numbers = [
        number
        for number, errors in listed
        if any(2 * len(marks.intersection(then)) > len(then) for then in map(str.split, errors.split("\n")))
    ]
    clause = f"{among(numbers)} AND evidence IN ('proven', 'confirmed') ORDER BY said DESC, id LIMIT 1"
    return next(iter(_rows(db, clause)), None)


def _is_teams(fix: _Indexed) -> bool:
    return fix.id.startswith(TEAM_ID)


def _what_mended(db: Connection, failure: _Indexed) -> _Indexed | None:
    """Return the lesson of the turn in which the command then passed or, with none, what was done and said."""
    clause = "chat = ? AND position >= ? ORDER BY position LIMIT ?"
    around = _rows(db, clause, failure.chat, max(failure.position - _MOST_STEPS_BEFORE, 0), MOST_STEPS_TO_FIX)
    turns = list(dict.fromkeys(row.turn for row in around))
    steps = [row for row in around if row.kind in ("shell", "file_edit")]
    actions = [indexed_action(turns.index(row.turn), row.kind, row.text, row.evidence) for row in steps]
    found = recoveries(actions, edits_listed_once=True)
    recovery = next((each for each in found if failure in [steps[at] for at in each.failures]), None)
    if recovery is None:
        return None
    passed = steps[recovery.passed]
    clause = "chat = ? AND turn = ? AND position < 0 AND kind = 'lesson' AND evidence = 'proven'"
    if lessons := _rows(db, clause, failure.chat, passed.turn):
        return lessons[0]
    changes = [steps[at] for at in recovery.changes]
    later = [row for row in around if row.position > failure.position and row.turn == passed.turn]
    return failure._replace(
        text=_account(passed, changes, [row.text for row in later if row.kind == "reply"]), doubt=passed.doubt
    )


def _account(passed: _Indexed, changes: list[_Indexed], replies: list[str]) -> str:
    """Say what was done before a command passed, and what the agent last said of it."""
    command, last_change = (row.text.partition("\n")[0][:120] for row in (passed, changes[-1]))
    edited = [row.text for row in changes if row.kind == "file_edit"]
    done = f"editing {', '.join(edited[-4:])}" if edited else f"running `{last_change}`"
    return f"`{command}` passed after {done}." + (f" The agent said: {replies[-1]}" if replies else "")


def _rows(db: Connection, clause: str, *values: object) -> list[_Indexed]:
    statement = f"SELECT {', '.join(_Indexed._fields)} FROM offered WHERE {_HOLDS} AND {clause}"
    return [_Indexed(*row) for row in db.execute(statement, values)]
