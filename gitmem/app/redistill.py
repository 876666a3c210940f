"""Distills a project's stored notes again."""

from gitmem.app.core import App
from gitmem.distill.chat import Distilled, distill_again
from gitmem.project.projects import Project


def chats_of(app: App, project: Project) -> list[str]:
    """List a project's chats oldest first, so that each is read with the decisions before it in place."""
    headings = [heading for heading in app.store.catalog.chats(project.branch) if heading.updated]
    return [heading.chat for heading in sorted(headings, key=lambda heading: (heading.started, heading.chat))]


def redistill(app: App, project: Project, chat: str) -> list[Distilled]:
    """Distill one stored chat again."""
    with app.store.lock():  # one chat at a time, so that live chats are not kept waiting
        note = app.store.catalog.note(project.branch, chat)
        synced = app.privacy(project) == "synced"
        return [distill_again(app.store, project, note, may_be_global=synced)] if note else []
