"""Finds each commit that made or changed one memory."""

from dataclasses import dataclass

from gitmem.git import ask
from gitmem.memory import differences
from gitmem.memory.differences import Difference
from gitmem.model import Memory, Source
from gitmem.store import layout, records
from gitmem.store.repo import Commit, Repo
from gitmem.store.store import Store


@dataclass(frozen=True)
class Revision:
    """One commit, with what it did to the memory."""

    commit: Commit
    changes: list[Difference]
    sources: list[Source]  # those that this commit added, or gave other words


def blame(store: Store, branch: str, memory: Memory) -> list[Revision]:
    """List a memory's revisions, oldest first. Being superseded counts, though only the successor's file records it."""
    repo, catalog = store.repo, store.catalog
    successors = {link.id for link in catalog.links(branch) if link.target == memory.id}
    paths = [memory.path, *(other.path for name in successors if (other := catalog.memory(branch, name)))]
    revisions = []
    for commit in sorted(touching(repo, repo.head(branch), paths), key=lambda commit: commit.time):
        changes = [
            found
            for found in differences.between(store, branch, commit.parent, commit.id, paths)
            if found.id == memory.id
        ]
        known = {
            (each.id, each.quote) for parent in commit.parents for each in _sources(repo, parent, memory.path)
        }
        added = [
            each for each in _sources(repo, commit.id, memory.path) if (each.id, each.quote) not in known
        ]
        if changes or added:
            revisions.append(Revision(commit, changes, added))
    return revisions


def _files(repo: Repo, commit: str, path: str) -> dict[str, str]:
    return {place: blob for place in (path, layout.UNDONE + path) if (blob := repo.blob_at(commit, place))}


def _sources(repo: Repo, commit: str, path: str) -> list[Source]:
    record = records.read(repo, _files(repo, commit, path))
    return record.sources if isinstance(record, Memory) else []


def touching(repo: Repo, head: str | None, paths: list[str]) -> list[Commit]:
    """List the commits that changed one of these files, or its marker of undoing, newest first."""
    places = [f":(literal){folder}{path}" for path in paths for folder in ("", layout.UNDONE)]
    listed = ask(repo.path, "--git-dir=.", "rev-list", head, "--", *places) if head else ""
    return [repo.commit(commit) for commit in (listed or "").split()]
