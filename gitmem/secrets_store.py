"""Where gitmem keeps its own keys: in the system's keyring or, if there is none, in a file that only the user can
read.
"""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from gitmem.errors import GitmemError
from gitmem.files import write_atomically
from gitmem.home import Home

Location = Literal["keyring", "file"]

_SERVICE = "gitmem"
_SECONDS_TO_UNLOCK = 30


def save(home: Home, name: str, secret: str) -> Location:
    """Keep a secret, and return where it went."""

    def keep() -> str | None:
        import keyring

        keyring.set_password(_SERVICE, _account(home, name), secret)
        return keyring.get_password(_SERVICE, _account(home, name))  # the null back end drops it silently

    file, marker = _file(home, name), _marker(home, name)
    file.parent.mkdir(0o700, parents=True, exist_ok=True)
    if _from_keyring(keep) == secret:
        marker.touch(0o600)
        file.unlink(missing_ok=True)
        return "keyring"
    write_atomically(file, secret)
    marker.unlink(missing_ok=True)
    return "file"


def load(home: Home, name: str) -> str | None:
    """Return a secret, or None if there is none. A keyring that should have it and stays locked is an error."""

    def fetch() -> str | None:
        import keyring

        return keyring.get_password(_SERVICE, _account(home, name))

    place = location(home, name)
    if place != "keyring":
        return _file(home, name).read_text("utf-8-sig", "replace").strip() if place else None
    if secret := _from_keyring(fetch):
        return secret
    raise GitmemError(f"The system's keyring did not give {name}. Unlock the keyring, or set {name} again.")


def delete(home: Home, name: str) -> None:
    def remove() -> None:
        import keyring

        keyring.delete_password(_SERVICE, _account(home, name))

    if _marker(home, name).exists():
        _from_keyring(remove)
    for path in (_file(home, name), _marker(home, name)):
        path.unlink(missing_ok=True)


def location(home: Home, name: str) -> Location | None:
    """Return where a secret is kept, without opening the keyring, which is slow and may ask for a password."""
    return "file" if _file(home, name).exists() else "keyring" if _marker(home, name).exists() else None


def names(home: Home, prefix: str) -> list[str]:
    """Return the names of the secrets that begin with `prefix`, without opening the keyring."""
    found = (home.path / "secrets").glob(f"{prefix}*")
    return sorted({path.name.removesuffix(".in-keyring") for path in found})


def _file(home: Home, name: str) -> Path:
    return home.path / "secrets" / name


def _marker(home: Home, name: str) -> Path:
    return home.path / "secrets" / f"{name}.in-keyring"


def _account(home: Home, name: str) -> str:
    return f"{name} for {home.path}"


def _from_keyring(action: Callable[[], str | None]) -> str | None:
    """Run `action`. Return None if there is no keyring, or it fails, or it waits on a dialog that nobody answers."""
    answers: list[str | None] = []

    def attempt() -> None:
        try:
            answers.append(action())
        except Exception:  # each back end raises its own errors, some of them quoting the secret
            answers.append(None)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    thread.join(_SECONDS_TO_UNLOCK)
    return answers[0] if answers else None
