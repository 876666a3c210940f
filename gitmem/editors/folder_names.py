"""The names under `.cursor/projects`, which keep only the letters and digits of a workspace's path."""

import os
import re
import sys
from pathlib import Path

_AROUND = ("projects", "agent-transcripts")
_MOST_UNSPELLED = 3  # folders in a row whose names leave no trace, such as those in another script


def name_of(path: Path | str) -> str:
    return re.sub("[^A-Za-z0-9]+", "-", str(path)).strip("-")


def name_above(transcript: Path) -> str:
    """Empty if the file lies in no project folder of Cursor's."""
    parts = transcript.parts
    places = range(len(parts) - 2, 1, -1)
    return next((parts[at - 1] for at in places if parts[at - 2 : at + 1 : 2] == _AROUND), "")


def folders_named(name: str) -> list[Path]:
    """Every folder on disk that Cursor would give this name."""
    root = Path("/")
    if sys.platform == "win32":
        drive, _, name = name.partition("-")
        root = Path(f"{drive}:/")
    found: set[Path] = set()
    pending = [(root, _folded(name), 0)] if name and root.is_absolute() else []
    while pending:
        folder, rest, unspelled = pending.pop()
        if not rest:
            found.add(Path(os.path.realpath(folder)))
        for child in _children(folder, rest):
            spelled = _folded(name_of(child))
            fits = f"{rest}-".startswith(f"{spelled}-") if spelled else unspelled < _MOST_UNSPELLED
            if fits and os.path.isdir(folder / child):
                left = rest[len(spelled) :].lstrip("-")
                pending.append((folder / child, left, 0 if spelled else unspelled + 1))
    return sorted(found)


def _children(folder: Path, rest: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:  # one may be allowed into a folder, yet not to list it
        words = rest.split("-") if rest else []
        return list({mark.join(words[:end]) for end in range(1, len(words) + 1) for mark in "-_. "})


def _folded(name: str) -> str:
    return name if sys.platform == "linux" else name.lower()
