"""What the branch heads hold, parsed once and kept in cache/, so that no operation reads every file."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.errors import FormatError
from gitmem.model import AGENT_CONFIDENCE, RULES_CONFIDENCE, Memory, Note, Undone, stamp
from gitmem.store import layout, memory_file, note_file, records
from gitmem.store.anchors import Anchor
from gitmem.store.cache import Cache
from gitmem.store.future_times import Dating, horizon
from gitmem.store.note_file import Heading
from gitmem.store.repo import Repo
from gitmem.store.status import Link, links_of, statuses, superseded
from gitmem.text import one_line, words

_SCHEMA = """
CREATE TABLE heads (branch TEXT PRIMARY KEY, head TEXT, followed TEXT);
CREATE TABLE files (branch TEXT, path TEXT, type TEXT, key TEXT, blob TEXT, fault TEXT,
    PRIMARY KEY (branch, path));
CREATE INDEX files_by_key ON files (branch, key);
CREATE TABLE memories (branch TEXT, path TEXT, id TEXT, kind TEXT, text TEXT, by TEXT, confidence REAL,
    evidence TEXT, pinned INT, reviewed INT, said TEXT, strength INT, chat TEXT, undone TEXT, words TEXT,
    code_branch TEXT, edited INT, PRIMARY KEY (branch, path));
CREATE INDEX edited_memories ON memories (branch) WHERE edited;
CREATE INDEX memories_by_time ON memories (branch, said, path);
CREATE INDEX undone_memories ON memories (branch, id) WHERE undone != '';
CREATE INDEX next_steps ON memories (branch, said) WHERE kind = 'next';
CREATE TABLE stems (branch TEXT, path TEXT, stem TEXT, said TEXT, PRIMARY KEY (branch, path, stem)) WITHOUT ROWID;
CREATE INDEX stems_by_time ON stems (branch, stem, said);
CREATE TABLE links (branch TEXT, path TEXT, id TEXT, type TEXT, target TEXT, turn TEXT);
CREATE INDEX links_by_path ON links (branch, path);
CREATE TABLE sources (branch TEXT, path TEXT, id TEXT, chat TEXT, turn TEXT, quote TEXT, undone TEXT);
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
"""
_TABLES = ("files", "memories", "stems", "links", "sources", "anchors", "chats", "turns")
_LATEST, _LATEST_PER_WORD = 300, 100  # the memories compared with a new one, so that its cost has a bound
_ENTRY = "branch, path, id, kind, text, by, confidence, evidence, pinned, reviewed, said, strength, chat"


class Entry(NamedTuple):
    """A memory as lists and rankings need it."""

    branch: str
    path: str
    id: str
    kind: str
    text: str
    by: str
    confidence: float
    evidence: str
    pinned: bool
    reviewed: bool
    said: str
    strength: int  # the number of turns that said it
    chat: str
    status: str

    @property
    def scope(self) -> str:
        return "global" if self.branch == layout.GLOBAL else "project"

    @property
    def unsure(self) -> bool:
        """Too doubtful for the rules file."""
        return self.confidence < RULES_CONFIDENCE and not self.pinned

    @property
    def agents_own(self) -> bool:
        """The agent saved it, and the user has not since said it or vouched for it."""
        return self.by == "agent" and self.confidence <= AGENT_CONFIDENCE and not self.pinned

    @property
    def holds(self) -> bool:
        return self.status in ("active", "disputed")


class Passage(NamedTuple):
    memory: str
    turn: str
    quote: str
    undone: Undone


class Catalog:
    def __init__(self, repo: Repo, file: Path | None, head_of: Callable[[str], str | None]) -> None:
        self.repo = repo
        self.head_of = head_of
        self._cache = Cache(file, _SCHEMA)

    def entries(self, branch: str) -> list[Entry]:
        return self._entries(branch, "kind != 'next'")

    def pinned_steps(self, branch: str) -> list[Entry]:
        return [entry for entry in self._entries(branch, "kind = 'next' ORDER BY said DESC") if entry.holds]

    def pinned_on(self, branch: str) -> dict[str, str]:
        """The code branch of each pinned step."""
        return dict(self._rows(branch, "id, code_branch FROM memories", "kind = 'next'"))

    def anchors(self, branch: str) -> list[tuple[str, str, Anchor]]:
        """Memory, code branch and anchor, for the memories that hold only where their code is."""
        rows = self._rows(branch, "id, code_branch, anchor FROM anchors")
        return [(memory, code_branch, Anchor(*anchor.split("\n"))) for memory, code_branch, anchor in rows]

    def with_id(self, branch: str, prefix: str) -> list[Entry]:
        return self._entries(branch, "substr(id, 1, ?) = ?", len(prefix), prefix)

    def sharing_words(
        self, branch: str, text: str, limit: int = 40, undone: Sequence[str] = ("",)
    ) -> list[Entry]:
        """The memories that hold, or are undone for these reasons, with the most in common with `text`."""
        wanted = sorted({word[:6] for word in words(text)}, key=lambda word: (-len(word), word))[:40]
        shared = "+".join(f"{len(word.encode())} * (instr(words, ?) > 0)" for word in wanted) or "NULL"
        clause = f"undone IN ({', '.join('?' * len(undone))}) AND kind != 'next'"
        order = f" ORDER BY {shared} DESC, said DESC LIMIT {limit * 2}"
        values = [*undone]
        if not any(undone):
            latest = "SELECT * FROM (SELECT path FROM {} WHERE branch = ? {} ORDER BY said DESC LIMIT {})"
            by_word = f" UNION ALL {latest.format('stems', 'AND stem = ?', _LATEST_PER_WORD)}" * len(wanted)
            clause += f" AND path IN ({latest.format('memories', '', _LATEST)}{by_word})"
            values += [branch, *(value for word in wanted for value in (branch, word))]
        entries = self._entries(branch, clause + order, *values, *(f" {word}" for word in wanted))
        return [entry for entry in entries if entry.holds or any(undone)][:limit]

    def count_holding(self, branch: str) -> int:
        standing = {
            row[0] for row in self._rows(branch, "id FROM memories", "undone = '' AND kind != 'next'")
        }
        return len(standing - superseded(self.links(branch)))

    def count_chats(self, branch: str) -> int:
        return int(self._rows(branch, "count(*) FROM chats", "updated != ''")[0][0])

    def links(self, branch: str) -> list[Link]:
        return [Link(*row) for row in self._rows(branch, "id, type, target, turn FROM links")]

    def passages(self, branch: str, chat: str) -> list[Passage]:
        """Every passage of a chat that a memory cites or once cited."""
        rows = self._rows(branch, "id, turn, quote, undone FROM sources", "chat = ?", chat)
        return [Passage(memory, turn, quote, Undone(undone)) for memory, turn, quote, undone in rows]

    def taught(self, branch: str, chat: str) -> list[tuple[str, str, str, str, str, float]]:
        """Id, kind, statement, quote, why it is undone and confidence, for each passage of a chat."""
        columns = (
            "s.id, kind, text, quote, s.undone, confidence FROM sources s JOIN memories USING (branch, path)"
        )
        return self._rows(branch, columns, "s.chat = ?", chat)

    def edited_passages(self, branch: str) -> list[tuple[str, str, str, str, str]]:
        """Memory, chat, turn, quote and present statement, for each passage behind an edited memory."""
        columns = "s.id, s.chat, turn, quote, text FROM memories CROSS JOIN sources s USING (branch, path)"
        return self._rows(branch, columns, "edited AND s.chat != '' AND s.undone = ''")

    def rejected(self, branch: str, limit: int) -> list[str]:
        """The latest statements that the user took out of memory."""
        reasons = json.dumps([reason for reason in Undone if reason.is_rejection])
        clause = "undone != '' AND undone IN (SELECT value FROM json_each(?)) AND kind != 'next'"
        rows = self._rows(
            branch, "text FROM memories", f"{clause} ORDER BY said DESC, id LIMIT ?", reasons, limit
        )
        return [text for (text,) in rows]

    def cited_turns(self, branch: str, memories: Iterable[str]) -> list[tuple[str, str, str, Undone]]:
        """Memory, chat, turn and why it is undone, for these memories' sources and for every undone source."""
        clause = "chat != '' AND (undone != '' OR id IN (SELECT value FROM json_each(?)))"
        rows = self._rows(branch, "id, chat, turn, undone FROM sources", clause, json.dumps(list(memories)))
        return [(memory, chat, turn, Undone(undone)) for memory, chat, turn, undone in rows]

    def statuses(self, branch: str) -> dict[str, str]:
        """Of every memory that is not simply active."""
        undone = {row[0] for row in self._rows(branch, "id FROM memories", "undone != ''")}
        return statuses(self.links(branch), undone) | dict.fromkeys(undone, "forgotten")

    def chats(self, branch: str, limit: int = -1) -> list[Heading]:
        """Most recently active first."""
        return self._chats(branch, f"1 ORDER BY updated DESC, chat LIMIT {limit}")

    def open_steps(self, branch: str, limit: int = -1) -> list[Heading]:
        return self._chats(branch, f"next_step != '' AND updated != '' ORDER BY updated DESC LIMIT {limit}")

    def chats_on(self, branch: str, code_branch: str, limit: int) -> list[Heading]:
        clause = f"code_branch = ? AND updated != '' ORDER BY updated DESC, chat LIMIT {limit}"
        return self._chats(branch, clause, code_branch)

    def has_steps_on_code_branches(self, branch: str) -> bool:
        return bool(
            self._rows(branch, "1 FROM chats", "next_step != '' AND code_branch != '' LIMIT 1")
            or self._rows(
                branch, "1 FROM memories", "kind = 'next' AND undone = '' AND code_branch != '' LIMIT 1"
            )
        )

    def faults(self, branch: str) -> list[tuple[str, str]]:
        """The files that could not be read, and why."""
        return self._rows(branch, "path, fault FROM files", "fault != ''")

    def files(self, branch: str, key: layout.Key) -> dict[str, str]:
        return dict(self._rows(branch, "path, blob FROM files", "type = ? AND key = ?", *key))

    def redacted(self, branch: str, memory_id: str, text: str) -> str:
        """What a memory says now was redacted on its way in here, which spares loading the redactor."""
        clause = "text = ? AND path IN (SELECT path FROM files WHERE branch = ? AND key = ?)"
        if not text or self._rows(branch, "1 FROM memories", clause, text, branch, memory_id):
            return text
        from gitmem.redact import redact

        return redact(text)

    def memory(self, branch: str, memory_id: str) -> Memory | None:
        record = records.read(self.repo, self.files(branch, ("memory", memory_id)))
        if not isinstance(record, Memory):
            return None
        latest = horizon()
        if future := [source.said for source in record.sources if source.said > latest]:
            for (said,) in self._rows(branch, "said FROM memories", "path = ?", layout.stored_path(record)):
                record.redated = dict.fromkeys(future, said)
        return record

    def note(self, branch: str, chat: str, latest: int | None = None) -> Note | None:
        """With `latest`, a long chat's note may be a PartialNote that has at least so many of its last turns."""
        files = self.files(branch, ("note", layout.note_key(chat)))
        record = (
            records.read(self.repo, files)
            if latest is None
            else records.read_latest(self.repo, files, latest)
        )
        return record if isinstance(record, Note) else None

    def chats_with_turns(self, branch: str, fingerprints: list[str], limit: int) -> list[str]:
        """The chats that have a turn with one of these fingerprints, up to `limit` for each."""
        clause = f"fingerprint = ? ORDER BY rowid DESC LIMIT {limit}"
        found = (self._rows(branch, "chat FROM turns", clause, each) for each in fingerprints if each)
        return [chat for rows in found for (chat,) in rows]

    def wordless_turns(self, branch: str) -> list[tuple[str, str]]:
        """Chat and key of the turns that were kept out, and of each file's first that was deleted or purged."""
        return self._rows(branch, "chat, key FROM turns", "fingerprint = ''")

    def _chats(self, branch: str, clause: str, *values: object) -> list[Heading]:
        columns = "chat, title, summary, next_step, started, updated, code_branch FROM chats"
        return [Heading(*row) for row in self._rows(branch, columns, clause, *values)]

    def _entries(self, branch: str, clause: str, *values: object) -> list[Entry]:
        rows = self._rows(branch, f"{_ENTRY} FROM memories", clause, *values)
        derived = self.statuses(branch) if rows else {}
        return [Entry._make((*row, derived.get(row[2], "active"))) for row in rows]

    def _rows(self, branch: str, columns: str, clause: str = "1", *values: object) -> list[Any]:
        def query(db: sqlite3.Connection) -> list[Any]:
            self._follow(db, branch)
            return db.execute(f"SELECT {columns} WHERE branch = ? AND {clause}", (branch, *values)).fetchall()

        return self._cache.use(query)

    def _follow(self, db: sqlite3.Connection, branch: str) -> None:
        def known() -> str | None:
            """Once the clock has been put back, all is read anew: some of it may now lie in the future."""
            statement = "SELECT iif(followed > ?, '', head) FROM heads WHERE branch = ?"
            return next((row[0] for row in db.execute(statement, (horizon(), branch))), None)

        if known() == self.head_of(branch):
            return
        with db:
            db.execute("BEGIN IMMEDIATE")
            old, head = known(), self.head_of(branch)
            if old is not None and not (old and self.repo.has(old)):
                old = None
                for table in _TABLES:
                    db.execute(f"DELETE FROM {table} WHERE branch = ?", (branch,))
            dating = Dating(self.repo, head)
            for path, _, blob in self.repo.diff(old, head):
                for table in _TABLES if old else ():
                    db.execute(f"DELETE FROM {table} WHERE branch = ? AND path = ?", (branch, path))
                for table, row in self._describe(path, blob, head, dating) if blob else ():
                    db.execute(f"INSERT INTO {table} VALUES (?, ?{', ?' * len(row)})", (branch, path, *row))
            db.execute("REPLACE INTO heads VALUES (?, ?, ?)", (branch, head, stamp()))

    def _describe(
        self, path: str, blob: str, head: str | None, dating: Dating
    ) -> Iterable[tuple[str, Sequence[object]]]:
        key = layout.key_of(path)
        if key is None:
            return []
        try:
            data = self.repo.blob(blob)
            if key[0] == "note":
                rows = _note_rows(path, key[1], data, partial(dating.of, path))
            else:
                rows = _memory_rows(memory_file.parse(path, key[1], data), partial(dating.of, path))
        except FormatError as fault:
            # What a broken file replaced stays replaced, by its last readable version.
            last = records.read(self.repo, {path: blob}, head) if key[0] == "memory" else None
            rows = _memory_rows(last, str) if isinstance(last, Memory) else []
            return [("files", (*key, blob, str(fault))), *(row for row in rows if row[0] == "links")]
        return [("files", (*key, blob, "")), *rows]


def _note_rows(
    path: str, key: str, data: bytes, dated: Callable[[str], str]
) -> list[tuple[str, tuple[Any, ...]]]:
    note = note_file.parse(path, key, data)
    rows: list[tuple[str, tuple[Any, ...]]] = [
        ("turns", (note.chat, turn.key, turn.fingerprint)) for turn in note.turns if turn.request
    ]
    wordless = [turn.key for turn in note.turns if turn.hidden == Undone.DELETED][:1] + note.kept_out
    rows += [("turns", (note.chat, each, "")) for each in wordless]
    if not layout.part_number(path):
        heading = note_file.parse_heading(key, data)
        rows.append(
            (
                "chats",
                astuple(replace(heading, started=dated(heading.started), updated=dated(heading.updated))),
            )
        )
    return rows


def _memory_rows(memory: Memory, dated: Callable[[str], str]) -> list[tuple[str, tuple[Any, ...]]]:
    from gitmem.redact import redact
    from gitmem.store.dependence import depends_on

    text = one_line(redact(memory.text))  # a file written by hand has not been through capture
    standing = memory.standing_sources or memory.sources
    said = max((dated(source.said) for source in standing), default="")
    row = (
        *(memory.id, memory.kind, text, memory.by, memory.confidence, memory.evidence),
        *(memory.pinned, memory.reviewed, said),
        len({(source.chat, source.turn or source.id) for source in standing}),
        next((source.chat for source in standing if source.chat), ""),
        memory.undone,
        " " + " ".join(words(text)),
        standing[-1].branch if standing else "",
        memory.edited,
    )
    rows: list[tuple[str, tuple[Any, ...]]] = [("memories", row)]
    rows += [("stems", (stem, said)) for stem in {word[:6] for word in words(text)}]
    rows += [("links", link) for link in links_of(memory)]
    rows += [("anchors", (memory.id, made_on, "\n".join(anchor))) for made_on, anchor in depends_on(memory)]
    for source in memory.sources:
        undone = source.undone or memory.undone
        rows.append(("sources", (memory.id, source.chat, source.turn, source.quote, undone)))
    return rows
