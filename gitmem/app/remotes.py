"""The operations on remotes: giving projects one of their own, and describing one or showing its key."""

import os

from gitmem import config
from gitmem.app.core import App
from gitmem.errors import GitmemError
from gitmem.project.privacy import matching
from gitmem.project.projects import Project
from gitmem.project.remote_url import RemoteUrl, without_credentials
from gitmem.sync.encrypted import keys, policy
from gitmem.sync.encrypted.enrol import Enrolment, Wish
from gitmem.sync.git_command import GitCommand
from gitmem.sync.remotes import routing_for


def set_project_remote(
    app: App,
    meant: Project | str,
    url: str | None,
    allow_public: bool,
    interactive: bool,
    wish: Wish | None = None,
) -> None:
    """Send a project, or all that match a pattern, to a remote of their own. With no URL, they go to the main one.

    The remote is checked first. Nothing is pushed until the next sync.
    """
    store = app.store
    if url is not None:
        url = absolute(url)
        if url == store.config.remote:
            raise GitmemError("That is the main remote. `gitmem projects remote main` sends a project there.")
        command = GitCommand(store.config.sync_timeout, interactive)
        covered_by = meant.branch if isinstance(meant, Project) else meant
        enrolment = Enrolment(app.home, store.config, url, covered_by, wish or Wish(), command)
        enrolment.examine(allow_public)
        enrolment.keep(store)
    with store.lock():
        project = app.open_for_writing(meant) if isinstance(meant, Project) else None
        pattern = project.branch if project else str(meant)
        routes = [
            route for route in store.config.project_remotes if not route.startswith(pattern + config.ROUTE)
        ]
        own = [pattern + config.ROUTE + url] if url else []
        if project or not own or own[0] not in store.config.project_remotes:  # the first match decides
            store.configure("project_remotes", own + routes if project else routes + own)
        if url is None:
            routing = routing_for(app.projects)
            covered = [each for each in app.projects.all() if matching([pattern], app.projects.names(each))]
            for each in covered:
                routing.release(each)


def move_projects(
    app: App, meant: Project | str, url: str | None, allow_public: bool, interactive: bool, wish: Wish
) -> None:
    """Set the remote as `set_project_remote` does, and sync at once."""
    set_project_remote(app, meant, url, allow_public, interactive, wish)
    app.sync(interactive)


def absolute(remote: str) -> str:
    """Make a remote that is a folder's path absolute. Any other URL stays as it is."""
    remote = remote.strip()
    if not remote or remote.startswith("-"):
        raise GitmemError(f"{remote!r} is not a git URL. Give the URL of an empty private repository.")
    is_path = RemoteUrl.parse(remote).scheme == "file" and not remote.startswith("file:")
    return os.path.abspath(os.path.expanduser(remote)) if is_path else remote


def is_encrypted(app: App, url: str) -> bool:
    return not policy.allows_clear(app.home, url, url == app.config.remote)


def described(app: App, url: str) -> str:
    """Name a remote without its credentials. It is called "not encrypted" only if another one is encrypted."""
    shown = without_credentials(url)
    if is_encrypted(app, url):
        return f"{shown}, encrypted"
    return f"{shown}, not encrypted" if policy.encrypts(app.home) else shown


def key_of(app: App, url: str | None) -> str:
    """Return the key of this remote or, with no URL, of the main remote or the only encrypted one."""
    settings, home = app.config, app.home
    encrypted = [each for each in settings.remotes if is_encrypted(app, each)]
    if url is None and len(encrypted) > 1 and settings.remote not in encrypted:
        raise GitmemError(f"Several remotes are encrypted. Run `gitmem config get {keys.SETTING} URL`.")
    url = absolute(url) if url else next(iter(encrypted), None)
    if url is None:
        raise GitmemError("No remote is encrypted. `gitmem init --remote URL --encrypt` sets one up.")
    if key := keys.load(home, url):
        return key.text
    raise GitmemError(
        f"This machine has no key for {without_credentials(url)}. Ask on one that syncs with it."
    )
