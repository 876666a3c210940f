"""The store's folder: settings, repository, state and spool."""

import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from gitmem import config, health
from gitmem.app import setup
from gitmem.capture import pause, set_aside
from gitmem.capture import spool as events
from gitmem.dates import local
from gitmem.doctor import judgement
from gitmem.doctor.findings import CannotCheck, Finding, Patient, ok, problem
from gitmem.files import DamagedState, is_damaged_state, read_state, remove_state, write_state
from gitmem.git import ask
from gitmem.home import Home
from gitmem.ledger import Ledger
from gitmem.repair import recover
from gitmem.store.repo import Repo
from gitmem.text import count

LEAST_FREE_BYTES = 5 << 20


def settings(patient: Patient) -> Iterator[Finding]:
    config.load(patient.home)
    yield ok("The settings can be read.")


def repository(patient: Patient) -> Iterator[Finding]:
    home = patient.home
    if not home.repository.exists():
        was_set_up = home.config.exists()
        yield problem(
            f"There is no memory in {home.path}.",
            "Run `gitmem init`.",
            partial(_start_afresh, patient) if was_set_up else None,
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


def _start_afresh(patient: Patient) -> None:
    setup.open_or_create(patient.home, None, allow_public=False, interactive=False).sync()


def _unlock(home: Home, locks: list[Path]) -> None:
    with home.lock("store"):
        for lock in locks:
            lock.unlink(missing_ok=True)


def state(patient: Patient) -> Iterator[Finding]:
    home = patient.home
    files = [*home.state.rglob("*.json"), home.state / "paused"]
    if damaged := [file for file in files if is_damaged_state(file)]:
        named = ", ".join(file.relative_to(home.path).as_posix() for file in damaged[:5])
        yield problem(
            f"{count(len(damaged), 'file is', 'files are')} damaged: {named}.",
            fix=partial(_mend_state, home, damaged),
        )
    else:
        yield ok("This machine's records can be read.")


def _mend_state(home: Home, damaged: list[Path]) -> None:
    with home.lock("store"):
        recover.recover(home)
        pause.intervals(home)
        for file in filter(is_damaged_state, damaged):
            try:
                spare = read_state(file)
            except DamagedState:  # the other files that guard privacy were seen to above
                spare = vars(Ledger(lost=True))
            if spare:
                write_state(file, spare)
            else:
                remove_state(file)


def spool(patient: Patient) -> Iterator[Finding]:
    home = patient.home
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
    if failures := patient.recorded("capture"):
        yield from (problem(each.message, fix=partial(judgement.drain, patient)) for each in failures)
        return
    last = health.last_captured(home)
    notes = [
        f"Hooks can write to it; {count(len(waiting), 'event')} waiting.",
        f"A chat was last captured {local(last)}." if last else "No chat has been captured yet.",
        f"{count(aside, 'event')} set aside in {set_aside.folder(home)}."
        if (aside := set_aside.count(home))
        else "",
        "Capture is paused until you run `gitmem resume`." if pause.is_paused(home) else "",
    ]
    yield ok(" ".join(filter(None, notes)))


def background(patient: Patient) -> Iterator[Finding]:
    """The shared judgement puts in place of this whatever was recorded and belongs to no other check."""
    yield ok("Nothing else has failed in the background.")
