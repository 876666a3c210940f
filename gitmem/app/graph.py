"""Looks up a project's graph, with the libraries that its checkout has now."""

from gitmem.app.core import Core
from gitmem.errors import GitmemError
from gitmem.graph import view
from gitmem.project.projects import Project


def graph_of(core: Core, project: Project, entity: str = "", limit: int = view.DEFAULT_NODES) -> view.Graph:
    """The neighbourhood of `entity` (a node's id, its name or part of that), or with none an overview."""
    if core.projects.privacy(project) == "off":
        raise GitmemError(f"{project.name} is kept out of gitmem. `gitmem privacy synced` lets it in.")
    folders = [project.checkout.top] if project.checkout else core.workspaces.folders(project.branch)
    top = next((folder for folder in folders if folder.is_dir()), None)
    return view.read(core.indexes.of(project.branch), core.store.catalog, project.name, top, entity, limit)
