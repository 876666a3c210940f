"""Finding the projects of a workspace's root folders, as they were when a turn began.

A checkout may be deleted or replaced before the worker runs, so the prompt hook records what it saw: a sighting.
"""

import time
from pathlib import Path

from gitmem.capture.spool import Sightings, Spooled
from gitmem.errors import GitmemError
from gitmem.project.checkout import Checkout
from gitmem.project.privacy import STRICTNESS
from gitmem.project.projects import UNPLACED, Project, Projects

WAITS_FOR_FOLDER_SECONDS = 86_400


class Held(GitmemError):
    """A turn's project cannot be told yet, so its events stay in the spool. The message says what to do."""


class Roots:
    """Looks up and registers the projects of root folders, once for each drain. The caller holds the store's lock."""

    def __init__(self, projects: Projects) -> None:
        self._projects = projects
        self.seen: list[Project] = []  # those whose checkouts exist, and so need a rules file
        self._found: dict[tuple[Path, str], Project | None] = {}

    def open(self, roots: list[Path]) -> None:
        """Notes that an editor has opened these folders, so that they get a rules file."""
        for root in roots:
            self._at(root, {})

    def of(self, roots: list[Path], sightings: Sightings, event: Spooled) -> list[Project]:
        """Returns the roots' projects. Raises `Held` while one is in doubt, unless its folder is gone for good."""
        # Without an `ignore` pattern, nothing forbids storing the turn, and so redacting it, at once.
        longest_wait = WAITS_FOR_FOLDER_SECONDS if self._projects.store.config.ignore else 0
        found = []
        for root in roots:
            project = self._at(root, _sighting_of(root, sightings))
            if project and project.doubt:
                if root.exists() or abs(time.time() - event.seconds) < longest_wait:
                    raise Held(project.doubt)
                project = UNPLACED
            found += [project] if project else []
        return found

    def _at(self, root: Path, sighting: dict[str, str]) -> Project | None:
        key = (root, repr(sighting))
        if key not in self._found:
            checkout = Checkout.as_sighted(sighting) if sighting else Checkout.at(root)
            project = self._projects.register(self._projects.of(checkout)) if checkout else None
            if project and checkout and checkout.is_gone:
                project = self._stricter(project, checkout.folder)
            elif project:
                self.seen.append(project)
            self._found[key] = project
        return self._found[key]

    def _stricter(self, project: Project, folder: Path) -> Project:
        """Returns the more private of a vanished project and whatever has replaced its checkout."""
        now = self._at(folder, {}) if folder.is_dir() else None
        if now is None or now.doubt or project.doubt:
            return now if now and now.doubt else project
        return max(project, now, key=lambda each: STRICTNESS.index(self._projects.privacy(each)))


def _sighting_of(root: Path, sightings: Sightings) -> dict[str, str]:
    """Picks a root's sighting. A terminal agent's root can move up or down when its checkout is removed."""
    by_root = {Path(given): seen for given, seen in sightings.items()}
    if root not in by_root and len(by_root) == 1:
        ((given, seen),) = by_root.items()
        is_related = given.is_relative_to(root) or root.is_relative_to(given)
        return seen if is_related and "top" in seen and not Path(seen["top"], ".git").exists() else {}
    return by_root.get(root, {})
