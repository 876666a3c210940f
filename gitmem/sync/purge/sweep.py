"""Deleting the last copies of what a purge erased: unreachable objects, caches, logs and set-aside events."""

import shutil
from pathlib import Path

from gitmem import known_secrets, state
from gitmem.errors import GitmemError
from gitmem.git import ask_bare
from gitmem.store import packing
from gitmem.store.store import Store
from gitmem.sync.purge import verification

# Whatever in a repository names old commits, holds objects outside the packs, or keeps a pack from being replaced.
_LEFTOVERS = (
    *("logs", "FETCH_HEAD", "ORIG_HEAD", "info/refs", "objects/info/commit-graph*", "objects/info/packs"),
    *("objects/tmp_*", "objects/*/tmp_*", "objects/pack/.tmp-*", "objects/pack/*.keep", packing.DAMAGED),
)


def sweep(store: Store) -> None:
    """Run after the branches have been rewritten. The caller holds the sync lock and the store's."""
    home = store.home
    _prune(store)
    _remove(home.path, "cache", "scratch")
    warnings = {state.PROBLEMS.file(area).path(home) for area in known_secrets.warnings(home)}
    for path in set(state.PROBLEMS.path(home).glob("*")) - warnings:  # a message may quote what was erased
        path.unlink(missing_ok=True)
    if warnings:
        verification.secrets(store)  # withdraws the warning if this purge took the last known secret
    _remove(state.SET_ASIDE.path(home), "*")
    for log in home.log.parent.glob("*.log*"):  # emptied, since a running process may have it open
        log.write_bytes(b"")


def _prune(store: Store) -> None:
    """Delete every object that no local branch reaches."""
    repo = store.repo
    heads = repo.heads()
    for name, commit in repo.heads("refs/").items():
        branch = name.split("/", 2)[-1]  # of remotes/REMOTE/BRANCH
        if not name.startswith("heads/") and not repo.contains(heads.get(branch), commit):
            repo.delete_ref(f"refs/{name}")
    with store.home.lock("pack", wait=1800):
        _remove(repo.path, *_LEFTOVERS)
        for command in (("repack", "-a", "-d", "-f", "-n", "-q"), ("prune", "--expire=now")):
            if ask_bare(repo.path, "-c", "repack.writeBitmaps=false", *command) is None:
                raise GitmemError(
                    f"`git {command[0]}` failed in {repo.path}. Free some space, then run `gitmem sync`."
                )
    repo.reopen()


def _remove(folder: Path, *patterns: str) -> None:
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        if path.is_dir():
            for file in filter(Path.is_file, path.glob("**/objects/*/*")):
                file.chmod(0o600)  # git's object files are read-only, and Windows would not delete them
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
