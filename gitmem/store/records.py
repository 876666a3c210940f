"""Memories and notes alike, and how they differ between two commits."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import pygit2

from gitmem.errors import FormatError
from gitmem.model import Memory, Note
from gitmem.store import layout, memory_file, note_file
from gitmem.store.repo import Repo
from gitmem.text import printable

Record = Memory | Note
Files = dict[str, bytes | None]
MOST_UNREADABLE = 100_000  # characters


@dataclass
class Change:
    """One record's files before and after, as path: blob. A path changes when a record is undone."""

    before: dict[str, str]
    after: dict[str, str]


def render(record: Record) -> bytes:
    return memory_file.render(record) if isinstance(record, Memory) else note_file.render(record)


def parse(path: str, data: bytes) -> Record:
    key = layout.key_of(path)
    assert key, path
    return (memory_file.parse if key[0] == "memory" else note_file.parse)(path, key[1], data)


def read(repo: Repo, files: dict[str, str], at: str | None = None) -> Record | None:
    """The record in these files of the commit `at`, or of a branch head.

    A file that a person broke stands for its last readable version, with the lines that they added in
    `unreadable`. So whoever writes the record next loses neither.
    """
    earlier = (_last_readable(repo, path, blob, at) for path, blob in sorted(files.items()))
    return read_strictly(repo, files) or next(filter(None, earlier), None)


def read_strictly(repo: Repo, files: dict[str, str]) -> Record | None:
    """None if no file can be read. An undone copy prevails."""
    for path in sorted(files, key=lambda path: (path == layout.live_path(path), path)):
        with suppress(FormatError):
            return parse(path, repo.blob(files[path]))
    return None


def as_files(changed: Iterable[Record]) -> Files:
    return {layout.stored_path(record): render(record) for record in changed}


def contents(repo: Repo, files: dict[str, str]) -> Files:
    """Without those that are too large to be memory."""
    found: Files = {}
    for path, blob in files.items():
        with suppress(FormatError):
            found[path] = repo.blob(blob)
    return found


def entry_type(repo: Repo, commit: str, path: str) -> str:
    """tree, blob (a link too), commit (a submodule), or empty where there is nothing."""
    tree = repo.git[commit].peel(pygit2.Tree)
    return tree[path].type_str if path in tree else ""


def files_in(repo: Repo, commit: str | None, folder: str) -> list[str]:
    if not commit or entry_type(repo, commit, folder.rstrip("/")) != "tree":
        return []
    tree = repo.git[commit].peel(pygit2.Tree)[folder.rstrip("/")].peel(pygit2.Tree)
    return [folder + (entry.raw_name or b"").decode(errors="replace") for entry in tree]


def changes(repo: Repo, old: str | None, new: str | None) -> dict[layout.Key, Change]:
    found: dict[layout.Key, Change] = {}
    for path, before, after in repo.diff(old, new):
        if key := layout.key_of(path):
            change = found.setdefault(key, Change({}, {}))
            if before:
                change.before[path] = before
            if after:
                change.after[path] = after
    return found


def _last_readable(repo: Repo, path: str, broken: str, at: str | None) -> Record | None:
    commit = at or next((head for head in repo.heads().values() if repo.blob_at(head, path) == broken), None)
    blob = broken
    while commit:
        versions = {parent: found for parent in repo.parents(commit) if (found := repo.blob_at(parent, path))}
        commit = max(versions, key=lambda parent: versions[parent] == blob, default=None)
        if commit and versions[commit] != blob:
            blob = versions[commit]
            if record := read_strictly(repo, {path: blob}):
                if added := _added_lines(repo, blob, broken):
                    record.extra["unreadable"] = f"{record.extra.get('unreadable', '')}\n{added}".strip()
                return record
    return None


def _added_lines(repo: Repo, old: str, new: str) -> str:
    before, after = (
        printable((contents(repo, {"": blob}).get("") or b"").decode(errors="replace")).splitlines()
        for blob in (old, new)
    )
    known = set(before)
    added = (line for line in after if line not in known and not re.match(r"[<=>|]{7}(?: |$)", line))
    return "\n".join(added).strip()[:MOST_UNREADABLE]
