"""The folder that holds everything gitmem keeps on this machine."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gitmem.errors import GitmemError


class Busy(GitmemError):
    """Another gitmem process holds a lock."""


@dataclass(frozen=True)
class Home:
    """The paths in ~/.gitmem, or in $GITMEM_HOME. `gitmem.state` names what is under state/."""

    path: Path

    @classmethod
    def from_environment(cls) -> "Home":
        return cls(Path(os.environ.get("GITMEM_HOME") or "~/.gitmem").expanduser().absolute())

    @property
    def repository(self) -> Path:
        return self.path / "memory.git"

    @property
    def config(self) -> Path:
        return self.path / "config.toml"

    @property
    def spool(self) -> Path:
        return self.path / "spool"

    @property
    def state(self) -> Path:
        return self.path / "state"

    @property
    def cache(self) -> Path:
        return self.path / "cache"

    @property
    def log(self) -> Path:
        return self.path / "logs" / "gitmem.log"

    def make_folders(self) -> None:
        for folder in (self.path, self.spool, self.state, self.log.parent):
            folder.mkdir(0o700, parents=True, exist_ok=True)
            folder.chmod(0o700)

    @contextmanager
    def lock(self, name: str, wait: float = 50) -> Iterator[None]:
        """Hold a lock between processes, or raise Busy after `wait` seconds.

        It is re-entrant. The operating system holds it, so a killed process leaves nothing stale. Where several are
        needed, they are taken in the order `sync`, `store`, `pack`.

        `sync` is for talking to remotes, `store` for moving branches and writing state, `pack` for deleting
        objects, `config` for config.toml, and `model` for calls to a language model. The worker has its own too.
        """
        import filelock

        lock = filelock.FileLock(self.state / f"{name}.lock", is_singleton=True)
        try:
            lock.acquire(timeout=wait, poll_interval=0.02)
        except filelock.Timeout:
            raise Busy(f"Another gitmem process is still using {self.path}. Try again shortly.") from None
        try:
            yield
        finally:
            lock.release()
