"""The Transport for an encrypted remote. Only decrypted commits, and the usual tracking refs, enter the store."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from gitmem.errors import GitmemError
from gitmem.model import digest
from gitmem.project.remote_url import without_credentials
from gitmem.store import erasures, layout
from gitmem.store.layout import ENCRYPTED_BRANCH
from gitmem.store.repo import UNREADABLE
from gitmem.store.store import Store
from gitmem.sync.encrypted import archive, bundles, keys, refusals
from gitmem.sync.encrypted.archive import Archive, ArchiveEntry, Damaged, Heads, Listing, WrongKey, heads_of
from gitmem.sync.encrypted.mirror import Mirror
from gitmem.sync.git_command import GitCommand
from gitmem.sync.transport import Rejected

T = TypeVar("T")


class EncryptedTransport:
    """Carries branches inside an encrypted archive. `setup` is the command that errors point to."""

    def __init__(self, store: Store, url: str, command: GitCommand, setup: str) -> None:
        self._store = store
        self._url = url
        self._setup = setup
        self._shown = without_credentials(url)
        name = digest(self._shown, length=8)
        self._tracking = f"refs/remotes/{name}/"
        self._folder = store.home.cache / "encrypted" / name
        self._mirror = Mirror(self._folder / "mirror.git", url, command)

    def known(self) -> Heads:
        return self._store.repo.heads(self._tracking)

    def fetch(self) -> Heads:
        return self._explaining(self._fetch)

    def push(self, heads: Mapping[str, str | None], leases: Mapping[str, str] = {}) -> None:
        """Move all the branches or none. With a lease, the archive is written afresh, with no history."""
        self._explaining(partial(self._push, heads, leases))

    def repair(self) -> None:
        """Start the archive's list again, without force. Each machine's next sync puts back what it has."""
        self._explaining(self._repair)

    @cached_property
    def _key(self) -> keys.Key:
        if key := keys.load(self._store.home, self._url):
            return key
        raise refusals.no_key_here(self._shown, self._setup)

    @property
    def _archive(self) -> Archive:
        return Archive(self._mirror.repo, self._key)

    def _explaining(self, work: Callable[[], T]) -> T:
        """Run `work`, again if the mirror was damaged, and turn its failures into errors for the user."""
        _ = self._key  # without it, the remote is not even asked
        try:
            try:
                return work()
            except UNREADABLE:  # the cache may be what is damaged
                self._mirror.discard()
                return work()
        except WrongKey:
            raise refusals.wrong_key(self._shown, self._setup) from None
        except Damaged as damage:
            raise refusals.damaged(self._shown, self._setup, str(damage)) from None
        finally:
            self._mirror.close()

    def _read(self) -> tuple[str | None, Listing]:
        outer = self._mirror.repo.heads()
        if archive.holds_clear_memory(self._mirror.repo, outer, outer.get(layout.GLOBAL)):
            raise refusals.partly_clear(self._shown)
        return outer.get(ENCRYPTED_BRANCH), self._archive.read(outer.get(ENCRYPTED_BRANCH))

    def _fetch(self) -> Heads:
        self._mirror.fetch()
        entries = self._read()[1].entries
        heads = heads_of(entries)
        self._gather(self._store.repo.path, entries, heads.values())
        self._track(heads)
        return heads

    def _push(self, heads: Mapping[str, str | None], leases: Mapping[str, str]) -> None:
        if not self._mirror.exists:
            self._mirror.fetch()
        tip, listing = self._read()
        entries = listing.entries
        before = heads_of(entries)
        for branch, head in heads.items():
            if not self._may_move(before.get(branch), head, leases.get(branch)):
                raise Rejected(f"Another machine changed {self._shown} meanwhile. Run `gitmem sync`.")
        after = {branch: head for branch, head in {**before, **heads}.items() if head}
        # A purge must also reach the archive's earlier commits, which after a repair may hold anything.
        afresh = not leases.keys().isdisjoint(heads) or (
            listing.repaired and any(erasures.carried(self._store.repo, head) for head in heads.values())
        )
        kept = [] if afresh else entries[: archive.entries_to_keep([entry.size for entry in entries])]
        earlier = heads_of(kept)
        moved = {branch: head for branch, head in after.items() if earlier.get(branch) != head}
        with bundles.workbench(self._folder / "work", self._store.repo.path) as bench:
            # A purge may have pruned a branch that is not ours to change, and must not find it back in the store.
            self._gather(bench, entries, [head for branch, head in moved.items() if branch not in heads])
            bundle = bundles.make(bench, moved, earlier.values())
        commit = self._archive.write(
            None if afresh else tip, Listing(kept, listing.repaired and not afresh), moved, bundle
        )
        self._mirror.push(commit, replacing=tip if afresh else None)
        self._track({branch: head for branch, head in {**self.known(), **heads}.items() if head})

    def _may_move(self, old: str | None, new: str | None, lease: str | None) -> bool:
        """Apply git's own rule for a push: a branch moves only forward, or under a lease that still holds."""
        if lease is not None or old is None:
            return (old or "") == (lease or "")
        repo = self._store.repo
        return repo.has(old) and repo.contains(new, old)

    def _repair(self) -> None:
        heads: Heads = {}
        with suppress(Damaged):
            heads = self._fetch()
        if tip := self._mirror.repo.head(ENCRYPTED_BRANCH):
            with bundles.workbench(self._folder / "work", self._store.repo.path) as bench:
                bundle = bundles.make(bench, heads, ())
            self._mirror.push(self._archive.write(tip, Listing([], repaired=True), heads, bundle))

    def _gather(self, repository: Path, entries: list[ArchiveEntry], wanted: Collection[str]) -> None:
        """Unpack the entries that are new here, or all of them if objects have gone missing since."""
        trusted = set(self._store.repo.heads("refs/").values())
        if not (wanted := set(wanted) - trusted):
            return
        here = bundles.present(repository, {head for entry in entries for head in entry.heads.values()})
        for chosen in ([entry for entry in entries if not here.issuperset(entry.heads.values())], entries):
            for entry in chosen:
                bundles.unpack(repository, self._archive.bundle(entry))
            if bundles.are_whole(repository, wanted, trusted):
                return
        raise GitmemError(
            f"What came from {self._shown} could not be unpacked. Free some space, or run `gitmem doctor --fix`. "
            f"If it still fails, run `{self._setup} --repair` on a machine that has the memory."
        )

    def _track(self, heads: Heads) -> None:
        repo, known = self._store.repo, self.known()
        repo.remove_stale_locks(self._tracking)
        for branch in known.keys() - heads.keys():
            repo.delete_ref(self._tracking + branch)
        for branch, head in heads.items() - known.items():
            repo.set_ref(self._tracking + branch, head)
