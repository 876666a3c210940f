"""Which transport a remote gets."""

from gitmem.store.store import Store
from gitmem.sync.git_command import GitCommand
from gitmem.sync.transport import GitTransport, Transport


def transport_for(store: Store, url: str, command: GitCommand) -> Transport:
    return GitTransport(store.repo, url, command)
