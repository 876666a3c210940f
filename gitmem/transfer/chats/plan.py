"""Chooses which past chats to import, and into which projects. No memory changes here."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from gitmem.editors.folder_names import name_of
from gitmem.errors import FormatError, GitmemError
from gitmem.ledger import Ledger
from gitmem.model import stamp
from gitmem.project.projects import Project
from gitmem.state import DamagedState
from gitmem.transfer.chats import sources
from gitmem.transfer.chats.cache import ImportCache
from gitmem.transfer.chats.sources import DATABASE, Account, NoChat
from gitmem.transfer.destination import Destination
from gitmem.transfer.project_match import KeptOut, Locator, Origin, Unplaced
from gitmem.transfer.tally import fault_in

# Wraps a list of work, with its label, in a progress bar.
Progress = Callable[[list[Any], str], Iterable[Any]]
MOST_DAYS = 20_000


def quietly(items: list[Any], label: str) -> Iterable[Any]:
    """A `Progress` that shows nothing."""
    return items


@dataclass
class PastChat:
    """One chat to import, with every file that holds it, the fullest first."""

    id: str
    accounts: list[tuple[Path, Account]]
    roots: list[Project] = field(default_factory=list)  # where it goes
    is_directed: bool = False  # the user chose its project

    @property
    def started(self) -> str:
        return min(account.started for _, account in self.accounts)

    @property
    def is_fork(self) -> bool:
        return any(account.is_fork for _, account in self.accounts)

    @property
    def updated(self) -> str:
        return max(account.updated for _, account in self.accounts)


@dataclass
class Plan:
    """What an import will take, and what it leaves out and why."""

    chats: list[PastChat] = field(default_factory=list)  # oldest first
    unchanged: int = 0  # imported before, or purged
    kept_out: int = 0
    left: int = 0  # left out by the number of days or the limit
    unplaced: dict[str, list[PastChat]] = field(default_factory=lambda: defaultdict(list))  # by the reason
    skipped: list[str] = field(default_factory=list)
    chatless: list[Path] = field(default_factory=list)  # the given paths that are no source of chats
    # The given paths with another tool's memory or an export.
    memory: list[Path] = field(default_factory=list)

    def narrow(self, days: int | None, limit: int | None = None) -> None:
        """Keeps the chats that were active within `days`, and of those the latest `limit`."""
        since = "" if days is None else stamp(datetime.now(UTC) - timedelta(days=min(days, MOST_DAYS)))
        recent = [chat for chat in self.chats if chat.updated >= since and days != 0]
        latest = sorted(recent, key=lambda chat: chat.updated, reverse=True)[:limit]
        self.left += len(self.chats) - len(latest)
        # A fork starts at the same time as its original, which must come first to keep the turns that they share.
        self.chats = sorted(latest, key=lambda chat: (chat.started, chat.is_fork, chat.id))

    def by_project(self) -> list[tuple[Project, list[PastChat]]]:
        """Groups the chats by project, the project with the most chats first."""
        groups: dict[str, list[PastChat]] = defaultdict(list)
        for chat in self.chats:
            groups[chat.roots[0].branch].append(chat)
        return [(chats[0].roots[0], chats) for chats in sorted(groups.values(), key=len, reverse=True)]


class Planner:
    """Makes one `Plan`: it surveys files, groups their contents by chat, and places each chat."""

    def __init__(self, destination: Destination, progress: Progress = quietly) -> None:
        self._destination = destination
        self._progress = progress
        self._locator = Locator(destination, destination.projects.at)
        self._cache = ImportCache(destination)
        self._plan = Plan()
        self._accounts: list[tuple[Path, Account]] = []

    def for_this_machine(self, only: Project | None = None) -> Plan:
        """Plans the chats that the editors have stored, or `only` those of one project."""
        for file in self._progress(sources.on_this_machine(), "Looking for chats"):
            self._survey(file, is_named=False)
        for chat in self._chats():
            self._place(chat, None, None, only)
        return self._finished()

    def for_paths(self, paths: list[Path], into: Project | None, otherwise: Project | None) -> Plan:
        """Plans the chats in files and folders.

        All go `into` one project if that is given. Otherwise each goes to its own, or to `otherwise` if it names
        none.
        """
        for path in paths:
            if not os.path.exists(path):
                raise GitmemError(f"There is no {path}. Give a chat or a folder of them, or no path at all.")
        for path in dict.fromkeys(paths):
            whole = Path(os.path.abspath(path))
            files = list(sources.files_in(whole)) if whole.is_dir() else [whole]
            found = [self._survey(file, file == whole) for file in self._progress(files, "Looking for chats")]
            self._plan.chatless += [] if any(found) else [path]
        for chat in self._chats():
            self._place(chat, into, otherwise, None)
        return self._finished()

    def _survey(self, file: Path, is_named: bool) -> bool:
        """Notes the chats in a file, and returns whether it is a source of chats."""
        try:
            accounts, damage = self._cache.accounts_in(file)
        except (FormatError, OSError) as fault:
            is_empty = isinstance(fault, NoChat) and not os.path.getsize(file)
            if not isinstance(fault, NoChat) or (
                sources.is_meant_as_chat(file) and not is_named and not is_empty
            ):
                self._plan.skipped.append(fault_in(file, fault))
            return False
        self._plan.skipped += [f"{file}: {fault}" for fault in damage]
        self._accounts += [(file, account) for account in accounts]
        return True

    def _chats(self) -> list[PastChat]:
        """Groups the surveyed accounts by chat, leaving out subagents.

        Some subagents are marked in the database alone, and some are known only by the prompt that a chat gave
        them.
        """
        subagents = {one.chat for _, one in self._accounts if one.is_subagent and one.kind == DATABASE}
        given = {prompt for _, one in self._accounts for prompt in one.delegated}
        subagents |= {
            one.chat for _, one in self._accounts if one.opening in given and one.opening not in one.delegated
        }
        groups: dict[str, dict[Path, Account]] = defaultdict(dict)
        for file, account in sorted(self._accounts, key=lambda pair: (pair[1].kind, pair[1].updated)):
            if not account.is_subagent and account.chat not in subagents:
                groups[account.chat][file] = account
        return [PastChat(chat, part) for chat, accounts in groups.items() for part in _by_folder(accounts)]

    def _place(
        self, chat: PastChat, into: Project | None, otherwise: Project | None, only: Project | None
    ) -> None:
        """Adds a chat to the plan with its projects, or counts it under the reason why it stays out."""
        plan, own, reason = self._plan, [], "no folder is named"
        if self._destination.erased.has_chat(chat.id):
            plan.unchanged += 1
            return None
        try:
            own = self._locator.locate_all(self._origins(chat))
        except DamagedState as damage:
            return plan.skipped.append(fault_in(chat.accounts[0][0], damage))
        except KeptOut:
            plan.kept_out += 1
            return None
        except Unplaced as unplaced:
            reason, otherwise = str(unplaced), None
        chat.roots = [into] if into else own or ([otherwise] if otherwise else [])
        if not own and any(map(self._destination.is_kept_out, chat.roots)):
            plan.kept_out += 1
            return None
        chat.is_directed = bool(into or not own)
        if not chat.roots:
            return plan.unplaced[reason].append(chat)
        if only and all(root.branch != only.branch for root in chat.roots):
            return None
        if all(self._cache.is_imported(file, one, chat.roots[0].branch) for file, one in chat.accounts):
            plan.unchanged += 1
            return None
        return plan.chats.append(chat)

    def _origins(self, chat: PastChat) -> list[Origin]:
        """Returns the chat's folders: as its hooks gave them, or else as the fullest file that has one does."""
        accounts = [account for _, account in chat.accounts]
        hooked = Ledger.load(self._destination.store.home, chat.id).roots
        folders = hooked or [account.folder for account in accounts if account.folder][:1]
        names = [account.folder_name for account in accounts if account.folder_name][:1]
        return [Origin(folder=folder) for folder in folders] or [Origin(workspace=name) for name in names]

    def _finished(self) -> Plan:
        self._cache.close()
        return self._plan


def _by_folder(accounts: dict[Path, Account]) -> list[list[tuple[Path, Account]]]:
    """Splits a chat's files by project folder, since files that merely share a name must not share a project."""
    parts: dict[str, list[tuple[Path, Account]]] = defaultdict(list)
    for file, account in accounts.items():
        parts[account.folder_name or name_of(account.folder)].append((file, account))
    is_listed = any(account.kind == DATABASE and account.folder for account in accounts.values())
    return [list(accounts.items())] if is_listed or len(parts.keys() - {""}) < 2 else list(parts.values())
