"""How commits reach a remote and come back. Merging knows only the Transport interface."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from gitmem.errors import GitmemError
from gitmem.git import ask
from gitmem.model import digest
from gitmem.project.remote_url import RemoteUrl, without_credentials
from gitmem.store.repo import Repo
from gitmem.sync.git_command import GitCommand


class Rejected(GitmemError):
    """The remote did not take a push, perhaps because another machine got there first."""


class Transport(Protocol):
    def known(self) -> dict[str, str]:
        """The remote's heads as last seen."""

    def fetch(self) -> dict[str, str]:
        """The remote's heads now, with their commits in the local repository."""

    def push(self, heads: Mapping[str, str | None], leases: Mapping[str, str] = {}) -> None:
        """Only a purge forces: a branch in `leases` is replaced, or deleted, if it is still at that commit."""


class GitTransport:
    """The caller holds the sync lock."""

    def __init__(self, repo: Repo, url: str, command: GitCommand) -> None:
        self._repo = repo
        self._url = url
        self._command = command
        self._shown = without_credentials(url)
        self._tracking = f"refs/remotes/{digest(self._shown, length=8)}/"

    def known(self) -> dict[str, str]:
        return self._repo.heads(self._tracking)

    def fetch(self) -> dict[str, str]:
        self._repo.remove_stale_locks(self._tracking)
        options = ("--progress", "--prune", "--no-tags", "--no-write-fetch-head")
        result = self._command.run(
            self._repo.path, "fetch", *options, "--", self._url, f"+refs/heads/*:{self._tracking}*"
        )
        if not result.ok:
            raise GitmemError(
                f"Could not fetch from {self._shown}: {result.complaint}. Memory is safe on this machine. "
                "Check the network and your git login, then run `gitmem sync`."
            )
        return self.known()

    def push(self, heads: Mapping[str, str | None], leases: Mapping[str, str] = {}) -> None:
        refspecs = [f"{commit or ''}:refs/heads/{branch}" for branch, commit in heads.items()]
        options = ["--progress", "--porcelain", "--no-verify"]
        options += [f"--force-with-lease=refs/heads/{branch}:{commit}" for branch, commit in leases.items()]
        result = self._command.run(self._repo.path, "push", *options, "--", self._url, *refspecs)
        rows = [line.split("\t") for line in result.output.splitlines() if line.count("\t") == 2]
        for flag, refspec, _ in rows:
            branch = refspec.partition(":refs/heads/")[2]
            if flag != "!" and (head := heads.get(branch)):
                self._repo.set_ref(self._tracking + branch, head)
        if result.ok and leases:
            prune_if_folder(self._url)
        if not result.ok:
            refused = [refspec.partition(":refs/heads/")[2] for flag, refspec, _ in rows if flag == "!"]
            named = f"It refused {', '.join(refused)}. " if refused else ""
            raise (Rejected if refused else GitmemError)(
                f"Could not push to {self._shown}: {result.complaint}. {named}Memory is safe on this machine. "
                f"Check that you may {'force a push' if leases else 'write'} there, then run `gitmem sync`."
            )


def prune_if_folder(url: str) -> None:
    """A folder has no host that would ever remove what a purge left unreachable."""
    remote = RemoteUrl.parse(url)
    if remote.scheme == "file":
        ask(Path(remote.path), "--git-dir=.", "gc", "--quiet", "--prune=now", timeout=900)
