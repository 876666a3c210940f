"""A workspace's *table*: what the tool hooks may give there, as the worker worked it out along with the rules.

A hook looks into it on every tool call, so it is a text file that needs neither `sqlite3` nor `re`. Each line has a
key, a tab and a JSON value. The lines are sorted by key, and a key is found by bisection. The keys are:

    (empty)      the `stamp`, a hash of the rest; the checkout's `top`; whether the rules say anything (`has_rules`)
    file PATH    the ids of the memories that are bound to a file or folder, best first
    run WORD     the mistakes that a command with this program or option may repeat
    text ID      a memory's line, and the chat that taught it
    rules        the ids of the memories in the rules
    general      the ids of those for a subagent, best first

Beside it is the file of *known errors*: a line of their hashes, and then a line for each proven fix.
"""

import os
import sys

from gitmem.editors.json_values import loads

TYPE_CHECKING = False  # importing `typing` would slow the hook
if TYPE_CHECKING:
    from typing import Any

_MOST_FILES = 30
_MOST_READ = 8000  # characters of a prompt


def short_hash(text: str) -> str:
    """Returns twelve hex digits for a text. It is plain arithmetic, since any library for it is slow to load."""
    number = int.from_bytes(text.encode(errors="backslashreplace") + bytes(16))
    return f"{number % 0x9E3779B97F4A7C15:016x}"[-12:]


def table_file(home: str, folder: str) -> str:
    return os.path.join(home, "cache", "tables", short_hash(os.path.normcase(folder)))


def errors_file(home: str, folder: str) -> str:
    return table_file(home, folder) + ".errors"


def file_key(path: str) -> str:
    """Returns the key of a path from the checkout's top. Windows and macOS pay no heed to its letter case."""
    return "file " + (path.lower() if sys.platform in ("win32", "darwin") else path)


class Table:
    """An open table. One that is missing or damaged is empty."""

    def __init__(self, home: str, folder: str) -> None:
        self._home, self.folder = home, folder
        self._size = 0
        try:
            self._file = open(table_file(home, folder), "rb", buffering=1024)  # noqa: SIM115
            self._size = self._file.seek(0, os.SEEK_END)
        except OSError:
            pass
        heading = self.get("") or {}
        self.stamp: str = heading.get("stamp", "")
        self.top: str = heading.get("top", "")
        self.has_rules: bool = heading.get("has_rules", False)

    def get(self, key: str) -> "Any":
        """Returns a key's value, or None."""
        wanted, low, high = key.encode(errors="replace"), 0, self._size
        while low < high:  # the key's line, if there is one, starts in this range
            middle = (low + high) // 2
            self._file.seek(max(middle - 1, 0))
            start = middle and middle - 1 + len(self._file.readline())
            found, tab, value = self._file.readline().partition(b"\t")
            if tab and found == wanted:
                try:
                    return loads(value.decode())
                except ValueError:
                    return None
            if tab and found < wanted:
                low = start + 1
            else:
                high = middle
        return None

    def may_know(self, output: str) -> bool:
        """Whether a search might find a fix for an error in this output. It never says no to one that has a fix."""
        from gitmem.signatures import mark, signatures

        try:
            with open(errors_file(self._home, self.folder), "rb") as file:
                marks, fixes = file.readline(), file.read()
        except OSError:  # no worker has seen this workspace
            return bool(signatures(output))
        seen = signatures(output) if len(marks + fixes) > 2 else []
        return any(mark(" ".join(words)).encode() in marks or _is_quoted(words, fixes) for words in seen)

    def relative(self, path: str) -> str | None:
        """Returns a real path from the checkout's top, with forward slashes, or None if it is outside."""
        top, inner = os.path.join(self.top, ""), os.path.join(path, "")
        if not self.top or not os.path.normcase(inner).startswith(os.path.normcase(top)):
            return None
        parts = inner[len(top) :].split(os.sep)[:-1]
        # An agent may work in a worktree that lies within the checkout, whose files are the same files.
        for end in range(len(parts), 0, -1):
            git = os.path.join(top, *parts[:end], ".git")
            if os.path.isfile(git) and _is_worktree_of(os.path.dirname(git), top):
                return "/".join(parts[end:])
        return "/".join(parts)

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()

    __del__ = close


class Bound:
    """The memories of one file, each with the place that it is bound to: the file, or a folder above it."""

    def __init__(self, table: Table, path: str, places: dict[str, str]) -> None:
        self.table = table
        self.places = places  # by id
        # By this the chat's record knows the file again, until its memories change.
        self.visit = short_hash(" ".join([path, *sorted(places)]))


def bound_to(files: list[str], tables: list[Table]) -> list[Bound]:
    """Return the memories of each of these files that has any."""
    found = []
    innermost_first = sorted(tables, key=lambda table: -len(table.top))
    for file in list(dict.fromkeys(files))[:_MOST_FILES]:
        file = os.path.realpath(file)
        for table in innermost_first:
            if path := table.relative(file):
                places: dict[str, str] = {}
                place = path
                while place:
                    for name in table.get(file_key(place)) or ():
                        places.setdefault(name, place if place == path else f"{place}/")
                    place = place.rpartition("/")[0]
                found += [Bound(table, path, places)] if places else []
                break
    return found


def ids_for_prompt(prompt: str, folder: str, attached: list[str], tables: list[Table]) -> list[str]:
    """Return the memories of the files that come with a prompt, or that it names by their path from `folder`."""
    words = (word.lstrip("`'\"([@").rstrip("`'\")],.;:?!") for word in prompt[:_MOST_READ].split())
    paths = [word for word in words if ("." in word or "/" in word) and word.isprintable()]
    # An address is passed over, and so is a network path, which Windows would connect to.
    paths = [path for path in paths if "://" not in path and path[:2].strip("/\\")]
    named = [os.path.join(folder, _without_line(path)) for path in paths]
    return list(dict.fromkeys(name for file in bound_to(attached + named, tables) for name in file.places))


def _without_line(path: str) -> str:
    """Remove what follows a path in `a.py:12:5`, `a.py#L12` and `a.py::test`."""
    return path[:2] + path[2:].partition(":")[0].partition("#")[0]  # the first colon may be a drive's


def _is_quoted(signature: tuple[str, ...], fixes: bytes) -> bool:
    """Whether one line has all the words of an error that is long enough to be known by them."""
    longest, *others = sorted((word.encode(errors="replace") for word in signature), key=len, reverse=True)
    end = 0
    while len(others) > 1 and (at := fixes.find(longest, end)) >= 0:
        start, end = fixes.rfind(b"\n", 0, at) + 1, fixes.find(b"\n", at) % (len(fixes) + 1)
        if all(word in fixes[start:end] for word in others):
            return True
    return False


def _is_worktree_of(folder: str, top: str) -> bool:
    from gitmem.project.position import own_git_folder, shared_git_folder

    return len({os.path.realpath(shared_git_folder(own_git_folder(each))) for each in (folder, top)}) == 1
