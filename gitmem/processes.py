"""Ending a child process together with all that it started."""

import contextlib
import os
import signal
import sys


def stop_tree(pid: int) -> None:
    """A program's helpers (ssh, git-remote-https, an agent's servers) would outlive it."""
    import psutil

    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (*parent.children(recursive=True), parent):
            with contextlib.suppress(psutil.Error):
                process.kill()


def stop_orphans(pid: int) -> None:
    """Of a child that was started in a new session. Once it has ended, only their group leads to them."""
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
