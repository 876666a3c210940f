"""The key of an encrypted remote: an age identity. Its public half is secret too, since with it one can write
memory.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Literal

from gitmem import secrets_store
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.model import digest
from gitmem.project.remote_url import normalised
from gitmem.sync.encrypted.policy import KEY_PREFIX

VARIABLE = "GITMEM_KEY"
SETTING = "encryption.key"


class Undecryptable(Exception):
    """A file is damaged, or was encrypted for another key."""

    def __init__(self, for_another_key: bool) -> None:
        self.for_another_key = for_another_key


class Key:
    """An encryption key, parsed from its text or from a file made by age-keygen. No error quotes it."""

    def __init__(self, text: str) -> None:

        import pyrage  # type: ignore[import-untyped]

        found = set(re.findall(r"(?m)^[^#\n]*?(AGE-SECRET-KEY-1[0-9A-Z]+)", text[: 1 << 16].upper()))
        if len(found) > 1:
            raise GitmemError("That holds several keys. Give only the one for this remote.")
        self.text: str = found.pop() if found else ""
        try:
            self._identity = pyrage.x25519.Identity.from_str(self.text)
        except pyrage.IdentityError:
            raise GitmemError(
                "That is not a whole key: one has 74 characters and starts with AGE-SECRET-KEY-1. "
                f"`gitmem config get {SETTING}` shows it on a machine that has it."
            ) from None

    @classmethod
    def make(cls) -> "Key":
        import pyrage

        return cls(str(pyrage.x25519.Identity.generate()))

    def encrypt(self, content: bytes) -> bytes:
        import pyrage

        return bytes(pyrage.encrypt(content, [self._identity.to_public()]))

    def decrypt(self, content: bytes) -> bytes:
        import pyrage

        try:
            return bytes(pyrage.decrypt(content, [self._identity]))
        except (pyrage.DecryptError, OSError) as error:  # the second is for damage past the header
            raise Undecryptable("no matching keys" in str(error).lower()) from None

    def fit(self, files: Iterable[bytes]) -> Literal["right", "wrong", "unknown"]:
        """Try the key on some files. One that opens proves it right, and a damaged one proves nothing."""
        wrong = False
        for content in files:
            try:
                self.decrypt(content)
                return "right"
            except Undecryptable as failure:
                wrong |= failure.for_another_key
        return "wrong" if wrong else "unknown"


def save(home: Home, url: str, key: Key) -> secrets_store.Location:
    return secrets_store.save(home, _name(home, url), key.text)


def location(home: Home, url: str) -> secrets_store.Location | None:
    return secrets_store.location(home, _name(home, url))


def load(home: Home, url: str) -> Key | None:
    """Return a remote's key, or None if it is missing or damaged. A locked keyring is an error."""
    try:
        return _load(home, _name(home, url))
    except GitmemError:
        raise GitmemError(
            "The system's keyring did not give the encryption key. Unlock the keyring, or give the key again "
            "with --key-file. Memory is safe on this machine."
        ) from None


def all_kept(home: Home) -> Iterator[Key]:
    """Yield every key that this machine has, since a remote that has moved is still opened by its old one."""
    for name in secrets_store.names(home, KEY_PREFIX):
        with suppress(GitmemError):
            yield from filter(None, [_load(home, name)])


def _load(home: Home, name: str) -> Key | None:
    text = secrets_store.load(home, name)
    try:
        return Key(text) if text else None
    except GitmemError:
        return None


def _name(home: Home, url: str) -> str:
    return KEY_PREFIX + digest(normalised(url, home.path))
