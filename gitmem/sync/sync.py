"""Fetch, merge and push, until this machine and the remote have the same heads."""

import random
import time
from dataclasses import dataclass, field

from gitmem import git_version, health
from gitmem.errors import GitmemError
from gitmem.files import read_state, write_state
from gitmem.model import stamp
from gitmem.project.projects import Projects
from gitmem.store import layout
from gitmem.store.merge import record_hand_edits, take_in
from gitmem.store.store import Store
from gitmem.sync.git_command import GitCommand
from gitmem.sync.moves import follow_moves
from gitmem.sync.purge import finish
from gitmem.sync.remote_checks import check_contents
from gitmem.sync.remotes import transport_for
from gitmem.sync.routing import Remote, Routing
from gitmem.sync.transport import Rejected

ATTEMPTS = 6


@dataclass
class Synced:
    pulled: set[str] = field(default_factory=set)
    pushed: set[str] = field(default_factory=set)


def routing_for(projects: Projects, interactive: bool = False) -> Routing:
    """The main remote comes first, since it may know that a project must be kept off it."""
    store = projects.store
    command = GitCommand(store.config.sync_timeout, interactive)
    return Routing(
        projects,
        [
            Remote(url, transport_for(store, url, command), patterns)
            for url, patterns in store.config.remotes.items()
        ],
    )


def last_synced(store: Store) -> str:
    return str(read_state(store.home.state / "sync.json").get("succeeded", ""))


def sync(projects: Projects, routing: Routing, push: bool = True) -> Synced:
    """One remote's failure does not hold up the others. It is raised, and stays in `status` until it is over."""
    home = projects.store.home
    outcome, failures = Synced(), []
    with home.lock("sync"):
        for remote in routing.remotes:
            try:
                git_version.require()
                _exchange(projects, routing, remote, outcome, push)
            except GitmemError as error:
                failures.append(str(error))
        finish.finish(projects)
        if failures:
            health.report(home, "sync", " ".join(failures))
            raise GitmemError("\n".join(failures))
        if push:
            health.clear(home, "sync")
            write_state(home.state / "sync.json", {"succeeded": stamp()})
    return outcome


def _exchange(projects: Projects, routing: Routing, remote: Remote, outcome: Synced, push: bool) -> None:
    store = projects.store
    for attempt in range(1, ATTEMPTS + 1):
        fetched = {
            branch: head
            for branch, head in remote.transport.fetch().items()
            if layout.is_memory_branch(branch) and (remote.is_main or branch != layout.GLOBAL)
        }
        with store.lock():
            store.reread_config()  # a project may have been made private during the fetch
            theirs = finish.levelled(store, remote.url, fetched)
            stuck = _merge(projects, remote, theirs, outcome)
            routing.mark_apart()
            unmerged = theirs[layout.GLOBAL] if layout.GLOBAL in stuck else None  # its marks still count
            purged = {
                branch: theirs.get(branch) for branch in fetched if theirs.get(branch) != fetched[branch]
            }
            ours = purged | {
                branch: head
                for branch, head in routing.unpushed(remote, fetched).items()
                if branch not in stuck
                and not (unmerged and routing.is_apart(projects.current(branch), unmerged))
            }
            leases = {
                b: fetched[b] for b, head in purged.items() if not store.repo.contains(head, fetched[b])
            }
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
            finish.settle(store, remote.url)
            if stuck:
                raise next(iter(stuck.values()))
            return


def _merge(
    projects: Projects, remote: Remote, theirs: dict[str, str], outcome: Synced
) -> dict[str, GitmemError]:
    """One branch that cannot be merged does not hold up the others."""
    store = projects.store
    main = theirs.get(layout.GLOBAL)
    if main and not store.repo.merge_base(main, store.repo.head(layout.GLOBAL)):
        check_contents(store.repo, {layout.GLOBAL: main}, remote.url)
    for branch in filter(layout.is_memory_branch, store.repo.heads()):
        record_hand_edits(store.repo, branch)
    stuck, joined = {}, projects.joined()
    for branch, head in theirs.items():
        try:
            if take_in(store.repo, branch, head, "Merge memory from the remote", joined.get(branch, ())):
                outcome.pulled.add(branch)
        except GitmemError as error:
            stuck[branch] = error
    projects.join(held_up=stuck)
    store.start_global_branch()
    branches = [layout.GLOBAL, *(project.branch for project in projects.all())]
    follow_moves(store, [branch for branch in branches if branch not in stuck])
    return stuck
