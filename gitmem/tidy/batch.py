"""A batch, and the copy of it that is kept in cache/ until it is answered, perhaps in another process."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gitmem.files import write_atomically
from gitmem.home import Home
from gitmem.model import digest

_MOST_OPEN = 50


@dataclass
class Shown:
    """What a batch shows, which is all that an answer may name. It has ids and hashes, and no words."""

    branch: str
    turns: dict[str, list[str]] = field(default_factory=dict)  # by label: chat, key and fingerprint
    memories: dict[str, str] = field(default_factory=dict)  # by id: a hash of the text
    leads: list[str] = field(default_factory=list)  # the ids that may be dropped on the model's word
    rest: list[str] = field(default_factory=list)  # the unsure leads under turns, for `drop: rest`
    pairs: list[list[str]] = field(default_factory=list)  # ids, earlier first; the later may be a remark's
    steps: dict[str, str] = field(default_factory=dict)  # by chat: a hash of its guessed next step
    marks: list[str] = field(default_factory=list)  # see `progress`

    @property
    def id(self) -> str:
        # The letter keeps it from being read as a number.
        return "b" + digest(json.dumps(asdict(self)), length=7)

    @property
    def chats(self) -> set[str]:
        return {chat for chat, _, _ in self.turns.values()}


@dataclass
class Batch:
    """One bounded piece of work for a model."""

    shown: Shown
    lines: list[str] = field(default_factory=list)
    chats_after: int = 0  # how many are left to read after this batch

    @property
    def text(self) -> str:
        return "\n".join(self.lines).strip("\n")


def save(home: Home, shown: Shown) -> None:
    """Keep what a batch shows, and remove the oldest of those that were never answered."""
    write_atomically(_folder(home) / f"{shown.id}.json", json.dumps(asdict(shown)))
    for file in sorted(_folder(home).glob("*.json"), key=lambda file: file.stat().st_mtime)[:-_MOST_OPEN]:
        file.unlink()


def load(home: Home, batch_id: str) -> Shown | None:
    """Return what a batch showed, or None if this machine does not know it."""
    if not re.fullmatch("b[0-9a-f]{7}", batch_id):
        return None
    try:
        shown = Shown(**json.loads((_folder(home) / f"{batch_id}.json").read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None
    return shown if shown.id == batch_id else None


def _folder(home: Home) -> Path:
    return home.cache / "tidy"
