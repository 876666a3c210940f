"""Taking in what other memory tools hold, and gitmem's own export. Sources are only read."""

from pathlib import Path

from gitmem.app.core import Core
from gitmem.errors import FormatError, GitmemError
from gitmem.project.projects import Project
from gitmem.transfer import restore
from gitmem.transfer.tools import cursor_mem, hub, plain, store_found
from gitmem.transfer.tools.found import Ask, Taken

__all__ = ["Taken", "recognises", "take_in"]


def recognises(path: Path) -> bool:
    """By its content. False for a chat's transcript, and for what cannot be read."""
    try:
        return any(source.recognises(path) for source in (restore, cursor_mem, hub, plain))
    except OSError:
        return False


def take_in(core: Core, path: Path, project: Project | None, ask: Ask | None, dry_run: bool) -> Taken:
    """With a `project`, all goes there but what the source marks as global. The caller holds no lock."""
    path = path.absolute()
    if project and core.projects.privacy(project) == "off":
        raise GitmemError(f"{project.name} is kept out of gitmem. `gitmem privacy synced` lets it in.")
    try:
        if restore.recognises(path):
            return restore.restore(core, path, project, dry_run)
        for source in (cursor_mem, hub, plain):
            if source.recognises(path):
                return store_found.take(core, source.read(path), project, ask, dry_run)
    except FormatError as fault:
        raise GitmemError(f"Cannot import {path}: {fault}. Mend it, or give another copy.") from None
    raise GitmemError(
        f"{path} is not memory that gitmem knows. Give a database, a hub, Markdown or an export."
    )
