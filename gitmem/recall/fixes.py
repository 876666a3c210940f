"""The tool hook's answer when a command fails: the fix that was proven for that error before, once in a chat."""

import time
from sqlite3 import Connection, OperationalError
from typing import NamedTuple

from gitmem.index.location import index_file
from gitmem.recall import frame, given
from gitmem.recall.errors import Signature, signatures, words_of
from gitmem.recall.lookup import open_index
from gitmem.recall.workspace import Workspace

SEARCH_SECONDS = 1.0
MOST_LINES = 8
MOST_STEPS_TO_FIX = 80
LONGEST = 700


class Row(NamedTuple):
    id: str
    kind: str
    text: str
    chat: str
    turn: str
    position: int
    said: str
    evidence: str


def fix_for(home: str, chat: str, seen: list[Signature], workspaces: list[Workspace]) -> str:
    past = given.occasions(home, chat)
    for workspace in workspaces:
        file = index_file(home, workspace.branch)
        try:
            db = open_index(file, time.monotonic() + SEARCH_SECONDS)
            fix = _find(db, seen, chat) if workspace.searchable else None
        except OperationalError:  # no index yet, or it is busy
            continue
        # Even a fix whose code is on another branch: here, its error is not mended yet.
        if fix and not any(fix.id in each.recalled for each in past):
            told = frame.inert(fix.text)
            if len(told) > LONGEST:
                told = f"{told[:LONGEST]}… (`memory_get` has the rest)"
            line = f"- An error like this was solved on {fix.said[:10]}: {told} [{fix.id[:8]}]"
            now = given.Occasion()
            now.heads, now.recalled, now.characters = (
                workspace.heads,
                [fix.id],
                frame.OVERHEAD + len(line) + 1,
            )
            given.record(home, chat, now)
            return frame.recalled([line])
    return ""


def _find(db: Connection, seen: list[Signature], chat: str) -> Row | None:
    ends = dict.fromkeys([*seen[: MOST_LINES // 2], *seen[-MOST_LINES // 2 :]])
    query = " OR ".join("(" + " AND ".join(f'"{word}"' for word in signature[:6]) + ")" for signature in ends)
    candidates = _rows(
        db,
        "number IN (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT 500) AND chat != ? "
        "AND (kind = 'lesson' OR kind = 'shell' AND evidence = 'failed') ORDER BY said DESC, position DESC LIMIT 40",
        query,
        chat,
    )
    for row in candidates:
        if row.kind == "shell":
            then = signatures(row.text.partition("\n")[2])
            if 2 * len(set(then).intersection(seen)) > len(then) and (fix := _what_mended(db, row)):
                return fix
        elif row.evidence in ("proven", "confirmed"):
            told = " ".join(["", *words_of(row.text), ""])
            if any(len(signature) > 2 and f" {' '.join(signature)} " in told for signature in seen):
                return row
    return None


def _what_mended(db: Connection, failure: Row) -> Row | None:
    """The lesson of the turn in which the command then passed or, with none, what the agent said of it."""
    command = failure.text.partition("\n")[0]
    later = _rows(
        db,
        "chat = ? AND position > ? ORDER BY position LIMIT ?",
        failure.chat,
        failure.position,
        MOST_STEPS_TO_FIX,
    )
    runs = (row for row in later if row.kind == "shell" and row.text.partition("\n")[0] == command)
    passed = next((row for row in runs if row.evidence == "ok"), None)
    if passed is None:
        return None
    clause = "chat = ? AND turn = ? AND position < 0 AND kind = 'lesson' AND evidence = 'proven'"
    if lessons := _rows(db, clause, failure.chat, passed.turn):
        return lessons[0]
    between = [row for row in later if row.position < passed.position]
    edited = [row.text for row in between if row.kind == "file_edit"]
    ran = [row.text.partition("\n")[0] for row in between if row.kind == "shell" and row.evidence == "ok"]
    if not (edited or ran):  # it passed by luck
        return None
    done = f"editing {', '.join(edited[-4:])}" if edited else f"running `{ran[-1][:120]}`"
    replies = [row.text for row in later if row.kind == "reply" and row.turn == passed.turn]
    said = f" The agent said: {replies[-1]}" if replies else ""
    return failure._replace(text=f"`{command[:120]}` passed after {done}.{said}")


def _rows(db: Connection, clause: str, *values: object) -> list[Row]:
    statement = f"SELECT {', '.join(Row._fields)} FROM offered WHERE status != 'superseded' AND {clause}"
    return [Row(*row) for row in db.execute(statement, values)]
