"""Our patterns in a git ignore file that may also hold the user's. In bytes, as git reads it."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

# Tells our lines from the same lines written by the user.
_HEADING = b"# Added by gitmem; `gitmem uninstall` takes it back."


def literal(path: str) -> str:
    """The pattern that matches this path and no other."""
    escaped = re.sub(r"[\\*?\[]", r"\\\g<0>", path)
    return re.sub(r"[\r\n]", "?", escaped)  # A pattern cannot hold a line break.


def holds(file: Path, patterns: Sequence[str]) -> bool:
    return file.is_file() and _find(patterns, file.read_bytes()) is not None


def is_ours(file: Path) -> bool:
    """Whether gitmem made the file, or would."""
    return not file.exists() or file.read_bytes().startswith(_HEADING)


def add(file: Path, patterns: Sequence[str]) -> None:
    if holds(file, patterns):
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    # The line break ends an unfinished last line, and its absence tells `remove` that the file is ours.
    lead = b"\n" if file.exists() else b""
    with file.open("ab") as opened:
        opened.write(lead + b"\n".join(_lines(patterns)) + b"\n")


def remove(file: Path, patterns: Sequence[str]) -> bool:
    """Restores the bytes from before `add`. Whether there was anything to take back."""
    if not holds(file, patterns):
        return False
    content = file.read_bytes()
    made_by_us = content.startswith(_HEADING)
    while found := _find(patterns, content):
        before, after = content[: found.start()], content[found.end() :]
        would_join = before and after and not before.endswith(b"\n") and not after.startswith(b"\n")
        content = before + (b"\n" if would_join else b"") + after
    if made_by_us and content.startswith(b"\n" + _HEADING):  # another block of ours is now the first
        content = content[1:]
    if made_by_us and not content:
        file.unlink()
    else:
        file.write_bytes(content)
    return True


def _lines(patterns: Sequence[str]) -> list[bytes]:
    return [_HEADING, *map(os.fsencode, patterns)]


def _find(patterns: Sequence[str], content: bytes) -> re.Match[bytes] | None:
    block = rb"\r?\n".join(map(re.escape, _lines(patterns)))
    return re.search(rb"(?:\A|\n)" + block + rb"(?:\r?\n|\Z)", content)
