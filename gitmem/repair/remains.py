"""What can still be read of a branch that has lost objects: its commits, its files' versions, and stray files."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from gitmem.errors import FormatError
from gitmem.model import digest
from gitmem.store import layout
from gitmem.store.branch_files import read_format, read_project
from gitmem.store.repo import UNREADABLE, Commit, Repo


class Version(NamedTuple):
    path: str
    blob: str
    action: str  # of the commit that brought it


class Remains:
    def __init__(self, repo: Repo, branch: str, head: str | None) -> None:
        """`head` is None where the ref itself is garbled."""
        self._repo = repo
        self._verdicts: dict[str, bool] = {}
        self.commits = self._commits_of(branch, head)  # parents first
        self.base: str | None = None  # the last commit with all its files and all its history
        self.versions: list[Version] = []  # oldest first
        self.files: dict[str, str] = {}  # path and blob of what the head is known to list
        self.lost_folders: list[str] = []  # those of the head that cannot be listed; "" is the root
        self._read_history()
        if self.commits and head in (None, self.commits[-1].id):
            for path, blob in self._walk(self._repo.root_tree(self.commits[-1].id), "", set()):
                if blob:
                    self.files[path] = blob
                else:
                    self.lost_folders.append(path)
        else:
            self.lost_folders = [""]

    def is_unlisted(self, path: str) -> bool:
        """Whether nothing tells if the head had this path."""
        return path.startswith(tuple(self.lost_folders))

    def strays(self) -> Iterator[bytes]:
        """The files that no readable tree of any branch lists. They may be this branch's, or not."""
        if self.lost_folders:
            seen: set[tuple[str, str]] = set()
            roots = map(self._repo.root_tree, self._objects["commit"])
            listed = {blob for root in roots for _, blob in self._walk(root, "", seen)}
            for blob in sorted(self._objects["blob"] - listed):
                with suppress(FormatError):
                    yield self._repo.blob(blob)

    def _read_history(self) -> None:
        seen: set[tuple[str, str]] = set()
        known: set[tuple[str, str]] = set()
        whole: set[str] = set()
        for commit in self.commits:
            for path, blob in self._walk(self._repo.root_tree(commit.id), "", seen):
                if blob and (path, blob) not in known:
                    known.add((path, blob))
                    self.versions.append(Version(path, blob, commit.action))
            if whole.issuperset(commit.parents) and self._has_all(self._repo.root_tree(commit.id)):
                whole.add(commit.id)
                self.base = commit.id

    def _has_all(self, name: str) -> bool:
        if name not in self._verdicts:
            inside = (entry.id for entry in self._repo.entries(name) or () if entry.kind != "commit")
            self._verdicts[name] = self._repo.has(name) and all(map(self._has_all, inside))
        return self._verdicts[name]

    def _walk(self, name: str, folder: str, seen: set[tuple[str, str]]) -> Iterator[tuple[str, str | None]]:
        """Path and blob of each file, and with None each folder that is gone. It skips folders in `seen`."""
        if (folder, name) in seen:
            return
        seen.add((folder, name))
        if (tree := self._repo.entries(name)) is None:
            yield folder, None
            return
        for entry in tree:
            path = folder + entry.name
            if entry.kind == "tree":
                yield from self._walk(entry.id, path + "/", seen)
            elif entry.kind == "blob":
                yield path, entry.id

    @cached_property
    def _objects(self) -> dict[str, set[str]]:
        """Every object in the repository, by its type."""
        found = defaultdict(set)
        for name in self._repo.object_ids():
            found[self._repo.kind(name)].add(name)
        return found

    def _commits_of(self, branch: str, head: str | None) -> list[Commit]:
        """Where a commit is gone, so is the way to its parents: they are known by their files."""
        found, has_gap = self._ancestry([head] if head else [])
        if has_gap or not head:
            ours = (name for name in self._objects["commit"] if self._is_of(branch, name))
            others = sorted(map(self._repo.commit, ours), key=lambda commit: commit.time)
            found, _ = self._ancestry([commit.id for commit in [*others, *found[-1:]]])
            found.sort(key=lambda commit: commit.id == head)
        return found

    def _ancestry(self, tips: list[str]) -> tuple[list[Commit], bool]:
        found: list[Commit] = []
        waiting: list[str | Commit] = [*reversed(tips)]
        seen, has_gap = set(), False
        while waiting:
            if isinstance(next_up := waiting.pop(), Commit):
                found.append(next_up)
            elif next_up not in seen:
                seen.add(next_up)
                try:
                    commit = self._repo.commit(next_up)
                    waiting += [commit, *commit.parents]
                except UNREADABLE:
                    has_gap = True
        return found, has_gap

    def _is_of(self, branch: str, commit: str) -> bool:
        repo = self._repo
        with suppress(*UNREADABLE):
            if repo.blob_at(commit, layout.PROJECT_FILE):
                project = read_project(repo, commit) if branch.startswith(layout.PROJECT_PREFIX) else None
                return bool(
                    project and any(branch.endswith(digest(name, length=8)) for name in project.aliases)
                )
            owner = layout.GLOBAL if repo.blob_at(commit, "README.md") else layout.UNFILED
            return branch == owner and read_format(repo, commit) is not None
        return False
