"""Questions put to real git, which reads every kind of code repository (pygit2 cannot open reftable)."""

import os
import subprocess
from pathlib import Path

from gitmem.errors import GitmemError

# The rest (GIT_DIR, GIT_INDEX_FILE, GIT_NAMESPACE and their kin) would aim git at another repository.
_HARMLESS = ("GIT_SSH", "GIT_SSL_", "GIT_CONFIG_", "GIT_ASKPASS", "GIT_EXEC_PATH", "GIT_PROXY_", "GIT_HTTP_")
_ALSO_HARMLESS = ("GIT_ALLOW_PROTOCOL", "GIT_PAGER", "GIT_EDITOR", "GIT_PYTHON_", "GIT_TERMINAL_PROMPT")


class Failed(GitmemError):
    """Git ran and failed. The message is git's own."""


def inherited_variables() -> list[str]:
    """The variables that no git started by gitmem may see."""
    return [
        name
        for name in os.environ
        if name.startswith("GIT_") and not name.startswith(_HARMLESS + _ALSO_HARMLESS)
    ]


def ask(folder: Path, *args: str, timeout: float = 60, given: bytes = b"") -> str | None:
    """What git prints in `folder`, or None if it says no or fails."""
    try:
        return answer(folder, *args, timeout=timeout, given=given)
    except Failed:
        return None


def answer(folder: Path, *args: str, timeout: float = 60, given: bytes = b"") -> str:
    """What git prints in `folder`, for a question where a failure must not pass for "no"."""
    dropped = inherited_variables()
    environment = {name: value for name, value in os.environ.items() if name not in dropped}
    environment["GIT_ALLOW_PROTOCOL"] = ""  # or a partial clone would fetch whatever it lacks
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "-C", str(folder), *args],
            env=environment,
            input=given,
            capture_output=True,
            timeout=timeout,
        )
    except FileNotFoundError:
        raise GitmemError("git is not on PATH. Install git, then try again.") from None
    except subprocess.TimeoutExpired:
        raise GitmemError(f"`git {args[0]}` did not answer in {folder}. Check that disk.") from None
    if done.returncode:
        told = os.fsdecode(done.stderr).strip().removeprefix("fatal: ")
        raise Failed(told or f"it ended with status {done.returncode}")
    return os.fsdecode(done.stdout).strip()
