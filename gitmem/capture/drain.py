"""Emptying the spool. An event leaves it only after its commit exists, or when it is set aside."""

import os
import sqlite3
from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path

from gitmem import health
from gitmem.capture import set_aside, spool
from gitmem.capture.chat import Chat, chat_id
from gitmem.capture.oversize import LARGEST_EVENT
from gitmem.capture.roots import Held, Roots
from gitmem.capture.spool import Sightings, Spooled
from gitmem.distill.chat import Distilled
from gitmem.editors import registry
from gitmem.editors.events import Event
from gitmem.errors import FormatError, GitmemError
from gitmem.health import explained, log
from gitmem.ledger import Ledger
from gitmem.project.projects import Project, Projects
from gitmem.store.repo import GitError
from gitmem.text import count

BATCH_BYTES = 8 << 20
_SUSPECT_BYTES = 256 << 10  # a smaller event is not why memory ran out
_NOT_THE_EVENTS_FAULT = (GitmemError, OSError, MemoryError, sqlite3.OperationalError, GitError)


class Drain:
    """One pass over the spool, and what came of it. The caller holds the store's lock."""

    def __init__(self, projects: Projects) -> None:
        self.distilled: list[Distilled] = []
        self.ended: set[str] = set()  # the chats that were closed
        self.failures: list[str] = []
        self.cursors_folders: set[Path] = set()  # the roots of the events that came from Cursor
        self._projects = projects
        self._home = projects.store.home
        self._roots = Roots(projects)
        self._workspace_of: dict[Spooled, tuple[list[Path], Sightings]] = {}

    @property
    def projects_seen(self) -> list[Project]:
        """The projects whose checkouts the events came from. The caller gives each a rules file."""
        return self._roots.seen

    def run(self, everything: bool) -> None:
        """Commits the spooled events chat by chat. Without `everything`, a turn that is under way is left to wait."""
        spool.sweep(self._home)
        waiting = spool.waiting(self._home)
        held: Counter[str] = Counter()
        for chat, events in self._by_chat(waiting if everything else spool.due(waiting), everything).items():
            try:
                # The events of one batch share their projects, and whether capture was paused.
                for _, run in groupby(events, key=lambda event: (event.paused, self._workspace_of[event])):
                    for batch in _batches(list(run)):
                        self._take_or_set_aside(chat, batch)
            except Held as doubt:
                held[str(doubt)] += 1
            except _NOT_THE_EVENTS_FAULT as error:  # such as a full disk; the events wait for the next drain
                self.failures.append(explained(error))
        warnings = [
            f"Turns of {count(chats, 'chat')} are held on this machine: {why}" for why, chats in held.items()
        ]
        for area, problems in (("capture", self.failures[:1]), ("capture held", warnings)):
            if problems:
                health.report(self._home, area, " ".join(problems))
            else:
                health.clear(self._home, area)

    def _by_chat(self, events: list[Spooled], everything: bool) -> dict[str, list[Spooled]]:
        """Groups events by chat, and deals at once with those that belong to none."""
        chats: dict[str, list[Spooled]] = defaultdict(list)
        # With several roots, a turn's project is known only once it is over, so its events wait until then.
        # For each chat with such a turn, this is the position of the first event that must wait.
        undecided: dict[str, int] = {}
        workspace: dict[str, tuple[list[Path], Sightings]] = {}  # by chat, as last reported
        for spooled in events:
            try:
                event = _parse(spooled)
            except FormatError as fault:
                self._set_aside(spooled, str(fault))
                continue
            if self._is_our_own(spooled, event):
                spooled.remove(self._home)
                continue
            if registry.EDITORS[event.host or spooled.host].rules_path:
                self.cursors_folders.update(Path(os.path.realpath(root)) for root in event.roots)
            if event.kind in ("open", "unused"):
                self._roots.open(event.roots if event.kind == "open" else [])
                spooled.remove(self._home)
                continue
            chat = chat_id(event.chat)
            roots, sightings = workspace.get(chat, ([], {}))
            sightings = spooled.sightings(self._home) if spooled.event == spool.PROMPT else sightings
            self._workspace_of[spooled] = workspace[chat] = (event.roots or roots, sightings)
            if event.kind == "end" or spooled.paused or spool.is_abandoned(spooled):
                undecided.pop(chat, None)
            elif event.kind == "prompt" and len(event.roots) > 1 and not everything:
                undecided[chat] = len(chats[chat])
            chats[chat].append(spooled)
        return {chat: events[: undecided.get(chat)] for chat, events in chats.items()}

    def _is_our_own(self, spooled: Spooled, event: Event) -> bool:
        """Whether the event is from an agent that gitmem asked to distill, which runs the hooks too."""
        scratch = Path(os.path.realpath(self._home.path / "scratch"))
        folders = [*map(str, event.roots), *filter(None, [spooled.folder])]
        return any(Path(os.path.realpath(folder)).is_relative_to(scratch) for folder in folders)

    def _take_or_set_aside(self, chat: str, batch: list[Spooled]) -> None:
        """Commits a batch. If it hits a bug, it is halved until the one event at fault can be set aside."""
        try:
            try:
                return self._take(chat, batch, with_transcript=True)
            except MemoryError:
                log.warning("Ran out of memory, so the chat's transcript is left unread")
            self._take(chat, batch, with_transcript=False)
        except MemoryError:
            largest = max(batch, key=lambda spooled: spooled.path.stat().st_size)
            if largest.path.stat().st_size < _SUSPECT_BYTES:
                raise
            self._set_aside(largest, "it needs more memory than gitmem may use")
            if rest := [spooled for spooled in batch if spooled != largest]:
                self._take_or_set_aside(chat, rest)
        except _NOT_THE_EVENTS_FAULT:
            raise
        except Exception as bug:
            log.exception("Could not process %d events", len(batch))
            if len(batch) == 1:
                self._set_aside(batch[0], f"gitmem failed with {type(bug).__name__}; see the log")
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]) if len(batch) > 1 else ():
                self._take_or_set_aside(chat, half)

    def _set_aside(self, spooled: Spooled, reason: str) -> None:
        # What cannot be parsed may be from an ignored project.
        set_aside.put(self._home, spooled, reason, keep_words=not self._projects.store.config.ignore)

    def _take(self, chat_name: str, batch: list[Spooled], with_transcript: bool) -> None:
        """Commits a batch of one chat's events, and then removes them from the spool."""
        events = [(spooled, _parse(spooled)) for spooled in batch]
        ledger = Ledger.load(self._home, chat_name, even_if_lost=True)
        roots = [str(root) for _, event in events for root in event.roots]
        ledger.roots = list(dict.fromkeys(roots)) or ledger.roots
        projects = self._roots.of(list(map(Path, ledger.roots)), self._workspace_of[batch[0]][1], batch[0])
        host = events[0][1].host or batch[0].host
        chat = Chat(self._projects, chat_name, host, ledger, projects, roaming=True)
        for spooled, event in events:
            event.activity.said = spooled.time
            chat.add_event(event, spooled.path.name, spooled.paused)
            ledger.transcript = str(event.transcript or ledger.transcript)
        if (
            with_transcript
            and not ledger.lost
            and any(event.kind in ("end", "compact") for _, event in events)
        ):
            chat.read_transcript(batch[-1])
        self.distilled += chat.commit()
        if any(spooled.event == "sessionEnd" for spooled in batch):
            self.ended.add(chat_name)
        for spooled in batch:
            spooled.remove(self._home)


def _parse(spooled: Spooled) -> Event:
    try:
        folder, payload = spooled.read()
        return registry.read_payload(spooled.host, payload, folder).event(spooled.event)
    except RecursionError:
        raise FormatError("it is nested too deeply") from None
    except MemoryError:
        if spooled.path.stat().st_size < _SUSPECT_BYTES:
            raise
        raise FormatError("it needs more memory than gitmem may use") from None


def _batches(events: list[Spooled]) -> list[list[Spooled]]:
    """Splits events into batches of bounded size, so that a backlog is never all in memory."""
    batches: list[list[Spooled]] = [[]]
    size = 0
    for spooled in events:
        if size > BATCH_BYTES:
            batches.append([])
            size = 0
        batches[-1].append(spooled)
        size += min(spooled.path.stat().st_size, LARGEST_EVENT)
    return batches
