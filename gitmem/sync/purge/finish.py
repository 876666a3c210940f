"""What a sync, or the worker, must do about purges. With none, it costs a look at each head."""

import shutil

from gitmem import health
from gitmem.errors import GitmemError
from gitmem.model import digest
from gitmem.project.projects import Projects
from gitmem.store import packing
from gitmem.store.purges import PurgeProgress, known_purges
from gitmem.store.store import Store


def levelled(store: Store, url: str, theirs: dict[str, str]) -> dict[str, str]:
    """The remote's heads once both sides have been through every purge. The caller holds the store's lock."""
    known = known_purges(store, theirs.values())
    if not known:
        return theirs
    from gitmem.sync.purge import propagate

    progress = PurgeProgress.load(store.home)
    fresh = known.keys() - set(progress.settled.get(digest(url), ()))
    is_news = fresh and not propagate.has_nothing_of_its_own(store.repo, theirs)
    if progress.begun or is_news or propagate.is_behind(store.repo, known, store.repo.heads(), theirs):
        return propagate.level(store, known, theirs)
    return theirs


def settle(store: Store, url: str) -> None:
    """Once a remote's memory branches have been through every purge, takes its other refs through them too."""
    with store.lock():
        known = sorted(known_purges(store))
        if known == PurgeProgress.load(store.home).settled.get(digest(url), []):
            return
    from gitmem.sync.purge.side_refs import SideRefs

    try:
        SideRefs(store, url).erase()
    except GitmemError as error:  # such as a login that must be typed; the next sync tries again
        health.report(store.home, f"purge {digest(url)}", error)
        return
    with store.lock():
        progress = PurgeProgress.load(store.home)
        progress.settled[digest(url)] = known
        progress.save(store.home)


def finish(projects: Projects) -> bool:
    """Completes whatever was begun here, and says if there was any. Every step can be repeated."""
    store = projects.store
    if not PurgeProgress.load(store.home).unfinished:
        return False
    from gitmem.sync.purge import propagate, sweep

    with store.home.lock("sync"), store.lock():  # no fetch may bring objects in meanwhile
        if PurgeProgress.load(store.home).begun:
            propagate.level(store, known_purges(store), {})
        sweep.forget_erased_projects(projects, known_purges(store))
        shutil.rmtree(store.repo.path / packing.DAMAGED, ignore_errors=True)
        sweep.sweep(store)
        progress = PurgeProgress.load(store.home)
        progress.unswept = False
        progress.save(store.home)
    return True
