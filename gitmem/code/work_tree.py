"""Reading the user's checkout. It never reads a private file, a large one or one behind a link, and never writes."""

import os
import re
import stat
import time
from collections.abc import Collection
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from gitmem.code.content import Content
from gitmem.code.outline import GRAMMARS
from gitmem.errors import GitmemError
from gitmem.git import ask
from gitmem.patterns import pattern
from gitmem.project.checkout import Checkout

if TYPE_CHECKING:
    from gitmem.redact.paths import PrivatePaths

MAX_BYTES = 256 << 10
ABSENT = "absent"
_GIT_SECONDS = 10
_MOST_OUTSIDE_GIT = 5000
_COMMITS_FOR_RENAMES = 500
_RENAMES = ("-z", "-M", "-l200", "--diff-filter=R", "--name-status")
_LONGEST_PATTERN = 12_000  # PCRE and the command line of Windows both have limits
_LEAVES_THE_TREE = pattern(r"(?:^|/)(?:\.{0,2}|\.git|~)(?:/|$)|[\\\0\n]|^[A-Za-z]:")


class Unanswered(Exception):
    """Git could not answer, so nothing may be concluded."""


class WorkTree:
    """The files of one checkout at one moment. Paths are relative to its top, with forward slashes."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout = checkout
        self._top = os.path.realpath(checkout.top)
        self._plain_folders = {"": True}
        self._in_sources: dict[str, set[str]] = {}

    def git(self, *args: str, given: str = "") -> str:
        """Returns what git prints, or raises `Unanswered`."""
        if self.checkout.git_folder is None:
            raise Unanswered
        options = ("-c", "core.quotePath=false")
        try:
            printed = ask(self.checkout.top, *options, *args, timeout=_GIT_SECONDS, given=os.fsencode(given))
        except (GitmemError, ValueError, OSError):
            printed = None
        if printed is None:
            raise Unanswered
        return printed

    def git_if_any(self, *args: str, given: str = "") -> str:
        """Returns what git prints, or nothing if it fails."""
        try:
            return self.git(*args, given=given)
        except Unanswered:
            return ""

    def signature(self, path: str) -> str:
        """Returns a value that changes when the file does. It is empty while a second write could go unnoticed."""
        if _LEAVES_THE_TREE.search(path):
            return "outside"
        try:
            status = os.lstat(os.path.join(self._top, path))
        except (FileNotFoundError, NotADirectoryError):
            return ABSENT
        except (OSError, ValueError):
            return ""
        tick = 0.02 if status.st_mtime_ns % 10**9 else 2
        if abs(time.time() - status.st_mtime) < tick:
            return ""
        return f"{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_size}"

    def is_absent(self, path: str) -> bool:
        return self._is_ours(path) and self.signature(path) == ABSENT

    def has_file(self, path: str) -> bool:
        """Whether the path is a regular file of this very repository, and not private."""
        try:
            is_plain = self._is_ours(path) and stat.S_ISREG(os.lstat(os.path.join(self._top, path)).st_mode)
        except (OSError, ValueError):
            return False
        return is_plain and not any(private.matches(f"{self._top}/{path}") for private in self._private)

    def has_folder(self, path: str) -> bool:
        """Whether the path is a folder of this very repository."""
        return self._is_ours(path) and self._is_plain(path) and os.path.isdir(os.path.join(self._top, path))

    def content(self, path: str) -> Content | None:
        """Reads a file, or returns None unless it is text that may be read."""
        if not self.has_file(path):
            return None
        try:
            with open(os.path.join(self._top, path), "rb") as file:
                return as_content(path, file.read(MAX_BYTES + 1))
        except OSError:
            return None

    def not_ignored(self, paths: Collection[str]) -> list[str]:
        """Returns the paths that are files and that git does not ignore. Those may be missing on another machine."""
        files = [path for path in paths if self.has_file(path)]
        given = "".join(f"./{path}\0" for path in files)
        ignored = self.git_if_any("check-ignore", "-z", "--stdin", given=given).split("\0") if files else []
        return [path for path in files if f"./{path}" not in ignored]

    @cached_property
    def head(self) -> str:
        return self.resolve("HEAD")

    def resolve(self, name: str) -> str:
        """Returns the commit that a branch or an id names, or nothing if this repository has none."""
        return self.git_if_any("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}")

    @cached_property
    def is_partial(self) -> bool:
        """Whether the checkout is sparse or was never checked out, so that a missing file proves nothing."""
        if self.checkout.git_folder is None:
            return not os.path.isdir(self._top)
        index = os.path.join(self._top, self.git("rev-parse", "--git-path", "index"))
        is_sparse = self.git_if_any("config", "--bool", "core.sparseCheckout") == "true"
        return is_sparse or (bool(self.head) and not os.path.exists(index))

    @cached_property
    def uncommitted(self) -> list[str]:
        if self.checkout.git_folder is None or not self.head:
            return self.files
        return (
            _split(self.git("diff-index", "-z", "--name-only", "--ignore-submodules", "HEAD"))
            + self._untracked
        )

    @cached_property
    def files(self) -> list[str]:
        if self.checkout.git_folder:
            return _split(self.git("ls-files", "-z")) + self._untracked
        walked = (os.path.join(folder, name) for folder, _, names in os.walk(self._top) for name in names)
        found = list(islice(walked, _MOST_OUTSIDE_GIT + 1))
        if len(found) > _MOST_OUTSIDE_GIT:
            raise Unanswered
        return [os.path.relpath(file, self._top).replace(os.sep, "/") for file in found]

    def changed_since(self, commit: str) -> list[str]:
        if commit == self.head:
            return []
        return _split(self.git("diff-tree", "-r", "-z", "--name-only", "--end-of-options", commit, self.head))

    def committed_renames(self) -> list[list[str]]:
        """Returns the old and new path of each rename in the latest commits, oldest first."""
        commits = self.git("rev-list", "--reverse", f"--max-count={_COMMITS_FOR_RENAMES}", "HEAD")
        return _pairs(
            self.git("diff-tree", "--stdin", "--no-commit-id", "-r", *_RENAMES, given=commits + "\n")
        )

    def staged_renames(self) -> list[list[str]]:
        return _pairs(self.git("diff-index", "--cached", *_RENAMES, "HEAD"))

    def mentioning(self, words: Collection[str], suffixes: Collection[str]) -> dict[str, set[str]]:
        """Returns, for each word, the files with these suffixes that have it."""
        found: dict[str, set[str]] = {word: set() for word in words}
        if words and self.checkout.git_folder is None:
            for content in filter(None, map(self.content, self.files)):
                for word in filter(content.mentions, words):
                    found[word].add(content.path)
            return found
        places = [f":(icase)*{suffix}" for suffix in sorted(suffixes)]
        for regex in _patterns(sorted(words)):
            for line in self._grep(regex, places).split("\n"):
                path, _, word = line.partition("\0")
                if word in found:
                    found[word].add(path)
        return found

    def sources_mentioning(self, words: Collection[str]) -> dict[str, set[str]]:
        """Does the same for the files that can be parsed, and searches for each word only once."""
        self._in_sources |= self.mentioning(set(words) - self._in_sources.keys(), GRAMMARS)
        return self._in_sources

    def _grep(self, regex: str, places: list[str]) -> str:
        plain = ("--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules", "-I", "-z")
        dialect = self._dialect_for(regex)
        started = time.monotonic()
        printed = self.git_if_any("grep", *plain, "--untracked", "-ow", dialect, "-e", regex, "--", *places)
        if time.monotonic() - started >= _GIT_SECONDS:  # else a failure means that nothing matched
            raise Unanswered
        return printed

    def _dialect_for(self, regex: str) -> str:
        """Finds an option with which git accepts the regex, since a refusal would look like no match."""
        for dialect in ("-P", "-E"):
            with suppress(Unanswered):
                self.git("log", "--all", dialect, f"--grep={regex}", "--max-count=0")
                return dialect
        raise Unanswered

    @cached_property
    def _untracked(self) -> list[str]:
        return _split(self.git("ls-files", "-z", "--others", "--exclude-standard"))

    @cached_property
    def _private(self) -> "list[PrivatePaths]":
        from gitmem.redact.paths import PrivatePaths

        return [PrivatePaths(folder) for folder in {self.checkout.top, self.checkout.folder}]

    def _is_ours(self, path: str) -> bool:
        """Whether the path stays inside this repository all the way."""
        parts = path.split("/")
        if _LEAVES_THE_TREE.search(path):
            return False
        return all(self._is_plain("/".join(parts[:end])) for end in range(len(parts)))

    def _is_plain(self, folder: str) -> bool:
        """Whether a folder is neither a link nor another repository."""
        if folder not in self._plain_folders:
            place = os.path.normpath(os.path.join(self._top, folder))
            is_link = os.path.normcase(os.path.realpath(place)).lower() != os.path.normcase(place).lower()
            self._plain_folders[folder] = not is_link and not os.path.lexists(os.path.join(place, ".git"))
        return self._plain_folders[folder]


def as_content(path: str, data: bytes) -> Content | None:
    """Wraps bytes as `Content`, without a BOM or CRLF. Returns None if they are binary or too many."""
    if len(data) > MAX_BYTES or b"\0" in data:
        return None
    return Content(path, data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n"))


def _split(printed: str) -> list[str]:
    return [path for path in printed.split("\0") if path]


def _pairs(printed: str) -> list[list[str]]:
    fields = _split(printed)
    return [fields[at + 1 : at + 3] for at in range(0, len(fields) - 2, 3)]


def _patterns(words: list[str]) -> list[str]:
    """Returns regexes that together match the words. They are few, since each costs a reading of every file."""
    regex, half = _one_of(words), len(words) // 2
    if len(regex) > _LONGEST_PATTERN and half:
        return _patterns(words[:half]) + _patterns(words[half:])
    return [regex] if words else []


def _one_of(words: list[str]) -> str:
    """Returns a regex that tries each shared beginning once, which halves the time of a search."""
    rests: dict[str, list[str]] = {}
    for word in filter(None, words):
        rests.setdefault(word[0], []).append(word[1:])
    choices = [re.sub(r"([^\w#-])", r"\\\1", first) + _one_of(rest) for first, rest in rests.items()]
    if len(choices) + ("" in words) <= 1:
        return "".join(choices)
    return f"({'|'.join(choices)})" + ("?" if "" in words else "")
