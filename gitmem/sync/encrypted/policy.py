"""Which remotes may get readable memory. Once a machine encrypts any remote, only those that the user chose may."""

import shlex

from gitmem import secrets_store, state
from gitmem.config import Config
from gitmem.home import Home
from gitmem.model import digest
from gitmem.project.remote_url import without_credentials

KEY_PREFIX = "encryption-key-"
_MARKER = "gitmem-encrypts"  # a file in the memory repository, so that a copy of it is as careful


def encrypts(home: Home) -> bool:
    """Return whether this machine encrypts any remote. One sign is enough, so losing a file never turns it off."""
    signs = (state.ENCRYPTION.path(home), home.repository / _MARKER)
    return any(sign.exists() for sign in signs) or bool(secrets_store.names(home, KEY_PREFIX))


def allows_clear(home: Home, url: str, is_main: bool) -> bool:
    """Return whether readable memory may be pushed to this remote, in this role."""
    return not encrypts(home) or state.ENCRYPTION.read(home).get(_entry(url, is_main)) == "clear"


def record(home: Home, settings: Config, url: str, is_main: bool, encrypted: bool) -> None:
    """Save whether a remote is encrypted, before it enters the settings. The caller holds the sync lock."""
    if encrypted or encrypts(home):
        staying = [other for other in settings.remotes if other != url]
        roles = [(other, other == settings.remote) for other in staying]
        clear = [role for role in roles if allows_clear(home, *role) and not (is_main and role[1])]
        clear += [] if encrypted else [(url, is_main)]
        state.ENCRYPTION.write(home, {_entry(*role): "clear" for role in clear})
        (home.repository / _MARKER).touch()


def setup_command(url: str, pattern: str | None) -> str:
    """Return the command that sets this remote up, for errors to point to. The main remote has no pattern."""
    shown = shlex.quote(without_credentials(url))
    if pattern is None:
        return f"gitmem init --remote {shown}"
    return f"gitmem projects remote {shown} --for {shlex.quote(pattern)}"


def _entry(url: str, is_main: bool) -> str:
    return digest("main" if is_main else "project", without_credentials(url))
