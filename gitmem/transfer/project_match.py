"""Decides which project an imported chat or statement belongs to. What is not certain is never guessed.

`Locator` knows the folders on this machine, and is all that an editor's past chats get. Other tools often recorded
only a name, or a folder on another machine, so `Matcher` goes on from there: it compares names, and asks the user.
"""

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from gitmem.editors.folder_names import folders_named, name_of
from gitmem.project.privacy import STRICTNESS, Privacy, privacy_of
from gitmem.project.projects import Project
from gitmem.text import shorten, words
from gitmem.transfer.destination import Destination
from gitmem.transfer.tally import shown

Ask = Callable[[str, list[str]], str | None]  # puts a question with its choices, and returns the one chosen
SKIP, ONE_BY_ONE = "Skip", "Decide one by one"


@dataclass(frozen=True)
class Origin:
    """A project as the source of an import knew it."""

    name: str = ""
    folder: str = ""  # perhaps of another machine
    workspace: str = ""  # a folder with its separators turned into hyphens: see `editors.folder_names`
    one_of: tuple["Origin", ...] = ()  # the folders of this name, where nothing says which is meant
    loose: bool = False  # a file that names no project, and so is meant for the current one

    @property
    def label(self) -> str:
        return self.folder or self.workspace or self.name


class KeptOut(Exception):
    """The origin is a project that is kept out, or the folder in which gitmem itself talks to a model."""


class Unplaced(Exception):
    """No project is certain for the origin. The message says why."""


class Doubtful(Unplaced):
    """The origin's folder is here, but may not hold the project that it held then. Only the user may place it."""


class Locator:
    """Finds the project in an origin's folder, or the one that was there before the folder went."""

    def __init__(self, destination: Destination, project_at: Callable[[Path], Project | None]) -> None:
        self._destination = destination
        self._projects = destination.projects
        scratch = destination.store.home.path / "scratch"
        self._scratch = {scratch, Path(os.path.realpath(scratch))}
        self._answers: dict[Origin, Project | Unplaced | KeptOut] = {}
        self._at = cache(project_at)

    def locate(self, origin: Origin) -> Project | Unplaced | KeptOut:
        """Returns the project, or the reason why there is none."""
        if origin not in self._answers:
            try:
                project = (
                    self._named(origin.workspace)
                    if origin.workspace
                    else self._in_folder(Path(origin.folder))
                )
                self._answers[origin] = KeptOut() if self._destination.is_kept_out(project) else project
            except (Unplaced, KeptOut) as refusal:
                self._answers[origin] = refusal
        return self._answers[origin]

    def locate_all(self, origins: list[Origin]) -> list[Project]:
        """Returns a project for each of a chat's roots. One refusal is raised for all: a turn may be about any."""
        answers = list(map(self.locate, origins))
        if refusals := [answer for answer in answers if not isinstance(answer, Project)]:
            refusal = max(refusals, key=lambda refusal: isinstance(refusal, KeptOut))
            raise type(refusal)(*refusal.args)
        return [answer for answer in answers if isinstance(answer, Project)]

    def _in_folder(self, folder: Path) -> Project:
        is_ours = any(folder.is_relative_to(scratch) for scratch in self._scratch)
        if is_ours or privacy_of(self._projects.store.config, [str(folder)]) == "off":
            raise KeptOut
        earlier = [each for each in self._known if each.folder == os.path.realpath(folder)]
        if folder.is_absolute() and os.path.isdir(folder):
            project = self._at(folder)
            if project is None:
                raise Unplaced(f"{folder} is no project")
            if project.doubt:
                raise Doubtful(project.doubt.rstrip("."))
            if any(self._strictness(each) > self._strictness(project) for each in earlier):
                raise Doubtful(f"{folder} once held another project, which is kept more private")
            return project
        if len({each.branch for each in earlier}) == 1:
            return self._destination.with_checkout(earlier[0])
        raise Unplaced(f"{folder} is not on this machine")

    def _named(self, workspace: str) -> Project:
        name = name_of(workspace)
        folders = folders_named(name)
        if len(folders) == 1:
            return self._in_folder(folders[0])
        if not folders:
            if any(f"{name}-".startswith(f"{name_of(ours)}-") for ours in self._scratch):
                raise KeptOut
            former = {each.folder for each in self._known if name_of(each.folder) == name}
            if len(former) == 1:
                return self._in_folder(Path(former.pop()))
            raise Unplaced(f"no folder matches Cursor's name {workspace}")
        projects = [project for folder in folders if (project := self._at(folder))]
        if len(projects) == len(folders) and len({project.branch for project in projects}) == 1:
            return max(map(self._in_folder, folders), key=self._strictness)
        raise Unplaced(f"Cursor's name {workspace} fits {' and '.join(map(str, folders))}")

    def _strictness(self, project: Project) -> int:
        return STRICTNESS.index(self._projects.privacy(project))

    @cached_property
    def _known(self) -> list[Project]:
        return self._projects.by_known_folder()


class Matcher:
    """Finds the project for each origin in another tool's memory: by its folder, by its name, or by asking."""

    def __init__(
        self,
        destination: Destination,
        given: Project | None,
        ask: Ask | None,
        stored_in: dict[Origin, set[str]],
    ) -> None:
        """`stored_in` has every origin, with the branches that already hold one of its chats."""
        self._destination, self._projects = destination, destination.projects
        self._given, self._ask, self._stored_in = given, ask, stored_in
        self._locator = Locator(destination, self._projects.around)
        self._current = self._projects.around(Path.cwd())
        self._known = {project.branch: project for project in self._projects.all()}
        self._folders = destination.workspaces.branch_by_folder()
        if self._current and self._current.checkout:
            self._known[self._current.branch] = self._current
            self._folders[self._current.checkout.top] = self._current.branch
        self._spellings = {branch: self._spellings_of(project) for branch, project in self._known.items()}
        self._origins = list(
            dict.fromkeys(each for origin in stored_in for each in origin.one_of or [origin])
        )
        self._on_disk = {origin: self._find_on_disk(origin) for origin in self._origins}
        self._fits = {origin: self._fit(origin) for origin in self._origins}
        self._answers: dict[Origin, Project | None] = {}
        self._one_by_one: set[Origin] = set()

    def is_kept_out(self, origin: Origin) -> bool:
        if origin.one_of:
            return any(map(self.is_kept_out, origin.one_of))
        return self._privacy(origin) == "off"

    def project_for(self, origin: Origin, sample: str) -> Project | None:
        """Returns the project for an origin, or None. `sample` is shown if the user is asked about this one item."""
        if self._given:
            return self._given
        if origin not in self._answers:
            self._answers[origin] = self._certain(origin) or self._asked(origin, "")
        return self._asked(origin, sample) if origin in self._one_by_one else self._answers[origin]

    def _certain(self, origin: Origin) -> Project | None:
        """Returns the project if it can be told without asking."""
        if origin.one_of:
            meant = [self.project_for(each, "") for each in origin.one_of]
            return meant[0] if len({project and project.branch for project in meant}) == 1 else None
        if isinstance(self._locate(origin), Doubtful):
            return None
        if self._on_disk[origin] or origin.loose:
            return self._on_disk[origin] or self._current
        branches = self._stored_in.get(origin, set()) & self._known.keys()
        project = self._known[min(branches)] if len(branches) == 1 else self._by_name(origin)
        if project and self._privacy(origin) == "local" and self._projects.privacy(project) == "synced":
            return None  # a name is too little to move what was local into a project that is pushed
        return project and self._with_checkout(project)

    def _by_name(self, origin: Origin) -> Project | None:
        """Returns the project that an origin fits best, provided that no other origin fits that project as well."""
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
        """Counts, for each project of the origin's name, how many words at the end of their paths or remotes agree."""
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
        """Returns the project's name, remotes and folders, each as the words of its last part and of the whole."""
        paths = [alias.removeprefix("remote:") for alias in project.aliases if alias.startswith("remote:")]
        paths += [folder.as_posix() for folder, branch in self._folders.items() if branch == project.branch]
        return [(words(path.rpartition("/")[2]), words(path)) for path in [project.name, *paths]]

    def _locate(self, origin: Origin) -> Project | Unplaced | KeptOut:
        # Looking into a network path would contact the machine that the source names.
        is_local = origin.workspace or (origin.folder and not origin.folder.startswith("//"))
        return self._locator.locate(origin) if is_local else Unplaced()

    def _find_on_disk(self, origin: Origin) -> Project | None:
        project = self._locate(origin)
        if not isinstance(project, Project):
            return None
        # A file in Downloads does not make that a project.
        if origin.loose and project.branch not in self._known:
            return project if project.git_checkout or self._projects.privacy(project) != "synced" else None
        return project

    def _with_checkout(self, project: Project) -> Project:
        return project if project.checkout else self._destination.with_checkout(project)

    def _privacy(self, origin: Origin) -> Privacy:
        if isinstance(self._locate(origin), KeptOut):
            return "off"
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
            question = f"Which project is this from? {shorten(shown(sample), 200)}"
        elif origin.one_of:
            question = f"Several folders were called {origin.name}. Where does what names none of them go?"
        more = [ONE_BY_ONE] if origin.one_of and not sample else []
        answer = self._ask(shown(question), [*choices, *more, SKIP])
        if answer == ONE_BY_ONE:
            self._one_by_one.add(origin)
        return self._with_checkout(choices[answer]) if answer in choices else None


def _may_cover(pattern: str, origin: Origin) -> bool:
    """Whether a privacy pattern may apply to an origin. Without a real path, only their words can be compared."""
    wanted = words(os.path.expanduser(pattern))
    if origin.workspace:
        return bool(wanted) and f" {' '.join(wanted)} " in f" {' '.join(words(origin.workspace))} "
    return words(pattern.replace("\\", "/").rstrip("/*").rpartition("/")[2]) == words(origin.name)
