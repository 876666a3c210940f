"""Deciding which project a turn belongs to. In doubt it goes to the one that is kept most private."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from gitmem.capture.scrub import relative_to
from gitmem.editors.events import Activity
from gitmem.project.privacy import STRICTNESS, Privacy, privacy_of
from gitmem.project.projects import UNFILED, UNPLACED, Project, Projects
from gitmem.redact.paths import paths_in

EDIT_WEIGHT = 100  # an edit outweighs any reading
MOST_PATHS_IN_COMMAND = 200


class Placement:
    """Places one chat's turns among the projects that its editor has open, by the paths that they touch."""

    def __init__(self, projects: Projects, roots: list[Project]) -> None:
        self.roots = roots or [UNFILED]
        self._projects = projects
        self._config = projects.store.config
        self._privacy: dict[str, Privacy] = {}
        self._known = {root.branch: root for root in reversed(self.roots)}
        self._innermost = sorted(
            ((root.checkout, root) for root in roots if root.checkout),
            key=lambda pair: -len(str(pair[0].top)),
        )
        self._outsiders: dict[Path, Project | None] = {}

    @property
    def all_ignored(self) -> bool:
        return all(self.privacy(root) == "off" for root in self.roots)

    def privacy(self, project: Project) -> Privacy:
        if project.branch not in self._privacy:
            self._privacy[project.branch] = self._projects.privacy(project)
        return self._privacy[project.branch]

    def place(
        self, activities: list[Activity], begun_in: Project | None, previous: Project | None
    ) -> Project | None:
        """Returns the project for a turn's new activities, or None if the turn must be kept out.

        `begun_in` is the project that already stores part of the turn, and `previous` that of the turn before.
        """
        touched = self._touched(activities)
        if UNPLACED in self.roots and touched:  # any path may have been in the root that is missing
            touched.append(UNPLACED)
        if begun_in:  # a turn cannot move, so if it goes on in a more private project, the rest is kept out
            strictest = self._strictest([begun_in, *touched])
            return begun_in if strictest is begun_in and self.privacy(begun_in) != "off" else None
        likely = [previous] if previous and any(previous.branch == r.branch for r in self.roots) else []
        strictest = self._strictest(touched or likely + self.roots)
        return None if self.privacy(strictest) == "off" else strictest

    def _strictest(self, projects: list[Project]) -> Project:
        """Returns the most private project, and among equals the first."""
        return max(projects, key=lambda project: STRICTNESS.index(self.privacy(project)))

    def _touched(self, activities: list[Activity]) -> list[Project]:
        """Lists the projects touched, most touched first. One outside the workspace counts only if private."""
        has_private_projects = bool(self._config.ignore or self._config.local_only)
        if len(self.roots) == 1 and not has_private_projects:
            return []
        weights: Counter[str] = Counter()
        outsiders = []
        for path, weight in self._named(activities):
            owner = next((root for checkout, root in self._innermost if relative_to(path, checkout)), None)
            if owner:
                weights[owner.branch] += weight
            if has_private_projects and (outsider := self._private_outsider(Path(path), owner)):
                outsiders.append(outsider)
        touched = [self._known[branch] for branch, _ in weights.most_common()]
        return [*(touched or self.roots), *outsiders] if outsiders else touched

    def _named(self, activities: list[Activity]) -> Iterator[tuple[str, int]]:
        """Yields each path that was read, edited or named in a command, with its weight."""
        first = self.roots[0].checkout
        start = str(first.folder) if first else ""
        folders = {command: folder for activity in activities for command, folder in activity.folders.items()}
        for activity in activities:
            yield from ((path, 1) for path in _absolute(activity.paths, start))
            for step in activity.steps:
                if step.kind == "edit":
                    yield from ((path, EDIT_WEIGHT) for path in _absolute([step.text], start))
                elif step.kind == "run":
                    words = list(paths_in(step.text))[:MOST_PATHS_IN_COMMAND]
                    folder = os.path.join(start, folders.get(step.text, ""))
                    yield from ((path, 1) for path in _absolute(words, folder, len(self.roots) == 1))

    def _private_outsider(self, path: Path, owner: Project | None) -> Project | None:
        """Returns the project that holds the path, if it is not open in the editor and is not synced."""
        top = next((above for above in (path, *path.parents) if os.path.exists(above / ".git")), None)
        if owner is None and (
            earlier := self._private_folder(path, is_in_git=top not in (None, Path.home()))
        ):
            return earlier
        if top is None or top == Path.home():
            if owner or privacy_of(self._config, [str(path)]) == "synced":
                return None
            top = path if os.path.isdir(path) else path.parent
        elif (
            owner
            and owner.checkout
            and not Path(os.path.realpath(top)).parent.is_relative_to(owner.checkout.top)
        ):
            return None
        if top not in self._outsiders:
            project = self._projects.at(top)
            is_private = project and self.privacy(project) != "synced"
            self._outsiders[top] = (
                (UNPLACED if project and project.doubt else project) if is_private else None
            )
        return self._outsiders[top]

    def _private_folder(self, path: Path, is_in_git: bool) -> Project | None:
        """Finds a private project that no `.git` leads to: a plain folder, or a checkout that is gone."""
        for project in self._known_folders:
            is_hidden = not is_in_git or not os.path.exists(project.folder)
            if is_hidden and path.is_relative_to(project.folder) and self.privacy(project) != "synced":
                return project
        return None

    @cached_property
    def _known_folders(self) -> list[Project]:
        return self._projects.by_known_folder()


def _absolute(paths: Iterable[str], folder: str, any_word: bool = False) -> Iterator[str]:
    """Resolves the words that say where they are. With several roots `src/app` does not, but `../web` does."""
    for path in map(os.path.expanduser, paths):
        is_locatable = os.path.isabs(path) or path.startswith("..") or (any_word and "/" in path)
        if is_locatable and len(path) < 1024 and "\0" not in path and not path.startswith(("//", "\\\\")):
            yield os.path.normpath(os.path.join(folder, path))
