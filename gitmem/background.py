"""Starting the detached worker. Hooks import this, so it uses the standard library alone."""

import os
import sys

MARKERS = ("working", "syncing")
# In state/: what a worker printed before it had loaded. One that loads empties it, so any text means trouble.
START_ERRORS = "start-errors"
_MOST_ERROR_BYTES = 20_000
_NO_WINDOW = 0x08000000
_OWN_GROUP = 0x00000200


def start_worker(home: str) -> None:
    """A marker in state/ stands until the work is done, so that the next hook notices a killed worker."""
    state = os.path.join(home, "state")
    os.makedirs(state, 0o700, exist_ok=True)
    with open(os.path.join(state, "working"), "wb"):
        pass
    errors = os.open(os.path.join(state, START_ERRORS), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        if os.fstat(errors).st_size > _MOST_ERROR_BYTES:
            os.ftruncate(errors, 0)
        # -E -P: neither the editor's variables nor the project's folder may put modules on the path.
        _detach([sys.executable, "-E", "-P", "-m", "gitmem.worker", home], errors)
    finally:
        os.close(errors)


def _detach(command: list[str], errors: int) -> None:
    if sys.platform == "linux":
        # Importing subprocess takes as long as the rest of the hook.
        quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in (0, 1)]
        streams = [(os.POSIX_SPAWN_DUP2, errors, 2), *quiet]
        try:
            os.posix_spawn(command[0], command, os.environ, file_actions=streams, setsid=True)
            return
        except NotImplementedError:  # a Python built against an old C library
            pass
    import subprocess

    subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=errors,
        start_new_session=True,
        creationflags=_NO_WINDOW | _OWN_GROUP if sys.platform == "win32" else 0,
    )
