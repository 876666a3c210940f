"""Listing every commit behind some heads, with the files that it changed."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.git import ask_bare
from gitmem.store.repo import Repo

# In the output of `git diff-tree -z --raw`: a commit's id, or a changed file's new mode, new blob and path.
_ROW = re.compile(r"([0-9a-f]{40})\0|:\d+ (\d+) [0-9a-f]+ ([0-9a-f]+) \w+\0([^\0]*)\0")
_NO_BLOB = ("000000", "160000")  # deleted, or a submodule


class Version(NamedTuple):
    """One commit, and the files that it changed."""

    commit: str
    parents: list[str]
    changes: dict[str, str | None]  # path: blob, against the first parent


def versions(repo: Repo, heads: Iterable[str]) -> list[Version]:
    """Return all commits, parents first. Real git lists them, since unlike `Repo.diff` it skips no odd path."""
    listed = _git(repo, heads, "rev-list", "--topo-order", "--reverse", "--parents", "--stdin")
    found = {ids[0]: Version(ids[0], ids[1:], {}) for ids in map(str.split, listed.splitlines())}
    pairs = (" ".join([version.commit, *version.parents[:1]]) for version in found.values())
    changes: dict[str, str | None] = {}
    options = ("--stdin", "-r", "-z", "--root", "--raw", "--no-abbrev", "--no-renames")
    for commit, mode, blob, path in _ROW.findall(_git(repo, pairs, "diff-tree", *options)):
        if commit:
            changes = found[commit].changes
        else:
            changes[path] = None if mode in _NO_BLOB else blob
    return list(found.values())


def _git(repo: Repo, lines: Iterable[str], *args: str) -> str:
    answer = ask_bare(repo.path, "--no-replace-objects", *args, lines=lines)
    if answer is None:
        raise GitmemError(f"The history in {repo.path} cannot be read. Run `gitmem doctor --fix`.")
    return answer
