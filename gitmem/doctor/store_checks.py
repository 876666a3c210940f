"""Checks of the store's folder: the settings, the repository, the state files and the spool."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from gitmem import config, health, state
from gitmem.capture import pause, set_aside
from gitmem.capture import spool as events
from gitmem.dates import local
from gitmem.doctor.editor_checks import registered
from gitmem.doctor.findings import CannotCheck, Installation, Result, ok, problem
from gitmem.editors import registry
from gitmem.errors import GitmemError
from gitmem.git import ask
from gitmem.home import Home
from gitmem.store.repo import SUSPECT, Repo
from gitmem.text import count, shorten

LEAST_FREE_BYTES = 5 << 20


def settings(here: Installation) -> Iterator[Result]:
    config.load(here.home)
    yield ok("The settings can be read.")


def suspected_damage(here: Installation) -> Iterator[Result]:
    """Reports damage that another command has met and noted."""
    if (here.home.repository / SUSPECT).exists():
        yield problem(f"{here.home.repository} is damaged.", "Run `gitmem doctor --fix`.")


def repository(here: Installation) -> Iterator[Result]:
    """Runs `git fsck`, and looks at permissions and stale locks."""
    from gitmem.repair import recover

    home = here.home
    if not home.repository.exists():
        was_set_up = home.config.exists()
        yield problem(
            f"There is no memory in {home.path}.",
            "Run `gitmem init`.",
            partial(_start_afresh, here) if was_set_up else None,
        )
        return
    if sys.platform != "win32" and stat.S_IMODE(home.path.stat().st_mode) & 0o077:
        yield problem(f"Other users can read {home.path}.", fix=home.make_folders)
    fsck = ("--git-dir=.", "fsck", "--no-dangling", "--no-progress")
    if recover.looks_damaged(home.repository) or ask(home.repository, *fsck, timeout=900) is None:
        advice = "Run `gitmem doctor --fix`, which saves all that can be read and names the rest."
        yield problem(f"{home.repository} is damaged.", advice, partial(recover.mend_repository, home))
        return
    with home.lock("store"):  # with it held, no lock on a branch can be a live one
        stale = list(home.repository.glob("refs/heads/**/*.lock"))
    if stale:
        yield problem(
            f"A killed process left {count(len(stale), 'lock')}.", fix=partial(_unlock, home, stale)
        )
    branches = count(len(Repo(home.repository).heads()), "branch", "branches")
    yield ok(f"{home.repository} passes `git fsck`, with {branches}.")


def _start_afresh(here: Installation) -> None:
    from gitmem.app import setup

    setup.open_or_create(here.home, None, allow_public=False, interactive=False).sync()


def _unlock(home: Home, locks: list[Path]) -> None:
    with home.lock("store"):
        for lock in locks:
            lock.unlink(missing_ok=True)


def state_files(here: Installation) -> Iterator[Result]:
    home = here.home
    if damaged := [file for file in state.json_files(home) if file.is_damaged(home)]:
        named = ", ".join(f"state/{file.name}" for file in damaged[:5])
        yield problem(
            f"{count(len(damaged), 'file is', 'files are')} damaged: {named}.",
            fix=partial(_repair_state, home, damaged),
        )
    else:
        yield ok("This machine's records can be read.")


def _repair_state(home: Home, damaged: list[state.JsonFile]) -> None:
    """Restores each file from its spare copy, or else drops it."""
    from gitmem.ledger import Ledger
    from gitmem.repair import recover

    with home.lock("store"):
        recover.recover(home)
        pause.intervals(home)
        for file in (file for file in damaged if file.is_damaged(home)):
            try:
                spare = file.read(home)
            except state.DamagedState:  # a ledger: the other files that guard privacy were repaired above
                spare = vars(Ledger(lost=True))
            if spare:
                file.write(home, spare)
            else:
                file.remove(home)


def stalled_events(here: Installation) -> Iterator[Result]:
    """Reports a worker that cannot load, and turns that ended long ago but were never taken.

    A long turn's events are old too, so only the event that ends or starts a turn counts.
    """
    home, waiting = here.home, events.waiting(here.home)
    failing = {failure.area.partition(" ")[0] for failure in health.problems(home)}
    printed = b""
    with suppress(FileNotFoundError):
        printed = state.START_ERRORS.path(home).read_bytes()
    errors = [line for line in printed.decode(errors="replace").splitlines() if "error" in line.lower()]
    if errors:
        message = (
            f"The worker that the hooks start cannot load, so chats are not saved: {shorten(errors[-1], 200)}"
        )
        yield problem(f"{message.rstrip('.')}.", fix=partial(_use_this_gitmem, here))
    elif "capture" not in failing and any(
        event.event in events.BOUNDARIES and events.is_abandoned(event) for event in waiting
    ):
        message = f"{count(len(waiting), 'event')} waiting, and no worker has taken them."
        yield problem(message, fix=partial(drain, here))


def _use_this_gitmem(here: Installation) -> None:
    """Registers this gitmem, which does load. If the hooks still fail, the next worker records it again."""
    for editor in registry.present():
        for scope in registered(here, editor):
            editor.installer.install(here.home.path, scope)
    drain(here)
    state.START_ERRORS.path(here.home).write_bytes(b"")


def drain(here: Installation) -> None:
    with here.app.changing():
        failures = here.app.drain().failures
    if failures:
        raise GitmemError(failures[0])


def run_upkeep(here: Installation) -> None:
    from gitmem.app import upkeep
    from gitmem.store import packing

    with here.home.lock("pack"):
        packing.remove_leftovers(here.home.repository)
        upkeep.keep_up(here.app)


def spool(here: Installation) -> Iterator[Result]:
    """Writes to the spool as a hook would, and says what is waiting in it."""
    home = here.home
    if not home.path.exists():
        raise CannotCheck("It needs the store.")
    try:
        with tempfile.TemporaryFile(dir=home.spool) as probe:
            os.write(probe.fileno(), b"{}")
    except OSError as error:
        advice = "Free some space if the disk is full, then run `gitmem doctor --fix`."
        yield problem(f"Hooks cannot write to {home.spool}: {error.strerror}.", advice, home.make_folders)
        return
    if shutil.disk_usage(home.spool).free < LEAST_FREE_BYTES:
        yield problem(f"The disk that holds {home.path} is nearly full.", "Free some space.")
    waiting = events.waiting(home)
    last = health.last_captured(home)
    notes = [
        f"Hooks can write to it; {count(len(waiting), 'event')} waiting.",
        f"A chat was last captured {local(last)}." if last else "No chat has been captured yet.",
        f"{count(unread, 'event')} set unread in {set_aside.folder(home)}."
        if (unread := set_aside.count(home))
        else "",
        "Capture is paused until you run `gitmem resume`." if pause.is_paused(home) else "",
    ]
    yield ok(" ".join(filter(None, notes)))
