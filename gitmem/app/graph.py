"""Looks up a project's graph, with the libraries that its checkout has now."""

from gitmem.app.core import App
from gitmem.graph import view
from gitmem.project.projects import Project


def graph_of(app: App, project: Project, entity: str = "", limit: int = view.DEFAULT_NODES) -> view.Graph:
    """The neighbourhood of `entity` (a node's id, its name or part of that), or with none an overview."""
    app.refuse_if_kept_out(project)
    folders = [project.checkout.top] if project.checkout else app.workspaces.folders(project.branch)
    top = next((folder for folder in folders if folder.is_dir()), None)
    return view.read(app.indexes.of(project.branch), app.store.catalog, project.name, top, entity, limit)
