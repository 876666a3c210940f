"""The two steps that purges add to a sync. Where nothing was ever purged, they load no other purge code."""

from gitmem import health
from gitmem.errors import GitmemError
from gitmem.model import digest
from gitmem.store.purges import PurgeProgress, known_purges
from gitmem.store.store import Store


def before_merge(store: Store, url: str, theirs: dict[str, str]) -> dict[str, str]:
    """Take both sides through every purge that either knows, and return the remote's heads as they must become.

    The caller holds the store's lock.
    """
    known = known_purges(store, theirs.values())
    if not known:
        return theirs
    from gitmem.sync.purge import propagate

    repo, progress = store.repo, PurgeProgress.load(store.home)
    # A purge that is new here may match work that only this machine has, even if every head carries its record.
    unsettled = known.keys() - set(progress.settled.get(digest(url), ()))
    must_search = unsettled and propagate.has_own_work(repo, theirs)
    if progress.begun or must_search or propagate.is_behind(repo, known, repo.heads(), theirs):
        return propagate.apply_purges(store, known, theirs)
    return theirs


def after_push(store: Store, url: str) -> None:
    """Once a remote's memory branches have been through every purge, take its other refs through them too."""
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
