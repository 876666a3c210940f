"""What the checks of all packers share: the file in question, and helpers for reading their settings."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

DOCKERFILE = re.compile(r"(?i)(?:.*[._-])?(?:docker|container)file(?:[._-](?!.*ignore$).*)?")
COMPOSE_FILE = re.compile(r"(?i)(?:.*[._-])?compose(?:[._-].*)?\.ya?ml")
_NOT_SEARCHED = re.compile(
    r"\.(?!docker|devcontainer|ci|github).*|node_modules|vendor|venv|target|__pycache__"
)
_MOST_DEPTH, _MOST_FOLDERS = 3, 400


class Exposure(NamedTuple):
    """A way in which a file would be published."""

    packer: str
    remedy: str  # what keeps the file out, as an instruction with no full stop


class Candidate(NamedTuple):
    """A file in a workspace, as seen from a folder that may be a package's root."""

    root: Path
    workspace: Path
    relative: str  # to the workspace

    @property
    def file(self) -> Path:
        return self.workspace / self.relative

    @property
    def path(self) -> str:
        """The file's path from the root."""
        return self.file.relative_to(self.root).as_posix()

    def is_matched_by(self, glob: str) -> bool:
        """Whether a glob matches the file itself."""
        return self.path.count("/") + 1 in self._depths(glob)

    def is_under(self, glob: str) -> bool:
        """Whether a glob matches the file or a folder above it."""
        return bool(self._depths(glob))

    def _depths(self, glob: str) -> set[int]:
        """Returns each number of the path's leading parts that a glob can stand for."""
        parts, depths = self.path.split("/"), {0}
        for step in glob.replace("\\", "/").split("/"):
            if step == "**" and depths:
                depths = set(range(min(depths), len(parts) + 1))
            elif step not in ("", "."):
                depths = {at + 1 for at in depths if at < len(parts) and fnmatchcase(parts[at], step)}
        return depths


def container_files(candidate: Candidate) -> Iterator[Path]:
    """Finds the Dockerfiles and Compose files in and below the candidate's root, nearest first."""
    root = candidate.root
    # Below any other folder, such as one that holds all the user's checkouts, lie other projects.
    most_depth = _MOST_DEPTH if root == candidate.workspace or os.path.exists(root / ".git") else 0
    folders = [(str(root), 0)]
    for at, (folder, depth) in enumerate(folders):
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if not entry.is_dir(follow_symlinks=False):
                        if DOCKERFILE.fullmatch(entry.name) or COMPOSE_FILE.fullmatch(entry.name):
                            yield Path(entry.path)
                    elif depth < most_depth and not _NOT_SEARCHED.fullmatch(entry.name):
                        folders.append((entry.path, depth + 1))
        except OSError:
            continue
        if at > _MOST_FOLDERS:
            return


def read(file: Path) -> str:
    """Returns a file's text, or nothing if it cannot be read. A byte order mark stays, as for most packers."""
    try:
        return file.read_bytes().decode(errors="replace") if os.path.isfile(file) else ""
    except OSError:
        return ""


def lines(file: Path) -> list[str]:
    return re.split(r"\r\n?|\n", read(file))


def verdict(patterns: Sequence[str], path: str) -> bool | None:
    """Returns True if gitignore patterns match a path, False if a `!` takes it back, and None if none applies."""
    if not any(patterns):
        return None
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(patterns).check_file(path).include
    except (ValueError, re.error):
        if len(patterns) == 1:
            return None
    verdicts = (verdict([pattern], path) for pattern in reversed(patterns))
    return next((found for found in verdicts if found is not None), None)


def table(settings: object, dotted: str) -> dict[str, Any]:
    """Returns the table at a dotted name, or an empty one."""
    for name in dotted.split("."):
        settings = settings.get(name) if isinstance(settings, dict) else None
    return settings if isinstance(settings, dict) else {}


def globs(setting: object) -> list[str]:
    """Returns the globs in a setting: a list of globs or of `{path = ...}` tables, or a table's keys."""
    items = setting if isinstance(setting, list | dict) else [setting]
    named = (item.get("path") if isinstance(item, dict) else item for item in items)
    return [glob for glob in named if isinstance(glob, str)]
