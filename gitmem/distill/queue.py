"""The queue of turns that a second, slower distiller has yet to read. That is the configured model, if any.

It holds keys and times, and no words of a chat. Whoever changes it holds the store's lock.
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
    """One chat in the queue, with the keys of its unread turns."""

    branch: str
    chat: str
    backlog: bool  # imported or distilled again: it gives way to today's chats
    turns: list[str] = field(default_factory=list)
    said: str = ""  # its last prompt's time
    touched: float = 0  # when a turn was last added
    over: bool = False  # closed, or left for a newer chat
    failures: int = 0
    retry_at: float = 0

    def is_due(self, pause: int) -> bool:
        """Whether the chat has ended or been quiet for `pause` seconds, and no retry is being waited for."""
        now = time.time()
        return (self.over or abs(now - self.touched) >= pause) and now >= self.retry_at


def waiting(home: Home) -> list[Waiting]:
    """Return the queue, oldest chat first, so that a later decision is read with the earlier one in sight."""
    found = [Waiting(**entry) for entry in state.MODEL_QUEUE.read(home).get("chats", [])]
    return sorted(found, key=lambda entry: (entry.failures, entry.backlog, entry.said, entry.chat))


def is_empty(home: Home) -> bool:
    return not state.MODEL_QUEUE.exists(home)


def add(home: Home, branch: str, note: Note, changed: set[str], live: bool) -> None:
    """Queue the `changed` turns of a note."""
    turns = [turn for turn in note.visible_turns if turn.prompt]  # a subagent's note has no prompt
    keys = [turn.key for turn in turns if turn.key in changed and not turn.is_tidying]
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
    """Record that these chats were closed, so that no pause is waited for."""
    if chats and not is_empty(home):
        with _changing(home) as entries:
            for entry in entries.values():
                entry.over |= entry.chat in chats


def drop(home: Home, chats: set[str]) -> None:
    """Remove all that is known of these chats, as when they are purged."""
    with _changing(home) as entries:
        for key in [key for key in entries if key[1] in chats]:
            del entries[key]
    for chat in chats:
        state.MODEL_READ.file(chat).remove(home)


def mark_done(home: Home, done: Waiting, keys: Iterable[str]) -> None:
    """Take these turns of a chat off the queue."""
    finished = set(keys)
    with _changing(home) as entries:
        if entry := entries.get((done.branch, done.chat)):
            entry.turns = [key for key in entry.turns if key not in finished]
            entry.failures, entry.retry_at = 0, 0


def postpone(home: Home, failed: Waiting, seconds: float) -> None:
    """Count a failure to read a chat, and put off the next try."""
    with _changing(home) as entries:
        if entry := entries.get((failed.branch, failed.chat)):
            entry.failures, entry.retry_at = entry.failures + 1, time.time() + seconds


def already_read(home: Home, chat: str) -> dict[str, str]:
    """Return, by turn key, a digest of each turn as it was sent and of who read it."""
    return state.MODEL_READ.file(chat).read(home)


def record_read(home: Home, chat: str, digests: dict[str, str]) -> None:
    """Record which turns were read, so that they are not sent again unchanged."""
    state.MODEL_READ.file(chat).write(home, already_read(home, chat) | digests)


@contextmanager
def _changing(home: Home) -> Iterator[dict[tuple[str, str], Waiting]]:
    entries = {(entry.branch, entry.chat): entry for entry in waiting(home)}
    yield entries
    if left := [asdict(entry) for entry in entries.values() if entry.turns]:
        state.MODEL_QUEUE.write(home, {"chats": left})
    else:
        state.MODEL_QUEUE.remove(home)
