"""Which project a past chat belongs to. What is not certain is never guessed."""

import os
from functools import cache, cached_property
from pathlib import Path

from gitmem.editors import folder_names
from gitmem.project.privacy import STRICTNESS, privacy_of
from gitmem.project.projects import Project
from gitmem.transfer.chats.sources import Account
from gitmem.transfer.destination import Destination


class Unplaced(Exception):
    """The chat names a folder, but no project is certain."""


class KeptOut(Exception):
    """The chat is from a project that is off, or is one that gitmem itself had with a model."""


class Homes:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._projects = destination.projects
        scratch = destination.store.home.path / "scratch"
        self._scratch = {scratch, Path(os.path.realpath(scratch))}
        self._answers: dict[tuple[str, str], Project | Unplaced | KeptOut] = {}
        self._at = cache(destination.projects.at)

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
        earlier = [each for each in self._known if each.folder == os.path.realpath(folder)]
        if folder.is_absolute() and os.path.isdir(folder):
            project = self._at(folder)
            if project is None or project.doubt:
                raise Unplaced(project.doubt.rstrip(".") if project else f"{folder} is no project")
            if any(self._strictness(each) > self._strictness(project) for each in earlier):
                raise Unplaced(f"{folder} once held another project, which is kept more private")
            return project
        if len({each.branch for each in earlier}) == 1:
            return self._destination.with_checkout(earlier[0])
        raise Unplaced(f"{folder} is not on this machine")

    def _named(self, name: str) -> Project:
        folders = folder_names.folders_named(name)
        if len(folders) == 1:
            return self._in_folder(folders[0])
        if not folders:
            if any(f"{name}-".startswith(f"{folder_names.name_of(ours)}-") for ours in self._scratch):
                raise KeptOut
            former = {each.folder for each in self._known if folder_names.name_of(each.folder) == name}
            if len(former) == 1:
                return self._in_folder(Path(former.pop()))
            raise Unplaced(f"no folder matches Cursor's name {name}")
        projects = [project for folder in folders if (project := self._at(folder))]
        if len(projects) == len(folders) and len({project.branch for project in projects}) == 1:
            return max(map(self._in_folder, folders), key=self._strictness)
        raise Unplaced(f"Cursor's name {name} fits {' and '.join(map(str, folders))}")

    def _strictness(self, project: Project) -> int:
        return STRICTNESS.index(self._projects.privacy(project))

    @cached_property
    def _known(self) -> list[Project]:
        return self._projects.by_known_folder()
