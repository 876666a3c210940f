"""Removing what a purge has left unreachable, and all that was derived from it. The caller holds the store's lock."""

import shutil
from contextlib import suppress
from pathlib import Path

from gitmem import known_secrets
from gitmem.capture import set_aside
from gitmem.errors import GitmemError
from gitmem.files import read_state
from gitmem.git import ask
from gitmem.project.projects import Projects
from gitmem.rules.workspaces import Workspaces
from gitmem.store import erasures
from gitmem.store.erasures import Erasure
from gitmem.store.store import Store
from gitmem.sync.purge import verification

_SECONDS = 1800


def forget_erased_projects(projects: Projects, known: dict[str, Erasure]) -> None:
    """Their folders, remotes and rules files. A project that is opened again starts afresh."""
    heads = projects.store.repo.heads()

    def is_erased(branch: str) -> bool:
        return branch not in heads and bool(erasures.of_branch(known, branch))

    workspaces = Workspaces(projects)
    for folder, branch in workspaces.branch_by_folder().items():
        if is_erased(branch):
            with suppress(GitmemError):  # a rules file that cannot be removed is reported at the next refresh
                workspaces.forget(folder)
    projects.forget_checkouts(is_erased)


def sweep(store: Store) -> None:
    repo, home = store.repo, store.home
    heads = repo.heads()
    for name, commit in repo.heads("refs/").items():
        branch = name.split("/", 2)[-1]
        if not name.startswith("heads/") and not repo.contains(heads.get(branch), commit):
            repo.delete_ref(f"refs/{name}")
    with home.lock("pack", wait=_SECONDS):
        _remove(
            repo.path,
            "logs",
            "FETCH_HEAD",
            "ORIG_HEAD",
            "objects/info/commit-graph*",
            "objects/info/packs",
            "info/refs",
        )
        _remove(repo.path, "objects/tmp_*", "objects/*/tmp_*", "objects/pack/.tmp-*", "objects/pack/*.keep")
        for command in (("repack", "-a", "-d", "-f", "-n", "-q"), ("prune", "--expire=now")):
            if (
                ask(repo.path, "--git-dir=.", "-c", "repack.writeBitmaps=false", *command, timeout=_SECONDS)
                is None
            ):
                raise GitmemError(
                    f"`git {command[0]}` failed in {repo.path}. Free some space, then run `gitmem sync`."
                )
    repo.reopen()
    _remove(home.path, "cache", "scratch")
    for path in home.state.glob("problems/*"):  # a message may quote what was erased
        if not known_secrets.is_warning(str(read_state(path).get("area"))):
            path.unlink(missing_ok=True)
    if known_secrets.warnings(home):
        verification.secrets(store)  # withdraws the warning if this purge took the last known secret
    _remove(set_aside.folder(home), "*")
    for log in home.log.parent.glob("*.log*"):  # emptied, since a running process may have it open
        log.write_bytes(b"")


def _remove(folder: Path, *patterns: str) -> None:
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
