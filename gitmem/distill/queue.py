"""The chats that the model has yet to read. It holds keys and times, and no words of a chat.

Whoever changes it holds the store's lock.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from gitmem import state
from gitmem.home import Home
from gitmem.model import Note


@dataclass
class Waiting:
    branch: str
    chat: str
    backlog: bool  # imported or distilled again: it gives way to today's chats
    turns: list[str] = field(default_factory=list)
    said: str = ""  # its last prompt's time
    touched: float = 0
    over: bool = False  # closed, or left for a newer chat
    failures: int = 0
    retry_at: float = 0

    def is_due(self, pause: int) -> bool:
        now = time.time()
        return (self.over or abs(now - self.touched) >= pause) and now >= self.retry_at


def waiting(home: Home) -> list[Waiting]:
    """Oldest first, so that a later decision is read with the earlier one in sight."""
    found = [Waiting(**entry) for entry in state.MODEL_QUEUE.read(home).get("chats", [])]
    return sorted(found, key=lambda entry: (entry.failures, entry.backlog, entry.said, entry.chat))


def is_empty(home: Home) -> bool:
    return not state.MODEL_QUEUE.path(home).exists()


def add(home: Home, branch: str, note: Note, changed: set[str], live: bool) -> None:
    turns = [turn for turn in note.visible_turns if turn.prompt]  # a subagent's note has no prompt
    keys = [turn.key for turn in turns if turn.key in changed]
    if not keys:
        return
    with _changing(home) as entries:
        for other in entries.values():
            # Only a chat begun later shows that the user moved on: two may run side by side.
            other.over |= live and other.chat != note.chat and other.said < note.started
        entry = entries.setdefault((branch, note.chat), Waiting(branch, note.chat, backlog=not live))
        entry.turns = list(dict.fromkeys([*entry.turns, *keys]))
        entry.said, entry.touched, entry.over = turns[-1].said, time.time(), not live
        entry.backlog &= not live


def end(home: Home, chats: set[str]) -> None:
    if chats and not is_empty(home):
        with _changing(home) as entries:
            for entry in entries.values():
                entry.over |= entry.chat in chats


def drop(home: Home, chats: set[str]) -> None:
    with _changing(home) as entries:
        for key in [key for key in entries if key[1] in chats]:
            del entries[key]
    for chat in chats:
        state.MODEL_READ.file(chat).path(home).unlink(missing_ok=True)


def strike(home: Home, done: Waiting, keys: Iterable[str]) -> None:
    """These turns need no more reading."""
    struck = set(keys)
    with _changing(home) as entries:
        if entry := entries.get((done.branch, done.chat)):
            entry.turns = [key for key in entry.turns if key not in struck]
            entry.failures, entry.retry_at = 0, 0


def postpone(home: Home, failed: Waiting, seconds: float) -> None:
    with _changing(home) as entries:
        if entry := entries.get((failed.branch, failed.chat)):
            entry.failures, entry.retry_at = entry.failures + 1, time.time() + seconds


def already_read(home: Home, chat: str) -> dict[str, str]:
    """Turn key: a digest of the turn as it was sent, and of who read it."""
    return state.MODEL_READ.file(chat).read(home)


def note_read(home: Home, chat: str, digests: dict[str, str]) -> None:
    state.MODEL_READ.file(chat).write(home, already_read(home, chat) | digests)


@contextmanager
def _changing(home: Home) -> Iterator[dict[tuple[str, str], Waiting]]:
    entries = {(entry.branch, entry.chat): entry for entry in waiting(home)}
    yield entries
    if left := [asdict(entry) for entry in entries.values() if entry.turns]:
        state.MODEL_QUEUE.write(home, {"chats": left})
    else:
        state.MODEL_QUEUE.path(home).unlink(missing_ok=True)
