"""Which project a past chat belongs to. What is not certain is never guessed."""

import os
from functools import cache, cached_property
from pathlib import Path

from gitmem.backfill.sources import Account
from gitmem.core import Core
from gitmem.hosts.cursor import folder_names
from gitmem.project.privacy import STRICTNESS, privacy_of
from gitmem.project.projects import Project


class Unplaced(Exception):
    """The chat names a folder, but no project is certain."""


class KeptOut(Exception):
    """The chat is from a project that is off, or is one that gitmem itself had with a model."""


class Homes:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._projects = core.projects
        self._scratch = {core.home.path / "scratch", Path(os.path.realpath(core.home.path / "scratch"))}
        self._answers: dict[tuple[str, str], Project | Unplaced | KeptOut] = {}
        self._at = cache(core.projects.at)

    def of(self, accounts: list[Account], hooked: list[str]) -> list[Project]:
        """Empty if nothing names a folder. `hooked` are the chat's folders as hooks gave them."""
        folders = hooked or [account.folder for account in accounts if account.folder][:1]
        names = [account.folder_name for account in accounts if account.folder_name][:1]
        clues = [(folder, "") for folder in folders] or [("", name) for name in names]
        answers = [self._answer(*clue) for clue in clues]
        found = [answer for answer in answers if isinstance(answer, Project)]
        refusals = [answer for answer in answers if not isinstance(answer, Project)]
        if refusals:  # with several roots, a turn could be about the one that is missing
            refusal = max(refusals, key=lambda refusal: isinstance(refusal, KeptOut))
            raise type(refusal)(*refusal.args)
        return found

    def _answer(self, folder: str, name: str) -> Project | Unplaced | KeptOut:
        if (folder, name) not in self._answers:
            try:
                project = self._in_folder(Path(folder)) if folder else self._named(name)
                self._answers[folder, name] = (
                    KeptOut() if self._projects.privacy(project) == "off" else project
                )
            except (Unplaced, KeptOut) as refusal:
                self._answers[folder, name] = refusal
        return self._answers[folder, name]

    def _in_folder(self, folder: Path) -> Project:
        is_ours = any(folder.is_relative_to(scratch) for scratch in self._scratch)
        if is_ours or privacy_of(self._projects.store.config, [str(folder)]) == "off":
            raise KeptOut
        if folder.is_absolute() and os.path.isdir(folder):
            if project := self._at(folder):
                return project
            raise Unplaced(f"{folder} is no project")
        if len(moved := self._once_at.get(str(folder), [])) == 1:
            return moved[0]
        raise Unplaced(f"{folder} is not on this machine")

    def _named(self, name: str) -> Project:
        folders = folder_names.folders_named(name)
        if len(folders) == 1:
            return self._in_folder(folders[0])
        if not folders:
            if any(f"{name}-".startswith(f"{folder_names.name_of(ours)}-") for ours in self._scratch):
                raise KeptOut
            if len(former := [place for place in self._once_at if folder_names.name_of(place) == name]) == 1:
                return self._in_folder(Path(former[0]))
            raise Unplaced(f"no folder matches Cursor's name {name}")
        projects = [project for folder in folders if (project := self._at(folder))]
        if len(projects) == len(folders) and len({project.branch for project in projects}) == 1:
            return max(projects, key=lambda project: STRICTNESS.index(self._projects.privacy(project)))
        raise Unplaced(f"Cursor's name {name} fits {' and '.join(map(str, folders))}")

    @cached_property
    def _once_at(self) -> dict[str, list[Project]]:
        """Known projects by every folder that they have had."""
        found: dict[str, list[Project]] = {}
        for project in self._projects.all():
            present = (self._at(f) for f in self._core.workspaces.folders(project.branch) if os.path.isdir(f))
            now = next((there for there in present if there and there.branch == project.branch), project)
            for name in filter(os.path.isabs, set(self._projects.names(project))):
                found.setdefault(name, []).append(now)
        return found
