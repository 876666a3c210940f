"""Judging memories against a checkout: one whose code is not there does not hold there.

Such a memory is `stale` if its code was removed, and `elsewhere` if the code is on another code branch. The answer is
derived each time and never stored, so switching branches makes no commit.
"""

import os
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property

from gitmem.code.content import Content, last_name
from gitmem.code.locate import Location, is_gone, locate
from gitmem.code.places import Binder, Binding
from gitmem.code.work_tree import WorkTree
from gitmem.model import digest
from gitmem.project.projects import Project
from gitmem.store.anchors import Anchor
from gitmem.store.catalog import Catalog, Entry

_MOST_COMMITS = 1000
_HOLDING = ("active", "disputed")


class Judge:
    """The verdicts on one project's memories, for one checkout at one moment. With no checkout, all hold."""

    def __init__(self, catalog: Catalog, project: Project | None) -> None:
        self._catalog = catalog
        self._branch = project.branch if project else ""
        self._branches = (project.branch, project.team_branch) if project else ()  # those that have anchors
        self._tree = WorkTree(project.checkout) if project and project.checkout else None
        self._anchors: dict[str, list[Anchor]] = defaultdict(list)
        self._learned_on: dict[str, set[str]] = defaultdict(set)
        anchored = (
            [each for branch in self._branches for each in catalog.anchors(branch)] if self._tree else []
        )
        for memory, code_branch, anchor in anchored:
            self._anchors[memory].append(anchor)
            self._learned_on[memory].add(code_branch)

    @property
    def anchored(self) -> list[str]:
        """The ids of the memories that are tied to code."""
        return sorted(self._anchors)

    def signature(self) -> str:
        """Returns a value that changes whenever an anchored file does."""
        paths = sorted({anchor.path for anchors in self._anchors.values() for anchor in anchors})
        return digest(*map(self._tree.signature, paths)) if self._tree else ""

    @cached_property
    def code_branch(self) -> str:
        return self._tree.checkout.branch() if self._tree else ""

    @cached_property
    def absent(self) -> set[str]:
        """The ids of the memories whose code is not checked out."""
        return {name for name, anchors in self._anchors.items() if is_gone(self._located[a] for a in anchors)}

    @cached_property
    def revived(self) -> set[str]:
        """The ids of superseded memories that hold here, since their successors' code has not been merged yet."""
        if not self.absent:
            return set()
        links = [link for link in self._catalog.links(self._branch) if link.type == "supersedes"]
        away = {link.id for link in links} & self.absent
        away = {memory for memory in away if self.code_branch not in self._learned_on[memory]}
        away -= self._changed_by(away, "HEAD")
        return {link.target for link in links} - {link.target for link in links if link.id not in away}

    def holds(self, entry: Entry) -> bool:
        """Whether the memory is true in this checkout."""
        if entry.branch not in self._branches:
            return entry.holds
        stands = entry.holds or (entry.status == "superseded" and entry.id in self.revived)
        return stands and entry.id not in self.absent

    def judged(self, entries: list[Entry]) -> list[Entry]:
        """Returns the entries with the statuses that they have in this checkout."""
        entries = self._catalog.in_project(self._branch, entries) if self._branch else entries
        statuses = self.changed_statuses({e.id: e.status for e in entries if e.branch in self._branches})
        return [
            entry._replace(status=statuses[entry.id])
            if entry.branch in self._branches and entry.id in statuses
            else entry
            for entry in entries
        ]

    def bindings(self, entries: list[Entry]) -> dict[str, Binding]:
        """Returns the places in this checkout of those memories that are bound to any, by id."""
        if not self._tree:
            return {}
        moved: dict[str, set[str]] = defaultdict(set)
        for anchor, location in self._located.items():
            moved[anchor.path].update(location.paths)
        binder = Binder(self._tree, self._catalog.cache_folder, moved)
        return {entry.id: binding for entry in entries if (binding := binder.binding(entry)).places}

    def earlier_names(self, path: str) -> list[str]:
        return sorted({anchor.path for anchor, location in self._located.items() if path in location.paths})

    def changed_statuses(self, stored: dict[str, str]) -> dict[str, str]:
        """Given stored statuses by memory id, returns those that are different in this checkout."""
        revived = {
            memory for memory, status in stored.items() if status == "superseded" and memory in self.revived
        }
        holding = revived | {memory for memory, status in stored.items() if status in _HOLDING}
        absent = holding & self.absent if holding else set()
        removed = self._changed_by(absent, "HEAD")
        # Code that was written on this branch and is on no other was discarded before it was committed.
        from_here = {memory for memory in absent - removed if self.code_branch in self._learned_on[memory]}
        removed |= from_here - self._changed_by(from_here, "--branches", "--remotes", "--not", "HEAD")
        labels = {memory: "stale" if memory in removed else "elsewhere" for memory in absent}
        return dict.fromkeys(revived, "active") | labels

    def _changed_by(self, memories: set[str], *revisions: str) -> set[str]:
        """Returns the memories whose code was added or removed by one of these revisions."""
        anchors = {anchor for memory in memories for anchor in self._anchors[memory]}
        seen = _changed_in(self._tree, anchors, *revisions) if self._tree else set()
        return {memory for memory in memories if not seen.isdisjoint(self._anchors[memory])}

    @cached_property
    def _located(self) -> dict[Anchor, Location]:
        anchors = dict.fromkeys(anchor for anchors in self._anchors.values() for anchor in anchors)
        return locate(self._tree, anchors, self._catalog.cache_folder) if self._tree and anchors else {}


def earlier_names(catalog: Catalog, project: Project, path: str) -> list[str]:
    """Returns the paths that a file, or code now in it, had when memories were anchored to it."""
    return Judge(catalog, project).earlier_names(path)


def _changed_in(tree: WorkTree, anchors: Collection[Anchor], *revisions: str) -> set[Anchor]:
    """Returns the anchors whose code was added or removed by the latest commits among `revisions`."""
    paths = sorted({anchor.path for anchor in anchors})
    commits = tree.git_if_any("rev-list", f"--max-count={_MOST_COMMITS}", *revisions, "--") if paths else ""
    if not commits:
        return set()
    plain = ("--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--no-prefix", "--format=")
    given = "\n".join([commits, "--", *paths, ""])
    log = tree.git_if_any("--literal-pathspecs", "log", "--no-walk", "--stdin", "-U2", *plain, given=given)
    patches: dict[str, list[str]] = defaultdict(list)
    for patch in f"\n{log}".split("\ndiff --git ")[1:]:
        names, _, lines = patch.partition("\n")
        patches[names[: len(names) // 2]].append(lines)
    sides = {path: [_side(path, patches[path], sign) for sign in "+-"] for path in patches}
    return {anchor for anchor in anchors if any(_has(anchor, side) for side in sides.get(anchor.path, ()))}


def _side(path: str, patches: list[str], sign: str) -> Content:
    """Joins the lines that the patches add (`+`) or remove (`-`), with their context, as if they were a file."""
    lines = [line[1:] for patch in patches for line in patch.split("\n") if line[:1] in (sign, " ")]
    return Content(path, os.fsencode("\n".join(lines)))


def _has(anchor: Anchor, side: Content) -> bool:
    if anchor.added:
        return side.share_of(anchor.added) >= 0.5
    return not anchor.symbol or side.mentions(last_name(anchor.symbol))
