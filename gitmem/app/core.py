"""The open store, and the steps that every operation shares."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem import health, state
from gitmem.background import start_worker
from gitmem.config import Config
from gitmem.distill.recheck import is_first_run_after_upgrade, recheck
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.model import stamp
from gitmem.project.privacy import Privacy
from gitmem.project.projects import Project, Projects
from gitmem.repair.recover import recover
from gitmem.search import memory_vectors
from gitmem.store.layout import is_memory_branch
from gitmem.store.store import Store

if TYPE_CHECKING:
    from gitmem.capture.drain import Drain
    from gitmem.index.index import Index
    from gitmem.index.indexes import Indexes
    from gitmem.rules.workspaces import Workspaces
    from gitmem.sync.sync import Synced

PRESUMED_DEAD_SECONDS = 2


class App:
    """The open store, with the steps that operations share: locking, refreshing and pushing.

    A front uses it only to read the settings and to find a project, and passes it to an operation for all else.
    tests/app/test_fronts.py holds the fronts to that.
    """

    def __init__(self, store: Store) -> None:
        self.store = store
        self.home = store.home
        self.projects = Projects(store)

    @classmethod
    def open(cls, home: Home) -> "App":
        """Open the store for one command, after mending any damage and restarting any abandoned work."""
        recover(home)
        app = cls(Store(home))
        app.resume_abandoned_work()
        if is_first_run_after_upgrade(app.store):
            app._recheck_after_upgrade()
        return app

    def _recheck_after_upgrade(self) -> None:
        """Spare the first command a list of what an earlier release wrongly trusted. A busy worker does it itself."""
        with suppress(GitmemError, OSError), self.home.lock("store", wait=0):
            if recheck(self.store):
                self.publish()

    @property
    def config(self) -> Config:
        return self.store.config

    def find_project(self, given: str | None) -> Project | None:
        """Find the project that a command means: the one given, or else that of the current folder."""
        return self.projects.named(given) if given else self.projects.around(Path.cwd())

    def project_named(self, given: str) -> Project:
        """Find a project for a server, by its name, its branch or an absolute path."""
        return self.projects.named(given, relative=False)

    def project_around(self, folder: Path) -> Project | None:
        """Find the project that a folder is in. The home folder is in none."""
        return self.projects.around(folder)

    def privacy(self, project: Project) -> Privacy:
        return self.projects.privacy(project)

    def refuse_if_kept_out(self, project: Project | None) -> None:
        if project and self.privacy(project) == "off":
            raise GitmemError(f"{project.name} is kept out of gitmem. `gitmem privacy synced` lets it in.")

    @cached_property
    def workspaces(self) -> "Workspaces":
        """The folders on this machine that have a rules file."""
        from gitmem.rules.workspaces import Workspaces

        return Workspaces(self.projects)

    @cached_property
    def indexes(self) -> "Indexes":
        """The search indexes, one for each memory branch."""
        from gitmem.index.indexes import Indexes

        return Indexes(self.store)

    def index_with_docs(self, branch: str) -> "Index":
        """Return a project's index, after reading what has changed in its docs and commit messages."""
        self._index_checkouts_of(branch)
        return self.indexes.of(branch)

    def add_workspace(self, project: Project | None) -> Project | None:
        """Register the checkout that a command ran in, so that it has a rules file from now on."""
        checkout = project and project.checkout
        if not project or not checkout or not (checkout.git_folder or self.store.repo.head(project.branch)):
            return project  # a command run in some folder does not make it a workspace
        with self.store.lock():
            project = self.projects.register(project)
            self.workspaces.add(project)
        return project

    def open_for_writing(self, project: Project) -> Project:
        """Register a project that is about to be written to. One that is kept out is refused."""
        self.refuse_if_kept_out(project)
        with self.store.lock():
            project = self.projects.register(project)
            self.workspaces.add(project)
        return project

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Hold the lock around a change. Afterwards the rules and the index are current, and a push is under way."""
        with self.store.lock():
            heads = self.store.repo.heads()
            self._record_hand_edits()
            yield
            changed = self.store.repo.heads() != heads
        if changed:
            self.publish()
        else:
            self.refresh()

    def publish(self) -> None:
        """Refresh, and start a worker to push if there is a remote."""
        self.refresh()
        if self.store.config.remotes:
            start_worker(str(self.home.path))

    def refresh(self) -> None:
        """Bring the rules files and the search indexes up to date with the store."""
        self.write_rules()
        self.update_indexes()

    def write_rules(self) -> None:
        """Rewrite each workspace's rules file, where it is out of date."""
        with self.store.lock():
            if not self.store.config.remotes:
                health.clear(self.home, "sync")  # with the remote gone, no later sync would
            recheck(self.store)  # a sync or an import may have brought an earlier release's memories
            self.workspaces.refresh()

    def update_indexes(self) -> None:
        """Update the indexes of this machine's workspaces, since the prompt hook cannot do that itself."""
        for branch in self.workspaces.branches():
            self.indexes.of(branch).use(memory_vectors.fill)
            if self.projects.privacy(self.projects.current(branch)) == "off":
                self._index_checkouts_of(branch)  # which drops it
        health.clear(self.home, "index")

    def index_checkouts(self) -> None:
        """Index the workspaces' docs and commit messages. The caller holds no lock."""
        for branch in self.workspaces.branches():
            self._index_checkouts_of(branch)

    def _index_checkouts_of(self, branch: str) -> None:
        """Index one project's docs and commits. A failure shows in `status`, and stops no search or distill."""
        from gitmem.index.checkout.update import follow

        try:
            follow(self.projects, self.indexes.of(branch), lambda: self.workspaces.folders(branch))
        except (GitmemError, OSError) as error:
            health.report(self.home, f"knowledge {branch}", health.explained(error))
        else:
            health.clear(self.home, f"knowledge {branch}")

    def drain(self, everything: bool = True) -> "Drain":
        """Turn the spool's events into commits: all of them, or only those of finished turns."""
        from gitmem.capture import spool
        from gitmem.capture.drain import Drain

        with self.store.lock():
            self._record_hand_edits()
            health.note_hooks(self.home, {event.event: event.seconds for event in spool.waiting(self.home)})
            drain, began = Drain(self.projects), stamp()
            try:
                drain.run(everything)
            finally:
                for project in drain.projects_seen:
                    folder = project.checkout and project.checkout.folder
                    self.workspaces.add(project, in_cursor=folder in drain.cursors_folders)
            if drain.distilled:
                health.note_capture(self.home, began)
        return drain

    def sync(self, interactive: bool = False, push: bool = True) -> "Synced | None":
        """Fetch, merge and push, then refresh. Returns None when there is no remote."""
        from gitmem.sync.remotes import routing_for
        from gitmem.sync.sync import sync

        routing = routing_for(self.projects, interactive)
        try:
            if not routing.remotes:
                return None
            with self.home.lock("sync"):
                try:
                    return sync(self.projects, routing, push)
                finally:
                    self.finish_purge()  # one that came with the fetch
        finally:
            self.refresh()  # what was pulled counts even if the push then failed

    def finish_purge(self) -> bool:
        """Finish an interrupted purge, and return whether there was one. The caller holds no lock."""
        from gitmem.app.purge_cleanup import finish_purges

        return finish_purges(self.projects)

    def _record_hand_edits(self) -> None:
        """Commit markers for what was deleted or edited by hand, so that it stays undone."""
        from gitmem.store.merge import record_hand_edits

        for branch in filter(is_memory_branch, self.store.repo.heads()):
            record_hand_edits(self.store.repo, branch)

    def resume_abandoned_work(self) -> None:
        """Start another worker if the editor killed the last one. One too many does no harm."""
        touched = filter(None, (marker.modified(self.home) for marker in (state.WORKING, state.SYNCING)))
        if any(time.time() - when > PRESUMED_DEAD_SECONDS for when in touched):
            start_worker(str(self.home.path))


class LazyApp:
    """Keeps the store open for a server, which may outlive the store or start before `gitmem init`."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._app: App | None = None
        self._purged = 0.0

    def get(self) -> App:
        """Return the App, with the settings as they are now. Call it from one thread only."""
        # After a purge, an open repository would still have erased objects in its cache.
        purged = state.PURGES.modified(self._home)
        if self._app is None or not self._home.repository.exists() or purged != self._purged:
            self._app, self._purged = App(Store(self._home)), purged
        self._app.store.reread_config()
        return self._app


def require_project(project: Project | None) -> Project:
    """Refuse to go on without a project."""
    if project is None:
        raise GitmemError(
            "This folder is no project. Run this in a project's folder, or give --project PATH|NAME."
        )
    return project
