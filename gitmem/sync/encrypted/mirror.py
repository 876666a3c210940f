"""This machine's copy of an encrypted remote: the newest commits alone, in the cache."""

import os
import shutil
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.git import ask_bare
from gitmem.project.remote_url import without_credentials
from gitmem.store import packing
from gitmem.store.layout import ENCRYPTED_BRANCH
from gitmem.store.repo import Repo
from gitmem.sync.git_command import GitCommand, GitResult
from gitmem.sync.transport import Rejected

_FETCHED = "gitmem-fetched"  # a file in the mirror, which shows that it was once complete
_REF = f"refs/heads/{ENCRYPTED_BRANCH}"


class Mirror:
    """A shallow clone of an encrypted remote. A purge may delete it between any two calls.

    The caller holds the sync lock.
    """

    def __init__(self, path: Path, url: str, command: GitCommand) -> None:
        self._path = path
        self._url = url
        self._command = command
        self._shown = without_credentials(url)

    @cached_property
    def repo(self) -> Repo:
        try:
            return Repo(self._path)
        except GitmemError:
            self.discard()
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            return Repo.create(self._path)

    @property
    def exists(self) -> bool:
        return (self._path / _FETCHED).exists()

    def fetch(self) -> None:
        """Bring the mirror up to date. If it is damaged, start it again."""
        self.close()
        had_copy = self.exists
        if not had_copy:
            self.discard()
        before = self.repo.head(ENCRYPTED_BRANCH)
        for stale in [*self._path.glob("*.lock"), *self._path.glob("refs/**/*.lock")]:
            stale.unlink(missing_ok=True)
        result = self._download(first=not before)
        self.close()  # libgit2 remembers where history was cut
        if not result.ok:
            if had_copy and not result.timed_out and ask_bare(self._path, "fsck", "--no-dangling") is None:
                self.discard()
                return self.fetch()
            raise GitmemError(
                f"Could not fetch from {self._shown}: {result.complaint}. Memory is safe on this machine. "
                "Check the network and your git login, then run `gitmem sync`."
            )
        (self._path / _FETCHED).touch()
        rewritten = before and not self.repo.contains(self.repo.head(ENCRYPTED_BRANCH), before)
        if not self.repo.heads():
            self.discard()
            (self.repo.path / _FETCHED).touch()
        elif rewritten or packing.is_due(self._path):
            self._trim()
        return None

    def push(self, commit: str, replacing: str | None = None) -> None:
        """Push a commit. With `replacing`, force it, provided that the remote is still at that commit."""
        result = self._command.push(
            self._path, self._url, {_REF: commit}, {_REF: replacing} if replacing else {}
        )
        if not result.ok:
            raise (Rejected if result.refused else GitmemError)(
                f"Could not push to {self._shown}: {result.complaint}. Memory is safe on this machine. Check that "
                f"you may {'force-push ' + ENCRYPTED_BRANCH if replacing else 'write'} there, then run `gitmem sync`."
            )
        self.repo.set_ref(_REF, commit)
        if replacing:
            self._trim()

    def close(self) -> None:
        if repo := vars(self).pop("repo", None):
            repo.close()

    def discard(self) -> None:
        self.close()
        (self._path / _FETCHED).unlink(missing_ok=True)
        for folder, _, names in os.walk(self._path):
            for name in names:
                with suppress(OSError):
                    os.chmod(os.path.join(folder, name), 0o600)  # Windows does not delete what is read-only
        shutil.rmtree(self._path, ignore_errors=True)

    def _download(self, first: bool) -> GitResult:
        options = ["--prune"]
        if first:
            listed = self._command.run(self._path, "ls-remote", "--heads", "--", self._url)
            if not listed.ok:
                return listed
            options += ["--depth=1"] if listed.output.strip() else []  # it fails on an empty remote
        return self._command.fetch(self._path, self._url, ["+refs/heads/*:refs/heads/*"], *options)

    def _trim(self) -> None:
        """Drop all but the newest commits, and with them whatever a purge replaced."""
        tips = sorted(set(self.repo.heads().values()))
        self.close()
        (self._path / "shallow").write_bytes("".join(f"{tip}\n" for tip in tips).encode())
        repack = ("-c", "repack.writeBitmaps=false", "repack", "-a", "-d", "-n", "-q", "--window=0")
        if ask_bare(self._path, *repack) is None or ask_bare(self._path, "prune", "--expire=now") is None:
            self.discard()
            raise GitmemError(f"{self._path} could not be packed. Free some space, then run `gitmem sync`.")
