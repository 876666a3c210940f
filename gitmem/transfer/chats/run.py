"""Carrying out a plan, one commit for each chat, so that it can stop anywhere and be repeated."""

import time
from contextlib import closing
from pathlib import Path

from gitmem import health
from gitmem.app.core import Core
from gitmem.background import start_worker
from gitmem.capture import importing
from gitmem.capture.importing import Imported
from gitmem.errors import FormatError
from gitmem.project.projects import Project
from gitmem.store.batch_flush import flushing_together
from gitmem.transfer.chats import sources
from gitmem.transfer.chats.plan import PastChat, Plan, Progress, quietly
from gitmem.transfer.chats.record import Record
from gitmem.transfer.chats.sources import DATABASE, TRANSCRIPT

_SECONDS_BETWEEN_BREAKS = 1
_BREAK_SECONDS = 0.025  # longer than the lock is polled


def run(core: Core, plan: Plan, progress: Progress = quietly) -> Imported:
    outcome = Imported(skipped=list(plan.skipped))
    visited: dict[Path | str, Project] = {}

    def visit(project: Project) -> Project:
        place = project.checkout.folder if project.checkout else project.branch
        if place not in visited:
            visited[place] = core.visit_for_writing(project)
        return visited[place]

    rested = time.monotonic()
    try:
        with closing(Record(core.store)) as record, flushing_together(core.store.repo):
            for chat in progress(plan.chats, "Importing"):
                _take(core, record, chat, list(map(visit, chat.roots)), outcome)
                if time.monotonic() - rested > _SECONDS_BETWEEN_BREAKS:  # a live chat's worker may be waiting
                    time.sleep(_BREAK_SECONDS)
                    rested = time.monotonic()
    except KeyboardInterrupt:
        start_worker(str(core.home.path))  # for the rules files and the index
        raise
    core.refresh()
    if outcome.distilled:
        start_worker(str(core.home.path))  # for the push and the vectors
    return outcome


def _take(core: Core, record: Record, chat: PastChat, roots: list[Project], outcome: Imported) -> None:
    taken = False
    for file, account in chat.accounts:
        if record.is_taken(file, account, chat.roots[0].branch):
            continue
        try:
            read = sources.read(file, account)
            is_copy = account.kind != TRANSCRIPT or taken
            noted_in = importing.take(
                core.projects,
                roots,
                read,
                account.updated,
                outcome,
                is_copy=is_copy,
                roaming=not chat.is_directed,
            )
        except FormatError as fault:
            outcome.skipped.append(importing.fault_in(file, fault))
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as bug:
            health.start_log(core.home)
            health.log.exception("Could not import a chat")
            outcome.skipped.append(f"{file}: gitmem failed with {type(bug).__name__}; see {core.home.log}")
        else:
            record.set_taken(file, account, chat.roots[0].branch, noted_in)
            if read.damaged_lines and account.kind == DATABASE:  # a file's are found when it is surveyed
                outcome.skipped.append(f"{file}: {importing.damage_in(read, 'message')} of chat {chat.id}")
            taken = taken or bool(read.turns)
    outcome.chats += taken
