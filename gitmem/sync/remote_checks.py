"""Checking that a remote is fit to hold memory: that it is private, and is not some other repository."""

import os
import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.project.remote_url import RemoteUrl, without_credentials
from gitmem.store import layout
from gitmem.store.branch_files import read_format
from gitmem.store.layout import ENCRYPTED_BRANCH
from gitmem.store.repo import Repo
from gitmem.sync.encrypted import archive
from gitmem.sync.git_command import GitCommand
from gitmem.sync.sync import check_contents, not_memory

_ANONYMOUS_SETTINGS = ("http.sslCAInfo", "http.sslCAPath", "http.sslVerify", "http.sslBackend", "http.proxy")


@dataclass(frozen=True)
class RemoteContents:
    """What a remote holds already."""

    in_clear: bool  # whether it holds readable memory
    samples: list[bytes] | None  # if it is encrypted, files to try a key on


def vet(url: str, command: GitCommand, allow_public: bool) -> RemoteContents:
    """Refuse a remote that is public or unfit, and otherwise say what it holds.

    It looks from a scratch repository, so that nothing of a refused remote enters the store.
    """
    shown = without_credentials(url)
    with tempfile.TemporaryDirectory(prefix="gitmem-", ignore_cleanup_errors=True) as scratch:
        probe = Repo.create(Path(scratch, "probe.git")).path
        if not allow_public and _is_public(url, probe):
            raise GitmemError(
                f"Anyone can read {shown}: it answers without credentials, and memory holds your chats. "
                "Make it private, or pass --allow-public."
            )
        # An empty remote tells its hash function only in the protocol's greeting.
        greeting = Path(scratch, "packets")
        greeting.touch()
        listed = command.run(
            probe, "ls-remote", "--heads", "--", url, environment={"GIT_TRACE_PACKET": str(greeting)}
        )
        if re.search(rb"< .*object-format=sha256", greeting.read_bytes()):
            raise GitmemError(
                f"{shown} names its objects by SHA-256, and gitmem's store uses SHA-1. "
                "Create the remote with the SHA-1 object format, and give that to `gitmem init --remote`."
            )
        names = re.findall(r"\trefs/heads/(.+)", listed.output)
        chosen = [name for name in names if name in (layout.GLOBAL, ENCRYPTED_BRANCH)] or names[:5]
        refspecs = [f"+refs/heads/{name}:refs/heads/{name}" for name in chosen]
        if listed.ok and refspecs:
            listed = command.fetch(probe, url, refspecs, "--depth=1")
        if not listed.ok:
            raise GitmemError(
                f"Could not reach {shown}: {listed.complaint}. "
                "Create an empty private repository there, or check the URL and your git login."
            )
        repo = Repo(probe)
        heads = repo.heads()
        encrypted = heads.pop(ENCRYPTED_BRANCH, None)
        if not encrypted and not any(read_format(repo, head) for head in heads.values()):
            others = [name for name in names if name not in chosen and not layout.is_memory_branch(name)]
            if others:
                raise not_memory(url, f"a branch {others[0]}")
        check_contents(repo, heads, url)
        return RemoteContents(
            archive.holds_clear_memory(repo, names, heads.get(layout.GLOBAL)),
            list(archive.samples(repo, encrypted)) if encrypted else None,
        )


def _is_public(url: str, probe: Path) -> bool:
    """Return whether the remote answers without any credentials. For ssh, its https address is tried."""
    quiet = GitCommand(timeout=8)

    def rewritten(address: str) -> str:
        return quiet.run(probe, "ls-remote", "--get-url", "--", address).output.strip() or address

    remote = RemoteUrl.parse(rewritten(url))
    if remote.scheme not in ("http", "https", "ssh"):
        return remote.scheme == "git"  # that protocol has no login
    twin = RemoteUrl.parse(rewritten(remote.web_address))
    address = (twin if twin.scheme in ("http", "https") else remote).web_address
    # With no home and no settings, git has no credential helper, .netrc, cookie or header to offer.
    options = []
    for name in _ANONYMOUS_SETTINGS:
        if value := quiet.run(probe, "config", "--get-urlmatch", name, address).output.strip():
            options += ["-c", f"{name}={value}"]
    nowhere = dict.fromkeys(("HOME", "USERPROFILE", "XDG_CONFIG_HOME"), str(probe))
    bare = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0"}
    anonymous = nowhere | bare | {"GIT_CONFIG_PARAMETERS": "", "NETRC": os.devnull}
    return quiet.run(probe, *options, "ls-remote", "--", address, environment=anonymous).ok
