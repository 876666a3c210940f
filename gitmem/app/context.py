"""The operations that show what an agent is given: for a new prompt, or in a past chat."""

from typing import Any

from gitmem.app.core import App
from gitmem.app.reading import catalog_at
from gitmem.errors import GitmemError
from gitmem.project.projects import Project
from gitmem.recall import given, preview
from gitmem.rules.table import Table, ids_for_prompt
from gitmem.team.view import follow


def for_prompt(app: App, project: Project, prompt: str, at: str | None = None) -> preview.Preview:
    """Work out what a new chat with this first prompt would be given, and why each item is in or out."""
    if app.privacy(project) == "off":
        raise GitmemError(
            f"{project.name} is kept out of gitmem, so the agent is given nothing. `gitmem privacy synced` lets it in."
        )
    catalog = catalog_at(app, project, at)
    index = app.indexes.at(catalog, project.branch, follow(catalog, project).branch)
    tables = [Table(str(app.store.home.path), project.folder)] if project.folder else []
    bound = ids_for_prompt(prompt, project.folder, [], tables)
    return preview.preview(catalog, index, project, app.config, prompt, bound)


def of_chat(app: App, chat: str) -> dict[str, Any]:
    """Tell what a past chat was given on this machine, at which moments, and why."""
    return preview.history(app.store, app.indexes, chat)


def is_recorded(app: App, chat: str) -> bool:
    """Say whether this machine recorded what the chat with this full id was given."""
    return bool(given.deliveries(str(app.home.path), chat))
