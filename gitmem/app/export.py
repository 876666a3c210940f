"""The operations that export memory: as JSON that `import` restores, as Markdown, or for AGENTS.md."""

from collections.abc import Sequence
from pathlib import Path

from gitmem.app.core import App, require_project
from gitmem.home import Home
from gitmem.memory import lookup
from gitmem.model import Memory
from gitmem.project.projects import UNFILED, Project
from gitmem.repair import recover
from gitmem.store import layout
from gitmem.transfer import export, export_agents


class ExportJob:
    """The memory of some projects and global memory, read once and ready to be written."""

    def __init__(self, app: App, project: Project | None, all_projects: bool) -> None:
        chosen = [*app.projects.all(), UNFILED] if all_projects else [project] if project else []
        self.left_out: list[str] = []  # each file that could not be read, with the reason
        self._store = app.store
        self._parts = export.gather(app.projects, chosen, self.left_out)
        lost = recover.lost_files(app.store.repo, [layout.GLOBAL, *(each.branch for each in chosen)])
        self.left_out += [f"{file}: it was damaged on disk" for file in lost]
        self.names = [part.name for part in self._parts]

    def as_json(self) -> str:
        return export.json_text(self._store, self._parts)

    def write_json(self, file: Path) -> tuple[int, int]:
        """Write one file, and return the number of memories and of chats in it."""
        export.write_json(file, self.as_json())
        records = [record for part in self._parts for record in part.records]
        memories = sum(isinstance(record, Memory) for record in records)
        return memories, len(records) - memories

    def write_markdown(self, folder: Path) -> int:
        """Write a folder of files, and return their number."""
        return export.write_markdown(self._store, self._parts, folder)


def open_checked(home: Home) -> App:
    """Open the store after checking every object, so that an export saves all that can still be read."""
    recover.mend_if_damaged(home)
    return App.open(home)


def agents_section(app: App, project: Project | None, ids: Sequence[str]) -> str:
    """Render these memories, or else those fit for a team, as a section of AGENTS.md. Empty if there are none."""
    catalog = app.store.catalog
    named = [lookup.memory(catalog, project, given) for given in ids]
    entries = named or export_agents.for_the_team(catalog, require_project(project))
    return export_agents.section(entries) if entries else ""
