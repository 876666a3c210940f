"""The answers of the tools that write."""

from gitmem.capture import pause
from gitmem.errors import GitmemError
from gitmem.index.items import CITED_KINDS
from gitmem.index.query import Hit
from gitmem.mcp.session import Call
from gitmem.memory import agent_edits, browse, lookup, revert
from gitmem.project.projects import Project
from gitmem.store.catalog import Entry

MOST_NAMED = 20


def remember(call: Call, text: str, kind: str, scope: str, supersedes: list[str], files: list[str]) -> str:
    core = call.core
    _refuse_while_paused(call)
    if scope.lower() not in ("project", "global"):
        raise GitmemError(f"There is no scope {scope[:40]!r}. Give project or global.")
    if max(len(supersedes), len(files)) > MOST_NAMED:
        raise GitmemError(f"Name at most {MOST_NAMED} files, and as many memories.")
    everywhere = scope.lower() == "global"
    if everywhere and any(core.projects.privacy(each) != "synced" for each in call.open_projects()):
        raise GitmemError("The user keeps this project private, so nothing from it goes to global memory.")
    with core.changing():
        project = None if everywhere else core.visit_for_writing(call.project(*supersedes))
        replaced = [entry for name in supersedes for entry in _memories_named(call, project, name)]
        saved = agent_edits.remember(
            core.store, project, text, lookup.kind_named(kind or None), replaced, files
        )
    entry = saved.entry
    if project:
        call.note_printed(project, [entry.id])
    lines = [
        f"{'Saved as' if saved.is_new else 'Already known as'} {entry.id} ({entry.kind}, {entry.scope}): {entry.text}"
    ]
    lines += [f"It supersedes {', '.join(saved.superseded)}."] if saved.superseded else []
    if saved.disputed:
        lines.append(
            f"It contradicts the user's own words in {', '.join(saved.disputed)}, which you cannot replace, so both "
            f"are marked disputed. Tell the user: `gitmem resolve {entry.id[:8]}` settles it for the new one."
        )
    return "\n".join(lines)


def forget(call: Call, name: str) -> str:
    core = call.core
    project = call.project(name)
    with core.changing():
        core.visit(project)
        if lookup.matching_memories(core.store.catalog, project, name):
            entry = agent_edits.forget(core.store, lookup.memory(core.store.catalog, project, name))
            return f"Forgot {entry.id}. The user can undo that with `gitmem revert`."
        hit = _passage(call, project, name)
        turn = "" if browse.is_chat_id(name, hit) else hit.turn
        revert.revert_chat(core.store, project, hit.chat, turn, "agent")
    return f"Forgot {'that turn of ' if turn else ''}chat {hit.chat}, with what it taught. `gitmem revert` undoes that."


def next_step(call: Call, text: str) -> str:
    core = call.core
    _refuse_while_paused(call)
    with core.changing():
        project = core.visit_for_writing(call.project())
        entry = agent_edits.set_next_step(core.store, project, text)
    return f"The next chat will be told: {entry.text}" if entry else "Your earlier next step is closed."


def _memories_named(call: Call, project: Project | None, name: str) -> list[Entry]:
    """A passage stands for what its turn taught."""
    catalog = call.core.store.catalog
    if project is None or lookup.matching_memories(catalog, project, name):
        return [lookup.memory(catalog, project or next(iter(call.open_projects()), None), name)]
    hit = _passage(call, project, name)
    taught = [passage for passage in catalog.passages(project.branch, hit.chat) if passage.turn == hit.turn]
    return [entry for passage in taught for entry in catalog.with_id(project.branch, passage.memory)]


def _passage(call: Call, project: Project, name: str) -> Hit:
    hit = browse.item(call.index(project), name)
    if hit.kind in CITED_KINDS:
        way = "Edit that file, or list it in .gitmemignore" if hit.kind == "doc" else "Revert or reword it"
        raise GitmemError(
            f"{hit.id} is not a memory: it is read from {hit.turn} in the project's repository, so nothing was "
            f"changed. {way}, or save what holds now as a new memory."
        )
    return hit


def _refuse_while_paused(call: Call) -> None:
    if pause.is_paused(call.core.home):
        raise GitmemError("The user has paused gitmem, so nothing was saved. Carry on without saving.")
