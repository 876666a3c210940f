"""Distilling a project's stored notes again."""

from gitmem.app.core import Core
from gitmem.distill.chat import Distilled, distill_again
from gitmem.project.projects import Project


def chats_of(core: Core, project: Project) -> list[str]:
    """Oldest first, so that each is read with the decisions before it in place."""
    headings = [heading for heading in core.store.catalog.chats(project.branch) if heading.updated]
    return [heading.chat for heading in sorted(headings, key=lambda heading: (heading.started, heading.chat))]


def redistill(core: Core, project: Project, chat: str) -> list[Distilled]:
    with core.store.lock():  # one chat at a time, so that live chats are not kept waiting
        note = core.store.catalog.note(project.branch, chat)
        synced = core.projects.privacy(project) == "synced"
        return [distill_again(core.store, project, note, may_be_global=synced)] if note else []
