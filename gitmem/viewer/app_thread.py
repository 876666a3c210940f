"""Runs all work on the store in one thread, since SQLite connections and file locks belong to one."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

from gitmem.app.core import App, LazyApp
from gitmem.home import Home

T = TypeVar("T")


class AppThread:
    """A queue of jobs and the thread that does them. The thread is a daemon, so Ctrl-C waits for no lock."""

    def __init__(self, home: Home) -> None:
        self._app = LazyApp(home)
        self._jobs: SimpleQueue[tuple[Callable[[App], Any], Future[Any]]] = SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    async def run(self, job: Callable[[App], T]) -> T:
        """Do a job on the store's thread, and return its result."""
        done: Future[T] = Future()
        self._jobs.put((job, done))
        return await asyncio.wrap_future(done)

    def _work(self) -> None:
        while True:
            job, done = self._jobs.get()
            if done.set_running_or_notify_cancel():
                try:
                    done.set_result(job(self._app.get()))
                except Exception as error:  # raised again where it is awaited
                    done.set_exception(error)
