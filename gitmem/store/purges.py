"""The purges that this machine knows of, and how far it has got with them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from gitmem import state
from gitmem.home import Home
from gitmem.store import erasures
from gitmem.store.erasures import Erasure
from gitmem.store.store import Store


@dataclass
class PurgeProgress:
    """What is left to do, saved before each step so that the next run finishes an interrupted purge.

    The fields' names are the keys of the stored file. A remote is named by the hash of its URL.
    """

    begun: list[str] = field(default_factory=list)  # purge records that some local branch may still lack
    unswept: bool = False  # erased text may remain in unreachable objects, caches and logs
    settled: dict[str, list[str]] = field(default_factory=dict)  # by remote: the purges complete there
    tombstones: dict[str, str] = field(default_factory=dict)  # branch: its remote, if not the main one
    refused: dict[str, list[str]] = field(default_factory=dict)  # by remote: refs that still hold erased text

    @classmethod
    def load(cls, home: Home) -> "PurgeProgress":
        return cls(**state.PURGES.read(home))

    def save(self, home: Home) -> None:
        state.PURGES.write(home, asdict(self))

    @property
    def unfinished(self) -> bool:
        return bool(self.begun) or self.unswept


def known_purges(store: Store, remote_heads: Iterable[str] = ()) -> dict[str, Erasure]:
    """Return, by name, every purge that was begun here or that a local or given head has been through."""
    begun = [Erasure.parse(text.encode()) for text in PurgeProgress.load(store.home).begun]
    stored = erasures.known(store.repo, [*store.repo.heads().values(), *remote_heads])
    return stored | {erasure.name: erasure for erasure in begun}


def all_erased(store: Store) -> Erasure:
    """Return everything that any purge has erased, which capture and import must not bring back."""
    return erasures.union(known_purges(store).values())


def refusal(remote: str, refs: list[str]) -> str:
    """Return what to tell the user about a remote's refs that a purge could not rewrite."""
    return (
        f"What was purged is still on {remote}, in {', '.join(refs)}. Delete those, allow a force-push to them, "
        "or ask the host to remove them. Then run `gitmem doctor --fix`."
    )
