"""Reads the files of other tools, within size limits, and the dates in them."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from gitmem.errors import FormatError
from gitmem.model import stamp, stamp_at
from gitmem.text import decode

MAX_JSON_MB = 500


def text_of(path: Path, most_mb: int) -> str:
    """Returns a file's text, or raises FormatError."""
    if not path.is_file():
        raise FormatError("it is not a file")
    if path.stat().st_size > most_mb << 20:
        raise FormatError(f"it is larger than {most_mb} MB")
    try:
        return decode(path.read_bytes(), "strict")
    except UnicodeDecodeError:
        raise FormatError("it is not UTF-8 text") from None


def opening_of(path: Path, size: int = 8192) -> str:
    """Returns the start of a file, for recognising its format. Empty if it is no file."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return decode(file.read(size), "replace")


def json_of(path: Path) -> Any:
    try:
        return json.loads(text_of(path, MAX_JSON_MB), strict=False)
    except (ValueError, RecursionError) as fault:
        where = f" (line {fault.lineno})" if isinstance(fault, json.JSONDecodeError) else ""
        raise FormatError(f"it is cut short or is not JSON{where}") from None


def files_in(folder: Path, suffix: str) -> list[Path]:
    """Lists a folder's files with a suffix. Links are left out, since they could lead to any file."""
    inside = sorted(folder.iterdir()) if folder.is_dir() else []
    return [
        file for file in inside if file.suffix.lower() == suffix and file.is_file() and not file.is_symlink()
    ]


def time_in(value: object, utc: bool = False) -> str:
    """Returns an ISO date or time as a stamp, or nothing. One without a zone is local, unless `utc`."""
    try:
        moment = datetime.fromisoformat(re.sub(r"^(\d{4}-\d\d)$", r"\1-01", str(value).strip()))
        said = stamp(moment.replace(tzinfo=UTC) if utc and not moment.tzinfo else moment)
    except (ValueError, OverflowError, OSError):
        return ""
    return min(said, stamp()) if said > "1971" else ""


def time_of(path: Path) -> str:
    """Returns when a file was last written, but never a time in the future."""
    return min(stamp_at(path.stat().st_mtime), stamp())
