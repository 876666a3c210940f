"""Putting a branch back together when some of its objects are gone."""

from collections.abc import Iterator
from contextlib import suppress

from gitmem.model import digest
from gitmem.store import layout
from gitmem.store.branch_files import read_format, read_project
from gitmem.store.repo import UNREADABLE, Commit, Repo, message, pygit2


def rebuilt_head(repo: Repo, branch: str, head: str | None) -> str | None:
    """The branch's last whole commit, and on it every later file that can still be read."""
    commits = _commits_of(repo, branch, head)
    whole = _whole(repo, commits)
    base = next((commit.id for commit in reversed(commits) if commit.id in whole), None)
    if not commits or commits[-1].id == base:
        return base
    before = {path: blob for path, _, blob in repo.diff(None, base) if blob}
    files = dict(before)
    ids = [commit.id for commit in commits]
    for commit in ids[ids.index(base) + 1 if base else 0 :]:
        files = dict(_readable_files(repo, repo.git[commit].peel(pygit2.Commit).tree_id, "", files))
    changes: dict[str, bytes | None] = dict.fromkeys(before.keys() - files.keys())
    changes |= {path: repo.blob(blob) for path, blob in files.items() if before.get(path) != blob}
    if not changes:
        return base
    return repo.write([base] if base else [], changes, message("Recover what could be read", "recover"))


def _commits_of(repo: Repo, branch: str, head: str | None) -> list[Commit]:
    """Parents first. Where a commit is gone, so is the way to its parents: they are known by their files."""
    found, has_gap = _ancestry(repo, [head] if head else [])
    if has_gap or not head:
        others = sorted(_belonging(repo, branch), key=lambda commit: commit.time)
        found, _ = _ancestry(repo, [commit.id for commit in [*others, *found[-1:]]])
        found.sort(key=lambda commit: commit.id == head)
    return found


def _ancestry(repo: Repo, tips: list[str]) -> tuple[list[Commit], bool]:
    found: list[Commit] = []
    waiting: list[str | Commit] = [*reversed(tips)]
    seen, has_gap = set(), False
    while waiting:
        if isinstance(next_up := waiting.pop(), Commit):
            found.append(next_up)
        elif next_up not in seen:
            seen.add(next_up)
            try:
                commit = repo.commit(next_up)
                waiting += [commit, *commit.parents]
            except UNREADABLE:
                has_gap = True
    return found, has_gap


def _belonging(repo: Repo, branch: str) -> Iterator[Commit]:
    for name in set(map(str, repo.git.odb)):
        with suppress(*UNREADABLE):
            if repo.git.odb.read_header(name)[0] == pygit2.enums.ObjectType.COMMIT and _is_of(
                repo, branch, name
            ):
                yield repo.commit(name)


def _is_of(repo: Repo, branch: str, commit: str) -> bool:
    if repo.blob_at(commit, layout.PROJECT_FILE):
        project = read_project(repo, commit) if branch.startswith(layout.PROJECT_PREFIX) else None
        return bool(project and any(branch.endswith(digest(alias, length=8)) for alias in project.aliases))
    owner = layout.GLOBAL if repo.blob_at(commit, "README.md") else layout.UNFILED
    return branch == owner and read_format(repo, commit) is not None


def _whole(repo: Repo, commits: list[Commit]) -> set[str]:
    """Those with all their files and all their history."""
    verdicts: dict[pygit2.Oid, bool] = {}

    def is_whole(name: pygit2.Oid) -> bool:
        if name not in verdicts:
            try:
                found = repo.git[name]
                inside = found if isinstance(found, pygit2.Tree) else ()
                verdicts[name] = all(is_whole(entry.id) for entry in inside if entry.type_str != "commit")
            except UNREADABLE:
                verdicts[name] = False
        return verdicts[name]

    whole: set[str] = set()
    for commit in commits:
        if whole.issuperset(commit.parents) and is_whole(repo.git[commit.id].peel(pygit2.Commit).tree_id):
            whole.add(commit.id)
    return whole


def _readable_files(
    repo: Repo, tree: pygit2.Oid, folder: str, earlier: dict[str, str]
) -> Iterator[tuple[str, str]]:
    """Path and blob. A file or folder that is gone stays as it was in the commit before."""
    if tree not in repo.git:
        yield from ((path, blob) for path, blob in earlier.items() if path.startswith(folder))
        return
    for entry in repo.git[tree].peel(pygit2.Tree):
        path, blob = f"{folder}{entry.name}", str(entry.id)
        if entry.type_str == "tree":
            yield from _readable_files(repo, entry.id, path + "/", earlier)
        elif earlier.get(path) == blob or blob in repo.git:
            yield path, blob
        elif path in earlier:
            yield path, earlier[path]
