"""Starting the detached worker. Hooks import this, so it uses the standard library alone."""

import os
import sys

MARKERS = ("working", "syncing")
_NO_WINDOW = 0x08000000
_OWN_GROUP = 0x00000200


def start_worker(home: str) -> None:
    """A marker in state/ stands until the work is done, so that the next hook notices a killed worker."""
    state = os.path.join(home, "state")
    os.makedirs(state, 0o700, exist_ok=True)
    with open(os.path.join(state, "working"), "wb"):
        pass
    # -E -P: neither the editor's variables nor the project's folder may put modules on the path.
    command = [sys.executable, "-E", "-P", "-m", "gitmem.worker", home]
    if sys.platform == "linux":
        # Importing subprocess takes as long as the rest of the hook.
        quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1, 2)]
        try:
            os.posix_spawn(command[0], command, os.environ, file_actions=quiet, setsid=True)
            return
        except NotImplementedError:  # a Python built against an old C library
            pass
    import subprocess

    subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=_NO_WINDOW | _OWN_GROUP if sys.platform == "win32" else 0,
    )
