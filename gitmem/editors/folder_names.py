"""Converts between folders and the names that editors file their chats under.

A name keeps only the letters and digits of a path, as in `.cursor/projects/home-me-shop-api`. Several folders may
have the same name, so the way back is a search of the disk.
"""

import os
import re
import sys
from pathlib import Path

_AROUND = ("projects", "agent-transcripts")
_MOST_UNSPELLED = 3  # folders in a row whose names leave no trace, such as those in another script


def name_of(path: Path | str) -> str:
    """Returns a folder's name."""
    return re.sub("[^A-Za-z0-9]+", "-", str(path)).strip("-")


def name_above(transcript: Path) -> str:
    """Returns the name of the Cursor project folder that a transcript lies in, if any."""
    parts = transcript.parts
    places = range(len(parts) - 2, 1, -1)
    return next((parts[at - 1] for at in places if parts[at - 2 : at + 1 : 2] == _AROUND), "")


def folders_named(name: str) -> list[Path]:
    """Finds every folder on disk that has this name."""
    root = Path("/")
    if sys.platform == "win32":
        drive, _, name = name.partition("-")
        root = Path(f"{drive}:/")
    found: set[Path] = set()
    # Each is a folder to search, the part of the name that is left, and a count for _MOST_UNSPELLED.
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
    """Lists a folder or, where that is not allowed, the names that the rest of the path could start with."""
    try:
        return os.listdir(folder)
    except OSError:  # one may be allowed into a folder, yet not to list it
        words = rest.split("-") if rest else []
        return list({separator.join(words[:end]) for end in range(1, len(words) + 1) for separator in "-_. "})


def _folded(name: str) -> str:
    return name if sys.platform == "linux" else name.lower()
