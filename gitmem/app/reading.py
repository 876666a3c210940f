"""The operations that read memories, and look up any id. With no project, they read global memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from gitmem.app import chat_notes
from gitmem.app.core import App
from gitmem.app.history import history_of
from gitmem.code.judge import Judge
from gitmem.memory import lookup
from gitmem.memory.history import Logged
from gitmem.model import RULES_CONFIDENCE, Memory, Note, Source
from gitmem.project.projects import Project
from gitmem.rules import recent_work
from gitmem.rules.recent_work import OpenStep
from gitmem.store.catalog import Catalog, Entry
from gitmem.team import view
from gitmem.text import words

MOST_RELATED = 50  # memories listed as superseded by, superseding or disputing one memory


@dataclass(frozen=True)
class FullMemory:
    """A memory's catalog entry, which has its status, together with its file, which has its sources."""

    entry: Entry
    memory: Memory


def catalog_at(app: App, project: Project | None, at: str | None) -> Catalog:
    """Return the catalog as it stood at a revision or date or, with none, as it stands."""
    if at:
        return history_of(app, project).catalog_at(at)
    repo = app.store.repo
    heads = filter(None, map(repo.head, lookup.branches_of(project)))
    if any(not repo.commit(head).action for head in heads):
        with app.changing():  # which records the edits that were pushed straight into the store
            pass
    return app.store.catalog


def memories(
    app: App,
    project: Project | None,
    everything: bool = False,
    kind: str | None = None,
    at: str | None = None,
) -> list[Entry]:
    """List the memories that hold, or `everything`, newest first. Global ones are included."""
    wanted = lookup.kind_named(kind)
    entries = lookup.memories(catalog_at(app, project, at), project, everything)
    return [entry for entry in entries if wanted in (None, entry.kind)]


def all_memories(app: App, project: Project | None) -> list[Entry]:
    """List every memory, as `memories` does, but read the catalog again only once a branch has moved."""
    heads = tuple(history_of(app, project).now().values())
    stored = _stored_memories(app.store.catalog, project.branch if project else None, heads)
    if team := view.follow(app.store.catalog, project).branch:
        stored = sorted(stored + app.store.catalog.entries(team), key=lambda e: (e.said, e.id), reverse=True)
    return Judge(app.store.catalog, project).judged(stored)


@lru_cache(1)
def _stored_memories(catalog: Catalog, branch: str | None, heads: tuple[str | None, ...]) -> list[Entry]:
    # The project is given no checkout: that can change at any time, so it must not shape what is cached.
    return lookup.memories(catalog, Project(branch, "") if branch else None, everything=True)


def in_rules(app: App, project: Project | None, at: str | None = None) -> set[str]:
    """Return the ids of the memories that a new chat in the project's checkout starts with."""
    if not project or app.privacy(project) == "off":
        return set()
    if not at and (written := app.workspaces.in_rules(project)) is not None:
        return set(written)
    from gitmem.rules.render import render

    return {entry.id for entry in render(catalog_at(app, project, at), project, app.config).given}


def crowded_out(
    app: App, project: Project | None, before: set[str], wanted: Sequence[Entry] = ()
) -> list[Entry]:
    """List the memories that have no room in the rules now: of those that were in them `before`, and of `wanted`."""
    missing = (before | {entry.id for entry in wanted}) - in_rules(app, project)
    if not missing or not project or app.privacy(project) == "off":
        return []
    from gitmem.rules.render import render

    return [entry for entry in render(app.store.catalog, project, app.config).eligible if entry.id in missing]


def places(app: App, project: Project | None, entries: list[Entry]) -> dict[str, tuple[str, ...]]:
    """Return the files and folders with which each of these memories is given, for those that have any."""
    return {name: bound.places for name, bound in Judge(app.store.catalog, project).bindings(entries).items()}


def memory(app: App, project: Project | None, name: str) -> FullMemory:
    """Look up a memory by the start of its id, with the status that it has in the project's checkout."""
    catalog = app.store.catalog
    (entry,) = Judge(catalog, project).judged([lookup.memory(catalog, project, name)])
    stored = memory_file(app, entry)
    assert stored, "the catalog lists only memories that can be read"
    # Global memory keeps no quote from a project, but the project that it came from still has them.
    if project and entry.scope == "global" and (left := catalog.memory(project.branch, entry.id)):
        quotes = {source.id: source.quote for source in left.sources}
        stored.sources = [
            replace(each, quote=each.quote or quotes.get(each.id, "")) for each in stored.sources
        ]
    return FullMemory(entry, stored)


def closing_line(app: App, branch: str, stored: Memory, source: Source) -> str:
    """Return the line with which the agent saved a memory, or nothing if its chat on this branch has none."""
    from gitmem.distill import closing_lines

    found = app.store.catalog.note(branch, source.chat) if source.found_by == "line" and source.chat else None
    turns = [turn for turn in found.turns if turn.said == source.said] if found else []
    lines = [line for turn in turns for line in closing_lines.in_turn(turn) if line.is_statement]
    best = max(lines, key=lambda line: len({*words(line.text)} & {*words(stored.text)}), default=None)
    return f"gitmem {best.label}".strip() + f": {best.text}" if best else ""


def memory_file(app: App, entry: Entry) -> Memory | None:
    """Read the stored memory behind a catalog entry."""
    return app.store.catalog.memory(entry.branch, entry.id)


def why_unsure(app: App, entry: Entry, stored: Memory | None = None) -> str:
    """Say why a memory is unsure. Empty if it is not. A caller that has read its file passes that."""
    if not entry.unsure:
        return ""
    stored = stored or memory_file(app, entry)
    if stored and stored.reason:
        return stored.reason
    if entry.by == "rules":
        return "the language rules found it, and it is no plain rule or decision that stands alone"
    return f"its confidence is {entry.confidence:g}, and {RULES_CONFIDENCE:g} is needed"


def predecessors(app: App, project: Project | None, full: FullMemory) -> list[Entry]:
    """List the memories that this one supersedes."""
    return Judge(app.store.catalog, project).judged(_entries(app, full.entry.branch, full.memory.supersedes))


def successors(app: App, project: Project | None, entry: Entry) -> list[Entry]:
    """List the memories that supersede this one."""
    links = app.store.catalog.links(entry.branch)
    ids = [link.id for link in links if (link.type, link.target) == ("supersedes", entry.id)]
    return Judge(app.store.catalog, project).judged(_entries(app, entry.branch, ids))


def rivals(app: App, entry: Entry) -> list[Entry]:
    """List the memories that this one is in dispute with."""
    if entry.status != "disputed":
        return []
    return _entries(app, entry.branch, sorted(app.store.catalog.rivals(entry.branch, entry.id)))


def _entries(app: App, branch: str, ids: list[str]) -> list[Entry]:
    found = (entry for name in ids[:MOST_RELATED] for entry in app.store.catalog.with_id(branch, name))
    return [entry for entry in found if entry.text]


def unreviewed(app: App, project: Project | None) -> list[FullMemory]:
    """List the memories that the user has yet to read: the unsure ones first, then the newest.

    What the user wrote, edited or pinned counts as read.
    """
    entries = [
        entry
        for entry in lookup.memories(app.store.catalog, project)
        if entry.unsure or not (entry.reviewed or entry.pinned or entry.by in ("user", "team"))
    ]
    return [
        FullMemory(entry, stored)
        for entry in sorted(entries, key=lambda entry: not entry.unsure)
        if (stored := memory_file(app, entry)) and (entry.unsure or not stored.edited)
    ]


def identify(app: App, project: Project | None, name: str) -> FullMemory | Note | Logged:
    """Look up whatever an id names: a memory, or else a chat, or else a commit."""
    catalog = app.store.catalog
    if not lookup.matching_memories(catalog, project, name):
        if project and lookup.matching_chats(catalog, project, name):
            return chat_notes.note(app, project, name)
        if logged := history_of(app, project).find(name):
            return logged
    return memory(app, project, name)


def open_steps(app: App, project: Project) -> list[OpenStep]:
    """Return the steps by which the rules tell where work stopped, as seen from the current code branch."""
    code_branch = project.checkout.branch() if project.checkout else ""
    most = app.config.max_sessions_in_context
    return recent_work.open_steps(app.store.catalog, project.branch, most, code_branch)
