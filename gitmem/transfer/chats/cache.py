"""Remembers what each file held and where it went, so that an unchanged file is not read again."""

import json
from dataclasses import asdict, fields
from pathlib import Path

from gitmem.model import digest
from gitmem.store import layout
from gitmem.store.cache import Cache
from gitmem.transfer.chats import sources
from gitmem.transfer.chats.sources import Account
from gitmem.transfer.destination import Destination

# The comment makes the cache start afresh when an account gains a field.
_SCHEMA = f"""
CREATE TABLE files (file TEXT PRIMARY KEY, signature TEXT,
    contents TEXT /* {" ".join(known.name for known in fields(Account))} */);
CREATE TABLE taken (account TEXT PRIMARY KEY, version TEXT, branches TEXT);
"""


class ImportCache:
    """The database cache/imported.db. It holds none of a chat's words, and may be deleted at any time."""

    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._store = destination.store
        self._cache = Cache(self._store.home.cache / "imported.db", _SCHEMA)

    def accounts_in(self, file: Path) -> tuple[list[Account], list[str]]:
        """Returns `sources.accounts_in(file)`, from the cache if the file is unchanged."""
        name, signature = digest(str(file), length=20), sources.signature(file)
        if known := self._one("SELECT contents FROM files WHERE file = ? AND signature = ?", name, signature):
            accounts, damage = json.loads(known)
            return [Account(**account) for account in accounts], damage
        accounts, damage = sources.accounts_in(file)
        contents = json.dumps([list(map(asdict, accounts)), damage])
        if not any(
            self._destination.erased.has_chat(account.chat) for account in accounts
        ):  # a purge must leave no trace here
            self._one("REPLACE INTO files VALUES (?, ?, ?)", name, signature, contents)
        return accounts, damage

    def is_imported(self, file: Path, account: Account, branch: str) -> bool:
        """Whether this version was imported, and its note is still there: the store may have been set back."""
        query = "SELECT branches FROM taken WHERE account = ? AND version = ?"
        noted = self._one(query, _name(file, account, branch), account.version)
        return any(self.has_note(where, account.chat) for where in noted.split())

    def set_imported(self, file: Path, account: Account, branch: str, noted_in: list[str]) -> None:
        """Records an import that was meant for `branch` and left notes in the branches `noted_in`."""
        name = _name(file, account, branch)
        self._one("REPLACE INTO taken VALUES (?, ?, ?)", name, account.version, " ".join(noted_in))

    def has_note(self, branch: str, chat: str) -> bool:
        return bool(self._store.catalog.files(branch, ("note", layout.note_key(chat))))

    def close(self) -> None:
        self._cache.close()

    def _one(self, query: str, *values: str) -> str:
        row = self._cache.use(lambda db: db.execute(query, values).fetchone())
        return str(row[0]) if row else ""


def _name(file: Path, account: Account, branch: str) -> str:
    return digest(str(file), account.chat, branch, length=20)
