"""The detached process that a hook starts: distill, rewrite the rules files, sync, ask the model, and end."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.home import Busy, Home

SECONDS_BETWEEN_SYNCS = 3


def main(home: Home) -> None:
    if home.state.exists():
        os.chdir(home.path)
        if _in_turn(home, "store", "working", _distill):
            _in_turn(home, "sync", "syncing", _sync)
            _ask_model_if_due(home)


def _ask_model_if_due(home: Home) -> None:
    """Last, so that a slow model delays nothing. Its queue outlasts a killed worker, so it needs no marker."""
    from gitmem.distill.model import queue

    if not queue.is_empty(home):
        _in_turn(home, "model", None, _model)


def _in_turn(home: Home, lock: str, marker: str | None, work: Callable[[Home], None]) -> bool:
    """One worker works and at most one waits, for it will see all that those behind it came for.

    The rest end before they have imported anything heavy. That is how bursts coalesce.
    """
    with ExitStack() as held:
        try:
            with home.lock(f"{lock}-queue", wait=0):
                held.enter_context(home.lock(lock))
                if lock == "sync":
                    _let_burst_pass(home)
        except Busy:
            return False
        if not home.state.exists():  # the store was deleted meanwhile
            return False
        asked = marker and _modified(home.state / marker)
        _reporting_failure(home, work)
        if marker and _modified(home.state / marker) == asked:  # else a later worker is on its way
            (home.state / marker).unlink(missing_ok=True)
    return True


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None


def _let_burst_pass(home: Home) -> None:
    last = home.state / "sync.json"
    if last.exists():
        time.sleep(max(0, SECONDS_BETWEEN_SYNCS - abs(time.time() - last.stat().st_mtime)))


def _reporting_failure(home: Home, work: Callable[[Home], None]) -> None:
    from gitmem import health

    area = work.__name__.lstrip("_") + " worker"
    home.make_folders()
    health.start_log(home)
    try:
        work(home)
    except (GitmemError, OSError) as error:
        health.report(home, "worker", error)
    except Exception as bug:
        health.log.exception("The %s failed", area)
        health.report(home, "worker", f"The {area} failed with {type(bug).__name__}; see {home.log}.")


def _distill(home: Home) -> None:
    from gitmem import health
    from gitmem.core import Core
    from gitmem.distill.model import queue
    from gitmem.store.store import Store

    if not home.repository.exists():
        health.report(
            home, "store", f"{home.repository} was missing and was started afresh. Run `gitmem init`."
        )
    (home.state / "caught-up").touch()
    core = Core(Store.create(home))
    health.log.setLevel(core.store.config.log_level.upper())
    if core.store.config.remotes:
        (home.state / "syncing").touch()
    if not core.store.config.remote:
        core.store.start_global_branch()
    drain = core.drain(everything=False)
    queue.end(home, drain.ended)
    core.refresh()
    health.clear(home, "worker")
    health.log.info("Made %d commits", sum(bool(result.commit) for result in drain.distilled))


def _sync(home: Home) -> None:
    from gitmem.core import Core
    from gitmem.store.store import Store

    try:
        if (home.state / "syncing").exists():
            Core(Store(home)).sync()
    except GitmemError:  # sync has recorded it, and the next worker tries again
        return


def _model(home: Home) -> None:
    from gitmem.distill.model import runner

    runner.run(home, everything=False)


if __name__ == "__main__":
    main(Home(Path(sys.argv[1])))
