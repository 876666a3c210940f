"""Which remote each branch goes to. Global memory goes to the main remote alone."""

from dataclasses import dataclass

from gitmem.errors import GitmemError
from gitmem.model import digest
from gitmem.project import aliases
from gitmem.project.privacy import matching
from gitmem.project.projects import Project, Projects
from gitmem.project.remote_url import without_credentials
from gitmem.store import layout
from gitmem.store.purges import PurgeProgress
from gitmem.store.store import Draft
from gitmem.sync.transport import Transport

# A mark in global memory tells a machine that lacks a project's own remote not to use the main one for it.
_APART = ".apart/"


@dataclass(frozen=True)
class Remote:
    url: str
    transport: Transport
    patterns: list[str]  # none for the main remote

    @property
    def is_main(self) -> bool:
        return not self.patterns


class Routing:
    def __init__(self, projects: Projects, remotes: list[Remote]) -> None:
        self.remotes = remotes
        self._projects = projects
        self._repo = projects.store.repo

    def remote_of(self, project: Project) -> Remote | None:
        """None when its memory stays on this machine."""
        if self._projects.privacy(project) != "synced":
            return None
        return self._own_remote(project) or (None if self.is_apart(project) else self._main())

    def is_apart(self, project: Project, head: str | None = None) -> bool:
        head = head or self._repo.head(layout.GLOBAL)
        return any(self._repo.blob_at(head, mark) for mark in _marks(project))

    def unpushed(self, remote: Remote, theirs: dict[str, str]) -> dict[str, str]:
        """The heads that belong on this remote and that it lacks."""
        return {
            branch: head
            for branch, head in self._repo.heads().items()
            if layout.is_memory_branch(branch)
            and theirs.get(branch) != head
            and self._destination(branch) is remote
        }

    def mark_apart(self) -> None:
        """The caller holds the store's lock."""
        if any(not remote.is_main for remote in self.remotes):
            draft = Draft(self._projects.store, layout.GLOBAL)
            for project in filter(self._own_remote, self._projects.all()):
                for mark in _marks(project, with_former=False):
                    draft.put_file(mark, b"A project has a remote of its own, and is never pushed here.\n")
            draft.commit("Keep a project on a remote of its own", "link")

    def release(self, project: Project) -> None:
        """Let it use the main remote again."""
        if own := self._own_remote(project):
            raise GitmemError(
                f"{project.name} still goes to {without_credentials(own.url)}, which serves "
                f"{', '.join(own.patterns)}. Release those with `gitmem projects remote main --for PATTERN`."
            )
        draft = Draft(self._projects.store, layout.GLOBAL)
        for mark in _marks(project):
            draft.put_file(mark, None)
        draft.commit("Let a project use the main remote", "link")

    def _destination(self, branch: str) -> Remote | None:
        if branch.startswith(layout.TOMBSTONE_PREFIX):
            named = PurgeProgress.load(self._projects.store.home).tombstones.get(branch)
            own = (
                r
                for r in self.remotes
                if digest(r.url) == named or (not named and branch in r.transport.known())
            )
            return next(own, None if named else self._main())
        return self._main() if branch == layout.GLOBAL else self.remote_of(self._projects.current(branch))

    def _main(self) -> Remote | None:
        return next((remote for remote in self.remotes if remote.is_main), None)

    def _own_remote(self, project: Project) -> Remote | None:
        """A branch that came from a remote goes back there, even if no pattern here covers it."""
        own = [remote for remote in self.remotes if not remote.is_main]
        names = self._projects.names(project) if own else []
        covering = (remote for remote in own if matching(remote.patterns, names))
        holding = (remote for remote in own if not remote.transport.known().keys().isdisjoint(names))
        return next(covering, None) or next(holding, None)


def _marks(project: Project, with_former: bool = True) -> list[str]:
    """A project that was marked under an earlier name is still apart."""
    former = aliases.former(project.aliases) if with_former else set()
    return [_APART + digest("apart", alias) for alias in aliases.identities(project.aliases) | former]
