"""Reads the instructions that each editor loads from a checkout by itself, such as AGENTS.md.

In doubt a file counts as not loaded, since a rule that is given twice does less harm than one that is never given.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

_CLAUDES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_MOST_BYTES = {"cursor": 100_000, "codex": 32 << 10, "claude": 100_000}  # beyond that, a file may be cut
_MOST_IMPORTS = 20


def loaded_by(editor: str, top: Path, folder: Path) -> str:
    """Returns the text that an editor loads from the top of a checkout, when it has `folder` open."""
    if editor == "cursor":
        files = [top / "AGENTS.md"] if folder == top else []
    elif editor == "codex":
        override = top / "AGENTS.override.md"
        files = [override if override.exists() else top / "AGENTS.md"]
    else:
        files = _claudes_files(top, folder) if editor == "claude" else []
    return "\n".join(_read(top, file, _MOST_BYTES[editor]) for file in files)


def _claudes_files(top: Path, folder: Path) -> list[Path]:
    """Claude Code loads its own files with those that they import, and AGENTS.md only where it finds none."""
    own = [place / name for place in (folder, *folder.parents) for name in _CLAUDES]
    if not any(file.exists() for file in own if file != Path.home() / ".claude/CLAUDE.md"):
        return [top / "AGENTS.md"]
    files = [top / name for name in _CLAUDES]
    for file in list(files):
        prose = re.sub(
            r"(?s)```.*?(?:```|\Z)|`[^`\n]*`|<!--.*?-->", "", _read(top, file, _MOST_BYTES["claude"])
        )
        files += [
            file.parent / name for name in re.findall(r"(?<!\S)@([\w./-]+)(?!\S)", prose)[:_MOST_IMPORTS]
        ]
    return files


def _read(top: Path, file: Path, most: int) -> str:
    with suppress(OSError):
        if Path(os.path.realpath(file)).is_relative_to(top) and file.is_file():
            with file.open("rb") as opened:
                return opened.read(most).decode("utf-8-sig", "replace")
    return ""
