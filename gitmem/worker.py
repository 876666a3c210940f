"""The worker: the detached process that a hook starts. It does what is due, and ends.

Its stages, each under a lock of its own so that a slow one holds up no earlier one:

    store   commit the spooled events and rewrite the rules files; then, unlocked, update the indexes
    sync    fetch, merge and push
    model   distill with the user's language model, if there is one
    pack    pack the repository and embed new passages, at low priority

Bursts. Any number of workers may start at once, but for each lock only one works and one waits, as the holder of
`<lock>-queue`. Say that A is working when B and C start. B takes the queue lock and waits. C cannot, and ends at
once. Nothing is lost: C's event is in the spool already, and B reads the spool only after A has finished.

Kills. The system frees the locks of a killed process, so it takes a marker file in state/ to show that work is
undone. Whoever asks for a worker touches `working`, a worker touches `syncing` when a sync is due, and each is
removed after its stage. A hook or a command that finds a marker left over starts a new worker.

Imports are inside functions, so that a worker like C ends before it has loaded anything heavy.
"""

import gc
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from gitmem import patterns, state
from gitmem.errors import GitmemError
from gitmem.home import Busy, Home

if TYPE_CHECKING:
    from gitmem.app.core import App

SECONDS_BETWEEN_SYNCS = 3
STUCK_SECONDS = 55  # a little longer than any wait for a lock


def main(home: Home) -> None:
    if not home.state.exists():
        return
    os.chdir(home.path)  # Windows cannot delete a project's folder while it is a process's current one
    with patterns.cached_in(home.cache), suppress(Busy, _StoreDeleted):
        is_usable = _catch_up(home)
        if _met_damage(home):  # the second round begins by mending it
            is_usable = _catch_up(home)
        _sync(home)
        if is_usable:
            _ask_model(home)
            _keep_up(home)


class _StoreDeleted(Exception):
    """The user has deleted gitmem's folder meanwhile, and the worker must not make it again."""


def _catch_up(home: Home) -> bool:
    """Commits the spool, and updates the rules and indexes. Returns False if the events could not be committed."""
    app = None
    with ExitStack() as until_done:
        with _queued_lock(home, "store"), _ending_if_stuck(home):
            _load(home)
            # The marker outlasts the lock: it stands until the indexes are current too.
            until_done.enter_context(_clearing(home, state.WORKING))
            with _reporting(home, "capture"):
                app = _distill(home)
            if app:
                with _reporting(home, "worker", clear=True):
                    app.write_rules()
        if app:  # without the lock, so that one project's rules file never waits for another's index
            with _reporting(home, "purge", clear=True):
                if app.finish_purge():
                    app.write_rules()
            with _reporting(home, "index"):
                app.update_indexes()
                app.index_checkouts()
    return app is not None


def _load(home: Home) -> None:
    """Imports what capture needs, as a test of the installation.

    Until now stderr goes to state/start-errors. If an import fails, as after a Python upgrade, the traceback stays
    there and the hook warns the user. Otherwise the file is emptied.
    """
    import gitmem.app.core
    import gitmem.capture.drain  # noqa: F401

    gc.freeze()  # modules are never garbage, so no collection need look at them
    errors = state.START_ERRORS.path(home)
    with suppress(OSError), open(os.devnull, "wb") as nowhere:
        if os.path.samestat(os.fstat(2), errors.stat()):
            os.dup2(nowhere.fileno(), 2)  # a later traceback could quote a chat
        os.truncate(errors, 0)


def _met_damage(home: Home) -> bool:
    from gitmem.store.repo import SUSPECT

    return (home.repository / SUSPECT).exists()


def _distill(home: Home) -> "App":
    """Opens the store, mending or making it if need be, and commits the turns that are over."""
    from gitmem import health
    from gitmem.app.core import App
    from gitmem.distill import queue
    from gitmem.repair.recover import recover
    from gitmem.store.store import Store

    home.make_folders()
    health.start_log(home)
    if not home.repository.exists():
        health.report(
            home, "store", f"{home.repository} was missing and was started afresh. Run `gitmem init`."
        )
    state.CAUGHT_UP.touch(home)
    recover(home)
    app = App(Store.create(home))
    app.store.repo.check_heads()
    health.log.setLevel(app.store.config.log_level.upper())
    if app.store.config.remotes:
        state.SYNCING.touch(home)
    if not app.store.config.remote:
        app.store.start_global_branch()
    drain = app.drain(everything=False)
    queue.end(home, drain.ended)
    health.log.info("Made %d commits", sum(bool(result.commit) for result in drain.distilled))
    return app


def _sync(home: Home) -> None:
    with (
        _queued_lock(home, "sync", _wait_after_last_sync),
        _clearing(home, state.SYNCING),
        _reporting(home, "sync"),
    ):
        if state.SYNCING.exists(home):
            with suppress(GitmemError):  # sync has recorded it, and the next worker tries again
                _open(home).sync()


def _ask_model(home: Home) -> None:
    """Works through the chats that wait for the model. Their queue outlasts a kill, so it needs no marker."""
    from gitmem.distill import queue

    if not queue.is_empty(home):
        with _queued_lock(home, "model"), _reporting(home, "model", clear=True):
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


def _open(home: Home) -> "App":
    from gitmem.app.core import App
    from gitmem.store.store import Store

    return App(Store(home))


@contextmanager
def _queued_lock(home: Home, lock: str, delay: Callable[[Home], None] | None = None) -> Iterator[None]:
    """Waits for a lock and holds it. Raises `Busy` at once if another worker is already waiting for it.

    `delay` runs before the place in the queue is given up, so the workers that start meanwhile end.
    """
    with ExitStack() as held:
        _check_not_deleted(home)
        with home.lock(f"{lock}-queue", wait=0):
            held.enter_context(home.lock(lock))
            if delay:
                delay(home)
        _check_not_deleted(home)
        yield


def _check_not_deleted(home: Home) -> None:
    if not home.state.exists():
        raise _StoreDeleted


@contextmanager
def _clearing(home: Home, marker: state.Marker) -> Iterator[None]:
    """Removes a marker after the block. If it was touched meanwhile, it stands for newer work, and stays."""
    touched = marker.modified(home)
    yield
    if marker.modified(home) == touched:
        marker.remove(home)


def _wait_after_last_sync(home: Home) -> None:
    """Keeps syncs a few seconds apart, so that a burst of turns is pushed together."""
    last = state.LAST_SYNC.path(home)
    if last.exists():
        time.sleep(max(0, SECONDS_BETWEEN_SYNCS - abs(time.time() - last.stat().st_mtime)))


@contextmanager
def _reporting(home: Home, area: str, clear: bool = False) -> Iterator[None]:
    """Records a failure under `area`, and lets the worker go on. With `clear`, success ends that record."""
    from gitmem import health

    try:
        yield
    except Exception as error:
        if isinstance(error, GitmemError | OSError):
            message = health.explained(error)
        else:
            from gitmem.store.repo import UNREADABLE, note_damage

            if isinstance(error, UNREADABLE):
                note_damage(home.repository)
            health.log.exception("The worker failed")
            message = f"The worker failed with {type(error).__name__}; see {home.log}."
        health.report(home, area, message)
        from gitmem.rules.workspaces import warn_in_rules_files

        with suppress(GitmemError, OSError):
            warn_in_rules_files(home)
    else:
        if clear:
            health.clear(home, area)


@contextmanager
def _ending_if_stuck(home: Home) -> Iterator[None]:
    """Kills the worker if it uses no CPU for a long time inside the block.

    A read from a dead network drive may never return, and all capture would wait behind the store's lock.
    """
    import threading

    done = threading.Event()

    def watch() -> None:
        used, idle_seconds = time.process_time(), 0
        while not done.wait(1):
            before, used = used, time.process_time()
            idle_seconds = idle_seconds + 1 if used - before < 0.005 else 0
            if idle_seconds >= STUCK_SECONDS:
                from gitmem import health
                from gitmem.processes import stop_tree

                message = "The worker was stuck on a file and has ended. Check the disks of your projects."
                health.report(home, "capture", message)
                stop_tree(os.getpid())

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


if __name__ == "__main__":
    import faulthandler

    from gitmem.processes import ending_with_us

    faulthandler.enable()  # a library that crashes as it loads would otherwise say nothing
    gc.set_threshold(100_000)  # an ordinary turn makes too little garbage to be worth looking for
    os.environ["GITMEM_HOME"] = sys.argv[1]  # the embedding model is looked for there
    with ending_with_us(os.getpid()):  # if the worker is killed, so are git and ssh
        main(Home(Path(sys.argv[1])))
    # Python's own shutdown takes apart every module, which is a fifth of a turn's CPU time. All that must happen
    # is that the databases are closed, and collecting their owners does that.
    gc.collect()
    os._exit(0)
