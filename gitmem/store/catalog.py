"""The catalog: a SQLite summary of the memories and notes at each branch's head.

It saves every operation from parsing every file. It is derived data, kept in cache/. Before each query it catches
up with the branch by reading only the files that have changed.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gitmem import terms
from gitmem.errors import FormatError
from gitmem.failures import errors_of
from gitmem.model import (
    AGENT_CONFIDENCE,
    BACKGROUND,
    HANDED_OVER,
    REFUSED_CONFIDENCE,
    RULES_CONFIDENCE,
    Memory,
    Note,
    Undone,
    digest,
    stamp,
    today,
)
from gitmem.store import layout, memory_file, note_file, records, team_catalog
from gitmem.store.anchors import Anchor, depends_on, files_of
from gitmem.store.cache import Cache
from gitmem.store.future_times import Dating, horizon
from gitmem.store.note_file import Heading
from gitmem.store.repo import Repo
from gitmem.store.status import Link, links_of, open_doubts, superseded
from gitmem.text import one_line, shorten

# Every table but `heads` begins with the branch and path of the file that a row comes from.
_SCHEMA = f"""-- terms {terms.VERSION}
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
CREATE TABLE errors (branch TEXT, path TEXT, chat TEXT, key TEXT, error TEXT);
CREATE INDEX errors_by_path ON errors (branch, path);
CREATE INDEX errors_by_error ON errors (branch, error);
{team_catalog.SCHEMA}"""
_TABLES = ("files", "memories", "terms", "links", "sources", "anchors", "chats", "turns", "errors")
# A search for similar memories stops at so many for each term, which by then tells little, so its cost is bounded.
_LATEST_PER_TERM, _MOST_TERMS = 300, 100
_ENTRY = """branch, path, id, kind, text, by, confidence, evidence, pinned, reviewed, said, strength, chat,
    until, files, code_files"""
_IS_STATEMENT = "kind NOT IN ('next', 'remark')"
_HAS_ID = "id IN (SELECT value FROM json_each(:ids))"
_MOST_QUOTED = 200  # characters of what was said later
_HEADING = "chat, title, summary, next_step, started, updated, code_branch"


class Entry(NamedTuple):
    """A memory's row in the catalog, with its derived status. It has all that lists and rankings need."""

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
    until: str  # the last day on which it holds, or empty
    status: str  # active, disputed, expired, superseded or forgotten; for the team's, see team_catalog.Mark
    doubt: str = ""  # if it is disputed, the reason in words, to be shown wherever it is
    files: tuple[str, ...] = ()  # the files and folders that it was saved for
    code_files: tuple[str, ...] = ()  # the files that it is anchored to, or that its turn edited
    against: tuple[str, ...] = ()  # if it is disputed, as in Doubt

    @property
    def scope(self) -> str:
        return layout.scope_of(self.branch)

    @property
    def unsure(self) -> bool:
        """Whether it is too doubtful for the rules file."""
        return self.confidence < RULES_CONFIDENCE and not self.pinned

    @property
    def agents_own(self) -> bool:
        """Whether the agent saved it, and the user has not since said it or vouched for it."""
        return self.by == "agent" and self.confidence <= AGENT_CONFIDENCE and not self.pinned

    @property
    def holds(self) -> bool:
        return self.status in ("active", "disputed")


class Doubt(NamedTuple):
    """What speaks against a memory."""

    against: tuple[str, ...]  # the ids of the remarks and the rival memories
    since: str  # when the doubt arose
    reason: str


class _Standing(NamedTuple):
    inputs: tuple[str | None, ...]
    statuses: dict[str, str]
    doubts: dict[str, Doubt]


class Passage(NamedTuple):
    """A passage of a chat that a memory cites, or once cited."""

    memory: str
    turn: str
    quote: str
    undone: Undone


class Taught(NamedTuple):
    """A passage of a chat, with the memory that was learned from it."""

    memory: str
    kind: str
    text: str
    quote: str
    undone: Undone
    confidence: float


class EditedPassage(NamedTuple):
    """A passage behind a memory that the user has since edited."""

    memory: str
    chat: str
    turn: str
    quote: str
    text: str  # what the memory says now


class CitedTurn(NamedTuple):
    """A turn that is a source of a memory."""

    memory: str
    chat: str
    turn: str
    undone: Undone


class Anchored(NamedTuple):
    """A piece of code without which a memory does not apply."""

    memory: str
    code_branch: str
    anchor: Anchor


class WordlessTurn(NamedTuple):
    """A turn whose text a note does not have."""

    chat: str
    key: str


class Fault(NamedTuple):
    """A file that could not be read."""

    path: str
    reason: str


class Catalog:
    """Answers questions about the branches, each at the commit that `head_of` gives for it.

    With no `file` it lives in memory.
    """

    def __init__(self, repo: Repo, file: Path | None, head_of: Callable[[str], str | None]) -> None:
        self.repo = repo
        self.head_of = head_of
        self._cache = Cache(file, _SCHEMA)
        self._standings: dict[str, _Standing] = {}
        self.team = team_catalog.TeamCatalog(self._cache, _TABLES, partial(_memory_rows, dated=str))

    @property
    def is_live(self) -> bool:
        """Whether it shows the branches as they are, and not as they were."""
        return self.head_of == self.repo.head

    def close(self) -> None:
        self._cache.close()

    def followed(self, branch: str) -> str | None:
        """Return the commit at which it last read a branch."""
        return self._cache.use(lambda db: _followed_head(db, branch))

    # Memories

    def memory(self, branch: str, memory_id: str) -> Memory | None:
        """Read a whole memory from its file."""
        if layout.is_team(branch):
            return self.team.memory(branch, memory_id)
        record = records.read(self.repo, self.files(branch, ("memory", memory_id)))
        if not isinstance(record, Memory):
            return None
        latest = horizon()
        if future := [source.said for source in record.sources if source.said > latest]:
            sql = "SELECT said FROM memories WHERE branch = :branch AND path = :path"
            for said in self._column(branch, sql, path=layout.stored_path(record)):
                record.redated = dict.fromkeys(future, said)
        return record

    def entries(self, branch: str) -> list[Entry]:
        """Return every memory, whatever its status, except pinned next steps and remarks."""
        return self._entries(branch, _IS_STATEMENT)

    def proven_fixes(self, branch: str) -> list[Entry]:
        """Return the trusted lessons that runs or the user have borne out, whatever their status."""
        condition = "kind = 'lesson' AND evidence IN ('proven', 'confirmed') AND confidence >= :least"
        return self._entries(branch, condition, least=RULES_CONFIDENCE)

    def with_id(self, branch: str, prefix: str) -> list[Entry]:
        return self._entries(branch, "substr(id, 1, length(:prefix)) = :prefix", prefix=prefix)

    def sharing_words(self, branch: str, text: str, limit: int = 40) -> list[Entry]:
        """Return the memories that hold and are most like `text` in their terms, best first.

        A rare term counts for more than a common one, and a term of a short memory for more than one of a long.
        """
        sql = """SELECT path, length(terms) FROM terms t CROSS JOIN memories USING (branch, path)
            WHERE branch = :branch AND term = :term ORDER BY t.said DESC LIMIT :limit"""
        scores: dict[str, float] = {}
        for term in sorted(terms.keywords(text) or set(terms.terms(text)))[:_MOST_TERMS]:
            rows = self._rows(branch, sql, term=term, limit=_LATEST_PER_TERM)
            for path, length in rows:
                scores[path] = scores.get(path, 0) + (len(rows) * length) ** -0.25
        # Twice the limit, since some will turn out to be superseded.
        best = sorted(scores, key=lambda path: (-scores[path], path))[: 2 * limit]
        condition = f"path IN (SELECT value FROM json_each(:paths)) AND {_IS_STATEMENT}"
        entries = {entry.path: entry for entry in self._entries(branch, condition, paths=json.dumps(best))}
        return [entries[path] for path in best if path in entries and entries[path].holds][:limit]

    def count_holding(self, branch: str) -> int:
        sql = f"SELECT id FROM memories WHERE branch = :branch AND undone = '' AND {_IS_STATEMENT}"
        return len(set(self._column(branch, sql)) - superseded(self.links(branch)) - self.expired(branch))

    def memories_hash(self, branch: str) -> str:
        """Return a value that changes with a branch's memories, and not, as its head does, with every turn."""
        sql = "SELECT group_concat(path || blob) FROM files WHERE branch = :branch AND type = 'memory'"
        return digest(self._column(branch, sql)[0] or "")

    def said_on(self, branch: str, code_branch: str) -> set[str]:
        """Return the ids of the memories that were last said on this code branch."""
        sql = "SELECT id FROM memories WHERE branch = :branch AND code_branch = :on AND code_branch != ''"
        return set(self._column(branch, sql, on=code_branch))

    def links(self, branch: str) -> list[Link]:
        sql = "SELECT id, type, target, origin, wording FROM links WHERE branch = :branch"
        return list(map(Link._make, self._rows(branch, sql)))

    def statuses(self, branch: str) -> dict[str, str]:
        """Return the status of every memory that is not simply active."""
        return dict(self._standing(branch).statuses)

    def last_days(self, branch: str) -> dict[str, str]:
        """Return the `until` of each memory that has one."""
        sql = "SELECT id, until FROM memories WHERE branch = :branch AND until != '' AND undone = ''"
        return dict(self._rows(branch, sql))

    def expired(self, branch: str) -> set[str]:
        return {name for name, until in self.last_days(branch).items() if until < today()}

    def doubts(self, branch: str) -> dict[str, Doubt]:
        """Return what speaks against each disputed memory, by its id.

        A project's links can reach global memory. Then only the earlier side is disputed, and only in that project.
        """
        return self._standing(branch).doubts

    def in_project(self, branch: str, entries: list[Entry]) -> list[Entry]:
        """Return the entries as a project sees them: it may doubt a global memory that holds in the others."""
        found = self.doubts(branch)
        return [
            entry._replace(
                status="disputed", doubt=doubt.reason, against=tuple(sorted({*entry.against, *doubt.against}))
            )
            if (doubt := found.get(entry.id)) and entry.branch != branch and entry.holds
            else entry
            for entry in entries
        ]

    def _standing(self, branch: str) -> _Standing:
        """Work out a branch's statuses and doubts, once for each day and each pair of heads."""
        if layout.is_team(branch):
            return self._team_standing(branch)
        inputs = (self.head_of(branch), self.head_of(layout.GLOBAL), today())
        if branch in self._standings and self._standings[branch].inputs == inputs:
            return self._standings[branch]
        links, undone, expired = self.links(branch), self._undone(branch), self.expired(branch)
        shared = [link for link in self.links(layout.GLOBAL) if link.type in ("disputes", "settles")]
        pairs = sorted(open_doubts(links + shared, undone | expired))
        sides = self._holding(branch, {name for pair in pairs for name in pair})
        named = {(link.id, link.target) for link in links}
        against: dict[str, list[Entry]] = {}
        for name, other in pairs:
            memory, rival = sides.get(name), sides.get(other)
            if (
                memory
                and rival
                and branch in (memory.branch, rival.branch)
                and _counts_against(memory, rival, (other, name) in named)
            ):
                against.setdefault(name, []).append(rival)
        statuses = (
            {name: "disputed" for name in against if sides[name].branch == branch}
            | dict.fromkeys(expired, "expired")
            | dict.fromkeys(superseded(links), "superseded")
            | dict.fromkeys(undone, "forgotten")
        )
        doubts = {name: _doubt(sides[name], others) for name, others in against.items()}
        self._standings[branch] = _Standing(inputs, statuses, doubts)
        return self._standings[branch]

    def _team_standing(self, branch: str) -> _Standing:
        marks = self.team.marks(branch)
        statuses = {name: mark.status for name, mark in marks.items()}
        overruled = {name: mark.own for name, mark in marks.items() if mark.status == "overruled"}
        doubts = {
            name: Doubt((own,), "", f"your own {own[:8]} comes first") for name, own in overruled.items()
        }
        return _Standing((), dict.fromkeys(self.expired(branch), "expired") | statuses, doubts)

    def _holding(self, branch: str, ids: set[str]) -> dict[str, Entry]:
        """Return those of these memories that hold, on this branch or the global one, with no status worked out."""
        sql = f"SELECT {_ENTRY} FROM memories WHERE branch = :branch AND undone = '' AND {_HAS_ID}"
        found: dict[str, Entry] = {}
        for each in dict.fromkeys([branch, layout.GLOBAL]):
            if missing := ids - found.keys():
                missing -= superseded(self.links(each)) | self.expired(each)
                rows = self._rows(each, sql, ids=json.dumps(list(missing)))
                found |= {row[2]: _entry(row, "", None) for row in rows}
        return found

    def _undone(self, branch: str) -> set[str]:
        return set(self._column(branch, "SELECT id FROM memories WHERE branch = :branch AND undone != ''"))

    def rejected(self, branch: str, limit: int) -> list[str]:
        """Return the latest statements that the user took out of memory."""
        sql = f"""SELECT text FROM memories WHERE branch = :branch AND undone != '' AND {_IS_STATEMENT}
            AND undone IN (SELECT value FROM json_each(:reasons)) ORDER BY said DESC, id LIMIT :limit"""
        reasons = json.dumps([reason for reason in Undone if reason.is_rejection])
        return self._column(branch, sql, reasons=reasons, limit=limit)

    def refused(self, branch: str, limit: int) -> list[tuple[str, str, str]]:
        """Return the chat, turn and text of the latest statements that may have been planted."""
        sql = """SELECT s.chat, turn, text FROM memories m CROSS JOIN sources s USING (branch, path)
            WHERE branch = :branch AND confidence = :refused AND NOT pinned AND m.undone = '' AND s.chat != ''
            ORDER BY m.said DESC, m.id LIMIT :limit"""
        rows = self._rows(branch, sql, refused=REFUSED_CONFIDENCE, limit=limit)
        return [(chat, turn, text) for chat, turn, text in rows]

    def anchors(self, branch: str) -> list[Anchored]:
        rows = self._rows(branch, "SELECT id, code_branch, anchor FROM anchors WHERE branch = :branch")
        return [Anchored(memory, made_on, Anchor(*anchor.split("\n"))) for memory, made_on, anchor in rows]

    def redacted(self, branch: str, memory_id: str, text: str) -> str:
        """Redact a text of a memory. If it is the catalog's own, that was done, and the redactor is not loaded."""
        sql = """SELECT 1 FROM memories WHERE branch = :branch AND text = :text
            AND path IN (SELECT path FROM files WHERE branch = :branch AND key = :id)"""
        if not text or self._rows(branch, sql, text=text, id=memory_id):
            return text
        from gitmem.redact import redact

        return redact(text)

    # Sources

    def passages(self, branch: str, chat: str) -> list[Passage]:
        sql = "SELECT id, turn, quote, undone FROM sources WHERE branch = :branch AND chat = :chat"
        rows = self._rows(branch, sql, chat=chat)
        return [Passage(memory, turn, quote, Undone(undone)) for memory, turn, quote, undone in rows]

    def taught(self, branch: str, chat: str) -> list[Taught]:
        sql = """SELECT s.id, kind, text, quote, s.undone, confidence
            FROM sources s JOIN memories USING (branch, path)
            WHERE branch = :branch AND s.chat = :chat AND kind != 'remark'"""
        return [
            Taught(memory, kind, text, quote, Undone(undone), confidence)
            for memory, kind, text, quote, undone, confidence in self._rows(branch, sql, chat=chat)
        ]

    def edited_passages(self, branch: str) -> list[EditedPassage]:
        # CROSS JOIN makes SQLite start from the few edited memories.
        sql = """SELECT s.id, s.chat, turn, quote, text FROM memories CROSS JOIN sources s USING (branch, path)
            WHERE branch = :branch AND edited AND s.chat != '' AND s.undone = ''"""
        return list(map(EditedPassage._make, self._rows(branch, sql)))

    def cited_turns(self, branch: str, memories: Iterable[str]) -> list[CitedTurn]:
        """Return the turns behind these memories, and those behind every undone source."""
        sql = """SELECT id, chat, turn, undone FROM sources WHERE branch = :branch AND chat != ''
            AND (undone != '' OR id IN (SELECT value FROM json_each(:ids)))"""
        rows = self._rows(branch, sql, ids=json.dumps(list(memories)))
        return [CitedTurn(memory, chat, turn, Undone(undone)) for memory, chat, turn, undone in rows]

    # Chats

    def note(self, branch: str, chat: str, latest: int | None = None) -> Note | None:
        """Read a chat's note. With `latest`, a long one may be a PartialNote with at least so many last turns."""
        files = self.files(branch, ("note", layout.note_key(chat)))
        record = (
            records.read(self.repo, files)
            if latest is None
            else records.read_latest(self.repo, files, latest)
        )
        return record if isinstance(record, Note) else None

    def chats(self, branch: str, limit: int = -1) -> list[Heading]:
        """Return the chats, most recently active first."""
        return self._headings(branch, "1 ORDER BY updated DESC, chat LIMIT :limit", limit=limit)

    def chats_on(self, branch: str, code_branch: str, limit: int) -> list[Heading]:
        condition = "code_branch = :code_branch AND updated != '' ORDER BY updated DESC, chat LIMIT :limit"
        return self._headings(branch, condition, code_branch=code_branch, limit=limit)

    def count_chats(self, branch: str) -> int:
        return int(
            self._column(branch, "SELECT count(*) FROM chats WHERE branch = :branch AND updated != ''")[0]
        )

    def last_start(self, branch: str) -> str:
        """Return when the user last began a chat."""
        sql = "SELECT coalesce(max(started), '') FROM chats WHERE branch = :branch AND updated != ''"
        return str(self._column(branch, sql)[0])

    def failed_alike(self, branch: str, errors: Iterable[str]) -> list[tuple[str, str]]:
        """Return the chat and key of the latest turns that met one of these, as `failures.errors_of` gives them."""
        sql = """SELECT DISTINCT chat, key FROM errors WHERE branch = :branch
            AND error IN (SELECT value FROM json_each(:errors)) ORDER BY rowid DESC LIMIT 50"""
        return self._rows(branch, sql, errors=json.dumps(list(errors)))

    def errors(self, branch: str) -> list[str]:
        """Return every error that a chat's commands have met."""
        return self._column(branch, "SELECT DISTINCT error FROM errors WHERE branch = :branch")

    def chats_with_turns(self, branch: str, fingerprints: list[str], limit: int) -> list[str]:
        """Return the chats that have a turn with one of these fingerprints, up to `limit` for each."""
        sql = "SELECT chat FROM turns WHERE branch = :branch AND fingerprint = :one ORDER BY rowid DESC LIMIT :limit"
        return [
            chat for one in fingerprints if one for chat in self._column(branch, sql, one=one, limit=limit)
        ]

    def wordless_turns(self, branch: str) -> list[WordlessTurn]:
        """Return the turns that were kept out, and each file's first turn that was deleted or purged."""
        sql = "SELECT chat, key FROM turns WHERE branch = :branch AND fingerprint = ''"
        return list(map(WordlessTurn._make, self._rows(branch, sql)))

    # Next steps

    def open_steps(self, branch: str, limit: int = -1) -> list[Heading]:
        """Return the chats that left a next step, latest first."""
        condition = "next_step != '' AND updated != '' ORDER BY updated DESC LIMIT :limit"
        return self._headings(branch, condition, limit=limit)

    def pinned_steps(self, branch: str) -> list[Entry]:
        """Return the next steps that were pinned or handed over and are still open, latest first."""
        entries = self._entries(branch, "kind = 'next' ORDER BY said DESC")
        return [entry for entry in entries if entry.holds and entry.evidence != BACKGROUND]

    def handed_over(self, branch: str, code_branch: str) -> list[Entry]:
        """Return all that hand-offs have said of a code branch, whatever its status, in their order."""
        condition = "kind = 'next' AND by = :by AND code_branch = :on ORDER BY said"
        return self._entries(branch, condition, by=HANDED_OVER, on=code_branch)

    def pinned_on(self, branch: str) -> dict[str, str]:
        """Return the code branch of each pinned step, by its id."""
        return dict(
            self._rows(
                branch, "SELECT id, code_branch FROM memories WHERE branch = :branch AND kind = 'next'"
            )
        )

    def has_steps_on_code_branches(self, branch: str) -> bool:
        sql = """SELECT 1 FROM chats WHERE branch = :branch AND next_step != '' AND code_branch != '' UNION ALL
            SELECT 1 FROM memories WHERE branch = :branch AND kind = 'next' AND undone = '' AND code_branch != ''
            LIMIT 1"""
        return bool(self._rows(branch, sql))

    # Files

    def files(self, branch: str, key: layout.Key) -> dict[str, str]:
        """Return the blob of each of a record's files, by path."""
        sql = "SELECT path, blob FROM files WHERE branch = :branch AND type = :type AND key = :key"
        return dict(self._rows(branch, sql, type=key[0], key=key[1]))

    def faults(self, branch: str) -> list[Fault]:
        sql = "SELECT path, fault FROM files WHERE branch = :branch AND fault != ''"
        return list(map(Fault._make, self._rows(branch, sql)))

    def _headings(self, branch: str, condition: str, **values: object) -> list[Heading]:
        sql = f"SELECT {_HEADING} FROM chats WHERE branch = :branch AND {condition}"
        return [Heading(*row) for row in self._rows(branch, sql, **values)]

    def _entries(self, branch: str, condition: str, **values: object) -> list[Entry]:
        rows = self._rows(
            branch, f"SELECT {_ENTRY} FROM memories WHERE branch = :branch AND {condition}", **values
        )
        if not rows:
            return []
        _, statuses, doubts = self._standing(branch)
        return [_entry(row, statuses.get(row[2], "active"), doubts.get(row[2])) for row in rows]

    def _column(self, branch: str, sql: str, **values: object) -> list[Any]:
        return [value for (value,) in self._rows(branch, sql, **values)]

    def _rows(self, branch: str, sql: str, **values: object) -> list[Any]:
        def query(db: sqlite3.Connection) -> list[Any]:
            self._follow(db, branch)
            return db.execute(sql, {"branch": branch, **values}).fetchall()

        return self._cache.use(query)

    def _follow(self, db: sqlite3.Connection, branch: str) -> None:
        """Bring a branch's rows up to its head."""
        if layout.is_team(branch) or _followed_head(db, branch) == self.head_of(branch):
            return
        with db:
            db.execute("BEGIN IMMEDIATE")
            old, head = _followed_head(db, branch), self.head_of(branch)  # again, now that we have the lock
            if old is not None and not (old and self.repo.has(old)):  # nothing to compare with: start afresh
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
        """Return the table and values of each row that one file adds."""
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


def _entry(row: Sequence[Any], status: str, doubt: Doubt | None) -> Entry:
    files = (tuple(paths.splitlines()) for paths in row[-2:])
    reason, against = (doubt.reason, doubt.against) if doubt else ("", ())
    return Entry._make((*row[:-2], status, reason, *files, against))


def _counts_against(memory: Entry, other: Entry, names_it: bool) -> bool:
    """Whether a memory is in doubt because of another, which `names_it` if the link between them is the other's.

    To contradict an unsure memory does a trusted one no harm. Across scopes, only the earlier is in doubt.
    """
    if other.kind == "remark":
        return True
    has_weight = names_it or memory.unsure or not other.unsure
    return has_weight and (other.branch == memory.branch or other.said > memory.said)


def _doubt(memory: Entry, against: list[Entry]) -> Doubt:
    """Sum up what speaks against a memory, quoting the last word."""
    is_later = {other.id: other.kind == "remark" or other.said > memory.said for other in against}
    last = max(against, key=lambda other: (is_later[other.id], other.by != "agent", other.said))
    quoted, day = f'"{shorten(last.text, _MOST_QUOTED)}"', last.said[:10]
    if last.kind == "remark" and last.by == "agent":
        reason = f"on {day} the agent took it back"
    elif last.kind == "remark":
        reason = f"on {day} {'this failed' if last.evidence == 'failed' else 'the user said'}: {quoted}"
    elif last.said > memory.said and not last.unsure:
        reason = f"{last.id[:8]}, of {day}, says: {quoted}"
    else:
        reason = f"at odds with {last.id[:8]}"
    since = max(memory.said, min(other.said for other in against))
    if all(other.kind != "remark" and other.branch != memory.branch == layout.GLOBAL for other in against):
        since = ""  # a project may differ from the user's habit, and there is nothing to ask
    return Doubt(tuple(other.id for other in against), since, reason)


def _followed_head(db: sqlite3.Connection, branch: str) -> str | None:
    """Return the commit that a branch's rows describe.

    It is "" if the clock has since been put back. Some times may now lie in the future, so all must be read anew.
    """
    sql = "SELECT iif(followed > ?, '', head) FROM heads WHERE branch = ?"
    return next((row[0] for row in db.execute(sql, (horizon(), branch))), None)


def _note_rows(
    path: str, key: str, data: bytes, dated: Callable[[str], str]
) -> list[tuple[str, tuple[Any, ...]]]:
    note = note_file.parse(path, key, data)
    rows: list[tuple[str, tuple[Any, ...]]] = [
        ("turns", (note.chat, turn.key, turn.fingerprint)) for turn in note.turns if turn.request
    ]
    failed = ((turn, step) for turn in note.visible_turns for step in turn.steps if step.outcome == "failed")
    rows += [
        ("errors", (note.chat, turn.key, error)) for turn, step in failed for error in errors_of(step.detail)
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
    rows: list[tuple[str, tuple[Any, ...]]] = [("memories", row)]
    rows += [("terms", (term, said)) for term in own_terms if not memory.undone]
    rows += [("links", link) for link in links_of(memory)]
    rows += [("anchors", (memory.id, made_on, "\n".join(anchor))) for made_on, anchor in depends_on(memory)]
    for source in memory.sources:
        undone = source.undone or memory.undone
        rows.append(("sources", (memory.id, source.chat, source.turn, source.quote, undone)))
    return rows
