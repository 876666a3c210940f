"""The files on an encrypted remote: a list of entries, and a seal that covers them all.

Every file is encrypted on its own. An entry is the branches that it moves, and a git bundle, in parts, of what
the entries before it lack. The seal makes a changed, missing, added or swapped file show without opening any.
"""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from gitmem.errors import FormatError, GitmemError
from gitmem.store import layout
from gitmem.store.layout import SEAL
from gitmem.store.repo import Repo
from gitmem.sync.encrypted.keys import Key, Undecryptable

VERSION = 1
PART_BYTES = 16 << 20  # hosts refuse large files
JOIN_AT = 32  # entries
MOST_JOINED_BYTES = 32 << 20
_ENTRY_FILE = re.compile(r"(\d+)\.(?:heads|\d+\.bundle)\.age")
_README = b"This is gitmem memory, encrypted with age. Changing a file here makes it unreadable.\n"
_FIRST_TIME = 1_000_000_000

Heads = dict[str, str]


class Damaged(Exception):
    """The archive's files do not match its seal. The message says how."""


class WrongKey(Exception):
    """The archive was encrypted with another key."""


@dataclass(frozen=True)
class ArchiveEntry:
    """What one push added to the archive."""

    heads: Heads
    files: dict[str, str]  # name: blob
    size: int


@dataclass(frozen=True)
class Listing:
    """All the entries of an archive, oldest first."""

    entries: list[ArchiveEntry]
    repaired: bool = False  # if so, the remote's earlier commits may hold memory that the entries do not


def heads_of(entries: Iterable[ArchiveEntry]) -> Heads:
    """Return each branch's head after these entries."""
    return {branch: head for entry in entries for branch, head in entry.heads.items()}


def entries_to_keep(sizes: Sequence[int]) -> int:
    """Return how many entries the next push keeps. It joins the rest into one, so the list stays short.

    An entry is joined once those after it are four times its size, so nothing is sent more than a few times. A run
    with one large entry in it waits until the list is long.
    """
    kept, later, largest = len(sizes), 0, 0
    for start, size in reversed(list(enumerate(sizes))):
        largest = max(largest, size)
        if later + size > MOST_JOINED_BYTES:
            break
        if len(sizes) - start >= JOIN_AT and 4 * (largest if len(sizes) < 2 * JOIN_AT else size) <= later:
            kept = start
        later += size
    return kept


def holds_clear_memory(repo: Repo, branches: Iterable[str], main: str | None) -> bool:
    """Return whether these branches hold readable memory. A host's starter README on `main` is none."""
    projects = (branch for branch in branches if branch != layout.GLOBAL)
    return any(map(layout.is_memory_branch, projects)) or bool(repo.blob_at(main, layout.FORMAT_FILE))


def samples(repo: Repo, commit: str) -> Iterator[bytes]:
    """Yield an archive's small files, to try a key on."""
    for name, _, blob in repo.diff(None, commit):
        if blob and (name == SEAL or name.endswith(".heads.age")) and repo.size(blob) <= PART_BYTES:
            yield repo.blob(blob)


class Archive:
    """Reads and writes the commits of an encrypted remote, in a local copy of it."""

    def __init__(self, repo: Repo, key: Key) -> None:
        self._repo = repo
        self._key = key

    def read(self, commit: str | None) -> Listing:
        """List the archive at a commit, after checking its seal. Raises WrongKey or Damaged."""
        if commit is None:
            return Listing([])
        files = {name: blob for name, _, blob in self._repo.diff(None, commit) if blob}
        try:
            seal = json.loads(self._decrypt(SEAL, files))
        except (Damaged, ValueError):
            if self._key.fit(samples(self._repo, commit)) == "wrong":
                raise WrongKey from None
            raise Damaged(f"{SEAL} is missing or changed") from None
        if seal.get("version", 0) > VERSION:
            raise GitmemError("A newer gitmem wrote the encrypted remote. Upgrade gitmem, then sync again.")
        grouped: dict[int, dict[str, str]] = {}
        for name, blob in files.items():
            if match := _ENTRY_FILE.fullmatch(name):
                grouped.setdefault(int(match[1]), {})[name] = blob
        if seal.get("files") != _digest(grouped.values()):
            raise Damaged("a bundle is missing, changed or out of place")
        entries = [
            self._entry(json.loads(self._decrypt(_heads_file(at), own)), own)
            for at, own in sorted(grouped.items())
        ]
        return Listing(entries, bool(seal.get("repaired")))

    def bundle(self, entry: ArchiveEntry) -> bytes:
        """Decrypt an entry's git bundle. It is empty if the entry only names commits that were there already."""
        parts = sorted(name for name in entry.files if name.endswith(".bundle.age"))
        return b"".join(self._decrypt(name, entry.files) for name in parts)

    def write(self, parent: str | None, kept: Listing, heads: Heads, bundle: bytes) -> str:
        """Commit the `kept` entries and one more. The commit tells nothing of who made it, where or when."""
        repo, at = self._repo, len(kept.entries)
        own = {_heads_file(at): self._write_encrypted(json.dumps(heads).encode())}
        for part, start in enumerate(range(0, len(bundle), PART_BYTES)):
            own[f"{at:04}.{part:04}.bundle.age"] = self._write_encrypted(bundle[start : start + PART_BYTES])
        groups = [*(entry.files for entry in kept.entries), own]
        seal = json.dumps({"version": VERSION, "files": _digest(groups), "repaired": kept.repaired}).encode()
        files = {name: blob for group in groups for name, blob in group.items()}
        files |= {SEAL: self._write_encrypted(seal), "README.md": repo.write_object("blob", _README)}
        time = (
            int(datetime.fromisoformat(repo.commit(parent).time).timestamp()) + 1 if parent else _FIRST_TIME
        )
        lines = [f"tree {repo.write_tree(None, files)}", *([f"parent {parent}"] if parent else [])]
        lines += [f"{role} gitmem <gitmem@localhost> {time} +0000" for role in ("author", "committer")]
        return repo.write_object("commit", "\n".join([*lines, "", "Update\n"]).encode())

    def _entry(self, heads: Heads, files: dict[str, str]) -> ArchiveEntry:
        return ArchiveEntry(heads, files, sum(self._repo.size(blob) for blob in files.values()))

    def _decrypt(self, name: str, files: dict[str, str]) -> bytes:
        try:
            if name in files:
                return self._key.decrypt(self._repo.blob(files[name]))
        except (Undecryptable, FormatError):
            pass
        raise Damaged(f"{name} is missing or changed")

    def _write_encrypted(self, content: bytes) -> str:
        return self._repo.write_object("blob", self._key.encrypt(content))


def _heads_file(at: int) -> str:
    return f"{at:04}.heads.age"


def _digest(groups: Iterable[dict[str, str]]) -> str:
    listing = sorted(f"{name} {blob}\n" for files in groups for name, blob in files.items())
    return hashlib.sha256("".join(listing).encode()).hexdigest()
