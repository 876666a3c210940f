"""The events that hooks have left."""

import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from gitmem.capture import oversize
from gitmem.errors import FormatError
from gitmem.files import read_state
from gitmem.home import Home
from gitmem.model import stamp
from gitmem.project import sighting

Sightings = dict[str, dict[str, str]]  # by root

BOUNDARIES = ("stop", "preCompact", "sessionEnd", "sessionStart", "workspaceOpen")
PROMPT = "beforeSubmitPrompt"
ABANDONED_SECONDS = 600
_NAME = re.compile(r"(\d{20})-\d+\.([\w-]*)\.(\w*)(\.paused)?")


@dataclass(frozen=True)
class Spooled:
    path: Path
    seconds: float
    host: str
    event: str
    paused: bool

    @property
    def time(self) -> str:
        return stamp(datetime.fromtimestamp(self.seconds))

    @property
    def folder(self) -> str:
        """The project folder that the editor named in the environment."""
        with self.path.open("rb") as file:
            return os.fsdecode(file.read(1 << 16).partition(b"\0")[0])

    def read(self) -> tuple[str, bytes]:
        """That folder and the payload, cut if oversized."""
        folder, _, payload = self.path.read_bytes().partition(b"\0")
        if len(payload) > oversize.LARGE_EVENT:
            payload = oversize.cut(payload)
        if len(payload) > oversize.LARGEST_EVENT:
            raise FormatError(f"it is too large, at {len(payload) >> 20} MB")
        return os.fsdecode(folder), payload

    def sightings(self, home: Home) -> Sightings:
        """What the prompt hook saw of the workspace."""
        return read_state(_sightings(home) / self.path.name)

    def remove(self, home: Home) -> None:
        self.path.unlink()
        (_sightings(home) / self.path.name).unlink(missing_ok=True)


def _sightings(home: Home) -> Path:
    return Path(sighting.folder_in(str(home.path)))


def waiting(home: Home) -> list[Spooled]:
    """Oldest first."""
    names = sorted(os.listdir(home.spool)) if home.spool.is_dir() else []
    return [
        Spooled(home.spool / match[0], int(match[1]) / 1e9, match[2], match[3], bool(match[4]))
        for match in map(_NAME.fullmatch, names)
        if match
    ]


def due(events: list[Spooled]) -> list[Spooled]:
    """All but a turn that is still under way, so that a turn makes one commit."""
    ends = [at for at, e in enumerate(events) if e.event in BOUNDARIES or e.paused or is_abandoned(e)]
    if not ends:
        return []
    prompts = (at for at in range(ends[-1] + 1, len(events)) if events[at].event == PROMPT)
    return events[: next(prompts, len(events))]


def is_abandoned(event: Spooled) -> bool:
    return abs(time.time() - event.seconds) > ABANDONED_SECONDS


def sweep(home: Home) -> None:
    """A hook that was killed while writing leaves a part of its event, which may hold a secret."""
    for path in home.spool.glob(".*"):
        if _NAME.fullmatch(path.name[1:]) and int(path.name[1:21]) / 1e9 < time.time() - 60:
            path.replace(path.with_name(path.name[1:]))
    for path in _sightings(home).glob("*"):
        if not (home.spool / path.name).exists():
            with suppress(OSError):  # Windows refuses while a hook writes it
                path.unlink()
