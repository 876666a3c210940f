"""Drops old chat notes from a memory branch's head. Memories stay, and so does history."""

from datetime import UTC, datetime, timedelta

from gitmem.model import Note, stamp
from gitmem.project.projects import Project
from gitmem.store import layout
from gitmem.store.future_times import horizon
from gitmem.store.merge_by_hand import deleted
from gitmem.store.note_file import Heading
from gitmem.store.store import Draft, Store
from gitmem.text import count


def cutoff(keep_days: int) -> str:
    """Return the time `keep_days` ago, as a stored time."""
    return stamp(datetime.now(UTC) - timedelta(days=keep_days))


def old_chats(store: Store, project: Project, before: str) -> list[str]:
    """List the chats whose last turn came before a time. A hand-written note with no date is never old."""
    started = [chat for chat in store.catalog.chats(project.branch) if "" < chat.started < before]
    return [
        each.chat for each in started if _is_old(store.catalog.note(project.branch, each.chat), each, before)
    ]


def drop(store: Store, project: Project, chats: list[str], before: str) -> tuple[str | None, int]:
    """Drop these chats, except any that has gone on since it was chosen. Returns the commit, and how many went."""
    draft, dropped = Draft(store, project.branch), 0
    headings = {heading.chat: heading for heading in store.catalog.chats(project.branch)}
    for chat in chats:
        if (note := store.catalog.note(project.branch, chat)) and _is_old(note, headings[chat], before):
            draft.put(deleted(note))
            dropped += 1
    return draft.commit(f"Clean up {count(dropped, 'chat')} from before {before[:10]}", "cleanup"), dropped


def _is_old(note: Note | None, heading: Heading, before: str) -> bool:
    if note is None or layout.stored_path(note) != note.path:
        return False
    latest = horizon()  # for a time in the future, the catalog has one that can be believed
    times = (turn.said if turn.said <= latest else heading.updated or heading.started for turn in note.turns)
    return "" < max(times, default="") < before
