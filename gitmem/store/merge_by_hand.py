"""Turning what people did with plain git into the form that gitmem itself would have written.

gitmem never removes a record: it leaves a marker, so that no distiller or other machine brings the record back. A
person just deletes, renames or rewords files. So one more commit goes on top of theirs. For a record that is gone:

1. It was renamed: the new file gets the old id.
2. It was lost by accident, as when history is rewritten: it is put back.
3. It was deleted on purpose: a marker takes its place.

A memory that was reworded is flagged as edited, and gets back any fields that the edit lost in passing.
"""

from contextlib import suppress
from dataclasses import fields, replace
from functools import cached_property
from pathlib import PurePosixPath

from gitmem.errors import FormatError
from gitmem.model import Memory, Note, Undone, digest
from gitmem.store import frontmatter, layout, memory_file, records
from gitmem.store.branch_files import read_format, read_project
from gitmem.store.merge_records import emptied
from gitmem.store.records import Change, Files, Record
from gitmem.store.repo import Commit, Repo, message
from gitmem.store.status import undone_by_user

_ALWAYS_WRITTEN = {"id", "kind", "by", "confidence", "sources"}
_RESTORED = {field.name for field in fields(Memory)} - {"id", "text", "path", "extra", "unreadable"}


class HandEdits:
    """The commits by people that `tip` has and `since` lacks.

    Whatever else `base` had and `tip` has lost, as after a force-push, is put back.
    """

    def __init__(self, repo: Repo, tip: str, since: str | None = None, base: str | None = None) -> None:
        self._repo = repo
        self._tip = tip
        self._base = base
        self._files: Files = {}
        commits = [commit for commit in repo.history(tip, since=since) if is_by_hand(repo, commit)]
        # Each such commit against each of its parents, oldest first.
        self._steps = [
            (parent, commit, records.changes(repo, parent, commit.id))
            for commit in reversed(commits)
            for parent in commit.parents or [""]
        ]
        self._updated: dict[layout.Key, Memory] = {}
        self._emptied: dict[tuple[str, str], bool] = {}

    @property
    def blobs(self) -> set[str]:
        """Every version of a record that a person committed."""
        changes = (
            change for _, commit, step in self._steps if not commit.parents[1:] for change in step.values()
        )
        return {blob for change in changes for blob in change.after.values()}

    def recorded(self) -> str:
        """Return a commit on top of `tip` that records the edits, or `tip` if none is needed. No branch moves."""
        self._restore_branch_files()
        self._account_for_missing()
        for parent, commit, changes in self._steps:
            # Merges, and gitmem's own commits replayed by a rebase, hold no edits by a person.
            if len(commit.parents) != 1 or commit.action:
                continue
            for key, change in changes.items():
                if change.after and key in self._now:
                    self._separate_copies(key, change)
                    self._record_edit(key, change, parent)
                    self._record_deleted_parts(key, change, parent, commit.id)
            for old, new in self._renames(changes):
                if old in self._now:
                    self._record_edit(old, Change(changes[old].before, changes[new].after), parent)
        if not self._files:
            return self._tip
        return self._repo.write([self._tip], self._files, message("Record what was changed by hand", "mark"))

    @cached_property
    def _now(self) -> dict[layout.Key, dict[str, str]]:
        """Each record's files at `tip`, kept up to date as files are moved here."""
        return {key: change.after for key, change in records.changes(self._repo, None, self._tip).items()}

    def _restore_branch_files(self) -> None:
        """Put back FORMAT.md and project.md and, if the branch was emptied, its other files."""
        repo = self._repo
        earlier = [commit for commit in (*(step[0] for step in reversed(self._steps)), self._base) if commit]
        for path, read in ((layout.FORMAT_FILE, read_format), (layout.PROJECT_FILE, read_project)):
            if earlier and not read(repo, self._tip):
                self._files |= next(({path: repo.read(old, path)} for old in earlier if read(repo, old)), {})
        for old in reversed(earlier) if layout.FORMAT_FILE in self._files else ():
            if self._was_emptied(old, self._tip):
                for path, before, after in repo.diff(old, self._tip):
                    if before and not after and not layout.key_of(path) and path not in self._files:
                        self._files |= records.contents(repo, {path: before})

    def _account_for_missing(self) -> None:
        """Deal with each record that is gone, by the three cases above."""
        # For each record: the last commit that had it, the one that removed it, and its files.
        gone: dict[layout.Key, tuple[str, str, dict[str, str]]] = {}
        # After a chain of renames, this leads from the last key to the first.
        renamed: dict[layout.Key, layout.Key] = {}
        for parent, commit, changes in self._steps:
            gone |= {key: (parent, commit.id, change.before) for key, change in _removed(changes).items()}
            for old, new in self._renames(changes):
                if old in renamed:
                    del gone[old]
                renamed[new] = renamed.pop(old, old)
        for new, old in renamed.items():
            if new in self._now and old in gone and old not in self._now:
                self._keep_identity(old, new, min(gone[old][2]))
        for key, (parent, commit_id, files) in gone.items():
            if key in self._now:
                continue
            if self._is_accident(parent, commit_id, files):
                self._files |= records.contents(self._repo, files)
            elif record := records.read(self._repo, files, parent):
                self._files |= records.as_files([deleted(record)])
        lost = _removed(records.changes(self._repo, self._base, self._tip)) if self._base else {}
        for key, change in lost.items():
            if key not in gone and key not in self._now:
                self._files |= records.contents(self._repo, change.before)

    def _record_deleted_parts(self, key: layout.Key, change: Change, parent: str, commit: str) -> None:
        """Delete a long chat if its main file was deleted, or some of its turns if a part was."""
        left = set(map(layout.part_number, self._now[key]))
        gone = {path: blob for path, blob in change.before.items() if layout.part_number(path) not in left}
        if key[0] != "note" or not gone:
            return
        if self._is_accident(parent, commit, gone):
            self._files |= records.contents(self._repo, gone)
            return
        lost, note = (records.read(self._repo, files, parent) for files in (gone, self._now[key] | gone))
        if isinstance(lost, Note) and isinstance(note, Note):
            keys = {turn.key for turn in lost.turns}
            note.turns = [emptied(turn) if turn.key in keys else turn for turn in note.turns]
            self._files |= dict.fromkeys(self._now[key]) | records.as_files(
                [note if 0 in left else deleted(note)]
            )

    def _is_accident(self, parent: str, commit: str, files: dict[str, str]) -> bool:
        """Return whether files vanished without being deleted on purpose.

        That is so if history was rewritten, the branch was emptied, or a link or a submodule took the place of a
        file or its folder.
        """
        if self._repo.commit(commit).action:
            return True
        places = {str(place) for path in files for place in (path, *PurePosixPath(path).parents[:-1])}
        displaced = any(self._repo.entry_kind(commit, place) not in ("", "tree") for place in places)
        return displaced or self._was_emptied(parent, commit) or self._was_emptied(parent, self._tip)

    def _was_emptied(self, old: str, new: str) -> bool:
        """Return whether `new` has lost FORMAT.md and every record that `old` had."""
        if (old, new) not in self._emptied:
            self._emptied[old, new] = not read_format(self._repo, new) and (
                records.changes(self._repo, None, old)
                .keys()
                .isdisjoint(records.changes(self._repo, None, new))
            )
        return self._emptied[old, new]

    def _renames(self, changes: dict[layout.Key, Change]) -> list[tuple[layout.Key, layout.Key]]:
        """Pair each file that went with one that came, by equal content or the id in its front matter."""
        removed = _removed(changes)
        by_blob = {blob: key for key, change in removed.items() for blob in change.before.values()}
        found = {}
        for new, change in changes.items() if removed else ():
            for blob in () if change.before else change.after.values():
                old = by_blob.get(blob) or self._claimed_key(blob)
                if old in removed:
                    found[old] = new
        return list(found.items())

    def _claimed_key(self, blob: str) -> layout.Key | None:
        """Return the key that a file's front matter states, whatever the file is called."""
        with suppress(FormatError):
            front, _ = memory_file.split(self._repo.blob(blob))
            if memory_id := frontmatter.take_text(front, "id"):
                return "memory", memory_id
            return "note", layout.note_key(frontmatter.take_text(front, "chat"))
        return None

    def _keep_identity(self, old: layout.Key, new: layout.Key, old_path: str) -> None:
        """Give a renamed file a name from which its old key can be read."""
        path, blob = min(self._now.pop(new).items())
        named = layout.with_id(path, old[1])
        named = named if layout.key_of(named) == old else old_path
        self._now[old] = {named: blob}
        self._move(path, named, blob)

    def _separate_copies(self, key: layout.Key, change: Change) -> None:
        """Give a new id to a copy that kept its file name, and so shares the original's id."""
        files = self._now[key]
        for path in sorted(change.after.keys() - change.before.keys()) if key[0] == "memory" else ():
            live = [each for each in files if each == layout.live_path(each)]
            if path in live and live[1:]:
                self._move(path, layout.with_id(path, digest(path)), files.pop(path))

    def _move(self, path: str, to: str, blob: str) -> None:
        if content := records.contents(self._repo, {to: blob}):
            self._files |= {path: None, **content}

    def _record_edit(self, key: layout.Key, change: Change, parent: str) -> None:
        """Flag a reworded memory as edited, so that no distiller undoes that. A broken file is left alone."""
        before = records.read(self._repo, change.before, parent) if key[0] == "memory" else None
        if not isinstance(before, Memory):
            return
        after, now = (records.read_strictly(self._repo, files) for files in (change.after, self._now[key]))
        if not isinstance(after, Memory) or not isinstance(now, Memory):
            return
        was_written, written = self._field_names(change.before), self._field_names(change.after)
        removed = was_written - written - self._field_names(self._now[key])
        current = self._updated.get(key, now)
        updated = _completed(current, before, removed, reworded=after.text != before.text)
        if now.text == after.text:
            updated.text = _without_quotes(now.text, before)
            updated.edited |= updated.text != before.text
        if updated.edited and not now.edited:
            updated.confidence = 1.0
        # Moving a file changes its kind, or revives it, unless a later commit has changed it again.
        is_last_change = sorted(change.after.values()) == sorted(self._now[key].values())
        folder_kind = layout.kind_named_by(after.path)
        moved = folder_kind not in (None, layout.kind_named_by(before.path))
        if folder_kind and moved and is_last_change and updated.kind == before.kind:
            updated.kind = folder_kind
        left_undone = all(path == layout.live_path(path) for path in change.after)
        lost_undone = "undone" in removed and removed.isdisjoint(_ALWAYS_WRITTEN)
        if before.undone not in (Undone.NO, Undone.MOVED) and is_last_change and (left_undone or lost_undone):
            updated.undone = Undone.NO
            if not updated.standing_sources:
                updated.sources = [replace(source, undone=Undone.NO) for source in updated.sources]
        if updated != current:
            self._updated[key] = updated
            self._files |= dict.fromkeys(self._now[key]) | records.as_files([updated])

    def _field_names(self, files: dict[str, str]) -> set[str]:
        names: set[str] = set()
        for blob in files.values():
            with suppress(FormatError):
                names.update(str(name).lower() for name in memory_file.split(self._repo.blob(blob))[0])
        return names


def _completed(now: Memory, before: Memory, removed: set[str], reworded: bool) -> Memory:
    """Return the memory with the fields that an edit lost in passing.

    Removing one optional field, such as `pinned`, is meant. Cutting the front matter down is not.
    """
    is_cut = not removed.isdisjoint(_ALWAYS_WRITTEN)
    lost = removed & (_RESTORED if is_cut else {"supersedes"} if reworded else set())
    if "undone" in lost and not (now.undone and before.undone):
        lost.remove("undone")  # the folder says whether it holds
    completed = replace(now, **{name: getattr(before, name) for name in lost})
    quotes = {source.id: source.quote for source in before.sources}  # a distiller knows its passage by them
    completed.sources = [replace(s, quote=s.quote or quotes.get(s.id, "")) for s in completed.sources]
    if is_cut:
        completed.extra = before.extra | now.extra
    return completed


def _without_quotes(text: str, before: Memory) -> str:
    """Return a statement without any source's quote that lost its `<!-- source -->` line."""
    quotes = {line for source in before.sources for line in memory_file.quoted(source.quote).split("\n")}
    quotes -= set(before.text.split("\n"))
    return "\n".join(line for line in text.split("\n") if line not in quotes).strip() or text


def is_by_hand(repo: Repo, commit: Commit) -> bool:
    """Return whether a person made a commit. One amended or rebased keeps its trailers, but not its committer."""
    return not commit.action or commit.committer != "gitmem"


def deleted(record: Record) -> Record:
    """Return the marker that stands for a file deleted by hand."""
    if isinstance(record, Memory):
        return undone_by_user(record, Undone.DELETED)
    return Note(
        record.chat,
        record.host,
        kept_out=record.kept_out,
        turns=[emptied(turn) for turn in record.turns],
        path=record.path,
    )


def _removed(changes: dict[layout.Key, Change]) -> dict[layout.Key, Change]:
    return {key: change for key, change in changes.items() if not change.after}
