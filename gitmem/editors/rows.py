"""Reads transcripts that have a JSON object, a row, on each line. They may be compressed with Zstandard."""

import mmap
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from gitmem.editors.json_values import parse_object
from gitmem.errors import FormatError
from gitmem.model import stamp

MAX_CHARACTERS = 200 << 20
MAX_LINE = 16 << 20  # parsing takes many times a line's size, so a longer one counts as damaged
START = 64 << 10


@contextmanager
def _opened(path: Path) -> Iterator[IO[str]]:
    if not path.is_file():
        raise FormatError("it is not a file")
    if path.suffix.lower() != ".zst":
        with path.open(encoding="utf-8-sig", errors="replace") as text:
            yield text
        return
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    try:
        with zstd.open(path, "rt", encoding="utf-8-sig", errors="replace") as text:
            yield text
    except (zstd.ZstdError, EOFError):
        raise FormatError("it cannot be decompressed") from None


def start_of(path: Path) -> str:
    """Returns the start of a file, for recognising its format."""
    with _opened(path) as text:
        return text.read(START)


def rows(path: Path, damaged: list[int], tail: int = 0) -> Iterator[dict[str, Any]]:
    """Yields a file's rows, and adds the numbers of the lines that cannot be read to `damaged`.

    With `tail`, only the first row, which may describe the chat, and the rows in the last so many bytes are read.
    """
    room, number = MAX_CHARACTERS, 0
    with _opened(path) as text:
        skip_to = path.stat().st_size - tail if tail and path.suffix.lower() != ".zst" else 0
        while line := text.readline(MAX_LINE):
            room, number = room - len(line), number + 1
            is_too_long = len(line) == MAX_LINE
            while room >= 0 and len(line) == MAX_LINE and not line.endswith("\n"):  # skip the rest of it
                line = text.readline(MAX_LINE)
                room -= len(line)
            if room < 0:
                raise FormatError(f"it is larger than {MAX_CHARACTERS >> 20} MB")
            try:
                if is_too_long:
                    damaged.append(number)
                elif line.strip():
                    yield parse_object(line)
            except FormatError:
                damaged.append(number)
            if number == 1 and skip_to > text.tell():
                text.seek(skip_to)
                text.readline(MAX_LINE)  # the rest of the line in which that falls


def last_row_with(path: Path, *texts: str) -> dict[str, Any]:
    """Finds the last row that holds all these texts, by searching back for the first. Empty if there is none."""
    wanted = [text.encode(errors="replace") for text in texts]
    with suppress(OSError, ValueError, FormatError):
        if path.is_file():
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                start = len(data)
                while (at := data.rfind(wanted[0], 0, start)) >= 0:
                    start, end = data.rfind(b"\n", 0, at) + 1, data.find(b"\n", at)
                    line = data[start : end if end >= 0 else None]
                    if all(text in line for text in wanted):
                        return parse_object(line.decode("utf-8-sig", errors="replace"))
    return {}


def time_in(text: str) -> str:
    """Returns an ISO time as a stamp, or nothing if it is not one."""
    try:
        moment = datetime.fromisoformat(text)
        return stamp(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    except (ValueError, OverflowError):
        return ""
