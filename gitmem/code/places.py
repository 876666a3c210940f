"""Binding memories to *places*: the files and folders at which the agent is given them.

A memory is bound to the places that it was saved for, or else to those that it names and to the code that it is
anchored to. Bindings are derived for each checkout and never stored, so they follow edits and renames.
"""

import os
import posixpath
from collections import defaultdict
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from gitmem.code.renames import current_names
from gitmem.code.work_tree import Unanswered, WorkTree
from gitmem.patterns import pattern
from gitmem.store.catalog import Entry

_MOST_GUESSED = 3  # a turn that edited more files does not say which of them a memory is about
_NAMED = pattern(
    r"(?<![A-Za-z0-9_/\\:.@-])(?:(?:[\w.@\[\]-]+[/\\])+(?:[\w.\[\]-]*[A-Za-z0-9_])?"
    r"|[A-Za-z0-9_.-]*\w\.[a-z]\w{0,9}\b|(?:Docker|Make)file\b)",
)
# These look like files, and would have the checkout listed at every turn.
_NO_FILE = pattern(r"(?i:e\.g|i\.e)|[A-Z]\w*\.js|.*\.(?:com|org|net|io|dev)")
_GENERAL = pattern(
    r"(?i)\b(?:always|never|all|any|every\w*|each|whenever|from now on|going forward"
    r"|(?:project|repo)-wide|in this (?:project|repo))\b"
)
# "`a` fails here; `b` works" is not about what its turn went on to edit.
_OF_COMMANDS = pattern(r"`[^`]+` ?[^`(（]{3,20}[(（].*`[^`]+`[^`]{0,12}$")
# A rule applies within a place, or sends the agent there from elsewhere: "keep all constants in config.py".
_WITHIN = pattern(
    r"(?i)(?:^|\b(?:in|inside|within|under|for|of|edit\w*|touch\w*|modify\w*|chang\w+) (?:the )?)`?$"
)
_SENDS_THERE = pattern(
    r"(?i)\b(?:put|keep|kept|stor(?:e|ed)|add(?:ed)?|record(?:ed)?|list(?:ed)?|placed?|go(?:es)?|belongs?|lives?"
    r"|document(?:ed)?|defined?|register(?:ed)?|declared?|updated?|bump(?:ed)?|note)\b[^,;.]*$"
)


class Binding(NamedTuple):
    """Where a memory is given."""

    places: tuple[str, ...] = ()  # from the checkout's top
    is_local: bool = False  # it matters only there, so the rules can do without it


class Binder:
    """Binds memories to the places of one checkout at one moment."""

    def __init__(self, tree: WorkTree, cache: Path, moved: dict[str, set[str]]) -> None:
        """`moved` has the files to which each anchored file's code has gone."""
        self._tree, self._cache, self._moved = tree, cache, moved
        self._found: dict[str, list[str]] = {}

    def binding(self, entry: Entry) -> Binding:
        if entry.scope == "global":  # it speaks of every project's README.md, and is bound to none
            return Binding()
        if stated := [path for path in map(_plain, entry.files) if path]:
            # One that is not there may yet be made.
            return Binding(tuple(now for path in stated for now in self._now(path) or [path]), True)
        named = {
            place: entry.text[: found.start()]
            for found in (_NAMED.finditer(entry.text) if _may_name(entry.text) else ())
            for place in self._named(found[0])
        }
        if entry.kind == "preference":
            return Binding(tuple(named), bool(named) and all(map(_applies_within, named.values())))
        may_guess = (
            not named and len(entry.code_files) <= _MOST_GUESSED and not _OF_COMMANDS.match(entry.text)
        )
        guessed = entry.code_files if may_guess else ()
        places = (*named, *(now for path in guessed for now in self._now(path)))
        return Binding(places, bool(places) and not _GENERAL.search(entry.text))

    def _named(self, name: str) -> list[str]:
        """Finds what a memory's text names. A part of a path counts if one file alone ends with it."""
        path = _plain(name)
        if not path or _NO_FILE.fullmatch(path):
            return []
        if self._exists(path) or "." not in posixpath.basename(path):
            return [path] if self._exists(path) else []
        ending = [each for each in self._by_name[posixpath.basename(path)] if each.endswith(f"/{path}")]
        if ending:
            return ending if len(ending) == 1 else []
        return self._now(path)

    def _now(self, path: str) -> list[str]:
        """Returns the places that stand for this one now: itself, or what it was renamed or moved to."""
        if path not in self._found:
            found = [path] if self._exists(path) else self._renamed.get(path, [])
            self._found[path] = list(dict.fromkeys([*found, *sorted(self._moved.get(path, ()))]))
        return self._found[path]

    def _exists(self, path: str) -> bool:
        return os.path.exists(os.path.join(self._tree.checkout.top, path))

    @cached_property
    def _renamed(self) -> dict[str, list[str]]:
        """What each renamed file is called now, and each folder whose renamed files all went to one other."""
        names = current_names(self._tree, self._cache)
        went: dict[str, set[str]] = defaultdict(set)
        for old, new in names.items():
            went[old].add(new)
            while posixpath.basename(old) == posixpath.basename(new) and "/" in old and "/" in new:
                old, new = posixpath.dirname(old), posixpath.dirname(new)
                went[old].add(new)
        return {old: list(new) for old, new in went.items() if len(new) == 1}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths: dict[str, list[str]] = defaultdict(list)
        with suppress(Unanswered):
            for path in self._tree.files:
                paths[path.rpartition("/")[2]].append(path)
        return paths


def _may_name(text: str) -> bool:
    """Whether a text has any sign of a path. This quick test saves running the pattern on most memories."""
    return "/" in text or "\\" in text or "file" in text or text.rstrip(".").count(".") > text.count(". ")


@lru_cache(maxsize=4096)
def _plain(path: str) -> str:
    """Returns a path in its shortest form, and a pattern's folder. Empty if it is the top, or outside it."""
    path = path.replace("\\", "/")
    path = posixpath.normpath(posixpath.dirname(path.partition("*")[0]) if "*" in path else path)
    is_inside = path.isprintable() and not path.startswith("/") and path.split("/")[0] not in (".", "..")
    return path if is_inside else ""


def _applies_within(words_before: str) -> bool:
    return bool(_WITHIN.search(words_before)) and not _SENDS_THERE.search(words_before)
