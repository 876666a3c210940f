"""Running real git. No other module starts it, or decides what environment it gets.

Real git reads every kind of code repository (pygit2 cannot open reftable), and reaches remotes with the user's own
credential helpers and ssh settings. Fetching and pushing go through GitPython. Local questions do not, because
importing it costs more than most of them.
"""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from gitmem.errors import GitmemError
from gitmem.processes import ending_with_us, stop_tree

OLDEST = (2, 31)  # for `git bundle create --stdin`
_NOT_INSTALLED = "git is not on PATH. Install git, then try again."
_WHOLE_STORE_SECONDS = 1800  # enough to read or repack every object

# Other GIT_ variables (GIT_DIR, GIT_INDEX_FILE, GIT_NAMESPACE and so on) could aim git at another repository.
_HARMLESS = tuple(
    f"GIT_{name}"
    for name in (
        *("SSH", "SSL_", "ASKPASS", "TERMINAL_PROMPT", "PROXY_", "HTTP_", "ALLOW_PROTOCOL"),
        *("CONFIG_", "EXEC_PATH", "PAGER", "EDITOR", "AUTHOR_", "COMMITTER_", "PYTHON_"),
    )
)
# These overrule the user's own settings whenever git talks to a remote.
_REMOTE_SETTINGS = (
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.logAllRefUpdates=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.writeCommitGraph=false",
    "fetch.recurseSubmodules=false",
    "push.gpgSign=false",
    "push.followTags=false",
    "push.recurseSubmodules=no",
    "push.pushOption=",
    "protocol.ext.allow=never",
)
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# A portable `env -u`: it runs a command without the variables that its first argument lists.
_UNSET_AND_RUN = """
import os, subprocess, sys
for name in sys.argv[1].split("="):
    del os.environ[name]
sys.exit(subprocess.call(sys.argv[2:]))
"""


class Failed(GitmemError):
    """Git ran and failed. The message is git's own."""


class Finished(NamedTuple):
    """What a git that talked to a remote printed. Its errors may quote credentials."""

    ok: bool
    output: str
    errors: str


def inherited_variables() -> list[str]:
    """Return the names of this process's variables that no git started by gitmem may see."""
    return [name for name in os.environ if name.startswith("GIT_") and not name.startswith(_HARMLESS)]


def require_version() -> str:
    """Return git's own words for its version, and refuse one that is too old."""
    said = ask(Path(os.path.abspath(os.sep)), "--version") or ""
    found = re.search(r"(\d+)\.(\d+)", said)
    if not found:
        raise GitmemError("git cannot be run. Check that `git --version` works, then try again.")
    if (int(found[1]), int(found[2])) < OLDEST:
        raise GitmemError(
            f"gitmem needs git {OLDEST[0]}.{OLDEST[1]} or newer, and this is {said}. Upgrade git, then try again."
        )
    return said


def answer(folder: Path, *args: str, timeout: float = 60, given: bytes = b"") -> str:
    """Return what git prints in `folder`, or raise Failed. Use it where a failure must not pass for "no"."""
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
        raise GitmemError(_NOT_INSTALLED) from None
    except subprocess.TimeoutExpired:
        raise GitmemError(f"`git {args[0]}` did not answer in {folder}. Check that disk.") from None
    if done.returncode:
        reason = os.fsdecode(done.stderr).strip().removeprefix("fatal: ")
        raise Failed(reason or f"it ended with status {done.returncode}")
    return os.fsdecode(done.stdout).strip()


def ask(folder: Path, *args: str, timeout: float = 60, given: bytes = b"") -> str | None:
    """Return what git prints in `folder`, or None if it says no or fails."""
    try:
        return answer(folder, *args, timeout=timeout, given=given)
    except Failed:
        return None


def ask_bare(repository: Path, *args: str, lines: Iterable[str] = (), given: bytes = b"") -> str | None:
    """Like `ask`, in a bare repository and with time to read all of it. Git's input is `given`, or `lines`."""
    given = given or os.fsencode("".join(f"{line}\n" for line in lines))
    return ask(repository, "--git-dir=.", *args, timeout=_WHOLE_STORE_SECONDS, given=given)


def talk_to_remote(
    repository: Path, args: Sequence[str], environment: Mapping[str, str], timeout: float, may_prompt: bool
) -> Finished | None:
    """Run a fetch, push or the like. Return None if git printed nothing for `timeout` seconds and was stopped."""
    _defer_git_python()
    from git.cmd import Git
    from git.exc import GitCommandNotFound

    settings = [part for setting in _REMOTE_SETTINGS for part in ("-c", setting)]
    command = ["git", f"--git-dir={repository}", *settings, *args]
    environment = {**({} if may_prompt else _NO_PROMPTS), **environment}
    # GitPython can only add to our environment. There is something to remove if we run inside a git hook, say.
    if dropped := [name for name in inherited_variables() if name not in environment]:
        command = [sys.executable, "-IS", "-c", _UNSET_AND_RUN, "=".join(dropped), *command]
    try:
        process = Git(repository).execute(
            command,
            as_process=True,
            env=environment,
            start_new_session=not may_prompt and sys.platform != "win32",  # leaves ssh no terminal to ask on
        )
    except GitCommandNotFound:
        raise GitmemError(_NOT_INSTALLED) from None
    output, errors = bytearray(), bytearray()
    try:
        with ending_with_us(process.pid):
            readers = [_collect(process.stdout, output), _collect(process.stderr, errors)]
            printed, since = 0, time.monotonic()
            while process.poll() is None:
                if readers[1].is_alive():
                    readers[1].join(0.05)  # returns at once when git ends and its pipe closes
                else:
                    time.sleep(0.002)
                if len(output) + len(errors) > printed:
                    printed, since = len(output) + len(errors), time.monotonic()
                elif time.monotonic() - since > timeout:
                    return None
    finally:
        if process.poll() is None:  # in a session of its own, it does not get the user's Ctrl-C
            stop_tree(process.pid)
    for reader in readers:
        reader.join(1)  # a shared ssh connection may keep the pipe open
    return Finished(process.returncode == 0, output.decode(errors="replace"), errors.decode(errors="replace"))


def _defer_git_python() -> None:
    """Let GitPython's `git.cmd` be imported without the rest of the package, which loads on first use instead.

    The rest is an object model that we do not use. Loading it runs git twice, and costs more than a fetch and a
    push together, after every turn.
    """
    from importlib.util import find_spec, module_from_spec

    if "git" in sys.modules or not (spec := find_spec("git")) or not (loader := spec.loader):
        return
    package = sys.modules["git"] = module_from_spec(spec)

    def load_the_rest(name: str) -> object:
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, name)

    vars(package)["__getattr__"] = load_the_rest  # see PEP 562


def _collect(stream: IO[bytes], into: bytearray) -> threading.Thread:
    """Read a pipe in the background. The thread has its own descriptor, since GitPython closes the stream."""
    descriptor = os.dup(stream.fileno())

    def read() -> None:
        while chunk := os.read(descriptor, 1 << 16):
            into.extend(chunk)
        os.close(descriptor)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    return reader
