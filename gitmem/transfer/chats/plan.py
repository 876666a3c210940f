"""Choosing which past chats to take in, and where. No memory changes here."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from gitmem.editors.folder_names import name_of
from gitmem.errors import FormatError, GitmemError
from gitmem.files import DamagedState
from gitmem.ledger import Ledger
from gitmem.model import stamp
from gitmem.project.projects import Project
from gitmem.transfer.chats import sources
from gitmem.transfer.chats.homes import Homes, KeptOut, Unplaced
from gitmem.transfer.chats.record import Record
from gitmem.transfer.chats.sources import DATABASE, Account, NoChat
from gitmem.transfer.destination import Destination
from gitmem.transfer.tally import fault_in

Progress = Callable[[list[Any], str], Iterable[Any]]
MOST_DAYS = 20_000


def quietly(items: list[Any], label: str) -> Iterable[Any]:
    return items


@dataclass
class PastChat:
    id: str
    accounts: list[tuple[Path, Account]]
    roots: list[Project] = field(default_factory=list)
    is_directed: bool = False  # the user chose its project

    @property
    def started(self) -> str:
        return min(account.started for _, account in self.accounts)

    @property
    def updated(self) -> str:
        return max(account.updated for _, account in self.accounts)


@dataclass
class Plan:
    chats: list[PastChat] = field(default_factory=list)  # oldest first
    unchanged: int = 0
    kept_out: int = 0
    left: int = 0  # by the number of days or the limit
    unplaced: dict[str, list[PastChat]] = field(default_factory=lambda: defaultdict(list))  # by the reason
    skipped: list[str] = field(default_factory=list)
    chatless: list[Path] = field(default_factory=list)  # the given paths that are no source of chats
    memory: list[Path] = field(
        default_factory=list
    )  # the given paths with another tool's memory or an export

    def narrow(self, days: int | None, limit: int | None = None) -> None:
        """To those last active within `days`, and then to the latest `limit`."""
        since = "" if days is None else stamp(datetime.now(UTC) - timedelta(days=min(days, MOST_DAYS)))
        recent = [chat for chat in self.chats if chat.updated >= since and days != 0]
        latest = sorted(recent, key=lambda chat: chat.updated, reverse=True)[:limit]
        self.left += len(self.chats) - len(latest)
        self.chats = sorted(latest, key=lambda chat: (chat.started, chat.id))

    def by_project(self) -> list[tuple[Project, list[PastChat]]]:
        """Most chats first."""
        groups: dict[str, list[PastChat]] = defaultdict(list)
        for chat in self.chats:
            groups[chat.roots[0].branch].append(chat)
        return [(chats[0].roots[0], chats) for chats in sorted(groups.values(), key=len, reverse=True)]


class Planner:
    def __init__(self, destination: Destination, progress: Progress = quietly) -> None:
        self._destination = destination
        self._progress = progress
        self._homes = Homes(destination)
        self._record = Record(destination)
        self._plan = Plan()
        self._accounts: list[tuple[Path, Account]] = []

    def for_this_machine(self, only: Project | None = None) -> Plan:
        for file in self._progress(sources.on_this_machine(), "Looking for chats"):
            self._survey(file, is_named=False)
        for chat in self._chats():
            self._place(chat, None, None, only)
        return self._finished()

    def for_paths(self, paths: list[Path], into: Project | None, otherwise: Project | None) -> Plan:
        """Everything goes `into` one project, or else a chat that names no folder goes to `otherwise`."""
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
        """Whether it is a source of chats."""
        try:
            accounts, damage = self._record.accounts_in(file)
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
        """Some subagents are marked in the database alone, and some only by the prompt that a chat gave them."""
        marked = {one.chat for _, one in self._accounts if one.is_subagent and one.kind == DATABASE}
        given = {prompt for _, one in self._accounts for prompt in one.delegated}
        marked |= {
            one.chat for _, one in self._accounts if one.opening in given and one.opening not in one.delegated
        }
        groups: dict[str, dict[Path, Account]] = defaultdict(dict)
        for file, account in sorted(self._accounts, key=lambda pair: (pair[1].kind, pair[1].updated)):
            if not account.is_subagent and account.chat not in marked:
                groups[account.chat][file] = account
        return [PastChat(chat, part) for chat, accounts in groups.items() for part in _by_folder(accounts)]

    def _place(
        self, chat: PastChat, into: Project | None, otherwise: Project | None, only: Project | None
    ) -> None:
        plan, own, reason = self._plan, [], "no folder is named"
        if self._destination.erased.has_chat(chat.id):
            plan.unchanged += 1
            return None
        try:
            own = self._homes.of(
                [one for _, one in chat.accounts], Ledger.load(self._destination.store.home, chat.id).roots
            )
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
        if all(self._record.is_imported(file, one, chat.roots[0].branch) for file, one in chat.accounts):
            plan.unchanged += 1
            return None
        return plan.chats.append(chat)

    def _finished(self) -> Plan:
        self._record.close()
        return self._plan


def _by_folder(accounts: dict[Path, Account]) -> list[list[tuple[Path, Account]]]:
    """Files that share a name but lie in two projects' folders must not end up in one project."""
    parts: dict[str, list[tuple[Path, Account]]] = defaultdict(list)
    for file, account in accounts.items():
        parts[account.folder_name or name_of(account.folder)].append((file, account))
    is_listed = any(account.kind == DATABASE and account.folder for account in accounts.values())
    return [list(accounts.items())] if is_listed or len(parts.keys() - {""}) < 2 else list(parts.values())
