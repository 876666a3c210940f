"""Starting the detached worker. Hooks import this, so it uses the standard library alone."""

import os
import sys

from gitmem import state

_MOST_ERROR_BYTES = 20_000
# Process creation flags of Windows, which `subprocess` defines only there.
_NO_WINDOW = 0x08000000
_OWN_GROUP = 0x00000200


def start_worker(home: str) -> None:
    """Starts a worker and returns at once. `worker.py` explains the marker and the file of errors."""
    marker = state.WORKING.path_in(home)
    os.makedirs(os.path.dirname(marker), 0o700, exist_ok=True)
    with open(marker, "wb"):
        pass
    errors = os.open(state.START_ERRORS.path_in(home), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    try:
        if os.fstat(errors).st_size > _MOST_ERROR_BYTES:
            os.ftruncate(errors, 0)
        # -E -P: neither the editor's variables nor the project's folder may put modules on the path.
        _detach([sys.executable, "-E", "-P", "-m", "gitmem.worker", home], errors)
    finally:
        os.close(errors)


def _detach(command: list[str], errors: int) -> None:
    """Starts a command that outlives this process, with the open file `errors` as its stderr."""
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
