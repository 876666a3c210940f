"""Memories against a checkout. The answer is derived each time, so a branch switch makes no commit."""

from collections import defaultdict
from functools import cached_property

from gitmem.code.locate import Location, locate
from gitmem.code.whereabouts import seen_in
from gitmem.code.work_tree import WorkTree
from gitmem.home import Home
from gitmem.model import digest
from gitmem.project.projects import Project
from gitmem.store.anchors import Anchor
from gitmem.store.catalog import Catalog, Entry

_HOLDING = ("active", "disputed")


class Judge:
    """For one checkout at one moment. Without a checkout, every memory holds."""

    def __init__(self, catalog: Catalog, project: Project | None) -> None:
        self._catalog = catalog
        self._branch = project.branch if project else ""
        self._tree = WorkTree(project.checkout) if project and project.checkout else None
        self._anchors: dict[str, list[Anchor]] = defaultdict(list)
        self._learned_on: dict[str, set[str]] = defaultdict(set)
        for memory, code_branch, anchor in catalog.anchors(self._branch) if self._tree else ():
            self._anchors[memory].append(anchor)
            self._learned_on[memory].add(code_branch)

    @property
    def anchored(self) -> list[str]:
        return sorted(self._anchors)

    def signature(self) -> str:
        """Changes with any anchored file."""
        paths = sorted({anchor.path for anchors in self._anchors.values() for anchor in anchors})
        return digest(*map(self._tree.signature, paths)) if self._tree else ""

    @cached_property
    def code_branch(self) -> str:
        return self._tree.checkout.branch() if self._tree else ""

    @cached_property
    def absent(self) -> set[str]:
        """The ids of the memories whose code is not checked out."""
        verdicts = {m: {self._located[a].verdict for a in anchors} for m, anchors in self._anchors.items()}
        return {
            memory
            for memory, found in verdicts.items()
            if found & {"missing", "undone"} and not found & {"here", "unknown"}
        }

    @cached_property
    def revived(self) -> set[str]:
        """Superseded only by what was learned on another branch and has not arrived, so they still hold here."""
        if not self.absent:
            return set()
        links = [link for link in self._catalog.links(self._branch) if link.type == "supersedes"]
        away = {link.id for link in links} & self.absent
        away = {memory for memory in away if self.code_branch not in self._learned_on[memory]}
        away -= self._seen(away, "HEAD")
        return {link.target for link in links} - {link.target for link in links if link.id not in away}

    def holds(self, entry: Entry) -> bool:
        if entry.branch != self._branch:
            return entry.holds
        stands = entry.holds or (entry.status == "superseded" and entry.id in self.revived)
        return stands and entry.id not in self.absent

    def judged(self, entries: list[Entry]) -> list[Entry]:
        """With the statuses that they have in this checkout."""
        statuses = self.changed_statuses({e.id: e.status for e in entries if e.branch == self._branch})
        return [
            entry._replace(status=statuses[entry.id])
            if entry.branch == self._branch and entry.id in statuses
            else entry
            for entry in entries
        ]

    def earlier_names(self, path: str) -> list[str]:
        return sorted({anchor.path for anchor, location in self._located.items() if path in location.paths})

    def changed_statuses(self, stored: dict[str, str]) -> dict[str, str]:
        """Given stored statuses by memory id, returns those that are different in this checkout."""
        revived = {
            memory for memory, status in stored.items() if status == "superseded" and memory in self.revived
        }
        holding = revived | {memory for memory, status in stored.items() if status in _HOLDING}
        absent = holding & self.absent if holding else set()
        removed = self._seen(absent, "HEAD")
        from_here = {memory for memory in absent - removed if self.code_branch in self._learned_on[memory]}
        removed |= from_here - self._seen(from_here, "--branches", "--remotes", "--not", "HEAD")
        labels = {memory: "stale" if memory in removed else "elsewhere" for memory in absent}
        return dict.fromkeys(revived, "active") | labels

    def _seen(self, memories: set[str], *revisions: str) -> set[str]:
        anchors = {anchor for memory in memories for anchor in self._anchors[memory]}
        seen = seen_in(self._tree, anchors, *revisions) if self._tree else set()
        return {memory for memory in memories if not seen.isdisjoint(self._anchors[memory])}

    @cached_property
    def _located(self) -> dict[Anchor, Location]:
        anchors = dict.fromkeys(anchor for anchors in self._anchors.values() for anchor in anchors)
        cache = Home(self._catalog.repo.path.parent).cache
        return locate(self._tree, anchors, cache) if self._tree and anchors else {}


def earlier_names(catalog: Catalog, project: Project, path: str) -> list[str]:
    """The paths that a file, or code now in it, had when memories were anchored to it."""
    return Judge(catalog, project).earlier_names(path)
