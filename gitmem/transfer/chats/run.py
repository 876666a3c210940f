"""Carrying out a plan, one commit for each chat, so that it can stop anywhere and be repeated."""

import time
from contextlib import closing

from gitmem import health
from gitmem.capture import importing
from gitmem.capture.importing import Imported
from gitmem.errors import FormatError
from gitmem.store.batch_flush import flushing_together
from gitmem.transfer.chats import sources
from gitmem.transfer.chats.plan import PastChat, Plan, Progress
from gitmem.transfer.chats.record import Record
from gitmem.transfer.chats.sources import DATABASE, TRANSCRIPT
from gitmem.transfer.destination import Destination
from gitmem.transfer.tally import Tally

_SECONDS_BETWEEN_BREAKS = 1
_BREAK_SECONDS = 0.025  # longer than the lock is polled


def import_chats(destination: Destination, plan: Plan, progress: Progress) -> Tally:
    tally = Tally("past chats", destination.dry_run, skipped=list(plan.skipped))
    if destination.dry_run:
        tally.read = len(plan.chats)
        return tally
    rested = time.monotonic()
    with closing(Record(destination)) as record, flushing_together(destination.store.repo):
        for chat in progress(plan.chats, "Importing"):
            _take(destination, record, chat, tally)
            if time.monotonic() - rested > _SECONDS_BETWEEN_BREAKS:  # a live chat's worker may be waiting
                time.sleep(_BREAK_SECONDS)
                rested = time.monotonic()
    return tally


def _take(destination: Destination, record: Record, chat: PastChat, tally: Tally) -> None:
    home, roots = destination.store.home, list(map(destination.open, chat.roots))
    outcome = Imported(distilled=tally.distilled)
    taken = False
    for file, account in chat.accounts:
        if record.is_taken(file, account, chat.roots[0].branch):
            continue
        try:
            read = sources.read(file, account)
            is_copy = account.kind != TRANSCRIPT or taken
            noted_in = importing.take(
                destination.projects,
                roots,
                read,
                account.updated,
                outcome,
                is_copy=is_copy,
                roaming=not chat.is_directed,
            )
        except FormatError as fault:
            tally.skipped.append(importing.fault_in(file, fault))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as bug:
            health.start_log(home)
            health.log.exception("Could not import a chat")
            tally.skipped.append(f"{file}: gitmem failed with {type(bug).__name__}; see {home.log}")
        else:
            record.set_taken(file, account, chat.roots[0].branch, noted_in)
            if read.damaged_lines and account.kind == DATABASE:  # a file's are found when it is surveyed
                tally.skipped.append(f"{file}: {importing.damage_in(read, 'message')} of chat {chat.id}")
            taken = taken or bool(read.turns)
    tally.read += taken
