"""The spool: a folder in which each hook leaves its event, unparsed, until a worker has committed it.

A file is named `<nanoseconds>-<process id>.<editor>.<event>[.paused]`. It holds the project folder that the editor
named in the environment, a NUL byte, and the payload. While it is being written, its name begins with a dot.
"""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from gitmem import state
from gitmem.capture import oversize
from gitmem.errors import FormatError
from gitmem.home import Home
from gitmem.model import stamp_at

Sightings = dict[str, dict[str, str]]  # by root

# The events at which a turn or a chat begins or ends. The hook starts a worker at each.
BOUNDARIES = ("stop", "preCompact", "sessionEnd", "sessionStart", "workspaceOpen")
PROMPT = "beforeSubmitPrompt"
ABANDONED_SECONDS = 600
_NAME = re.compile(r"(\d{20})-\d+\.([\w-]*)\.(\w*)(\.paused)?")


@dataclass(frozen=True)
class Spooled:
    """One event in the spool, as its file name describes it."""

    path: Path
    seconds: float
    host: str
    event: str
    paused: bool

    @property
    def time(self) -> str:
        return stamp_at(self.seconds)

    @property
    def folder(self) -> str:
        """The project folder that the editor named in the environment."""
        with self.path.open("rb") as file:
            return os.fsdecode(file.read(1 << 16).partition(b"\0")[0])

    def read(self) -> tuple[str, bytes]:
        """Returns the project folder and the payload, which is cut if it is oversized."""
        folder, _, payload = self.path.read_bytes().partition(b"\0")
        if len(payload) > oversize.LARGE_EVENT:
            payload = oversize.cut(payload)
        if len(payload) > oversize.LARGEST_EVENT:
            raise FormatError(f"it is too large, at {len(payload) >> 20} MB")
        return os.fsdecode(folder), payload

    def sightings(self, home: Home) -> Sightings:
        """Returns what the prompt hook saw of the workspace's repositories."""
        return self._sightings_file.read(home)

    def remove(self, home: Home) -> None:
        self.path.unlink()
        self._sightings_file.remove(home)

    @property
    def _sightings_file(self) -> state.JsonFile:
        return state.JsonFile(f"{state.SIGHTINGS.name}/{self.path.name}")


def waiting(home: Home) -> list[Spooled]:
    """Lists the events in the spool, oldest first."""
    names = sorted(os.listdir(home.spool)) if home.spool.is_dir() else []
    return [
        Spooled(home.spool / match[0], int(match[1]) / 1e9, match[2], match[3], bool(match[4]))
        for match in map(_NAME.fullmatch, names)
        if match
    ]


def due(events: list[Spooled]) -> list[Spooled]:
    """Returns the events that are ready. A turn that is still under way waits, so that it makes one commit."""
    ends = [at for at, e in enumerate(events) if e.event in BOUNDARIES or e.paused or is_abandoned(e)]
    if not ends:
        return []
    prompts = (at for at in range(ends[-1] + 1, len(events)) if events[at].event == PROMPT)
    return events[: next(prompts, len(events))]


def is_abandoned(event: Spooled) -> bool:
    """Whether the event is so old that its turn will probably never end."""
    return abs(time.time() - event.seconds) > ABANDONED_SECONDS


def sweep(home: Home) -> None:
    """Clears up after killed hooks. A half-written event may hold a secret, so it is queued like any other."""
    for path in home.spool.glob(".*"):
        if _NAME.fullmatch(path.name[1:]) and int(path.name[1:21]) / 1e9 < time.time() - 60:
            path.replace(path.with_name(path.name[1:]))
    for path in state.SIGHTINGS.path(home).glob("*"):
        if not (home.spool / path.name).exists():
            with suppress(OSError):  # Windows refuses while a hook writes it
                path.unlink()
