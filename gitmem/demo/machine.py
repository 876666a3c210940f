"""A simulated user's machine: a temporary home folder in which the demo, the tests and the benchmarks run gitmem."""

import os
import subprocess
import sys
import time
from pathlib import Path

from gitmem.capture import spool
from gitmem.demo.editor import Editor
from gitmem.editors.rules_file import RULES_PATH
from gitmem.home import Home
from gitmem.state import WORK_MARKERS

# The only variables that are taken over from the real environment.
_INHERITED = (
    "PATH",
    "SYSTEMROOT",
    "PATHEXT",
    "COMSPEC",
    "TEMP",
    "TMP",
    "TMPDIR",
    "LANG",
    "TZ",
    "TERM",
    "NO_COLOR",
)


class Machine:
    """A home folder, and an environment in which nothing leads to the real user's files or keyring."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder.resolve()
        self.home = Home(self.folder / ".gitmem")
        self.environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {
            "HOME": str(self.folder),
            "USERPROFILE": str(self.folder),
            "GIT_CONFIG_NOSYSTEM": "1",
            "PYTHON_KEYRING_BACKEND": "keyring.backends.fail.Keyring",
        }

    def gitmem(
        self, *args: str | Path, cwd: Path | None = None, capture: bool = True
    ) -> "subprocess.CompletedProcess[str]":
        """Runs the command line in a new process. Without `capture`, its output goes to the terminal."""
        return self._run([sys.executable, "-P", "-m", "gitmem", *map(str, args)], cwd, capture)

    def git(self, folder: Path, *args: str | Path) -> str:
        identity = ["-c", "user.name=Developer", "-c", "user.email=developer@example.com"]
        done = self._run(["git", *identity, *map(str, args)], folder, capture=True)
        if done.returncode:
            raise RuntimeError(f"git {args[0]} failed: {done.stderr}")
        return done.stdout.strip()

    def checkout(self, path: str, remote: str = "") -> Path:
        """Makes a git repository with one commit, at `path` under the home folder."""
        folder = self.folder / path
        folder.mkdir(parents=True)
        self.git(folder, "init", "--initial-branch=main")
        self.git(folder, "commit", "--allow-empty", "-m", f"Start {folder}")
        if remote:
            self.git(folder, "remote", "add", "origin", remote)
        return folder

    def chat(self, workspace: Path, chat: str = "") -> Editor:
        """Opens a chat in the simulated Cursor. `chat` is its id, which is random unless given."""
        return Editor(self.environment, workspace, chat)

    def rules(self, workspace: Path) -> str:
        """Returns the text of the workspace's rules file."""
        return (workspace / RULES_PATH).read_text(encoding="utf-8")

    def settle(self, seconds: float = 60) -> None:
        """Waits for the background worker, and runs no command that would do its work for it."""
        deadline = time.monotonic() + seconds
        while any(marker.exists(self.home) for marker in WORK_MARKERS):
            if time.monotonic() > deadline:
                raise TimeoutError(
                    f"The worker left {len(spool.waiting(self.home))} events in {self.home.spool}"
                )
            time.sleep(0.02)

    def _run(self, command: list[str], cwd: Path | None, capture: bool) -> "subprocess.CompletedProcess[str]":
        return subprocess.run(
            command,
            cwd=cwd or self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=capture,
            encoding="utf-8",
            errors="replace",
        )
