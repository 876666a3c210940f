"""Deciding, as a remote is set up, whether it is encrypted and with which key."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from gitmem.config import Config
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.project.remote_url import without_credentials
from gitmem.store.store import Store
from gitmem.sync.encrypted import keys, policy, refusals
from gitmem.sync.encrypted.keys import Key
from gitmem.sync.encrypted.transport import EncryptedTransport
from gitmem.sync.git_command import GitCommand
from gitmem.sync.remote_checks import vet


@dataclass(frozen=True)
class Wish:
    """What the user asked for as to encryption, and the means to talk to them about keys."""

    encrypt: bool | None = None  # None leaves it to what the remote and this machine do already
    key: Key | None = None
    repair: bool = False
    ask_for_key: Callable[[], Key] | None = None
    show_new_key: Callable[[Key, str], None] | None = None  # with the command for another machine

    @property
    def is_stated(self) -> bool:
        return self.encrypt is not None or self.key is not None or self.repair


class Enrolment:
    """The setting up of one remote. `examine` looks at it and may refuse it; nothing is written before `keep`."""

    def __init__(
        self, home: Home, settings: Config, url: str, pattern: str | None, wish: Wish, command: GitCommand
    ) -> None:
        self._home, self._settings, self._url, self._wish, self._command = home, settings, url, wish, command
        self._is_main = pattern is None
        self._shown = without_credentials(url)
        self._setup = policy.setup_command(url, pattern)
        self._is_new = url != settings.remote if self._is_main else url not in settings.remotes
        self._was_clear = policy.allows_clear(home, url, self._is_main)
        self._variable = os.environ.get(keys.VARIABLE, "").strip()
        self._encrypted = not self._was_clear
        self._to_save: Key | None = None
        self._made = False

    def examine(self, allow_public: bool) -> None:
        """Decide whether the remote is encrypted, and with which key.

        1. It is encrypted already: a key that opens it is needed.
        2. Otherwise it is encrypted if the user says so, gives a key, or encrypts elsewhere on this machine.
        3. One that already holds readable memory is never encrypted, since that would hide nothing.
        """
        wish = self._wish
        if wish.encrypt is False and (wish.key or wish.repair):
            raise GitmemError("--no-encrypt goes with neither a key nor --repair.")
        if wish.repair and (self._is_new or self._was_clear or not self._home.repository.exists()):
            raise GitmemError(
                f"--repair mends an encrypted remote from a machine that syncs with it, and this one does not "
                f"with {self._shown}. Run it on one that does."
            )
        lacks_key = self._encrypted and not keys.location(self._home, self._url)
        if not (self._is_new or wish.is_stated or self._variable or lacks_key):
            return
        found = vet(self._url, self._command, allow_public or not self._is_new)
        if found.samples is not None:
            if wish.encrypt is False:
                raise GitmemError(f"{self._shown} is encrypted. For --no-encrypt, give an empty repository.")
            if found.in_clear:
                raise refusals.partly_clear(self._shown)
            self._encrypted, self._to_save = True, self._key_that_opens(found.samples)
            return
        implied = self._encrypted or bool(wish.key) or bool(self._variable and self._is_new)
        self._encrypted = implied if wish.encrypt is None else wish.encrypt
        if self._encrypted and found.in_clear:
            raise refusals.already_clear(self._shown)
        if self._encrypted:
            self._to_save = self._given()
            if not (self._to_save or keys.load(self._home, self._url)):
                self._to_save, self._made = Key.make(), True

    def keep(self, store: Store) -> None:
        """Save the decision and the key. Call it before the remote enters the settings, or a sync could be in clear."""
        if not (self._encrypted or policy.encrypts(self._home)):
            return
        with self._home.lock("sync"):
            policy.record(self._home, self._settings, self._url, self._is_main, self._encrypted)
            if self._to_save:
                keys.save(self._home, self._url, self._to_save)
                if self._made and self._wish.show_new_key:
                    self._wish.show_new_key(self._to_save, self._setup)
            if self._wish.repair:
                EncryptedTransport(store, self._url, self._command, self._setup).repair()

    def _given(self) -> Key | None:
        return self._wish.key or (Key(self._variable) if self._variable else None)

    def _key_that_opens(self, samples: list[bytes]) -> Key | None:
        """Find the key to an encrypted remote, or raise. Return None if it is the one already kept for it."""
        key = self._wish.key
        kept = None if key or (self._variable and self._is_new) else self._kept()
        if kept and kept.fit(samples) != "wrong":
            return None
        moved = (other for other in keys.all_kept(self._home) if other.fit(samples) == "right")
        key = self._given() or next(moved, None)
        if not key and self._wish.ask_for_key:
            key = self._wish.ask_for_key()
        if key and key.fit(samples) != "wrong":
            return key
        raise (refusals.wrong_key if key or kept else refusals.key_needed)(self._shown, self._setup)

    def _kept(self) -> Key | None:
        try:
            return keys.load(self._home, self._url)
        except GitmemError:
            if self._variable or self._wish.ask_for_key:  # the keyring may have lost it
                return None
            raise
