"""Imports the chats of a plan with one commit each, so that it can stop anywhere and be repeated."""

import time
from contextlib import closing

from gitmem import health
from gitmem.capture import pause
from gitmem.capture.chat import Chat, chat_id
from gitmem.distill.chat import Distilled
from gitmem.editors.events import Transcript
from gitmem.errors import FormatError
from gitmem.ledger import Ledger
from gitmem.project.projects import Project, Projects
from gitmem.store.batch_flush import flushing_together
from gitmem.transfer.chats import sources
from gitmem.transfer.chats.cache import ImportCache
from gitmem.transfer.chats.plan import PastChat, Plan, Progress
from gitmem.transfer.chats.sources import DATABASE, TRANSCRIPT
from gitmem.transfer.destination import Destination
from gitmem.transfer.tally import Tally, fault_in

_SECONDS_BETWEEN_BREAKS = 1
_BREAK_SECONDS = 0.025  # longer than the lock is polled


def import_chats(destination: Destination, plan: Plan, progress: Progress) -> Tally:
    """Imports every chat of a plan, oldest first."""
    tally = Tally("past chats", destination.dry_run, skipped=list(plan.skipped))
    if destination.dry_run:
        tally.read = len(plan.chats)
        return tally
    rested = time.monotonic()
    with closing(ImportCache(destination)) as cache, flushing_together(destination.store.repo):
        for chat in progress(plan.chats, "Importing"):
            _import_chat(destination, cache, chat, tally)
            if time.monotonic() - rested > _SECONDS_BETWEEN_BREAKS:  # a live chat's worker may be waiting
                time.sleep(_BREAK_SECONDS)
                rested = time.monotonic()
    return tally


def import_transcript(
    projects: Projects,
    roots: list[Project],
    transcript: Transcript,
    written: str,
    *,
    is_copy: bool = False,
    roaming: bool = False,
) -> tuple[list[Distilled], list[str]]:
    """Captures one transcript. Returns what was distilled, and the branches that have a note of the chat.

    `written` stands in for missing times. A copy is any file but the editor's own transcript: it may be out of
    date. With `roaming`, a turn may go to a project other than `roots` if it worked there.
    """
    name, home = chat_id(transcript.chat), projects.store.home
    times = [turn.said for turn in transcript.turns if turn.said]
    nearest = times[0] if times else ""
    for turn in transcript.turns:
        nearest = turn.said = turn.said or nearest
    with projects.store.lock():  # one chat at a time, so that live chats are not kept waiting
        ledger = Ledger.load(home, name)
        if not times and not ledger.order and any(a <= written <= b for a, b in pause.intervals(home)):
            raise FormatError("it was written while capture was paused")
        chat = Chat(projects, name, transcript.host, ledger, roots, roaming)
        chat.add_transcript(transcript, written, as_of=max(times, default=written) if is_copy else "")
        return chat.commit(), ledger.branches


def _import_chat(destination: Destination, cache: ImportCache, chat: PastChat, tally: Tally) -> None:
    home, roots = destination.store.home, list(map(destination.open, chat.roots))
    was_read = False
    for file, account in chat.accounts:
        if cache.is_imported(file, account, chat.roots[0].branch):
            continue
        try:
            transcript = sources.read(file, account)
            distilled, noted_in = import_transcript(
                destination.projects,
                roots,
                transcript,
                account.updated,
                is_copy=account.kind != TRANSCRIPT or was_read,
                roaming=not chat.is_directed,
            )
        except FormatError as fault:
            tally.skipped.append(fault_in(file, fault))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as bug:
            health.start_log(home)
            health.log.exception("Could not import a chat")
            tally.skipped.append(f"{file}: gitmem failed with {type(bug).__name__}; see {home.log}")
        else:
            tally.distilled += distilled
            cache.set_imported(file, account, chat.roots[0].branch, noted_in)
            if transcript.damaged_lines and account.kind == DATABASE:  # a file's were reported by the plan
                tally.skipped.append(f"{file}: {sources.damage_in(transcript, 'message')} of chat {chat.id}")
            was_read = was_read or bool(transcript.turns)
    tally.read += was_read
