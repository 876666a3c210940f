"""Ending a child process together with all that it started."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator

_EXTENDED_LIMITS = 9
_KILL_ON_JOB_CLOSE = 0x2000
_SET_QUOTA_AND_TERMINATE = 0x0101


def stop_tree(pid: int) -> None:
    """Kill a process and its descendants. Helpers such as ssh or an agent's servers would outlive it otherwise."""
    import psutil

    with contextlib.suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (*parent.children(recursive=True), parent):
            with contextlib.suppress(psutil.Error):
                process.kill()


def stop_orphans(pid: int) -> None:
    """Kill what a child that led its own session has left running. Only their process group leads to them."""
    if sys.platform != "win32":
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


@contextlib.contextmanager
def ending_with_us(pid: int) -> Iterator[None]:
    """If this process is killed inside the block, by any signal, `pid` and all that it started end too.

    Outside Windows, what it started is found through its process group, which it must lead.
    """
    with _job(pid) if sys.platform == "win32" else _watchdog(pid):
        yield


@contextlib.contextmanager
def _watchdog(pid: int) -> Iterator[None]:
    """Start a shell that waits for a line from us, and kills `pid` if the pipe closes without one."""
    script = 'read -r line || kill -s KILL -- "-$0" || kill -s KILL "$0"'
    watchdog = subprocess.Popen(
        ["/bin/sh", "-c", script, str(pid)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # so that a signal to our whole group spares it
    )
    try:
        yield
    finally:
        watchdog.communicate(b"\n")


@contextlib.contextmanager
def _job(pid: int) -> Iterator[None]:
    """Put `pid` in a Windows job, whose processes end when its last handle closes, as ours does when we die."""
    if sys.platform == "win32":
        import ctypes
        from ctypes import wintypes

        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = wintypes.HANDLE
        job = wintypes.HANDLE(kernel.CreateJobObjectW(None, None))

        def set_limits(flags: int) -> None:
            # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, as 32-bit words. The fifth is LimitFlags.
            limits = (wintypes.DWORD * (36 if sys.maxsize > 2**32 else 28))(0, 0, 0, 0, flags)
            kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits))

        set_limits(_KILL_ON_JOB_CLOSE)
        process = wintypes.HANDLE(kernel.OpenProcess(_SET_QUOTA_AND_TERMINATE, False, pid))
        kernel.AssignProcessToJobObject(job, process)  # it fails if the process has already ended
        kernel.CloseHandle(process)
        try:
            yield
        finally:
            set_limits(0)
            kernel.CloseHandle(job)
    else:  # never called there; the test of the platform lets mypy pass over the Windows calls
        yield
