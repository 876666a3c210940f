"""Running real git against a remote, so that the user's credential helpers and ssh settings work."""

import os
import sys
import threading
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from gitmem.errors import GitmemError
from gitmem.git import inherited_variables
from gitmem.processes import ending_with_us, stop_tree
from gitmem.project.remote_url import without_credentials
from gitmem.redact import redact
from gitmem.text import printable

TIME_TO_TYPE = 120
_SETTINGS = (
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


@dataclass(frozen=True)
class Result:
    ok: bool
    output: str
    complaint: str  # what git said was wrong, without credentials
    timed_out: bool = False


@dataclass(frozen=True)
class GitCommand:
    patience: float  # seconds without any output before git is stopped
    interactive: bool = False

    def run(self, repository: Path, *args: str, environment: Mapping[str, str] | None = None) -> Result:
        """Git may ask questions only of a remote that has just answered, so a dead one costs no time to type."""
        result = self._attempt(repository, args, environment or {}, may_ask=False)
        if self.interactive and not (result.ok or result.timed_out or result.output.strip()):
            return self._attempt(repository, args, environment or {}, may_ask=True)
        return result

    def _attempt(
        self, repository: Path, args: tuple[str, ...], environment: Mapping[str, str], may_ask: bool
    ) -> Result:
        for name in inherited_variables():
            del os.environ[name]  # GitPython can only add to the environment
        try:
            import git
        except ImportError:
            raise GitmemError("git is not on PATH. Install git, then try again.") from None
        options = [part for setting in _SETTINGS for part in ("-c", setting)]
        running = git.Git(repository).execute(
            ["git", f"--git-dir={repository}", *options, *args],
            as_process=True,
            env={**({} if may_ask else _NO_PROMPTS), **environment},
            start_new_session=not may_ask and sys.platform != "win32",  # no terminal for ssh to ask on
        )
        output, errors = bytearray(), bytearray()
        patience = max(TIME_TO_TYPE, self.patience) if may_ask else self.patience
        heard, since = 0, time.monotonic()
        try:
            with ending_with_us(running.pid):
                readers = [_collect(running.stdout, output), _collect(running.stderr, errors)]
                while running.poll() is None:
                    time.sleep(0.005)
                    if len(output) + len(errors) > heard:
                        heard, since = len(output) + len(errors), time.monotonic()
                    elif time.monotonic() - since > patience:
                        complaint = f"timed out: no answer in {patience:g} seconds"
                        return Result(False, "", complaint, timed_out=True)
        finally:
            if running.poll() is None:  # in a session of its own, it does not get the user's Ctrl-C
                stop_tree(running.pid)
        for reader in readers:
            reader.join(1)  # a shared ssh connection may keep the pipe open
        return Result(running.returncode == 0, output.decode(errors="replace"), _complaint(errors))


def _collect(stream: IO[bytes], into: bytearray) -> threading.Thread:
    descriptor = os.dup(stream.fileno())

    def read() -> None:
        while chunk := os.read(descriptor, 1 << 16):
            into.extend(chunk)
        os.close(descriptor)

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    return reader


def _complaint(errors: bytearray) -> str:
    lines = printable(errors[-4000:].decode(errors="replace")).splitlines()
    noise = ("hint:", "Please make sure", "and the repository", "To ", "From ")
    said = [
        line.strip() for line in lines if line.strip() and not line.startswith(noise) and "% (" not in line
    ]
    return redact(without_credentials(" ".join(said[-4:]).replace("fatal: ", ""))).rstrip(".")
