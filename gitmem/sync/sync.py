"""Fetching, merging and pushing, until this machine and each remote have the same heads."""

import random
import re
import time
from collections.abc import Collection
from dataclasses import dataclass, field

from gitmem import git, health, state
from gitmem.errors import GitmemError
from gitmem.model import stamp
from gitmem.project.projects import Projects
from gitmem.project.remote_url import without_credentials
from gitmem.store import layout
from gitmem.store.branch_files import read_format, read_project
from gitmem.store.merge import merge_into, record_hand_edits
from gitmem.store.repo import Repo
from gitmem.store.store import Store
from gitmem.sync.moves import follow_moves
from gitmem.sync.purge import during_sync
from gitmem.sync.routing import Remote, Routing
from gitmem.sync.transport import Rejected

Heads = dict[str, str]

ATTEMPTS = 6
_STARTER_FILE = re.compile(r"(?i)(?:readme|licen[cs]e|copying)(?:\.\w+)?|\.git(?:ignore|attributes|keep)")


@dataclass
class Synced:
    """The branches that a sync changed, here and on the remotes."""

    pulled: set[str] = field(default_factory=set)
    pushed: set[str] = field(default_factory=set)


def last_synced(store: Store) -> str:
    """Return when a sync last succeeded, or "" if none has."""
    return str(state.LAST_SYNC.read(store.home).get("succeeded", ""))


def sync(projects: Projects, routing: Routing, push: bool = True) -> Synced:
    """Exchange memory with every remote of `routing`.

    One remote's failure does not hold up the others. It is raised at the end, and stays in `gitmem status` until a
    sync succeeds. A purge may come in with a sync, so the caller must finish any that is unfinished afterwards.
    """
    home = projects.store.home
    outcome, failures = Synced(), []
    with home.lock("sync"):
        for remote in routing.remotes:
            try:
                git.require_version()
                _exchange(projects, routing, remote, outcome, push)
            except GitmemError as error:
                failures.append(str(error))
        if failures:
            health.report(home, "sync", " ".join(failures))
            raise GitmemError("\n".join(failures))
        if push:
            health.clear(home, "sync")
            state.LAST_SYNC.write(home, {"succeeded": stamp()})
    return outcome


def _exchange(projects: Projects, routing: Routing, remote: Remote, outcome: Synced, push: bool) -> None:
    """Fetch, merge and push with one remote, starting again whenever another machine pushes first."""
    store = projects.store
    for attempt in range(1, ATTEMPTS + 1):
        fetched = {
            branch: head
            for branch, head in remote.transport.fetch().items()
            if layout.is_memory_branch(branch) and (remote.is_main or branch != layout.GLOBAL)
        }
        with store.lock():
            store.reread_config()  # a project may have been made private during the fetch
            theirs = during_sync.before_merge(store, remote.url, fetched)
            stuck = _merge(projects, remote, theirs, outcome)
            routing.mark_apart()
            ours, leases = _to_push(projects, routing, remote, fetched, theirs, stuck)
        if not push:
            return
        try:
            if ours:
                remote.transport.push(ours, leases)
        except Rejected:
            if attempt == ATTEMPTS:
                raise
            time.sleep(random.uniform(0, 0.15 * attempt))  # so that two machines do not collide again
        else:
            outcome.pushed.update(ours)
            during_sync.after_push(store, remote.url)
            if stuck:
                raise next(iter(stuck.values()))
            return


def _to_push(
    projects: Projects,
    routing: Routing,
    remote: Remote,
    fetched: Heads,
    theirs: Heads,
    stuck: Collection[str],
) -> tuple[dict[str, str | None], Heads]:
    """Return the heads to push, and the leases for those that must be forced.

    `fetched` are the remote's heads, and `theirs` the same after every purge. A branch that a purge changed is
    pushed even if ours stays on this machine, but then only as the remote's own history, rewritten.
    """
    purged = {branch: theirs.get(branch) for branch in fetched if theirs.get(branch) != fetched[branch]}
    repo = projects.store.repo
    leases = {
        branch: fetched[branch] for branch, head in purged.items() if not repo.contains(head, fetched[branch])
    }
    # Even if the remote's global memory could not be merged, its markers say which projects to keep off it.
    unmerged = theirs[layout.GLOBAL] if layout.GLOBAL in stuck else None
    ours = {
        branch: head
        for branch, head in routing.unpushed(remote, fetched).items()
        if branch not in stuck and not (unmerged and routing.is_apart(projects.current(branch), unmerged))
    }
    return purged | ours, leases


def _merge(
    projects: Projects, remote: Remote, theirs: dict[str, str], outcome: Synced
) -> dict[str, GitmemError]:
    """Merge the remote's heads into ours. Return the branches that could not be merged, which hold up no other."""
    store = projects.store
    main = theirs.get(layout.GLOBAL)
    if main and not store.repo.merge_base(main, store.repo.head(layout.GLOBAL)):
        check_contents(store.repo, {layout.GLOBAL: main}, remote.url)
    for branch in filter(layout.is_memory_branch, store.repo.heads()):
        record_hand_edits(store.repo, branch)
    stuck, joined = {}, projects.joined()
    for branch, head in theirs.items():
        try:
            if merge_into(store.repo, branch, head, "Merge memory from the remote", joined.get(branch, ())):
                outcome.pulled.add(branch)
        except GitmemError as error:
            stuck[branch] = error
    projects.join(held_up=stuck)
    store.start_global_branch()
    branches = [layout.GLOBAL, *(project.branch for project in projects.all())]
    follow_moves(store, [branch for branch in branches if branch not in stuck])
    return stuck


def check_contents(repo: Repo, heads: dict[str, str], url: str) -> None:
    """Refuse a remote whose branches hold something other than memory, or a host's starter files."""
    for branch, head in heads.items():
        if read_format(repo, head) is None and read_project(repo, head) is None:
            for path, _, _ in repo.diff(None, head):
                if not _STARTER_FILE.fullmatch(path) and not (
                    layout.key_of(path) and layout.kind_named_by(path)
                ):
                    raise not_memory(url, f"{path} on {branch}")


def not_memory(url: str, found: str) -> GitmemError:
    return GitmemError(
        f"{without_credentials(url)} looks like a code repository, not gitmem memory: it has {found}. "
        "Create an empty private repository, and give that to `gitmem init --remote`."
    )
