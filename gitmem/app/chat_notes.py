"""The operations that read chats: their list, their notes and what they taught."""

from collections import defaultdict
from dataclasses import replace
from functools import lru_cache

from gitmem.app.core import App
from gitmem.errors import GitmemError
from gitmem.index import forgotten
from gitmem.memory import lookup
from gitmem.model import Note, Undone
from gitmem.project.projects import Project
from gitmem.store import layout, records
from gitmem.store.note_file import Heading
from gitmem.store.repo import Repo
from gitmem.text import one_line, overlaps


def branch_of_chat(app: App, project: Project | None, chat: str) -> str:
    """Return the memory branch that has a chat, or nothing. A global memory's chat may be in any project."""
    candidates = filter(None, [project, *app.projects.all()] if chat else [])
    found = (each for each in candidates if _files(app, each, chat))
    return next((each.branch for each in found if app.privacy(each) != "off"), "")


def chats(app: App, project: Project) -> list[Heading]:
    """List a project's chats, latest first. No title or summary tells of a forgotten memory."""
    return _without_forgotten(app, project, lookup.chats(app.store.catalog, project))


def reverted_chats_with(app: App, project: Project, wanted: list[str]) -> set[str]:
    """Return the reverted chats in which all of these lower-case words were said. No index has such chats."""
    hidden = (chat.chat for chat in lookup.chats(app.store.catalog, project) if not chat.updated)
    said = ((chat, _as_it_was(app.store.repo, _files(app, project, chat))) for chat in hidden)
    return {chat for chat, was in said if was and all(word in was[1] for word in wanted)}


def _files(app: App, project: Project, chat: str) -> tuple[tuple[str, str], ...]:
    return tuple(app.store.catalog.files(project.branch, ("note", layout.note_key(chat))).items())


@lru_cache(2000)
def _as_it_was(repo: Repo, files: tuple[tuple[str, str], ...]) -> tuple[str, str] | None:
    """Return the title that a reverted chat had, and its words. The stored title says only that it is undone."""
    from gitmem.distill import extract

    found = records.read(repo, dict(files))
    turns = [turn for turn in found.turns if turn.prompt] if isinstance(found, Note) else []
    if not (turns := [replace(turn, hidden=Undone.NO) for turn in turns if turn.hidden == Undone.REVERTED]):
        return None
    said = " ".join(dict.fromkeys(word for turn in turns for word in f"{turn.prompt} {turn.reply}".split()))
    return one_line(extract.summarize(turns).title), said.casefold()


def _without_forgotten(app: App, project: Project, headings: list[Heading]) -> list[Heading]:
    catalog, struck = app.store.catalog, defaultdict(list)
    for row in forgotten.in_headings(catalog, lookup.branches_of(project), headings):
        struck[row.chat].append(row)
    for at, heading in enumerate(headings):
        if not heading.updated and (was := _as_it_was(app.store.repo, _files(app, project, heading.chat))):
            tells = any(row.memory and overlaps(row.text, was[0]) for row in struck.get(heading.chat, ()))
            headings[at] = heading if tells else replace(heading, title=was[0])
        elif heading.chat in struck and (whole := catalog.note(project.branch, heading.chat)):
            left = forgotten.without(whole, struck[heading.chat])
            title = left.title or "(forgotten)"
            headings[at] = replace(heading, title=title, summary=left.summary, next_step=left.next_step)
    return headings


def note(app: App, project: Project, name: str) -> Note:
    """Read a chat's note by the start of the chat's id. The note is shared, so it must not be changed."""
    stored = lookup.chat(app.store.catalog, project, name)
    found = _read(app.store.repo, _files(app, project, stored.chat))
    if not isinstance(found, Note):
        raise GitmemError(f"The note of {name} cannot be read. Mend or delete it in a clone of your memory.")
    (shown,) = _without_forgotten(app, project, [stored])  # the user still sees the turns as they were
    if shown is stored:
        return found
    return replace(found, title=shown.title, summary=shown.summary, next_step=shown.next_step)


@lru_cache(1)  # so that turning the pages of a long chat does not read it again
def _read(repo: Repo, files: tuple[tuple[str, str], ...]) -> records.Record | None:
    return records.read(repo, dict(files))


def taught_by(app: App, project: Project | None, chat: str) -> dict[str, str]:
    """Map the id of each memory that a chat taught to a turn that said it."""
    catalog, branches = app.store.catalog, lookup.branches_of(project)
    return {said.memory: said.turn for branch in branches for said in catalog.passages(branch, chat)}
