"""Opens the indexes of a store as they are needed."""

from pathlib import Path

from gitmem.index.index import Index, Progress
from gitmem.index.location import index_file
from gitmem.store.catalog import Catalog
from gitmem.store.store import Store


class Indexes:
    """One index for each memory branch, kept open so that a server's later searches are quick."""

    def __init__(self, store: Store) -> None:
        self.progress: Progress = iter
        self._store = store
        self._open: dict[tuple[str, str], Index] = {}

    def of(self, branch: str, team_branch: str = "") -> Index:
        """Return a project's index. It shows team memory only if it is given a checkout's team branch."""
        if (branch, team_branch) not in self._open:
            file = Path(index_file(str(self._store.home.path), branch))
            self._open[branch, team_branch] = Index(
                self._store.catalog, branch, file, lambda paths: self.progress(paths), team_branch
            )
        return self._open[branch, team_branch]

    def at(self, catalog: Catalog, branch: str, team_branch: str = "") -> Index:
        """Return the index for a catalog. For a catalog of the past, it is built in memory."""
        return (
            self.of(branch, team_branch)
            if catalog is self._store.catalog
            else Index(catalog, branch, None, self.progress)
        )
