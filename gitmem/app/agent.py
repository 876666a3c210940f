"""The changes that an agent makes to memory. Refusals are worded for the agent, which is their reader."""

from collections.abc import Sequence

from gitmem.app.core import App
from gitmem.capture import pause
from gitmem.errors import GitmemError
from gitmem.index.items import CITED_KINDS
from gitmem.index.query import Hit
from gitmem.memory import agent_edits, browse, lookup, revert
from gitmem.project.projects import Project
from gitmem.store.catalog import Entry


def remember(
    app: App,
    projects: Sequence[Project],
    text: str,
    kind: str | None,
    *,
    everywhere: bool,
    supersedes: Sequence[str],
    files: Sequence[str],
) -> agent_edits.Saved:
    """Save a memory in the one project given or, with `everywhere` and the user's word for it, in global memory.

    For global memory, `projects` are all those that the agent has open, since any of them may be private.
    """
    _refuse_while_paused(app)
    if everywhere and any(app.privacy(project) != "synced" for project in projects):
        raise GitmemError("The user keeps this project private, so nothing from it goes to global memory.")
    with app.changing():
        app.drain()  # the gate needs the turn that is under way
        target = app.open_for_writing(projects[0]) if projects else None
        if everywhere or target is None:
            replaced = [lookup.memory(app.store.catalog, target, name) for name in supersedes]
        else:
            replaced = [entry for name in supersedes for entry in _memories_named(app, target, name)]
        return agent_edits.remember(
            app.store, target, text, lookup.kind_named(kind), replaced, list(files), everywhere
        )


def forget(app: App, project: Project, name: str) -> Entry | tuple[str, str]:
    """Forget a memory, the turn of a passage, or a whole chat.

    Returns the memory, or else the chat and the turn, which is empty for a whole chat.
    """
    with app.changing():
        app.add_workspace(project)
        app.drain()  # the gate needs the turn that is under way, and a chat's latest turns are forgotten too
        if lookup.matching_memories(app.store.catalog, project, name):
            return agent_edits.forget(app.store, lookup.memory(app.store.catalog, project, name), project)
        hit = _passage(app, project, name)
        turn = "" if browse.is_chat_id(name, hit) else hit.turn
        agent_edits.check_asked_to_forget(app.store, project)
        revert.revert_chat(app.store, project, hit.chat, turn, "agent")
        return hit.chat, turn


def set_next_step(app: App, project: Project, text: str) -> Entry | None:
    """Replace the agent's earlier next step. Empty text only closes it, and None is returned."""
    _refuse_while_paused(app)
    with app.changing():
        app.drain()
        return agent_edits.set_next_step(app.store, app.open_for_writing(project), text)


def _memories_named(app: App, project: Project, name: str) -> list[Entry]:
    """Return the memory with this id or, for the id of a passage, the memories that its turn taught."""
    catalog = app.store.catalog
    if lookup.matching_memories(catalog, project, name):
        return [lookup.memory(catalog, project, name)]
    hit = _passage(app, project, name)
    taught = [passage for passage in catalog.passages(project.branch, hit.chat) if passage.turn == hit.turn]
    return [entry for passage in taught for entry in catalog.with_id(project.branch, passage.memory)]


def _passage(app: App, project: Project, name: str) -> Hit:
    """Look up a passage of a chat. A passage of the project's docs or commits is refused."""
    hit = browse.item(app.index_with_docs(project.branch), name)
    if hit.kind in CITED_KINDS:
        way = "Edit that file, or list it in .gitmemignore" if hit.kind == "doc" else "Revert or reword it"
        raise GitmemError(
            f"{hit.id} is not a memory: it is read from {hit.turn} in the project's repository, so nothing was "
            f"changed. {way}, or save what holds now as a new memory."
        )
    return hit


def _refuse_while_paused(app: App) -> None:
    if pause.is_paused(app.home):
        raise GitmemError("The user has paused gitmem, so nothing was saved. Carry on without saving.")
