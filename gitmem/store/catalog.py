"""The catalog: a SQLite summary of the memories and notes at each branch's head.

It saves every operation from parsing every file. It is derived data, kept in cache/. Before each query it catches
up with the branch by reading only the files that have changed. This module has the queries, and `catalog_rows` the
tables.
"""

import json
import sqlite3
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from gitmem import terms
from gitmem.home import Home
from gitmem.model import (
    BACKGROUND,
    HANDED_OVER,
    REFUSED_CONFIDENCE,
    RULES_CONFIDENCE,
    Memory,
    Note,
    Undone,
    digest,
    today,
)
from gitmem.store import catalog_rows, layout, records, team_catalog
from gitmem.store.anchors import Anchor
from gitmem.store.cache import Cache
from gitmem.store.doubts import Doubt, counts_against, doubt_from
from gitmem.store.entry import Entry as Entry
from gitmem.store.future_times import horizon
from gitmem.store.note_file import Heading
from gitmem.store.repo import Repo
from gitmem.store.status import Link, dropped, in_force, open_doubts, rivals_of, superseded

# A search for similar memories stops at so many for each term, which by then tells little, so its cost is bounded.
_LATEST_PER_TERM, _MOST_TERMS = 300, 100
_ENTRY = """branch, path, id, kind, text, by, confidence, evidence, pinned, reviewed, said, strength, chat,
    until, files, code_files"""
_IS_STATEMENT = "kind NOT IN ('next', 'remark')"
_HAS_ID = "id IN (SELECT value FROM json_each(:ids))"
_HEADING = "chat, title, summary, next_step, started, updated, code_branch"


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
        self._cache = Cache(file, catalog_rows.SCHEMA + team_catalog.SCHEMA)
        self._standings: dict[str, _Standing] = {}
        self.team = team_catalog.TeamCatalog(self._cache)

    @property
    def is_live(self) -> bool:
        """Whether it shows the branches as they are, and not as they were."""
        return self.head_of == self.repo.head

    @property
    def cache_folder(self) -> Path:
        """The folder for other data that is derived from the same store."""
        return Home(self.repo.path.parent).cache

    def close(self) -> None:
        self._cache.close()

    def followed(self, branch: str) -> str | None:
        """Return the commit at which it last read a branch."""
        return self._cache.use(lambda db: catalog_rows.followed_head(db, branch))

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
        return in_force(list(map(Link._make, self._rows(branch, sql))))

    def dropped(self, branch: str) -> set[str]:
        """Return the ids of the memories that count as forgotten by a link, and not by a mark of their own."""
        sql = "SELECT id FROM memories WHERE branch = :branch AND undone != '' AND undone = :why"
        return dropped(self.links(branch), set(self._column(branch, sql, why=Undone.FORGOTTEN)))

    def outdated(self, branch: str) -> set[str]:
        """Return the ids of the superseded memories, less those that one which still holds merely restates."""
        links, sql = self.links(branch), "SELECT id FROM memories WHERE branch = :branch AND edited"
        replaced = superseded(links)
        changed = replaced | self._undone(branch) | set(self._column(branch, sql))
        return replaced - {
            link.target for link in links if link.type == "restates" and link.id not in changed
        }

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

    def rivals(self, branch: str, memory_id: str) -> set[str]:
        """Return the ids of every other side of a memory's dispute."""
        return rivals_of(memory_id, self.links(branch), self._undone(branch))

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
                and counts_against(memory, rival, (other, name) in named)
            ):
                against.setdefault(name, []).append(rival)
        statuses = (
            {name: "disputed" for name in against if sides[name].branch == branch}
            | dict.fromkeys(expired, "expired")
            | dict.fromkeys(superseded(links), "superseded")
            | dict.fromkeys(undone | self.dropped(branch), "forgotten")
        )
        doubts = {name: doubt_from(sides[name], others) for name, others in against.items()}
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
        sql = f"""SELECT text FROM memories WHERE branch = :branch AND {_IS_STATEMENT}
            AND (undone IN (SELECT value FROM json_each(:reasons)) OR {_HAS_ID}) ORDER BY said DESC, id LIMIT :limit"""
        reasons = json.dumps([reason for reason in Undone if reason.is_rejection])
        return self._column(
            branch, sql, reasons=reasons, ids=json.dumps(list(self.dropped(branch))), limit=limit
        )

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
        """Return the turns behind these memories, and those behind every undone source.

        A lead that a model retired, or whose turn was written up, is left out: its passage is as true as before.
        """
        sql = f"""SELECT id, chat, turn, undone FROM sources s WHERE branch = :branch AND chat != ''
            AND ({_HAS_ID} OR undone != '' AND NOT (undone = 'retracted' AND (by = 'model' OR by = '' AND EXISTS (
                SELECT 1 FROM sources WHERE branch IN (:branch, '{layout.GLOBAL}') AND chat = s.chat AND turn = s.turn
                AND by != '' AND undone = '' AND quote != ''))))"""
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
        sql = "SELECT count(*) FROM chats WHERE branch = :branch AND updated != ''"
        return int(self._column(branch, sql)[0])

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
        sql = "SELECT id, code_branch FROM memories WHERE branch = :branch AND kind = 'next'"
        return dict(self._rows(branch, sql))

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
            catalog_rows.follow(db, self.repo, branch, self.head_of)
            return db.execute(sql, {"branch": branch, **values}).fetchall()

        return self._cache.use(query)


def _entry(row: Sequence[Any], status: str, doubt: Doubt | None) -> Entry:
    files = (tuple(paths.splitlines()) for paths in row[-2:])
    reason, against = (doubt.reason, doubt.against) if doubt else ("", ())
    return Entry._make((*row[:-2], status, reason, *files, against))
