"""The detached process that a hook starts: distill, rewrite the rules files, sync, ask the model, pack, and end."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem.background import START_ERRORS
from gitmem.errors import GitmemError
from gitmem.home import Busy, Home

if TYPE_CHECKING:
    from gitmem.app.core import Core

SECONDS_BETWEEN_SYNCS = 3
STUCK_SECONDS = 55


def main(home: Home) -> None:
    if not home.state.exists():
        return
    os.chdir(home.path)
    with suppress(Busy, _StoreDeleted):
        is_usable = _catch_up(home)
        if _met_damage(home):  # the second round begins by mending it
            is_usable = _catch_up(home)
        _sync(home)
        if is_usable:
            _ask_model(home)  # late, so that a slow model delays nothing
            _keep_up(home)


class _StoreDeleted(Exception):
    pass


def _catch_up(home: Home) -> bool:
    """False if the store could not be used, or its events could not be read."""
    core = None
    with ExitStack() as marked:
        with _turn(home, "store"), _ending_if_stuck(home):
            _load(home)
            marked.enter_context(_unmarking(home, "working"))
            with _reporting(home, "capture"):
                core = _distill(home)
            if core:
                with _reporting(home, "worker", clear=True):
                    core.write_rules()
        if core:  # without the lock, so that one project's rules file never waits for another's index
            with _reporting(home, "purge", clear=True):
                if core.finish_purge():
                    core.write_rules()
            with _reporting(home, "index"):
                core.update_indexes()
                core.update_knowledge()
    return core is not None


def _load(home: Home) -> None:
    """Imports what capture needs. If that fails, the worker dies, and its last words tell the hook so."""

    errors = home.state / START_ERRORS
    with suppress(OSError), open(os.devnull, "wb") as nowhere:
        if os.path.samestat(os.fstat(2), errors.stat()):
            os.dup2(nowhere.fileno(), 2)  # a later traceback could quote a chat
        os.truncate(errors, 0)


def _met_damage(home: Home) -> bool:
    from gitmem.store.repo import SUSPECT

    return (home.repository / SUSPECT).exists()


def _distill(home: Home) -> "Core":
    from gitmem import health
    from gitmem.app.core import Core
    from gitmem.distill import queue
    from gitmem.repair.recover import recover
    from gitmem.store.store import Store

    home.make_folders()
    health.start_log(home)
    if not home.repository.exists():
        health.report(
            home, "store", f"{home.repository} was missing and was started afresh. Run `gitmem init`."
        )
    (home.state / "caught-up").touch()
    recover(home)
    core = Core(Store.create(home))
    core.store.repo.check_heads()
    health.log.setLevel(core.store.config.log_level.upper())
    if core.store.config.remotes:
        (home.state / "syncing").touch()
    if not core.store.config.remote:
        core.store.start_global_branch()
    drain = core.drain(everything=False)
    queue.end(home, drain.ended)
    health.log.info("Made %d commits", sum(bool(result.commit) for result in drain.distilled))
    return core


def _sync(home: Home) -> None:
    with _turn(home, "sync", _let_burst_pass), _unmarking(home, "syncing"), _reporting(home, "sync"):
        if (home.state / "syncing").exists():
            with suppress(GitmemError):  # sync has recorded it, and the next worker tries again
                _open(home).sync()


def _ask_model(home: Home) -> None:
    """Its queue outlasts a killed worker, so it needs no marker."""
    from gitmem.distill import queue

    if not queue.is_empty(home):
        with _turn(home, "model"), _reporting(home, "model", clear=True):
            from gitmem.app import model_queue

            model_queue.run(home, everything=False)


def _keep_up(home: Home) -> None:
    from gitmem.app.upkeep import keep_up

    if not home.repository.exists():
        return
    if sys.platform != "win32":
        os.nice(10)
    with home.lock("pack", wait=0), _reporting(home, "upkeep", clear=True):
        keep_up(_open(home))


def _open(home: Home) -> "Core":
    from gitmem.app.core import Core
    from gitmem.store.store import Store

    return Core(Store(home))


@contextmanager
def _turn(home: Home, lock: str, while_queued: Callable[[Home], object] = bool) -> Iterator[None]:
    """One worker works and at most one waits, for it will see all that those behind it came for.

    The rest end before they have imported anything heavy. That is how bursts coalesce.
    """
    with ExitStack() as held:
        _check_not_deleted(home)
        with home.lock(f"{lock}-queue", wait=0):
            held.enter_context(home.lock(lock))
            while_queued(home)
        _check_not_deleted(home)
        yield


def _check_not_deleted(home: Home) -> None:
    if not home.state.exists():
        raise _StoreDeleted


@contextmanager
def _unmarking(home: Home, marker: str) -> Iterator[None]:
    asked = _modified(home.state / marker)
    yield
    if _modified(home.state / marker) == asked:  # else a later worker is on its way
        (home.state / marker).unlink(missing_ok=True)


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return None


def _let_burst_pass(home: Home) -> None:
    last = home.state / "sync.json"
    if last.exists():
        time.sleep(max(0, SECONDS_BETWEEN_SYNCS - abs(time.time() - last.stat().st_mtime)))


@contextmanager
def _reporting(home: Home, area: str, clear: bool = False) -> Iterator[None]:
    """A failure is recorded under `area`, and the worker goes on. With `clear`, success ends that record."""
    from gitmem import health

    try:
        yield
    except Exception as error:
        if isinstance(error, GitmemError | OSError):
            told = health.explained(error)
        else:
            from gitmem.store.repo import UNREADABLE, note_damage

            if isinstance(error, UNREADABLE):
                note_damage(home.repository)
            health.log.exception("The worker failed")
            told = f"The worker failed with {type(error).__name__}; see {home.log}."
        health.report(home, area, told)
        from gitmem.rules.warning import warn_in_rules_files

        with suppress(GitmemError, OSError):
            warn_in_rules_files(home)
    else:
        if clear:
            health.clear(home, area)


@contextmanager
def _ending_if_stuck(home: Home) -> Iterator[None]:
    """A read from a dead network drive may never return, and all capture would wait behind this lock."""
    import threading

    done = threading.Event()

    def watch() -> None:
        worked, idle = time.process_time(), 0
        while not done.wait(1):
            worked, idle = time.process_time(), idle + 1 if time.process_time() - worked < 0.005 else 0
            if idle >= STUCK_SECONDS:
                from gitmem import health
                from gitmem.processes import stop_tree

                told = "The worker was stuck on a file and has ended. Check the disks of your projects."
                health.report(home, "capture", told)
                stop_tree(os.getpid())

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


if __name__ == "__main__":
    import faulthandler

    from gitmem.processes import ending_with_us

    faulthandler.enable()  # a library that crashes as it loads would else say nothing
    with ending_with_us(os.getpid()):
        main(Home(Path(sys.argv[1])))
