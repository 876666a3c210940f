"""The indexes of a store, opened as they are needed."""

from collections.abc import Callable
from pathlib import Path

from gitmem.index.index import Index, Progress
from gitmem.index.location import index_file
from gitmem.store.catalog import Catalog
from gitmem.store.store import Store


class Indexes:
    def __init__(self, store: Store, follow_checkouts: Callable[[str], None] = lambda _: None) -> None:
        self.progress: Progress = iter
        self._store = store
        self._follow_checkouts = follow_checkouts
        self._open: dict[str, Index] = {}

    def of(self, branch: str) -> Index:
        if branch not in self._open:
            file = Path(index_file(str(self._store.home.path), branch))
            self._open[branch] = Index(self._store.catalog, branch, file, lambda paths: self.progress(paths))
            self._open[branch].follow_checkouts = lambda: self._follow_checkouts(branch)
        return self._open[branch]

    def at(self, catalog: Catalog, branch: str) -> Index:
        """For a catalog of the past, one that is built in memory."""
        return (
            self.of(branch) if catalog is self._store.catalog else Index(catalog, branch, None, self.progress)
        )
