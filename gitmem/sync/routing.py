"""Which remote each branch goes to.

Global memory goes to the main remote alone. So does a project, unless it is private or has a remote of its own. A
project with its own remote is *apart*: marker files under .apart/ in global memory say so, in order that a machine
which lacks that remote does not push the project to the main one.
"""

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

_APART = ".apart/"


@dataclass(frozen=True)
class Remote:
    """A configured remote, with the patterns of the projects that it serves."""

    url: str
    transport: Transport
    patterns: list[str]  # none for the main remote

    @property
    def is_main(self) -> bool:
        return not self.patterns


class Routing:
    """Decides where each branch may be pushed, by the settings and the markers."""

    def __init__(self, projects: Projects, remotes: list[Remote]) -> None:
        self.remotes = remotes
        self._projects = projects
        self._repo = projects.store.repo

    def remote_of(self, project: Project) -> Remote | None:
        """Return a project's remote, or None if its memory stays on this machine."""
        if self._projects.privacy(project) != "synced":
            return None
        return self._own_remote(project) or (None if self.is_apart(project) else self._main())

    def is_apart(self, project: Project, head: str | None = None) -> bool:
        """Return whether global memory, at `head` or else at ours, keeps this project off the main remote."""
        head = head or self._repo.head(layout.GLOBAL)
        return any(self._repo.blob_at(head, marker) for marker in _markers(project))

    def unpushed(self, remote: Remote, theirs: dict[str, str]) -> dict[str, str]:
        """Return the heads that belong on this remote and that it lacks."""
        return {
            branch: head
            for branch, head in self._repo.heads().items()
            if layout.is_memory_branch(branch)
            and theirs.get(branch) != head
            and self._destination(branch) is remote
        }

    def mark_apart(self) -> None:
        """Commit a marker for each project that has its own remote. The caller holds the store's lock."""
        if any(not remote.is_main for remote in self.remotes):
            draft = Draft(self._projects.store, layout.GLOBAL)
            for project in filter(self._own_remote, self._projects.all()):
                for marker in _markers(project, with_former=False):
                    draft.put_file(marker, b"A project has a remote of its own, and is never pushed here.\n")
            draft.commit("Keep a project on a remote of its own", "link")

    def release(self, project: Project) -> None:
        """Remove a project's markers, so that it uses the main remote again."""
        if own := self._own_remote(project):
            raise GitmemError(
                f"{project.name} still goes to {without_credentials(own.url)}, which serves "
                f"{', '.join(own.patterns)}. Release those with `gitmem projects remote main --for PATTERN`."
            )
        draft = Draft(self._projects.store, layout.GLOBAL)
        for marker in _markers(project):
            draft.put_file(marker, None)
        draft.commit("Let a project use the main remote", "link")

    def _destination(self, branch: str) -> Remote | None:
        if branch.startswith(layout.TOMBSTONE_PREFIX):
            # A purged project's record goes where the project went.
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
        """Return a project's own remote. A branch that came from one goes back there, even with no pattern here."""
        own = [remote for remote in self.remotes if not remote.is_main]
        names = self._projects.names(project) if own else []
        covering = (remote for remote in own if matching(remote.patterns, names))
        holding = (remote for remote in own if not remote.transport.known().keys().isdisjoint(names))
        return next(covering, None) or next(holding, None)


def _markers(project: Project, with_former: bool = True) -> list[str]:
    """Return the paths of a project's markers. One marked under an earlier alias is still apart."""
    former = aliases.former(project.aliases) if with_former else set()
    return [_APART + digest("apart", alias) for alias in aliases.identities(project.aliases) | former]
