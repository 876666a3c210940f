"""Which project another tool meant by a name or a folder. In doubt it asks, and never guesses."""

import os
from collections import defaultdict
from pathlib import Path

from gitmem.editors.folder_names import folders_named, name_of
from gitmem.project.privacy import Privacy, privacy_of
from gitmem.project.projects import Project
from gitmem.redact import redact
from gitmem.text import one_line, printable, shorten, words
from gitmem.transfer.destination import Destination
from gitmem.transfer.tools.found import Ask, Origin

SKIP, ONE_BY_ONE = "Skip", "Decide one by one"


class Matcher:
    def __init__(
        self, destination: Destination, given: Project | None, ask: Ask | None, homes: dict[Origin, set[str]]
    ) -> None:
        """`homes` has every origin, with the branches that already hold one of its chats."""
        self._projects = destination.projects
        self._destination = destination
        self._given = given
        self._ask = ask
        self._homes = homes
        self._current = destination.projects.around(Path.cwd())
        self._known = {project.branch: project for project in destination.projects.all()}
        self._folders = destination.workspaces.branch_by_folder()
        if self._current and self._current.checkout:
            self._known[self._current.branch] = self._current
            self._folders[self._current.checkout.top] = self._current.branch
        self._spellings = {branch: self._spellings_of(project) for branch, project in self._known.items()}
        self._origins = list(dict.fromkeys(each for origin in homes for each in origin.one_of or [origin]))
        self._on_disk = {origin: self._find_on_disk(origin) for origin in self._origins}
        self._fits = {origin: self._fit(origin) for origin in self._origins}
        self._answers: dict[Origin, Project | None] = {}
        self._one_by_one: set[Origin] = set()

    def is_off(self, origin: Origin) -> bool:
        if origin.one_of:
            return any(map(self.is_off, origin.one_of))
        return self._privacy(origin) == "off"

    def project_for(self, origin: Origin, sample: str) -> Project | None:
        """`sample` is shown with a question about this one item."""
        if self._given:
            return self._given
        if origin not in self._answers:
            self._answers[origin] = self._certain(origin) or self._asked(origin, "")
        return self._asked(origin, sample) if origin in self._one_by_one else self._answers[origin]

    def _certain(self, origin: Origin) -> Project | None:
        if origin.one_of:
            meant = [self.project_for(each, "") for each in origin.one_of]
            return meant[0] if len({project and project.branch for project in meant}) == 1 else None
        if self._on_disk[origin] or origin.loose:
            return self._on_disk[origin] or self._current
        homes = self._homes.get(origin, set()) & self._known.keys()
        project = self._known[min(homes)] if len(homes) == 1 else self._by_name(origin)
        if project and self._privacy(origin) == "local" and self._projects.privacy(project) == "synced":
            return None
        return project and self._with_checkout(project)

    def _by_name(self, origin: Origin) -> Project | None:
        """The project that it fits best, provided that no other folder fits that project as well."""
        fits = self._fits[origin]
        best = [branch for branch, fit in fits.items() if fit == max(fits.values())]
        if self._current and self._current.branch in best:
            best = [self._current.branch]
        if len(best) != 1:
            return None
        for other in self._origins:
            there = self._on_disk[other]
            if there and there.branch == best[0] and other.name == origin.name:
                return None
            if other != origin and not there and self._fits[other].get(best[0], 0) >= fits[best[0]]:
                return None
        return self._known[best[0]]

    def _fit(self, origin: Origin) -> dict[str, int]:
        """For each project of its name, how many words at the end of their paths or remotes agree."""
        path, fits = words(origin.label), defaultdict[str, int](int)
        for branch, spellings in self._spellings.items():
            for name, whole in spellings:
                if name and (path[-len(name) :] == name if origin.workspace else words(origin.name) == name):
                    pairs = zip(reversed(path), reversed(whole), strict=False)
                    agreeing = next(
                        (at for at, (a, b) in enumerate(pairs) if a != b), min(len(path), len(whole))
                    )
                    fits[branch] = max(fits[branch], agreeing)
        return dict(fits)

    def _spellings_of(self, project: Project) -> list[tuple[list[str], list[str]]]:
        paths = [alias.removeprefix("remote:") for alias in project.aliases if alias.startswith("remote:")]
        paths += [folder.as_posix() for folder, branch in self._folders.items() if branch == project.branch]
        return [(words(path.rpartition("/")[2]), words(path)) for path in [project.name, *paths]]

    def _find_on_disk(self, origin: Origin) -> Project | None:
        folders = folders_named(name_of(origin.workspace)) if origin.workspace else [Path(origin.folder)]
        if len(folders) != 1 or not folders[0].is_absolute() or origin.folder.startswith("//"):
            return None
        project = self._projects.around(folders[0]) if os.path.isdir(folders[0]) else None
        if project and origin.loose and project.branch not in self._known:
            is_checkout = project.checkout and project.checkout.git_folder
            return project if is_checkout or self._projects.privacy(project) != "synced" else None
        return project

    def _with_checkout(self, project: Project) -> Project:
        """So that its ignore files apply."""
        return project if project.checkout else self._destination.with_checkout(project)

    def _privacy(self, origin: Origin) -> Privacy:
        if project := self._on_disk[origin]:
            return self._projects.privacy(project)
        config = self._projects.store.config
        if origin.folder:
            return privacy_of(config, [origin.folder])
        if any(_may_cover(pattern, origin) for pattern in config.ignore):
            return "off"
        return "local" if any(_may_cover(pattern, origin) for pattern in config.local_only) else "synced"

    def _asked(self, origin: Origin, sample: str) -> Project | None:
        if self._ask is None:
            return None
        answered = {project.branch: project for project in self._answers.values() if project}
        allowed = [p for p in (self._known | answered).values() if self._projects.privacy(p) != "off"]
        allowed.sort(key=lambda project: (project != self._current, project.name))
        names = [project.name for project in allowed]
        choices = {
            p.branch if names.count(p.name) > 1 or p.name in (SKIP, ONE_BY_ONE) else p.name: p
            for p in allowed
        }
        if not choices:
            return None
        question = f"Which project is {origin.label}?"
        if sample:
            question = f"Which project is this from? {shorten(one_line(redact(printable(sample))), 200)}"
        elif origin.one_of:
            question = f"Several folders were called {origin.name}. Where does what names none of them go?"
        more = [ONE_BY_ONE] if origin.one_of and not sample else []
        answer = self._ask(one_line(redact(printable(question))), [*choices, *more, SKIP])
        if answer == ONE_BY_ONE:
            self._one_by_one.add(origin)
        return self._with_checkout(choices[answer]) if answer in choices else None


def _may_cover(pattern: str, origin: Origin) -> bool:
    """Without a real path, a privacy pattern can only be compared word by word."""
    wanted = words(os.path.expanduser(pattern))
    if origin.workspace:
        return bool(wanted) and f" {' '.join(wanted)} " in f" {' '.join(words(origin.workspace))} "
    return words(pattern.replace("\\", "/").rstrip("/*").rpartition("/")[2]) == words(origin.name)
