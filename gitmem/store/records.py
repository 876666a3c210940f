"""Memories and notes alike, and how they differ between two commits."""

from dataclasses import dataclass

from gitmem.errors import FormatError
from gitmem.model import Memory, Note
from gitmem.store import layout, memory_file, note_file
from gitmem.store.repo import Repo

Record = Memory | Note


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


def read(repo: Repo, files: dict[str, str]) -> Record | None:
    """The record in these files, or None if none can be read. An undone copy prevails."""
    for path in sorted(files, key=lambda path: path == layout.live_path(path)):
        try:
            return parse(path, repo.blob(files[path]))
        except FormatError:
            continue
    return None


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
