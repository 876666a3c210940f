"""The catalog's tables, and how they are kept in step with the files on a branch."""

import sqlite3
from collections.abc import Callable
from dataclasses import astuple, replace
from functools import partial
from typing import Any

from gitmem import terms
from gitmem.errors import FormatError
from gitmem.failures import errors_of
from gitmem.model import (
    Memory,
    Undone,
    stamp,
)
from gitmem.store import layout, memory_file, note_file, records
from gitmem.store.anchors import depends_on, files_of
from gitmem.store.future_times import Dating, horizon
from gitmem.store.repo import Repo
from gitmem.store.status import links_of
from gitmem.text import one_line

# Every table but `heads` begins with the branch and path of the file that a row comes from.
SCHEMA = f"""-- terms {terms.VERSION}
CREATE TABLE heads (branch TEXT PRIMARY KEY, head TEXT, followed TEXT);
CREATE TABLE files (branch TEXT, path TEXT, type TEXT, key TEXT, blob TEXT, fault TEXT,
    PRIMARY KEY (branch, path));
CREATE INDEX files_by_key ON files (branch, key);
CREATE TABLE memories (branch TEXT, path TEXT, id TEXT, kind TEXT, text TEXT, by TEXT, confidence REAL,
    evidence TEXT, pinned INT, reviewed INT, said TEXT, strength INT, chat TEXT, undone TEXT, terms TEXT,
    code_branch TEXT, edited INT, until TEXT, files TEXT, code_files TEXT,
    PRIMARY KEY (branch, path));
CREATE INDEX edited_memories ON memories (branch) WHERE edited;
CREATE INDEX memories_by_time ON memories (branch, said, path);
CREATE INDEX undone_memories ON memories (branch, id) WHERE undone != '';
CREATE INDEX expiring_memories ON memories (branch, until) WHERE until != '';
CREATE INDEX next_steps ON memories (branch, said) WHERE kind = 'next';
CREATE TABLE terms (branch TEXT, path TEXT, term TEXT, said TEXT, PRIMARY KEY (branch, path, term)) WITHOUT ROWID;
CREATE INDEX terms_by_time ON terms (branch, term, said);
CREATE TABLE links (branch TEXT, path TEXT, id TEXT, type TEXT, target TEXT, origin TEXT, wording TEXT);
CREATE INDEX links_by_path ON links (branch, path);
CREATE TABLE sources (branch TEXT, path TEXT, id TEXT, chat TEXT, turn TEXT, quote TEXT, undone TEXT,
    by TEXT);
CREATE INDEX sources_by_path ON sources (branch, path);
CREATE INDEX sources_by_chat ON sources (branch, chat);
CREATE TABLE anchors (branch TEXT, path TEXT, id TEXT, code_branch TEXT, anchor TEXT);
CREATE INDEX anchors_by_path ON anchors (branch, path);
CREATE TABLE chats (branch TEXT, path TEXT, chat TEXT, title TEXT, summary TEXT, next_step TEXT,
    started TEXT, updated TEXT, code_branch TEXT, PRIMARY KEY (branch, path));
CREATE INDEX chats_by_time ON chats (branch, updated);
CREATE INDEX open_chats ON chats (branch, updated) WHERE next_step != '';
CREATE TABLE turns (branch TEXT, path TEXT, chat TEXT, key TEXT, fingerprint TEXT);
CREATE INDEX turns_by_path ON turns (branch, path);
CREATE INDEX turns_by_fingerprint ON turns (branch, fingerprint);
CREATE TABLE errors (branch TEXT, path TEXT, chat TEXT, key TEXT, error TEXT);
CREATE INDEX errors_by_path ON errors (branch, path);
CREATE INDEX errors_by_error ON errors (branch, error);
"""
TABLES = ("files", "memories", "terms", "links", "sources", "anchors", "chats", "turns", "errors")
Rows = list[tuple[str, tuple[Any, ...]]]  # each with its table


def follow(db: sqlite3.Connection, repo: Repo, branch: str, head_of: Callable[[str], str | None]) -> None:
    """Bring a branch's rows up to its head."""
    if layout.is_team(branch) or followed_head(db, branch) == head_of(branch):
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        old, head = followed_head(db, branch), head_of(branch)  # again, now that we have the lock
        if old is not None and not (old and repo.has(old)):  # nothing to compare with: start afresh
            old = None
            for table in TABLES:
                db.execute(f"DELETE FROM {table} WHERE branch = ?", (branch,))
        dating = Dating(repo, head)
        for path, _, blob in repo.diff(old, head):
            for table in TABLES if old else ():
                db.execute(f"DELETE FROM {table} WHERE branch = ? AND path = ?", (branch, path))
            insert(db, branch, path, _file_rows(repo, path, blob, head, dating) if blob else [])
        db.execute("REPLACE INTO heads VALUES (?, ?, ?)", (branch, head, stamp()))


def _file_rows(repo: Repo, path: str, blob: str, head: str | None, dating: Dating) -> Rows:
    """Return the rows that one file adds."""
    key = layout.key_of(path)
    if key is None:
        return []
    try:
        data = repo.blob(blob)
        if key[0] == "note":
            rows = _note_rows(path, key[1], data, partial(dating.of, path))
        else:
            rows = memory_rows(memory_file.parse(path, key[1], data), partial(dating.of, path))
    except FormatError as fault:
        # What a broken file replaced stays replaced, by its last readable version.
        last = records.read(repo, {path: blob}, head) if key[0] == "memory" else None
        rows = memory_rows(last, str) if isinstance(last, Memory) else []
        return [("files", (*key, blob, str(fault))), *(row for row in rows if row[0] == "links")]
    return [("files", (*key, blob, "")), *rows]


def insert(db: sqlite3.Connection, branch: str, path: str, rows: Rows) -> None:
    for table, row in rows:
        db.execute(f"INSERT INTO {table} VALUES (?, ?{', ?' * len(row)})", (branch, path, *row))


def followed_head(db: sqlite3.Connection, branch: str) -> str | None:
    """Return the commit that a branch's rows describe.

    It is "" if the clock has since been put back. Some times may now lie in the future, so all must be read anew.
    """
    sql = "SELECT iif(followed > ?, '', head) FROM heads WHERE branch = ?"
    return next((row[0] for row in db.execute(sql, (horizon(), branch))), None)


def _note_rows(path: str, key: str, data: bytes, dated: Callable[[str], str]) -> Rows:
    note, heading = note_file.parse_with_heading(path, key, data)
    rows: Rows = [("turns", (note.chat, turn.key, turn.fingerprint)) for turn in note.turns if turn.request]
    failed = ((turn, step) for turn in note.visible_turns for step in turn.steps if step.outcome == "failed")
    rows += [
        ("errors", (note.chat, turn.key, error)) for turn, step in failed for error in errors_of(step.detail)
    ]
    wordless = [turn.key for turn in note.turns if turn.hidden == Undone.DELETED][:1] + note.kept_out
    rows += [("turns", (note.chat, each, "")) for each in wordless]
    if not layout.part_number(path):
        heading = replace(heading, started=dated(heading.started), updated=dated(heading.updated))
        rows.append(("chats", astuple(heading)))
    return rows


def memory_rows(memory: Memory, dated: Callable[[str], str]) -> Rows:
    from gitmem.redact import redact  # slow to load, and most commands find the catalog up to date

    # A file written by hand has not been through capture. A team's is redacted as it is parsed.
    text = memory.text if memory.id.startswith(layout.TEAM_ID) else one_line(redact(memory.text))
    own_terms = sorted(set(terms.terms(text)))
    standing = memory.standing_sources or memory.sources
    said = max((dated(source.said) for source in standing), default="")
    row = (
        *(memory.id, memory.kind, text, memory.by, memory.confidence, memory.evidence),
        *(memory.pinned, memory.reviewed, said),
        len({(source.chat, source.turn or source.id) for source in standing}),
        next((source.chat for source in standing if source.chat), ""),
        memory.undone,
        f" {' '.join(own_terms)} ",
        standing[-1].branch if standing else "",
        memory.edited,
        memory.until,
        *("\n".join(paths) for paths in files_of(memory)),
    )
    rows: Rows = [("memories", row)]
    rows += [("terms", (term, said)) for term in own_terms if not memory.undone]
    rows += [("links", link) for link in links_of(memory)]
    rows += [("anchors", (memory.id, made_on, "\n".join(anchor))) for made_on, anchor in depends_on(memory)]
    for source in memory.sources:
        undone = source.undone or memory.undone
        rows.append(("sources", (memory.id, source.chat, source.turn, source.quote, undone, source.found_by)))
    return rows
