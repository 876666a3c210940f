"""Changes one of an editor's JSON settings files, the user's or a workspace's, without a trace in git."""

from collections.abc import Callable
from pathlib import Path

from gitmem.editors.generated import GeneratedFile, explaining_disk_errors
from gitmem.editors.settings.jsonc import Settings
from gitmem.errors import GitmemError

_INSTALL_GLOBALLY = "Run `gitmem install --global` instead."


class SettingsFile:
    """The file `relative` in a workspace or, without one, in `user_folder` or the user's home."""

    def __init__(self, workspace: Path | None, relative: str, user_folder: Path | None = None) -> None:
        self.path = (workspace or user_folder or Path.home()) / relative
        self._local = GeneratedFile(workspace, relative) if workspace else None

    def read(self) -> Settings:
        return Settings(self.path)

    def add(
        self, what: str, change: Callable[[Settings], None], is_there: Callable[[Settings], object]
    ) -> list[str]:
        """Applies a change that adds `what`, and reports it. `is_there` tells an update from a first install."""
        local = self._local
        if local:
            _refuse_unless_private(local, _INSTALL_GLOBALLY)
        settings = self.read()
        verb = "Updated" if is_there(settings) else "Registered"
        change(settings)
        # A file that the user made shows in `git status` as it did before.
        if local and (not local.path.exists() or settings.is_ours([])):
            _hide(local)
        return [f"{verb if settings.save() else 'Already registered'} {what} in {self.path}."]

    def remove(self, what: str, change: Callable[[Settings], None]) -> list[str]:
        """Applies a change that removes `what`, and reports it if there was anything to remove."""
        local = self._local if self._local and self._local.workspace.is_dir() else None
        settings = self.read()
        change(settings)
        if local and settings.changed:
            _refuse_unless_private(local, "Delete gitmem's entries from it by hand.")
        changed = settings.save()
        if local and not local.link():
            with explaining_disk_errors(local.path):
                if local.unhide() or changed:
                    local.remove_empty_folders()
        if not changed:
            return []
        return [
            f"Removed {what} from {self.path}."
            if self.path.exists()
            else f"Removed {self.path}, which held only {what}."
        ]


def _refuse_unless_private(file: GeneratedFile, next_step: str) -> None:
    if not file.workspace.is_dir():
        raise GitmemError(f"{file.workspace} is not a folder. Name the folder that you open in the editor.")
    if link := file.link():
        raise GitmemError(f"{link} is a symlink, and gitmem does not write through one. {next_step}")
    if file.is_tracked():
        raise GitmemError(f"{file.path} is tracked by git, so it was left alone. {next_step}")


def _hide(file: GeneratedFile) -> None:
    with explaining_disk_errors(file.path):
        if file.hide():
            return
        file.unhide()
    raise GitmemError(
        f"This repository's ignore rules would show {file.path} in `git status`. {_INSTALL_GLOBALLY}"
    )
