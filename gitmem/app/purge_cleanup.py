"""Finishing a purge on this machine, whether it was begun here or came with a sync."""

from contextlib import suppress

from gitmem.errors import GitmemError
from gitmem.project.projects import Projects
from gitmem.store import erasures
from gitmem.store.purges import PurgeProgress, known_purges


def finish_purges(projects: Projects) -> bool:
    """Complete any unfinished purge, and return whether there was one. Every step can be repeated after a kill."""
    store = projects.store
    if not PurgeProgress.load(store.home).unfinished:
        return False
    from gitmem.sync.purge import propagate, sweep

    with store.home.lock("sync"), store.lock():  # no fetch may bring objects in meanwhile
        if PurgeProgress.load(store.home).begun:
            propagate.apply_purges(store, known_purges(store), {})
        _forget_erased_projects(projects)
        sweep.sweep(store)
        progress = PurgeProgress.load(store.home)
        progress.unswept = False
        progress.save(store.home)
    return True


def _forget_erased_projects(projects: Projects) -> None:
    """Drop their folders, remotes and rules files. A project that is opened again starts afresh."""
    from gitmem.rules.workspaces import Workspaces

    heads, known = projects.store.repo.heads(), known_purges(projects.store)

    def is_erased(branch: str) -> bool:
        return branch not in heads and bool(erasures.of_branch(known, branch))

    workspaces = Workspaces(projects)
    for folder, branch in workspaces.branch_by_folder().items():
        if is_erased(branch):
            with suppress(GitmemError):  # a rules file that cannot be removed is reported at the next refresh
                workspaces.forget(folder)
    projects.forget_checkouts(is_erased)
