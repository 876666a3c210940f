"""What can still be read of a branch that has lost objects: its commits, its files' versions, and stray files."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from gitmem.errors import FormatError
from gitmem.store import layout
from gitmem.store.branch_files import read_format, read_project
from gitmem.store.repo import UNREADABLE, Commit, Repo


class FileVersion(NamedTuple):
    """One version of a file in a branch's history."""

    path: str
    blob: str
    action: str  # of the commit that brought it


class Remains:
    """A survey of a damaged branch. Its `head` is None where the ref itself is garbled."""

    def __init__(self, repo: Repo, branch: str, head: str | None) -> None:

        self._repo = repo
        self._verdicts: dict[str, bool] = {}
        self.commits = self._commits_of(branch, head)  # parents first
        self.base: str | None = None  # the last commit with all its files and all its history
        self.versions: list[FileVersion] = []  # oldest first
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
        """Return whether a path lies in a lost folder, so that nothing tells if the head had it."""
        return path.startswith(tuple(self.lost_folders))

    def strays(self) -> Iterator[bytes]:
        """Yield the files that no readable tree of any branch lists. They may or may not be this branch's."""
        if self.lost_folders:
            seen: set[tuple[str, str]] = set()
            roots = map(self._repo.root_tree, self._objects["commit"])
            listed = {blob for root in roots for _, blob in self._walk(root, "", seen)}
            for blob in sorted(self._objects["blob"] - listed):
                with suppress(FormatError):
                    yield self._repo.blob(blob)

    def _read_history(self) -> None:
        """Collect every version of every file, and find the last commit that is whole."""
        seen: set[tuple[str, str]] = set()
        known: set[tuple[str, str]] = set()
        whole: set[str] = set()
        for commit in self.commits:
            for path, blob in self._walk(self._repo.root_tree(commit.id), "", seen):
                if blob and (path, blob) not in known:
                    known.add((path, blob))
                    self.versions.append(FileVersion(path, blob, commit.action))
            if whole.issuperset(commit.parents) and self._has_all(self._repo.root_tree(commit.id)):
                whole.add(commit.id)
                self.base = commit.id

    def _has_all(self, name: str) -> bool:
        """Return whether an object, and all that it contains, is there."""
        if name not in self._verdicts:
            inside = (entry.id for entry in self._repo.entries(name) or () if entry.kind != "commit")
            self._verdicts[name] = self._repo.has(name) and all(map(self._has_all, inside))
        return self._verdicts[name]

    def _walk(self, name: str, folder: str, seen: set[tuple[str, str]]) -> Iterator[tuple[str, str | None]]:
        """Yield each file's path and blob, and each lost folder's path and None. Folders in `seen` are skipped."""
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
        """Return the branch's commits, parents first. Beyond a missing one, they are recognised by their files."""
        found, has_gap = self._ancestry([head] if head else [])
        if has_gap or not head:
            others = sorted(self._recognised(branch), key=lambda commit: commit.time)
            found, _ = self._ancestry([commit.id for commit in [*others, *found[-1:]]])
            found.sort(key=lambda commit: commit.id == head)
        return found

    def _recognised(self, branch: str) -> list[Commit]:
        """Return every commit in the repository that can be told to be this branch's.

        A project's commits list the alias that its branch was named after. But clones of one template have a
        branch each, all named after the same alias. Between these siblings, descent decides:

        1. What is connected to this branch's head, or to its copy on a remote, is this branch's.
        2. What is connected to a sibling's is not.
        3. The rest is this branch's only if no sibling has lost commits too, since projects must never mix.
        """
        repo = self._repo
        aliases = {name: found for name in self._objects["commit"] if (found := self._naming(branch, name))}
        commits = list(map(repo.commit, aliases))
        refs, shared = repo.heads("refs/"), set().union(*aliases.values())
        # From the files as well, since libgit2 does not list a garbled ref.
        loose = (layout.PROJECT_PREFIX + file.name for file in repo.path.glob("refs/heads/project/*"))
        siblings = {
            other
            for other in filter(layout.is_memory_branch, {*loose, *repo.heads()} - {branch})
            if any(layout.is_named_after(other, alias) for alias in shared)
        }

        def connected(branches: set[str]) -> set[str]:
            endings = tuple(f"/{name}" for name in branches)
            tips = [tip for name, tip in refs.items() if name.endswith(endings)]
            return _connected(commits, {*tips, *(commit.id for commit in self._ancestry(tips)[0])})

        if not siblings:
            return commits
        ours, theirs = connected({branch}), connected(siblings)
        tips = [refs.get(f"heads/{other}") for other in siblings]
        are_whole = all(tip and not self._ancestry([tip])[1] for tip in tips)
        return [commit for commit in commits if commit.id in ours or (are_whole and commit.id not in theirs)]

    def _ancestry(self, tips: list[str]) -> tuple[list[Commit], bool]:
        """Return the readable commits behind `tips`, parents first, and whether any is missing."""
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

    def _naming(self, branch: str, commit: str) -> set[str]:
        """Return what in a commit's files points to this branch: aliases, or the name of a branch with none."""
        repo = self._repo
        with suppress(*UNREADABLE):
            if repo.blob_at(commit, layout.PROJECT_FILE):
                project = read_project(repo, commit) if branch.startswith(layout.PROJECT_PREFIX) else None
                return {
                    alias
                    for alias in (project.aliases if project else ())
                    if layout.is_named_after(branch, alias)
                }
            owner = layout.GLOBAL if repo.blob_at(commit, "README.md") else layout.UNFILED
            if branch == owner and read_format(repo, commit):
                return {branch}
        return set()


def _connected(commits: list[Commit], starts: set[str]) -> set[str]:
    """Return the ids that can be reached from `starts` by going to parents and to children."""
    neighbours = defaultdict(list)
    for commit in commits:
        for parent in commit.parents:
            neighbours[commit.id].append(parent)
            neighbours[parent].append(commit.id)
    reached, waiting = set(starts), list(starts)
    while waiting:
        new = set(neighbours[waiting.pop()]) - reached
        reached |= new
        waiting += new
    return reached
