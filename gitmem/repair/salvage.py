"""Putting a branch back together when some of its objects are gone, without bringing back what was undone.

A file that the head lists and that can be read is kept as it is. Any other record is worked out from its earlier
versions, from stray files, from commit messages, and from the catalog, which remembers the head as it was.
"""

import re
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from gitmem.distill.summary import summarize
from gitmem.errors import FormatError, GitmemError
from gitmem.model import Memory, Note, Turn, Undone, digest
from gitmem.repair.remains import FileVersion, Remains
from gitmem.store import erasures, frontmatter, layout, records
from gitmem.store.branch_files import Format, parse_project
from gitmem.store.catalog import Catalog, Entry
from gitmem.store.repo import UNREADABLE, Repo, blob_id, message
from gitmem.store.status import links_of, superseded
from gitmem.text import one_line

_CAPTURE = ("distill", "note")  # commits with these actions carry out no correction of the user's
# A line of a commit message that quotes a memory, such as "Learn fact: Dates are UTC."
_MESSAGE_LINE = re.compile(r"(?m)^(?:- )?([A-Z][a-z]+)(?: [a-z]+)?: (.+?)…?(?: \(\+[\d,]+ more\))?$")
_QUOTED = 60  # characters of a statement that a commit message has for certain


@dataclass
class Rebuilt:
    """The outcome of rebuilding a branch. It has no head if nothing could be saved."""

    head: str | None
    lost: list[str]  # the files and folders that could not be read


def rebuild(repo: Repo, branch: str, head: str | None, catalog: Path, is_pushed: bool) -> Rebuilt:
    """Rebuild a branch as its last whole commit, plus one commit with all later work that can be saved."""
    remains = Remains(repo, branch, head)
    base = remains.base
    if base and base == remains.commits[-1].id and not remains.lost_folders:
        return Rebuilt(base, [])
    salvage = _Salvage(repo, branch, remains, _catalogued(repo, branch, head, catalog), is_pushed)
    files = salvage.files()
    before = {path: blob for path, _, blob in repo.diff(None, base) if blob}
    changes: records.Files = dict.fromkeys(before.keys() - files.keys())
    changes |= {path: data for path, data in files.items() if before.get(path) != blob_id(data)}
    if changes:
        base = repo.write([base] if base else [], changes, message("Recover what could be read", "recover"))
    return Rebuilt(base, sorted({*salvage.lost, *(folder or "./" for folder in remains.lost_folders)}))


def _catalogued(repo: Repo, branch: str, head: str | None, file: Path) -> dict[str, Entry]:
    """Return the head's memories by id, if the catalog had read that very commit."""
    # Every branch stays as it was last read, so that no query needs a git object, which may be damaged.
    catalog: Catalog = Catalog(repo, file, lambda name: catalog.followed(name))
    with suppress(sqlite3.Error, GitmemError), closing(catalog):
        if head and catalog.followed(branch) == head:
            return {entry.id: entry for entry in catalog.with_id(branch, "")}
    return {}


class _Salvage:
    """Works out the files of a damaged branch's head."""

    def __init__(
        self, repo: Repo, branch: str, remains: Remains, catalogued: dict[str, Entry], is_pushed: bool
    ) -> None:
        self.lost = [path for path, blob in remains.files.items() if not repo.has(blob)]
        self._repo, self._branch, self._remains = repo, branch, remains
        self._catalogued = catalogued
        self._is_pushed = is_pushed  # then what is in doubt is left out, for the remote to supply
        self._files: dict[str, bytes] = {}
        self._versions: dict[layout.Key | str, list[FileVersion]] = defaultdict(list)
        for version in remains.versions:
            self._versions[layout.key_of(version.path) or version.path].append(version)
        self._listed: dict[layout.Key | str, list[str]] = defaultdict(list)
        latest = {version.path: version.blob for version in remains.versions}
        for path, blob in remains.files.items():
            self._listed[layout.key_of(path) or path].append(path)
            if latest.get(path) != blob:  # a revert went back to an earlier version
                self._versions[layout.key_of(path) or path].append(FileVersion(path, blob, "revert"))
        # For each commit, what its message says it did, as in ("Retire", "Always use npm.").
        messages = (repo.raw(commit.id).partition(b"\n\n")[2] for commit in remains.commits)
        self._mentions = [
            [(verb, text[:_QUOTED]) for verb, text in _MESSAGE_LINE.findall(raw.decode(errors="replace"))]
            for raw in messages
        ]
        self._last_mentions = {
            text: (at, verb) for at, lines in enumerate(self._mentions) for verb, text in lines
        }
        self._strays: dict[layout.Key | str, list[records.Record]] = defaultdict(list)

    def files(self) -> dict[str, bytes]:
        """Return every file that could be saved, by path. What could not is added to `lost`."""
        kept = {path: blob for path, blob in self._remains.files.items() if self._repo.has(blob)}
        self._files = {
            path: data for path, data in records.contents(self._repo, kept).items() if data is not None
        }
        for data in self._remains.strays():
            self._adopt(data)
        unlisted: list[layout.Key | str] = [("memory", name) for name in self._catalogued]
        for key in dict.fromkeys([*self._versions, *self._strays, *unlisted]):
            listed = self._listed[key]
            is_whole = bool(listed) and all(path in kept for path in listed)
            if isinstance(key, str):
                if not is_whole and (listed or self._remains.is_unlisted(key)):
                    self._restore_file(key)
            elif key[0] == "memory":
                self._put(None if is_whole else self._memory(key))
            elif not is_whole or any(
                self._remains.is_unlisted(layout.parts_folder(path) + "/") for path in listed
            ):
                self._put(self._note(key))
        self._keep_replaced()
        if self._files and layout.FORMAT_FILE not in self._files:
            purges = sum(path.startswith(erasures.FOLDER + "/") for path in self._files)
            self._files[layout.FORMAT_FILE] = Format(epoch=purges).render()
        return self._files

    def _put(self, record: records.Record | None) -> None:
        self._files |= {
            path: data for path, data in records.as_files([record] if record else []).items() if data
        }

    def _restore_file(self, path: str) -> None:
        """Bring back the last readable version of a file that is not a record."""
        readable = [each.blob for each in self._versions[path] if self._repo.has(each.blob)]
        if readable and not path.startswith(layout.LATE):
            with suppress(FormatError):
                self._files.setdefault(path, self._repo.blob(readable[-1]))

    def _adopt(self, data: bytes) -> None:
        """Take a stray file as this branch's, but only if something else names it, so that projects never mix."""
        if (erasure := erasures.Erasure.parse(data)).render() == data:
            self._files[erasures.path_of(erasure.name)] = data
            return
        with suppress(FormatError):
            fields = frontmatter.split(data)[0]
            name, chat = frontmatter.take_text(fields, "id"), frontmatter.take_text(fields, "chat")
            record: records.Record
            if name and ("memory", name) == layout.key_of(f"{name}.md"):
                record = records.parse(f"{name}.md", data)
                is_ours = (
                    name in self._catalogued
                    or ("memory", name) in self._versions
                    or bool(self._last_mention(record))
                )
                key: layout.Key = ("memory", name)
            elif chat:
                key = ("note", layout.note_key(chat))
                record, is_ours = (
                    records.parse(f"chats/{key[1]}.md", data),
                    key in self._versions or chat in self._chats,
                )
            else:
                aliases = project.aliases if (project := parse_project(data)) else []
                if any(layout.is_named_after(self._branch, alias) for alias in aliases):
                    self._files.setdefault(layout.PROJECT_FILE, data)
                return
            if is_ours:
                self._strays[key].append(replace(record, path=""))

    @cached_property
    def _chats(self) -> set[str]:
        named = {commit.trailers.get("Chat", "") for commit in self._remains.commits}
        return named | {entry.chat for entry in self._catalogued.values()}

    def _last_mention(self, record: records.Record) -> tuple[int, str] | None:
        """Return the position of the last commit whose message quotes a memory, and what it did to it."""
        return self._last_mentions.get(_opening(record.text)) if isinstance(record, Memory) else None

    def _read(self, version: FileVersion) -> records.Record | None:
        with suppress(FormatError, *UNREADABLE):
            if self._repo.has(version.blob):
                return records.parse(version.path, self._repo.blob(version.blob))
        return None

    def _readable(self, versions: list[FileVersion]) -> tuple[records.Record | None, bool]:
        """Return the last version that can be read, and whether the user may have corrected it since."""
        for at in reversed(range(len(versions))):
            if record := self._read(versions[at]):
                return record, any(later.action not in _CAPTURE for later in versions[at + 1 :])
        return None, False

    def _memory(self, key: layout.Key) -> Memory | None:
        """Work out a memory whose file at the head cannot be read, or return None to leave it out."""
        versions, entry = self._versions[key], self._catalogued.get(key[1])
        earlier, is_doubtful = self._readable(versions)
        found = [each for each in (*self._strays[key], earlier) if isinstance(each, Memory)]
        paths = [
            *self._listed[key],
            *([entry.path] if entry else []),
            *(each.path for each in reversed(versions)),
        ]
        path = paths[0] if paths else layout.new_path(found[0])
        live = layout.live_path(path)
        may_hold, may_be_undone = map(self._remains.is_unlisted, (live, layout.UNDONE + live))
        # Was it undone? Its path tells, if the head or the catalog has that. If only one of its two possible folders
        # is lost, it was in that one. If neither is, the head did not have it.
        if self._listed[key] or entry:
            is_undone = path != live
        elif may_hold and may_be_undone:
            is_undone = path != live or any(each.undone or self._was_last(each, "Forget") for each in found)
        elif may_hold or may_be_undone:
            is_undone = may_be_undone
        else:
            return None
        if entry:
            agreeing = [each for each in found if one_line(each.text) == entry.text]
            found, is_doubtful = agreeing or found, not agreeing
        if not found:
            self.lost.append(path)
            # The id alone keeps the passage from being learned again.
            return Memory(key[1], "fact", "", undone=Undone.FORGOTTEN, path=live) if is_undone else None
        memory = max(
            found,
            key=lambda each: (
                bool(each.undone) == is_undone,
                self._last_mention(each) or (-1, ""),
                len(each.sources),
            ),
        )
        # The user may have corrected this wording, so it must not hold again. The remote may have the right one.
        if is_doubtful and not is_undone and (entry or memory is earlier):
            self.lost.append(path)
            if self._is_pushed:
                return None
            is_undone = True
        return replace(
            memory, path=live, undone=(memory.undone or Undone.FORGOTTEN) if is_undone else Undone.NO
        )

    def _was_last(self, memory: Memory, verb: str) -> bool:
        return (self._last_mention(memory) or (0, ""))[1] == verb

    def _note(self, key: layout.Key) -> Note | None:
        """Rebuild a note from every readable piece. A turn that may since have been taken out stays hidden."""
        by_path = defaultdict(list)
        for version in self._versions[key]:
            by_path[layout.live_path(version.path)].append(version)
        listed = self._listed[key]
        may_hold = not by_path or any(map(self._remains.is_unlisted, by_path))
        if not (
            listed or may_hold or any(self._remains.is_unlisted(layout.UNDONE + path) for path in by_path)
        ):
            return None  # the head is known not to have had it
        pieces: list[tuple[records.Record | None, bool]] = [
            (each, False) for each in sorted(self._strays[key], key=lambda each: len(records.render(each)))
        ]
        pieces += [self._readable(versions) for _, versions in sorted(by_path.items(), reverse=True)]
        notes = [
            (note, doubt)
            for note, doubt in pieces
            if isinstance(note, Note) and not (doubt and self._is_pushed)
        ]
        if not notes:
            return None
        turns: dict[str, Turn] = {}
        for note, is_doubtful in sorted(notes, key=lambda piece: (piece[0].title != "", len(piece[0].turns))):
            for turn in note.turns:
                hidden = (
                    turn.hidden
                    or turns.get(turn.key, turn).hidden
                    or (Undone.REVERTED if is_doubtful else Undone.NO)
                )
                turns[turn.key] = replace(turn, hidden=hidden)
        if any(path != layout.live_path(path) for path in listed) or not (listed or may_hold):
            turns = {name: replace(turn, hidden=Undone.DELETED) for name, turn in turns.items()}
        whole = Note(notes[0][0].chat, turns=sorted(turns.values(), key=lambda turn: turn.said))
        for note, _ in notes:
            whole.host, whole.path = note.host or whole.host, note.path or whole.path
            whole.kept_out = sorted({*whole.kept_out, *note.kept_out})
            whole.closed_steps = sorted({*whole.closed_steps, *note.closed_steps})
        whole.path = whole.path or layout.new_path(whole)
        summarize(whole)
        whole.close_next_step()  # it may have been done, and nothing tells
        for path in listed:
            self._files.pop(path, None)
        return whole

    def _keep_replaced(self) -> None:
        """Put a wordless memory in the place of each lost successor, or what it replaced would hold again."""
        memories = []
        for path, data in self._files.items():
            if (layout.key_of(path) or "?")[0] == "memory":
                with suppress(FormatError):
                    memories += [each for each in [records.parse(path, data)] if isinstance(each, Memory)]
        still_replaced = superseded([link for memory in memories for link in links_of(memory)])
        saved = {_opening(memory.text) for memory in memories}
        retired = {
            text
            for lines in self._mentions
            if any(verb in ("Learn", "Unsure", "Remember") and text not in saved for verb, text in lines)
            for verb, text in lines
            if verb == "Retire"
        }
        for memory in memories:
            entry = self._catalogued.get(memory.id)
            was_retired = _opening(memory.text) in retired and self._was_last(memory, "Retire")
            if entry:  # one that is forgotten with no mark of its own was dropped by a remark
                was_retired = entry.status == "superseded" or (
                    entry.status == "forgotten" and not memory.undone
                )
            if was_retired and memory.id not in still_replaced:
                name = digest("successor", memory.id)
                self._put(
                    Memory(
                        name,
                        "fact",
                        "",
                        supersedes=[memory.id],
                        undone=Undone.FORGOTTEN,
                        path=f"facts/{name}.md",
                    )
                )


def _opening(statement: str) -> str:
    return one_line(statement)[:_QUOTED]
