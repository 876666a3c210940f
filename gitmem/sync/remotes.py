"""Opening the configured remotes, each with its transport. Nothing is contacted until a fetch or a push."""

from gitmem.project.projects import Projects
from gitmem.project.remote_url import without_credentials
from gitmem.store import layout
from gitmem.store.store import Store
from gitmem.sync.encrypted import policy
from gitmem.sync.git_command import GitCommand
from gitmem.sync.routing import Remote, Routing
from gitmem.sync.transport import GitTransport, Transport


def routing_for(projects: Projects, interactive: bool = False) -> Routing:
    """Return the routing over all remotes. The main one is first, since it may know that a project is kept off it."""
    store = projects.store
    command = GitCommand(store.config.sync_timeout, interactive)
    return Routing(
        projects,
        [
            Remote(url, transport_for(store, url, command), patterns)
            for url, patterns in store.config.remotes.items()
        ],
    )


def transport_for(store: Store, url: str, command: GitCommand) -> Transport:
    """Return the plain transport if this remote may hold readable memory, and otherwise the encrypted one."""
    is_main = url == store.config.remote
    setup = policy.setup_command(url, next(iter(store.config.remotes.get(url, ())), None))
    if policy.allows_clear(store.home, url, is_main):
        return _ClearTransport(store, url, command, is_main, setup)
    from gitmem.sync.encrypted.transport import EncryptedTransport

    return EncryptedTransport(store, url, command, setup)


class _ClearTransport(GitTransport):
    """A plain transport that stops if the remote has been encrypted meanwhile. Every push follows a fetch."""

    def __init__(self, store: Store, url: str, command: GitCommand, is_main: bool, setup: str) -> None:
        super().__init__(store.repo, url, command)
        self._store, self._role, self._setup = store, (url, is_main), setup

    def fetch(self) -> dict[str, str]:
        heads, home = super().fetch(), self._store.home
        if layout.ENCRYPTED_BRANCH in heads:  # remembered, since the remote may be emptied later
            policy.record(home, self._store.config, *self._role, encrypted=True)
        if not policy.allows_clear(home, *self._role):
            from gitmem.sync.encrypted.refusals import key_needed

            raise key_needed(without_credentials(self._role[0]), self._setup)
        return heads
