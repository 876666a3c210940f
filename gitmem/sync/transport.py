"""How commits reach a remote and come back. Sync knows only the `Transport` interface."""

from collections.abc import Mapping
from pathlib import Path
from typing import Protocol, TypeVar

from gitmem.errors import GitmemError
from gitmem.git import ask_bare
from gitmem.model import digest
from gitmem.project.remote_url import RemoteUrl, without_credentials
from gitmem.store.repo import Repo
from gitmem.sync.git_command import GitCommand

T = TypeVar("T")


class Rejected(GitmemError):
    """The remote did not take a push, perhaps because another machine got there first."""


class Transport(Protocol):
    """Carries branches to one remote and back. The caller holds the sync lock."""

    def known(self) -> dict[str, str]:
        """Return the remote's heads as they were last seen, without contacting it."""

    def fetch(self) -> dict[str, str]:
        """Bring the remote's commits into the store, and return its heads."""

    def push(self, heads: Mapping[str, str | None], leases: Mapping[str, str] = {}) -> None:
        """Move the remote's branches to `heads`, or raise Rejected.

        Only a purge forces: a branch in `leases` is replaced, or with None deleted, if it is still at that commit.
        """


class GitTransport:
    """The Transport for an ordinary git remote, whose heads are tracked under refs/remotes/."""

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
        result = self._command.fetch(
            self._repo.path, self._url, [f"+refs/heads/*:{self._tracking}*"], "--prune"
        )
        if not result.ok:
            raise GitmemError(
                f"Could not fetch from {self._shown}: {result.complaint}. Memory is safe on this machine. "
                "Check the network and your git login, then run `gitmem sync`."
            )
        return self.known()

    def push(self, heads: Mapping[str, str | None], leases: Mapping[str, str] = {}) -> None:
        result = self._command.push(self._repo.path, self._url, _as_refs(heads), _as_refs(leases))
        accepted = result.pushed_refs()
        for branch, head in heads.items():
            if head and accepted.get(f"refs/heads/{branch}"):
                self._repo.set_ref(self._tracking + branch, head)
        if result.ok and leases:
            prune_if_folder(self._url)
        if not result.ok:
            refused = [ref.removeprefix("refs/heads/") for ref in result.refused]
            named = f"It refused {', '.join(refused)}. " if refused else ""
            raise (Rejected if refused else GitmemError)(
                f"Could not push to {self._shown}: {result.complaint}. {named}Memory is safe on this machine. "
                f"Check that you may {'force a push' if leases else 'write'} there, then run `gitmem sync`."
            )


def prune_if_folder(url: str) -> None:
    """Delete what a purge left unreachable on a remote that is a folder, since no host will do it."""
    remote = RemoteUrl.parse(url)
    if remote.scheme == "file":
        ask_bare(Path(remote.path), "gc", "--quiet", "--prune=now")


def _as_refs(by_branch: Mapping[str, T]) -> dict[str, T]:
    return {f"refs/heads/{branch}": value for branch, value in by_branch.items()}
