"""Fetch, merge and push, until this machine and the remote have the same heads."""

import random
import time
from dataclasses import dataclass, field

from gitmem import health
from gitmem.errors import GitmemError
from gitmem.files import read_state, write_state
from gitmem.model import stamp
from gitmem.project.projects import Projects
from gitmem.store import layout
from gitmem.store.merge import take_in
from gitmem.store.store import Store
from gitmem.sync.git_command import GitCommand
from gitmem.sync.transport import GitTransport, Rejected, Transport
from gitmem.sync.vetting import check_contents

ATTEMPTS = 6


@dataclass
class Synced:
    pulled: set[str] = field(default_factory=set)
    pushed: set[str] = field(default_factory=set)


def transport_for(store: Store, interactive: bool = False) -> Transport | None:
    command = GitCommand(store.config.sync_timeout, interactive)
    return GitTransport(store.repo, store.config.remote, command) if store.config.remote else None


def last_synced(store: Store) -> str:
    return str(read_state(store.home.state / "sync.json").get("succeeded", ""))


def unpushed(projects: Projects, remote_heads: dict[str, str]) -> dict[str, str]:
    """The heads that may leave this machine and that the remote lacks."""
    return {
        branch: head
        for branch, head in projects.store.repo.heads().items()
        if layout.is_memory_branch(branch)
        and remote_heads.get(branch) != head
        and (branch == layout.GLOBAL or projects.privacy(projects.current(branch)) == "synced")
    }


def sync(projects: Projects, transport: Transport) -> Synced:
    """What goes wrong is raised, and stays in `gitmem status` until a sync succeeds."""
    home = projects.store.home
    outcome = Synced()
    with home.lock("sync"):
        try:
            _exchange(projects, transport, outcome)
        except GitmemError as error:
            health.report(home, "sync", error)
            raise
        health.clear(home, "sync")
        write_state(home.state / "sync.json", {"succeeded": stamp()})
    return outcome


def _exchange(projects: Projects, transport: Transport, outcome: Synced) -> None:
    for attempt in range(1, ATTEMPTS + 1):
        theirs = {
            branch: head for branch, head in transport.fetch().items() if layout.is_memory_branch(branch)
        }
        with projects.store.lock():
            stuck = _merge(projects, theirs, outcome)
            ours = {
                branch: head for branch, head in unpushed(projects, theirs).items() if branch not in stuck
            }
        try:
            if ours:
                transport.push(ours)
        except Rejected:
            if attempt == ATTEMPTS:
                raise
            time.sleep(random.uniform(0, 0.15 * attempt))  # so that two machines do not collide again
        else:
            outcome.pushed.update(ours)
            if stuck:
                raise next(iter(stuck.values()))
            return


def _merge(projects: Projects, theirs: dict[str, str], outcome: Synced) -> dict[str, GitmemError]:
    """One branch that cannot be merged does not hold up the others."""
    store = projects.store
    if layout.GLOBAL in theirs and not store.repo.merge_base(
        theirs[layout.GLOBAL], store.repo.head(layout.GLOBAL)
    ):
        check_contents(store.repo, {layout.GLOBAL: theirs[layout.GLOBAL]}, store.config.remote)
    stuck = {}
    for branch, head in theirs.items():
        try:
            if take_in(store.repo, branch, head, "Merge memory from the remote"):
                outcome.pulled.add(branch)
        except GitmemError as error:
            stuck[branch] = error
    if not stuck:
        projects.join()
    store.start_global_branch()
    return stuck
