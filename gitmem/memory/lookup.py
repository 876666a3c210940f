"""Finds memories and chats by the short ids that people type."""

from functools import partial

from gitmem.code.judge import Judge
from gitmem.errors import GitmemError
from gitmem.model import KINDS, Kind, Undone
from gitmem.project.projects import Project
from gitmem.store import layout
from gitmem.store.catalog import Catalog, Entry
from gitmem.store.note_file import Heading
from gitmem.team import view
from gitmem.text import shorten


def branches_of(project: Project | None) -> list[str]:
    """List the memory branches that a project reads: its own and the global one."""
    return [project.branch, layout.GLOBAL] if project else [layout.GLOBAL]


def _with_team(catalog: Catalog, project: Project | None) -> list[str]:
    """List those branches, and the one under which the catalog has the team memory of the project's checkout."""
    return [*branches_of(project), *filter(None, [view.follow(catalog, project).branch])]


def memories(catalog: Catalog, project: Project | None, everything: bool = False) -> list[Entry]:
    """List the memories that hold in the project's checkout, or `everything`, newest first.

    A team memory that one of the user's contradicts does not hold, but is listed, so that the user sees both.
    """
    entries = [entry for branch in _with_team(catalog, project) for entry in catalog.entries(branch)]
    judge = Judge(catalog, project)
    entries = judge.judged([e for e in entries if everything or judge.holds(e) or e.status == "overruled"])
    # A memory that moved between scopes is on both branches.
    entries = list({e.id: e for e in sorted(entries, key=lambda e: e.status != "forgotten")}.values())
    listed = (e for e in entries if e.holds or e.status == "overruled" or (everything and e.text))
    return sorted(listed, key=lambda e: (e.said, e.id), reverse=True)


def matching_memories(catalog: Catalog, project: Project | None, given: str) -> list[Entry]:
    """List the memories whose id starts with `given`."""
    prefix = given.strip("[]# ").lower()
    branches = _with_team(catalog, project) if prefix.startswith(layout.TEAM_ID) else branches_of(project)
    found = [entry for branch in branches for entry in catalog.with_id(branch, prefix) if prefix]
    found = catalog.in_project(project.branch, found) if project else found
    # A memory that moved between scopes is on both branches.
    return list({entry.id: entry for entry in sorted(found, key=partial(_presence, catalog, found))}.values())


def _presence(catalog: Catalog, found: list[Entry], entry: Entry) -> int:
    """Rank the copies of a moved memory: the marker that it left is lowest, even if it was since forgotten."""
    if entry.status != "forgotten":
        return 2
    is_twice = len(found) == 2 and found[0].id == found[1].id
    stored = catalog.memory(entry.branch, entry.id) if is_twice else None
    return 0 if stored and stored.undone == Undone.MOVED else 1


def memory(catalog: Catalog, project: Project | None, given: str) -> Entry:
    """Return the one memory whose id starts with `given`, or fail."""
    found = matching_memories(catalog, project, given)
    if not found:
        where = f"{project.name} or in global memory" if project else "global memory"
        raise GitmemError(f"There is no memory {given!r} in {where}. `gitmem list --all` shows the ids.")
    if len(found) > 1:
        examples = "; ".join(f"{entry.id} ({shorten(entry.text, 30)})" for entry in found[:4])
        raise GitmemError(f"{given!r} is ambiguous: {examples}. Give more of the id.")
    return found[0]


def chats(catalog: Catalog, project: Project) -> list[Heading]:
    """List a project's chats, without those of subagents, which have no prompt, and those deleted by hand."""
    return [chat for chat in catalog.chats(project.branch) if chat.title or chat.updated]


def matching_chats(catalog: Catalog, project: Project, given: str) -> list[Heading]:
    """List the chats whose id starts with `given`. An exact match stands alone."""
    found = [
        chat
        for chat in catalog.chats(project.branch)
        if given and chat.chat.lower().startswith(given.lower())
    ]
    return [chat for chat in found if chat.chat == given] or found


def chat(catalog: Catalog, project: Project, given: str) -> Heading:
    """Return the one chat whose id starts with `given`, or fail."""
    found = matching_chats(catalog, project, given)
    if not found:
        raise GitmemError(f"There is no chat {given!r} in {project.name}. `gitmem chats` shows the ids.")
    if len(found) > 1:
        raise GitmemError(
            f"{given!r} is ambiguous: {', '.join(c.chat for c in found[:4])}. Give more of the id."
        )
    return found[0]


def kind_named(given: str | None) -> Kind | None:
    """Read a kind of memory in any letter case, singular or plural."""
    for kind in KINDS:
        if given and given.lower().removesuffix("s") == kind:
            return kind
    if given is not None:
        raise GitmemError(f"There is no kind {given!r}. The kinds are {', '.join(KINDS)}.")
    return None
