"""Reading and writing records, that is memories and notes alike, and finding those that differ between commits."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from gitmem.errors import FormatError
from gitmem.model import Memory, Note, PartialNote
from gitmem.store import layout, memory_file, note_file
from gitmem.store.repo import Repo
from gitmem.text import printable

Record = Memory | Note
Files = dict[str, bytes | None]  # path: content, or None to delete the file
MOST_UNREADABLE = 100_000  # characters kept of what was added to a file that cannot be parsed


@dataclass
class Change:
    """One record's files before and after, as path: blob. A path changes when a record is undone."""

    before: dict[str, str]
    after: dict[str, str]


def render(record: Record) -> bytes:
    """Return a record as one document. `files_of` gives it as it is stored."""
    return memory_file.render(record) if isinstance(record, Memory) else note_file.render(record)


def files_of(record: Record) -> dict[str, bytes]:
    """Return the files that store a record, by path. Only a long chat's note has several."""
    if isinstance(record, Note):
        return note_file.render_files(record)
    return {layout.stored_path(record): memory_file.render(record)}


def render_at(path: str, record: Record) -> bytes:
    """Return the one file at `path`, given the record that `parse` made of it."""
    return (
        note_file.render_part(record)
        if isinstance(record, Note) and layout.part_number(path)
        else render(record)
    )


def parse(path: str, data: bytes) -> Record:
    """Parse one file of a record, or raise FormatError."""
    key = layout.key_of(path)
    assert key, path
    return (memory_file.parse if key[0] == "memory" else note_file.parse)(path, key[1], data)


def read(repo: Repo, files: dict[str, str], at: str | None = None) -> Record | None:
    """Read the record in `files` (path: blob), which come from the commit `at` or else from some branch's head.

    A file that a person broke stands for its last readable version, with the lines that they added in `unreadable`.
    So whoever writes the record next loses neither.
    """
    main = {path: blob for path, blob in files.items() if not layout.part_number(path)}
    parts = [{path: files[path]} for path in sorted(files.keys() - main.keys(), key=layout.reading_order)]
    if not parts:
        return _read_one(repo, main, at)
    pieces = [piece for each in [*parts, main] if isinstance(piece := _read_one(repo, each, at), Note)]
    return note_file.join(pieces) if pieces else None


def read_latest(repo: Repo, files: dict[str, str], turns: int) -> Note | None:
    """Read a note with at least its last `turns` turns. Of a long chat, the parts in the middle are skipped."""
    paths = sorted(files, key=layout.reading_order)
    numbered = [layout.part_path(paths[-1], number) for number in range(1, len(paths))]
    # Parts can be skipped only if the files are as gitmem left them.
    if numbered and numbered == paths[:-1] and paths[-1] == layout.live_path(paths[-1]):
        latest = _read_until(repo, files, paths[::-1], turns)[::-1]
        opening = _read_until(repo, files, paths[: len(paths) - len(latest)], note_file.HEADING_TURNS)
        if latest and opening and len(opening) + len(latest) < len(paths):
            note = note_file.join(latest)
            if isinstance(note, PartialNote):
                return replace(note, opening=note_file.join(opening).turns)
    whole = read(repo, files)
    return whole if isinstance(whole, Note) else None


def _read_until(repo: Repo, files: dict[str, str], paths: list[str], turns: int) -> list[Note]:
    """Read files in order until they have so many visible turns. Return none if one cannot be read."""
    pieces = []
    for path in paths:
        if not isinstance(piece := read_strictly(repo, {path: files[path]}), Note):
            return []
        pieces.append(piece)
        turns -= len(piece.visible_turns)
        if turns <= 0:
            break
    return pieces


def _read_one(repo: Repo, copies: dict[str, str], at: str | None) -> Record | None:
    earlier = (_last_readable(repo, path, blob, at) for path, blob in sorted(copies.items()))
    return read_strictly(repo, copies) or next(filter(None, earlier), None)


def read_strictly(repo: Repo, files: dict[str, str]) -> Record | None:
    """Return the first of these copies of one file that can be parsed, or None. An undone copy prevails."""
    for path in sorted(files, key=lambda path: (path == layout.live_path(path), path)):
        with suppress(FormatError):
            return parse(path, repo.blob(files[path]))
    return None


def as_files(changed: Iterable[Record]) -> Files:
    return {path: content for record in changed for path, content in files_of(record).items()}


def contents(repo: Repo, files: dict[str, str]) -> Files:
    """Read these blobs, leaving out any that is too large to be memory."""
    found: Files = {}
    for path, blob in files.items():
        with suppress(FormatError):
            found[path] = repo.blob(blob)
    return found


def changes(repo: Repo, old: str | None, new: str | None) -> dict[layout.Key, Change]:
    """Return the records that differ between two commits, each with all of its files."""
    found: dict[layout.Key, Change] = {}
    for path, before, after in repo.diff(old, new):
        if key := layout.key_of(path):
            change = found.setdefault(key, Change({}, {}))
            if before:
                change.before[path] = before
            if after:
                change.after[path] = after
    # A long chat's note is also made of the parts that did not change.
    for key, change in found.items() if old and new else ():
        for path in {*map(layout.main_file, change.before | change.after)} if key[0] == "note" else ():
            change.before |= _note_files(repo, old, path)
            change.after |= _note_files(repo, new, path)
    return found


def _note_files(repo: Repo, commit: str | None, path: str) -> dict[str, str]:
    folder = layout.parts_folder(path)
    parts = filter(layout.part_number, (f"{folder}/{name}" for name in repo.blobs_in(commit, folder)))
    return {name: blob for name in (path, *parts) if (blob := repo.blob_at(commit, name))}


def _last_readable(repo: Repo, path: str, broken: str, at: str | None) -> Record | None:
    """Walk back through a broken file's history to the last version that parses."""
    commit = at or next((head for head in repo.heads().values() if repo.blob_at(head, path) == broken), None)
    blob = broken
    while commit:
        versions = {parent: found for parent in repo.parents(commit) if (found := repo.blob_at(parent, path))}
        # At a merge, follow the parent that the broken version came from.
        commit = max(versions, key=lambda parent: versions[parent] == blob, default=None)
        if commit and versions[commit] != blob:
            blob = versions[commit]
            if record := read_strictly(repo, {path: blob}):
                if added := _added_lines(repo, blob, broken):
                    record.unreadable = f"{record.unreadable}\n{added}".strip()
                return record
    return None


def _added_lines(repo: Repo, old: str, new: str) -> str:
    """Return the lines of `new` that `old` lacks, without git's conflict markers."""
    before, after = (
        printable((contents(repo, {"": blob}).get("") or b"").decode(errors="replace")).splitlines()
        for blob in (old, new)
    )
    known = set(before)
    added = (line for line in after if line not in known and not re.match(r"[<=>|]{7}(?: |$)", line))
    return "\n".join(added).strip()[:MOST_UNREADABLE]
