"""Merging another history into a branch: a remote's, or that of a branch found to be the same project.

Git's own merge works on lines, and stops at a conflict. This one works on records and never stops, and two machines
that merge the same histories get the same files. docs/format.md lists the outcomes. `merge_records` merges one
record, `merge_undone` keeps what was undone from coming back, and `merge_by_hand` deals with plain git commits.
"""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from gitmem import git
from gitmem.errors import GitmemError
from gitmem.model import Memory, Note, Undone, digest
from gitmem.store import layout, records
from gitmem.store.branch_files import (
    Format,
    ProjectFile,
    check_writable,
    read_format,
    read_project,
    upgraded_format,
)
from gitmem.store.merge_by_hand import HandEdits, is_by_hand
from gitmem.store.merge_records import merge_note, merge_rival_memories, merge_sets, pick
from gitmem.store.merge_twins import without_twins
from gitmem.store.merge_undone import UndonePassages
from gitmem.store.records import Files, Record
from gitmem.store.repo import Repo, blob_id, message


def merge_into(
    repo: Repo, branch: str, theirs: str, subject: str, joined: Collection[str] = (), local: bool = False
) -> bool:
    """Make `branch` contain the commit `theirs`, and return whether it moved. The caller holds the store's lock.

    There are three cases:

    1. We have the commit already: nothing happens.
    2. We have no such branch, or are only behind: the branch moves forward.
    3. Both sides have new work: a merge commit is written.

    In 2 and 3, changes that a person made on their side are first recorded in gitmem's own form. `joined` names the
    branches that make up this project. A `local` history has been through the same purges as ours, whatever its
    epoch.
    """
    ours = repo.head(branch)
    if repo.contains(ours, theirs):
        return False
    for side in (ours, theirs):
        check_writable(repo, branch, side)
    only_behind = ours is None or repo.contains(theirs, ours)
    base = ours if ours is None or only_behind else _ancestor(repo, [ours], theirs, joined)
    by_hand = HandEdits(repo, theirs, since=ours, base=base)
    head = by_hand.recorded()
    formats = [found for side in (ours, head) if (found := read_format(repo, side))]
    if len({found.epoch for found in formats}) > 1 and not local:
        raise GitmemError(f"{branch} was rewritten by a newer gitmem. Upgrade gitmem, then sync again.")
    if ours and not only_behind:
        files = _Merge(repo, base, ours, head, by_hand.blobs, joined).files()
        head = repo.write([ours, head], files, message(subject, "merge"))
    repo.move(branch, ours, head)
    return True


def record_hand_edits(repo: Repo, branch: str) -> None:
    """Record any commits pushed straight into the store from a clone. The caller holds the store's lock."""
    head = since = repo.head(branch)
    while since and is_by_hand(repo, commit := repo.commit(since)):
        since = commit.parent
    if head and since != head and (read_format(repo, head) or Format()).version <= Format().version:
        recorded = HandEdits(repo, head, since).recorded()
        if recorded != head:
            repo.move(branch, head, recorded)


def _ancestor(repo: Repo, ours: list[str], theirs: str, joined: Collection[str]) -> str | None:
    """Return the common ancestor to merge against.

    Where merges have crossed there are several. As in git's recursive strategy, they are merged into a commit that
    is on no branch. Picking one would bring back what the other had undone.
    """
    found = git.ask_bare(repo.path, "merge-base", "--all", theirs, *ours) or ""
    bases = sorted(found.split()) or list(filter(None, [repo.merge_base(ours[0], theirs)]))
    merged = None
    for at, base in enumerate(bases):
        recorded = HandEdits(repo, base).recorded() if is_by_hand(repo, repo.commit(base)) else base
        if merged:
            files = _Merge(
                repo, _ancestor(repo, bases[:at], base, joined), merged, recorded, set(), joined
            ).files()
            recorded = repo.write([merged, recorded], files, message("Common ancestor", "merge"))
        merged = recorded
    return merged


class _Side:
    """One side of a merge: the records that it changed since the common ancestor, parsed on demand."""

    def __init__(self, repo: Repo, base: str | None, head: str) -> None:
        self._repo = repo
        self._base = base
        self.head = head
        self.changes = records.changes(repo, base, head)
        self._read: dict[layout.Key, Record | None] = {}

    def before(self, key: layout.Key) -> Record | None:
        return records.read(self._repo, self.changes[key].before, self._base)

    def after(self, key: layout.Key) -> Record | None:
        if key not in self._read:
            self._read[key] = records.read(self._repo, self.changes[key].after, self.head)
        return self._read[key]

    @cached_property
    def memories(self) -> dict[layout.Key, Memory]:
        changed = ((key, self.after(key)) for key in self.changes if key[0] == "memory")
        return {key: memory for key, memory in changed if isinstance(memory, Memory)}

    @cached_property
    def judged(self) -> set[str]:
        """The ids that this side has superseded or disputed, meaning those memories as they are worded here."""
        return {old for memory in self.memories.values() for old in (*memory.supersedes, *memory.disputes)}

    def undone(self) -> UndonePassages:
        """Return the passages that this side has undone. A note is parsed only if it hides a turn."""
        notes = (
            self.after(key)
            for key, change in self.changes.items()
            if key[0] == "note"
            and any(
                b'"hidden"' in (data or b"") for data in records.contents(self._repo, change.after).values()
            )
        )
        return UndonePassages([*self.memories.values(), *filter(None, notes)])


class _Merge:
    """One three-way merge. `by_hand` are the blobs that a person committed on their side."""

    def __init__(
        self, repo: Repo, base: str | None, ours: str, theirs: str, by_hand: set[str], joined: Collection[str]
    ) -> None:
        self._joined = [digest(branch) for branch in joined]
        self._repo = repo
        self._base = base
        self._ours, self._theirs = _Side(repo, base, ours), _Side(repo, base, theirs)
        self._by_hand = by_hand
        self._files: Files = {}
        self._merged: dict[layout.Key, Record] = {}

    def files(self) -> Files:
        """Return what must change in our files.

        For each record that they changed:

        1. We left it alone, or no longer have it: take theirs.
        2. Both changed it alike, or theirs is gone: keep ours.
        3. Both changed it differently: merge it field by field.
        """
        ours, theirs = self._ours, self._theirs
        for key in self._stale():
            del theirs.changes[key]
        for key, change in theirs.changes.items():
            mine = ours.changes.get(key)
            if mine is None or not mine.after:
                self._take(change.before, change.after)
                if self._joined and key[0] == "memory" and (returned := self._moved_here(theirs.after(key))):
                    self._merged[key] = returned
            elif change.after and mine.after != change.after:
                self._merge_record(key)
        # Each side may have learned from a passage that the other has undone.
        self._keep_undone(ours, theirs)
        self._keep_undone(theirs, ours)
        for memory in without_twins(
            self._added_by(ours), self._added_by(theirs), ours.judged | theirs.judged
        ):
            self._merged["memory", memory.id] = memory
        # A merged record may have a new path, so its files on both sides give way to the new ones.
        for key in self._merged:
            for side in (ours, theirs):
                self._files |= dict.fromkeys(side.changes[key].after if key in side.changes else ())
        self._files |= records.as_files(self._merged.values())
        self._merge_other_files()
        # A file never takes the place of a folder of ours, nor removes one.
        return {
            path: content
            for path, content in self._files.items()
            if self._repo.entry_kind(ours.head, path) != "tree"
        }

    def _added_by(self, side: _Side) -> list[Memory]:
        """Return the memories that only this side has, as merged so far. None if the other side changed no memory."""
        other = self._theirs if side is self._ours else self._ours
        keys = side.memories if any(key[0] == "memory" for key in other.changes) else {}
        added = (key for key in keys if not side.changes[key].before and key not in other.changes)
        return [each for key in added if isinstance(each := self._merged.get(key, keys[key]), Memory)]

    def _stale(self) -> set[layout.Key]:
        """Return the records in which a squashed history only repeats a version that we have moved on from."""
        suspects = {
            (key, path, blob)
            for key, change in self._theirs.changes.items()
            for path, blob in change.after.items()
            if blob in self._by_hand and self._repo.blob_at(self._ours.head, path) != blob
        }
        stale = set()
        for commit in self._repo.history(self._ours.head, since=self._base) if suspects else ():
            for key, path, blob in suspects:
                held = self._repo.blob_at(commit.id, path) == blob
                if held and not self._repo.contains(self._theirs.head, commit.id):
                    stale.add(key)
        return stale

    def _take(self, old: dict[str, str], new: dict[str, str]) -> None:
        """Replace the files `old` with `new`, unless those are too large to read."""
        content = records.contents(self._repo, new)
        if content or not new:
            self._files |= dict.fromkeys(old) | content

    def _merge_record(self, key: layout.Key) -> None:
        base = self._ours.before(key) or self._theirs.before(key)
        ours, theirs = self._ours.after(key), self._theirs.after(key)
        if isinstance(ours, Memory) and isinstance(theirs, Memory):
            self._merge_memory(key, base if isinstance(base, Memory) else None, ours, theirs)
        elif isinstance(ours, Note) and isinstance(theirs, Note):
            self._merged[key] = merge_note(base if isinstance(base, Note) else None, ours, theirs)
        elif not ours:  # a file that was never readable gives way to one that is, and stays in history
            self._take(self._ours.changes[key].after, self._theirs.changes[key].after)

    def _merge_memory(self, key: layout.Key, base: Memory | None, ours: Memory, theirs: Memory) -> None:
        """Merge a memory that both sides changed. The result may be two memories that dispute each other."""
        # A move to a project that has since been joined with this one is no move.
        if marker := self._moved_here(ours) or self._moved_here(theirs):
            base = base or replace(marker, supersedes=[])
            ours, theirs = (self._moved_here(side) or side for side in (ours, theirs))
        judged = [
            memory for memory, side in ((ours, self._ours), (theirs, self._theirs)) if key[1] in side.judged
        ]
        merged, *rivals = merge_rival_memories(base, ours, theirs, judged)
        self._merged[key] = merged
        for rival in rivals:
            while self._is_in_base(rival):  # the same wording lost an earlier dispute
                rival.id = digest(rival.id)
                rival.path = layout.new_path(rival)
            if not any(("memory", rival.id) in side.changes for side in (self._ours, self._theirs)):
                self._merged["memory", rival.id] = rival
        # If one side moved it to another branch, what the other side did to it must follow it there.
        stayed = [memory for memory in (ours, theirs) if memory.undone != Undone.MOVED]
        if merged.undone == Undone.MOVED and stayed and not (base and base.undone):
            self._send_after_move(
                base or (ours if ours.undone == Undone.MOVED else theirs), stayed[0], bool(base)
            )
            self._send_rivals(merged, self._ours if stayed[0] is ours else self._theirs)

    def _moved_here(self, record: Record | None) -> Memory | None:
        """Return the memory behind a marker that says it moved to a project which has since become this one."""
        if isinstance(record, Memory) and record.undone == Undone.MOVED and record.moved_to in self._joined:
            return replace(record, undone=Undone.NO, moved_to="")
        return None

    def _is_in_base(self, memory: Memory) -> bool:
        return any(self._repo.blob_at(self._base, folder + memory.path) for folder in ("", layout.UNDONE))

    def _send_rivals(self, moved: Memory, side: _Side) -> None:
        """Send after a moved memory the rival wordings that `side` gave it meanwhile, as edits of it."""
        replaced = {old for memory in side.memories.values() for old in memory.supersedes}
        origin = moved.sources[0].id if moved.sources else moved.id
        for key, rival in side.memories.items():
            is_rival = moved.id in rival.disputes and any(source.id == origin for source in rival.sources)
            if is_rival and not (rival.undone or side.before(key) or replaced & {moved.id, rival.id}):
                self._send_after_move(replace(moved, text=""), replace(rival, id=moved.id, edited=True), True)
                self._merged[key] = replace(rival, undone=Undone.MOVED)

    def _send_after_move(self, was: Memory, later: Memory, related: bool) -> None:
        """Leave a request under .late/ to edit or forget a memory that is now on another branch.

        A merge writes one branch only, so `gitmem.sync.moves` carries the request out. `related` says that `was` is
        the common ancestor's version.
        """
        reworded = later.edited and later.text != was.text
        if reworded or later.undone.keeps_out:
            before = was.text if related or not was.edited else ""
            content = records.render(replace(later, sources=[], extra={}, unreadable="", was=before))
            self._files[f"{layout.LATE}{later.id}-{blob_id(content)[:12]}"] = content

    def _keep_undone(self, undoing: _Side, learning: _Side) -> None:
        """Undo the sources that `learning` added, where `undoing` has undone the same passage."""
        if not any(key[0] == "memory" for key in learning.changes) or not (undone := undoing.undone()):
            return
        for key, memory in learning.memories.items():
            before, merged = learning.before(key), self._merged.get(key, memory)
            known = {source.id for source in before.sources} if isinstance(before, Memory) else set()
            if isinstance(merged, Memory) and not merged.undone:
                learned = {source.id for source in memory.sources} - known
                if (result := undone.applied_to(merged, learned, is_new=not before)) != merged:
                    self._merged[key] = result

    def _merge_other_files(self) -> None:
        """Merge the files that are not records. Theirs win, except in project.md and FORMAT.md."""
        for path, _, blob in self._repo.diff(self._base, self._theirs.head):
            if layout.key_of(path) is None:
                self._take({path: ""}, {path: blob} if blob else {})
        base, ours, theirs = (
            read_project(self._repo, side) for side in (self._base, self._ours.head, self._theirs.head)
        )
        if ours and theirs:
            base = base or ProjectFile("", [])
            aliases = merge_sets(base.aliases, ours.aliases, theirs.aliases)
            name = pick(base.name, ours.name, theirs.name, min)
            self._files[layout.PROJECT_FILE] = ProjectFile(name, aliases, ours.extra | theirs.extra).render()
        elif ours:
            self._files.pop(layout.PROJECT_FILE, None)
        formats = [read_format(self._repo, side.head) for side in (self._ours, self._theirs)]
        # Two older histories stay in their format, unless a note is written anew.
        if not formats[0] or formats[0] != formats[1] or any(key[0] == "note" for key in self._merged):
            self._files |= upgraded_format(self._repo, self._ours.head, self._theirs.head)
