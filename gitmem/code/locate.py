"""Finding each anchor's code in a checkout: in its own file, else in any other, else by git's record of renames.

Results are cached for each checkout, only to spare reading what has not changed. The cache's keys are:

    basis           the version and the ignore files; if they change, all is dropped
    home            for each anchor, the signature of its own file and the verdict there
    moved           for each anchor that is missing there, the verdict in each file that has its code
    commit, dirty   HEAD and the uncommitted files at the last search, to tell what has changed since
"""

import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gitmem.code import outline, presence
from gitmem.code.content import last_name
from gitmem.code.presence import Verdict
from gitmem.code.renames import current_names
from gitmem.code.work_tree import Unanswered, WorkTree
from gitmem.model import digest
from gitmem.store.anchors import Anchor
from gitmem.store.json_cache import JsonCache

_VERSION = 1
_MOST_CANDIDATES = 200  # files read for one search term
_LONGEST_TERM = 120
_MOST_TOUCHED = 2000  # with more, git searches faster
_IGNORE_FILES = (".gitmemignore", ".cursorignore", ".gitignore")
_BEST_FIRST: tuple[Verdict, ...] = ("here", "unknown", "reworked", "undone")


class Location(NamedTuple):
    """The verdict on one anchor's code in a checkout."""

    verdict: Verdict
    paths: tuple[str, ...] = ()  # where it has moved to


def locate(tree: WorkTree, anchors: Collection[Anchor], cache: Path) -> dict[Anchor, Location]:
    """Locates all of a project's anchors. The cache forgets any that are not among them."""
    saved = JsonCache(cache, f"anchors/{digest(str(tree.checkout.folder))}")
    keys = {anchor: digest(*anchor) for anchor in anchors}
    inside = tree.checkout.folder.relative_to(tree.checkout.top) if _is_inside(tree) else Path()
    basis = [
        _VERSION,
        *(tree.signature((at / name).as_posix()) for at in (Path(), inside) for name in _IGNORE_FILES),
    ]
    old: dict[str, Any] = saved.read() or {}
    if old.get("basis") != basis or "" in basis:
        old = {}
    new: dict[str, Any] = old | {"basis": basis, "home": _in_own_files(tree, keys, old.get("home", {}))}
    located = {anchor: Location(new["home"][key][1]) for anchor, key in keys.items()}
    lost = [anchor for anchor, location in located.items() if location.verdict == "missing"]
    try:
        if lost and tree.is_partial:
            raise Unanswered
        if lost:
            new |= _search(tree, keys, lost, old)
        for anchor in lost:
            found = new["moved"][keys[anchor]]
            best: Verdict = next((verdict for verdict in _BEST_FIRST if verdict in found.values()), "missing")
            located[anchor] = Location(best, tuple(sorted(found)))
    except Unanswered:
        located |= dict.fromkeys(lost, Location("unknown"))
    if without_file := [a for a in lost if located[a].verdict == "missing" and tree.is_absent(a.path)]:
        located |= _renamed(tree, without_file, current_names(tree, cache))
    if new != old:
        saved.write(new)
    return located


def is_gone(locations: Iterable[Location]) -> bool:
    """Whether a checkout lacks a memory's code: some is missing or undone, and none is there or may be."""
    verdicts = {location.verdict for location in locations}
    return bool(verdicts & {"missing", "undone"}) and not verdicts & {"here", "unknown"}


def _renamed(tree: WorkTree, anchors: list[Anchor], now: dict[str, str]) -> dict[Anchor, Location]:
    """Judges anchors in the files to which theirs were renamed."""
    contents = {path: tree.content(path) for path in {now[a.path] for a in anchors if a.path in now}}
    return {
        anchor: Location(presence.in_own_file(anchor, content), (now[anchor.path],))
        for anchor in anchors
        if anchor.path in now and (content := contents[now[anchor.path]])
    }


def _is_inside(tree: WorkTree) -> bool:
    return tree.checkout.folder.is_relative_to(tree.checkout.top)


def _in_own_files(tree: WorkTree, keys: dict[Anchor, str], known: dict[str, Any]) -> dict[str, list[str]]:
    """Returns, for each anchor, its own file's signature and the verdict there."""
    by_path: dict[str, list[Anchor]] = defaultdict(list)
    for anchor in keys:
        by_path[anchor.path].append(anchor)
    verdicts: dict[str, list[str]] = {}
    for path, anchors in by_path.items():
        signature = tree.signature(path)
        if signature and all(known.get(keys[anchor], [""])[0] == signature for anchor in anchors):
            verdicts |= {keys[anchor]: known[keys[anchor]] for anchor in anchors}
            continue
        content = tree.content(path)
        otherwise = "missing" if content is None and tree.is_absent(path) else "unknown"
        for anchor in anchors:
            verdicts[keys[anchor]] = [
                signature,
                presence.in_own_file(anchor, content) if content else otherwise,
            ]
    return verdicts


def _search(
    tree: WorkTree, keys: dict[Anchor, str], lost: list[Anchor], old: dict[str, Any]
) -> dict[str, Any]:
    """Looks for lost code in other files: once in the whole checkout, and after that only in those that change."""
    dirty = {path: tree.signature(path) for path in tree.uncommitted}
    touched = _touched(tree, old, dirty)
    earlier = {} if touched is None else old["moved"]
    moved = {
        anchor: {path: verdict for path, verdict in earlier[key].items() if path not in (touched or ())}
        for anchor, key in keys.items()
        if key in earlier
    }
    _look_in(tree, touched or (), _SearchTerms(moved), moved)
    if fresh := [anchor for anchor in lost if anchor not in moved]:
        moved |= {anchor: {} for anchor in fresh}
        wanted = _SearchTerms(fresh)
        _look_in(tree, wanted.candidates(tree), wanted, moved)
    return {"commit": tree.head, "dirty": dirty, "moved": {keys[a]: found for a, found in moved.items()}}


def _touched(tree: WorkTree, old: dict[str, Any], dirty: dict[str, str]) -> set[str] | None:
    """Returns the files that may have changed since the last search, or None if it must be done again."""
    with suppress(Unanswered):
        if "moved" in old:
            was = old["dirty"]
            touched = {path for path in dirty | was if not dirty.get(path) or dirty[path] != was.get(path)}
            touched.update(tree.changed_since(old["commit"]))
            return touched if len(touched) <= _MOST_TOUCHED else None
    return None


class _SearchTerms:
    """What makes a file worth reading: a symbol's name in it, or for a whole file also its name or folder."""

    def __init__(self, anchors: Iterable[Anchor]) -> None:
        self.by_word: dict[str, list[Anchor]] = defaultdict(list)
        self.by_place: dict[tuple[str, str], list[Anchor]] = defaultdict(list)
        self.families = set()
        for anchor in anchors:
            self.families.add(outline.family_of(anchor.path))
            for word in [last_name(anchor.symbol)] if anchor.symbol else anchor.names.split():
                self.by_word[word[:_LONGEST_TERM]].append(anchor)
            for place in () if anchor.symbol else _places_of(anchor.path)[: 1 if anchor.names else 2]:
                self.by_place[place].append(anchor)

    def candidates(self, tree: WorkTree) -> set[str]:
        """Returns the files to read. If too many have a word, those near the old place are preferred."""
        known = (*outline.GRAMMARS, ".yml", ".yaml")
        suffixes = {suffix for suffix in known if outline.family_of(f"a{suffix}") in self.families}
        suffixes |= {family for family in self.families if family[:1] in (".", "")}
        found = set()
        for word, paths in tree.mentioning(self.by_word, suffixes).items():
            near = {place for anchor in self.by_word[word] for place in _places_of(anchor.path)}
            nearest_first = sorted(paths, key=lambda path: (near.isdisjoint(_places_of(path)), path))
            found.update(nearest_first[:_MOST_CANDIDATES])
        placed: dict[tuple[str, str], list[str]] = defaultdict(list)
        for path in tree.files if self.by_place else ():
            for place in _places_of(path):
                if place in self.by_place:
                    placed[place].append(path)
        return found.union(*(sorted(paths)[:_MOST_CANDIDATES] for paths in placed.values()))


def _places_of(path: str) -> list[tuple[str, str]]:
    folder, _, name = path.rpartition("/")
    return [("name", name), ("folder", folder)]


def _look_in(
    tree: WorkTree, paths: Iterable[str], wanted: _SearchTerms, moved: dict[Anchor, dict[str, str]]
) -> None:
    """Reads these files, and records in `moved` the anchors whose code each has."""
    for path in paths:
        family = outline.family_of(path)
        if family not in wanted.families or not tree.has_file(path):
            continue
        content = tree.content(path)
        anchors = {anchor for place in _places_of(path) for anchor in wanted.by_place.get(place, ())}
        for word in content.words & wanted.by_word.keys() if content else ():
            anchors.update(wanted.by_word[word])
        for anchor in anchors:
            if anchor.path == path or outline.family_of(anchor.path) != family:
                continue
            same_name = posixpath.basename(path) == posixpath.basename(anchor.path)
            verdict = (
                presence.in_other_file(anchor, content) if content else "unknown" if same_name else "missing"
            )
            if verdict != "missing":
                moved[anchor][path] = verdict
