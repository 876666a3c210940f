"""Reads a checkout's docs and commits, outside any transaction. Only what the index lacks is parsed and redacted."""

import hashlib
import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from gitmem.git import ask
from gitmem.index.checkout import commits
from gitmem.index.checkout.doc_files import ALL_IGNORE_FILES, LARGEST_FILE, DocFiles
from gitmem.index.checkout.stamps import DOC, HEAD, IGNORING, LISTING, stamp_of
from gitmem.index.items import Item
from gitmem.model import digest
from gitmem.project.checkout import Checkout
from gitmem.redact.paths import IGNORE_FILES
from gitmem.text import printable

# Files in the git folder whose change calls for a new scan, with their roles.
_GIT_FILES = {
    "HEAD": HEAD,
    "logs/HEAD": HEAD,
    "packed-refs": HEAD,
    "reftable/tables.list": HEAD,
    "shallow": HEAD,
    "index": LISTING,
    "config": LISTING,
    "info/exclude": LISTING,
}


class Scan:
    """What one checkout holds now, by *source*: one version of a doc, or a commit.

    Each file is stamped before it is read, so that a change during the scan is noticed by the next one.
    """

    def __init__(self, db: sqlite3.Connection, folder: str, checkout: Checkout) -> None:
        self.top = checkout.top
        self.held: dict[str, str] = {}  # every source, with its doc's path, or "" for a commit
        self.new: dict[str, list[Item]] = {}  # the items of the sources that the index lacks
        self.watched: dict[str, tuple[str, str]] = {}  # each path with its role and stamp
        self._stored = {source for (source,) in db.execute("SELECT DISTINCT source FROM held")}
        self._stamps = dict(db.execute("SELECT path, stamp FROM watched WHERE folder = ?", (folder,)))
        self._before = dict(db.execute("SELECT source, path FROM held WHERE folder = ?", (folder,)))
        self._watch(self.top, LISTING)
        for name in ALL_IGNORE_FILES:
            self._watch(self.top / name, IGNORING)
        if checkout.git_folder:
            self._watch_git()
        self.head = commits.head_of(self.top) if checkout.git_folder else ""
        self._files = DocFiles(checkout)
        self._read_docs()
        self._read_commits(db.execute("SELECT head FROM checkouts WHERE folder = ?", (folder,)).fetchone())

    def _watch(self, path: Path, role: str) -> bool:
        """Stamp a file, and return whether it is unchanged since the last scan."""
        if printable(str(path)) != str(path):
            return False
        stamp = self.watched.setdefault(str(path), (role, stamp_of(str(path))))[1]
        return stamp == self._stamps.get(str(path))

    def _watch_git(self) -> None:
        files = _GIT_FILES | {ask(self.top, "symbolic-ref", "--quiet", "HEAD") or "HEAD": HEAD}
        places = ask(self.top, "rev-parse", *(word for name in files for word in ("--git-path", name))) or ""
        for place, role in zip(places.split("\n"), files.values(), strict=False):
            self._watch(self.top / place, role)

    def _read_docs(self) -> None:
        for folder in self._files.folders:
            self._watch(self.top / folder, LISTING)
            for file in filter(os.path.lexists, (self.top / folder / name for name in ALL_IGNORE_FILES)):
                self._watch(file, IGNORING)
        sources = {path: source for source, path in self._before.items()}
        for path in self._files.paths:
            if self._watch(self.top / path, DOC) and path in sources:
                self.held[sources[path]] = path
                continue
            with suppress(OSError), open(self.top / path, "rb") as opened:  # it may have just been deleted
                self._read_doc(path, opened.read(LARGEST_FILE))

    def _read_doc(self, path: str, data: bytes) -> None:
        source = digest(path, hashlib.sha256(data).hexdigest(), length=20)
        self.held[source] = path
        if source not in self._stored:
            from gitmem.index.checkout.sections import of_doc

            self.new[source] = of_doc(path, data)

    def _read_commits(self, head_before: tuple[str] | None) -> None:
        """The ignore files decide what is kept of a commit, so their hash is part of the name of its source."""
        ignore_files = [Path(path) for path in sorted(self.watched) if os.path.basename(path) in IGNORE_FILES]
        privacy_hash = digest(
            *(file.read_bytes().hex() for file in ignore_files if os.path.isfile(file)), length=8
        )
        before = [source for source, path in self._before.items() if not path]
        if (
            head_before == (self.head,)
            and before
            and before[0].endswith(privacy_hash)
            and self._has_same_depth()
        ):
            self.held |= dict.fromkeys(before, "")
            return
        found = {
            f"{commit.sha} {privacy_hash}": commit
            for commit in commits.with_reasons(self.top, self.head)[::-1]
        }
        self.held |= dict.fromkeys(found, "")
        lacking = {source: commit for source, commit in found.items() if source not in self._stored}
        files = commits.files_of(self.top, list(lacking.values()))
        for source, commit in lacking.items():
            self.new[source] = commits.of_commit(commit, files[commit.sha], self._files.is_private)

    def _has_same_depth(self) -> bool:
        """A shallow clone can gain history under the same head."""
        return all(self._watch(Path(path), HEAD) for path in self.watched if path.endswith("shallow"))
