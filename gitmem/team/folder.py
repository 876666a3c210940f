"""Lists a checkout's team files without opening one. The hooks import this, so it uses the standard library alone."""

import os
import stat
from binascii import crc32

FOLDER = ".gitmem/memory"
MOST_FILES = 5000
MANY_FILES = 500  # with more, a hook has no time to look at each, nor a survey to parse them all
MOST_DEPTH = 3  # folders below FOLDER
_ENDINGS = (".md", ".markdown")
_JUNCTION = 0xA0000003  # a reparse tag of Windows, which Python does not count as a symlink
# What decides whether an editor loads the team's block by itself. See `editors.instruction_files`.
_INSTRUCTIONS = ("AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", ".claude/CLAUDE.md")
_LINK = "it is a link, and none is followed"


class Listing:
    """What is in the team's folder. Paths are relative to the top of the checkout, and in order."""

    def __init__(self, top: str) -> None:
        self.stamps: dict[str, str] = {}  # of each memory's file; it changes when the file does
        self.skipped: dict[str, str] = {}  # what cannot be read, with the reason
        self.others: list[str] = []  # plain files that are no memory, such as a README
        self._top = top
        self._room = MOST_FILES
        for path in (FOLDER.partition("/")[0], FOLDER):
            status = _status(os.path.join(top, path))
            if status and is_link(status):
                self.skipped[path] = _LINK
            if not status or is_link(status) or not stat.S_ISDIR(status.st_mode):
                return
        self._add_folder(FOLDER, 0)

    def stamp(self) -> str:
        """Return a value that changes when any of the files does, or what the editors load beside them."""
        if not self.stamps and not self.skipped:
            return ""
        beside = [_stamp(_status(os.path.join(self._top, name))) for name in _INSTRUCTIONS]
        listed = "\0".join([*self.stamps, *self.stamps.values(), *self.skipped, *beside])
        return f"{crc32(listed.encode(errors='replace')):x}"

    def _add_folder(self, folder: str, depth: int) -> None:
        try:
            with os.scandir(os.path.join(self._top, folder)) as entries:
                found = {entry.name: entry for entry in entries if not entry.name.startswith(".")}
        except OSError as error:
            self.skipped[folder] = f"it cannot be listed ({error.strerror})"
            return
        for name in sorted(found):
            self._room -= 1
            if self._room < 0:
                self.skipped[FOLDER] = f"it has more than {MOST_FILES:,} files, and the rest are not read"
                return
            try:
                self._add(f"{folder}/{name}", found[name].stat(follow_symlinks=False), depth)
            except OSError:  # git has just removed it
                continue

    def _add(self, path: str, status: os.stat_result, depth: int) -> None:
        name = path.rpartition("/")[2].lower()
        if is_link(status):
            self.skipped[path] = _LINK
        elif not name.isprintable():
            self.skipped[path] = "its name cannot be printed"
        elif stat.S_ISDIR(status.st_mode) and depth < MOST_DEPTH:
            self._add_folder(path, depth + 1)
        elif stat.S_ISDIR(status.st_mode):
            self.skipped[path] = f"it is more than {MOST_DEPTH} folders deep"
        elif not stat.S_ISREG(status.st_mode):
            self.skipped[path] = "it is not a plain file"
        elif name.endswith(_ENDINGS) and not name.startswith("readme."):
            self.stamps[path] = _stamp(status)
        else:
            self.others.append(path)


def folder_stamp(top: str) -> str:
    """Return a value that changes when git writes to the folder. Unlike a listing, it costs one system call."""
    return _stamp(_status(os.path.join(top, FOLDER)))


def is_link(status: os.stat_result) -> bool:
    return stat.S_ISLNK(status.st_mode) or getattr(status, "st_reparse_tag", 0) == _JUNCTION


def _status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except (OSError, ValueError):
        return None


def _stamp(status: os.stat_result | None) -> str:
    return f"{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_size}" if status else ""
