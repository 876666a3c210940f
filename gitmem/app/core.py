"""The open store with what every operation needs around it. Each front works through one of these."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from gitmem import health
from gitmem.background import MARKERS, start_worker
from gitmem.errors import GitmemError
from gitmem.model import stamp
from gitmem.project.projects import Project, Projects
from gitmem.store.layout import is_memory_branch
from gitmem.store.store import Store

if TYPE_CHECKING:
    from gitmem.capture.drain import Drain
    from gitmem.index.indexes import Indexes
    from gitmem.rules.workspaces import Workspaces
    from gitmem.sync.sync import Synced

PRESUMED_DEAD_SECONDS = 2


class Core:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.home = store.home
        self.projects = Projects(store)

    @cached_property
    def workspaces(self) -> "Workspaces":
        from gitmem.rules.workspaces import Workspaces

        return Workspaces(self.projects)

    @cached_property
    def indexes(self) -> "Indexes":
        from gitmem.index.indexes import Indexes

        return Indexes(self.store, self._update_knowledge_of)

    def visit(self, project: Project | None) -> Project | None:
        """Note that the user works in this checkout, so that it has a rules file from now on."""
        checkout = project and project.checkout
        if not project or not checkout or not (checkout.git_folder or self.store.repo.head(project.branch)):
            return project  # a command run in some folder does not make it a workspace
        with self.store.lock():
            project = self.projects.register(project)
            self.workspaces.add(project)
        return project

    def visit_for_writing(self, project: Project) -> Project:
        if self.projects.privacy(project) == "off":
            raise GitmemError(f"{project.name} is kept out of gitmem. `gitmem privacy synced` lets it in.")
        with self.store.lock():
            project = self.projects.register(project)
            self.workspaces.add(project)
        return project

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Around any change: afterwards the rules files and the index are current, and a push is under way."""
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
        self.refresh()
        if self.store.config.remotes:
            start_worker(str(self.home.path))

    def refresh(self) -> None:
        self.write_rules()
        self.update_indexes()

    def write_rules(self) -> None:
        with self.store.lock():
            if not self.store.config.remotes:
                health.clear(self.home, "sync")  # with the remote gone, no later sync would
            self.workspaces.refresh()

    def update_indexes(self) -> None:
        """The prompt hook cannot update an index, so those of this machine's workspaces are kept current."""
        for branch in self.workspaces.branches():
            self.indexes.of(branch).update()
            if self.projects.privacy(self.projects.current(branch)) == "off":
                self._update_knowledge_of(branch)  # which drops it
        health.clear(self.home, "index")

    def update_knowledge(self) -> None:
        """Index the workspaces' docs and commit messages. The caller holds no lock."""
        for branch in self.workspaces.branches():
            self._update_knowledge_of(branch)

    def _update_knowledge_of(self, branch: str) -> None:
        """A checkout that cannot be read must not stop a search or a distill, so it shows in `status`."""
        from gitmem.index.checkout.update import follow

        try:
            follow(self.projects, self.indexes.of(branch), lambda: self.workspaces.folders(branch))
        except (GitmemError, OSError) as error:
            health.report(self.home, f"knowledge {branch}", health.explained(error))
        else:
            health.clear(self.home, f"knowledge {branch}")

    def drain(self, everything: bool = True) -> "Drain":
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
                    self.workspaces.add(project)
            if drain.distilled:
                health.note_capture(self.home, began)
        return drain

    def sync(self, interactive: bool = False, push: bool = True) -> "Synced | None":
        """None when there is no remote."""
        from gitmem.sync.sync import routing_for, sync

        routing = routing_for(self.projects, interactive)
        try:
            return sync(self.projects, routing, push) if routing.remotes else None
        finally:
            self.refresh()  # what was pulled counts even if the push then failed

    def finish_purge(self) -> bool:
        """True if one had been interrupted. The caller holds no lock."""
        from gitmem.sync.purge.finish import finish

        return finish(self.projects)

    def _record_hand_edits(self) -> None:
        from gitmem.store.merge import record_hand_edits

        for branch in filter(is_memory_branch, self.store.repo.heads()):
            record_hand_edits(self.store.repo, branch)

    def resume_abandoned_work(self) -> None:
        """If the editor killed the worker, start another. One too many does no harm."""
        for marker in MARKERS:
            with suppress(FileNotFoundError):
                if time.time() - (self.home.state / marker).stat().st_mtime > PRESUMED_DEAD_SECONDS:
                    return start_worker(str(self.home.path))
        return None
