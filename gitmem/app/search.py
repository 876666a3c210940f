"""The operations that read the search index: search, timeline, an item by its id, and why.

Every memory that they return has the status that it has in the project's checkout.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from gitmem.app.core import App
from gitmem.app.reading import catalog_at
from gitmem.dates import parse_time
from gitmem.errors import GitmemError
from gitmem.index.index import Index, Progress
from gitmem.index.items import ITEM_KINDS
from gitmem.index.query import Hit, Query, order_named
from gitmem.memory import browse, lookup
from gitmem.memory import why as reasoning
from gitmem.model import KINDS, Memory, Source
from gitmem.project.projects import Project
from gitmem.search import find
from gitmem.search.checkout_status import mark_hits
from gitmem.store import layout
from gitmem.team.view import follow

MOST_TAUGHT, MOST_PASSAGES = 10, 50  # of a chat that is read whole
MOST_PIECES = 4  # of a long message, which is indexed in pieces


@dataclass(frozen=True)
class SearchRequest:
    """A search as it was typed: kinds, dates, the chat and the order are all still text."""

    text: str
    kinds: Sequence[str] = ()
    since: str = ""
    until: str = ""
    file: str = ""
    chat: str = ""
    order: str = "relevance"
    limit: int = 10
    offset: int = 0
    all_projects: bool = False
    at: str | None = None  # a revision or date, to search memory as it then stood


@dataclass(frozen=True)
class FullItem:
    """An item of the index, with all that belongs to it."""

    hit: Hit
    parts: list[Hit]  # a whole chat's memories and passages, or the pieces of one message
    memory: Memory | None = None
    is_whole_chat: bool = False


def search(app: App, project: Project | None, request: SearchRequest, progress: Progress = iter) -> list[Hit]:
    """Search a project and global memory. A project that is kept out of gitmem is never searched."""
    others = app.projects.all() if request.all_projects else []
    projects = [
        *([project] if project else []),
        *(each for each in others if not project or each.branch != project.branch),
    ]
    projects = [each for each in projects if app.privacy(each) != "off"]
    query = Query(
        request.text,
        kinds=_kinds(request.kinds),
        since=request.since and parse_time(request.since, end_of_day=False),
        until=request.until and parse_time(request.until, end_of_day=True),
        file=_in_repository(app, projects, request.file),
        chat=request.chat and _chat(app, projects, request.chat),
        folder=project.folder if project else "",
        order=order_named(request.order),
        limit=request.limit,
        offset=request.offset,
    )
    app.indexes.progress = progress
    scopes: list[Project | None] = [*projects] or [None]
    indexes = [_index_at(app, each, request.at) for each in scopes]
    return _in_checkout(app, project, find.search(indexes, query))


def timeline(
    app: App, project: Project, anchor: str, query: str, chat: str, before: int, after: int, limit: int
) -> tuple[Hit | None, list[Hit]]:
    """List items in their order, and say which one is the centre.

    The centre is the item `anchor`, or else the best hit for `query`. With neither there is no centre, and the
    items are those of `chat`, or else the latest chats.
    """
    index = _index_at(app, project, None)
    chat = browse.item(index, chat).chat if chat else ""
    if anchor:
        centre = browse.item(index, anchor)
    elif not query:
        hits = browse.of_chat(index, chat, limit) if chat else browse.latest(index, limit)
        return None, _in_checkout(app, project, hits)
    elif best := find.search([index], Query(query, chat=chat, limit=1, folder=project.folder)):
        centre = best[0]
    else:
        return None, []
    hits = browse.around(index, centre, before, after)
    start = max(min(hits.index(centre) - limit // 2, len(hits) - limit), 0)
    return centre, _in_checkout(app, project, hits[start : start + limit])


def item(app: App, project: Project, name: str) -> FullItem:
    """Look up a memory, a passage or a chat by its id."""
    index = _index_at(app, project, None)
    (hit,) = _in_checkout(app, project, [browse.item(index, name)])
    if browse.is_chat_id(name, hit):
        parts = browse.taught_by(index, hit.chat, MOST_TAUGHT) + browse.of_chat(
            index, hit.chat, MOST_PASSAGES
        )
        return FullItem(hit, _in_checkout(app, project, parts), is_whole_chat=True)
    if hit.position < 0:
        return FullItem(hit, [], app.store.catalog.memory(project.listing(hit.branch), hit.id))
    following = browse.around(index, hit, 0, MOST_PIECES - 1 if hit.kind in ("prompt", "reply") else 0)
    return FullItem(
        hit, list(takewhile(lambda each: (each.kind, each.turn) == (hit.kind, hit.turn), following))
    )


def passage_around(app: App, project: Project, source: Source) -> str:
    """Return the passage of a chat that has a source's quote or, with no quote, the first of its turn."""
    opening = source.quote.strip().partition("\n")[0][:60]
    if not source.chat:
        return ""
    index = app.indexes.of(project.branch, follow(app.store.catalog, project).branch)
    clause = "chat = ? AND position > 0 AND turn = ? AND instr(text, ?) ORDER BY position LIMIT 1"
    return "".join(hit.text for hit in browse.select(index, clause, source.chat, source.turn, opening))


def why(app: App, project: Project, target: str, start: Path | None = None) -> reasoning.Reasons:
    """Find the memories and chats behind PATH or PATH:SYMBOL. A relative path starts at the folder `start`."""
    index = app.indexes.of(project.branch, follow(app.store.catalog, project).branch)
    return reasoning.why(app.store.catalog, index, project, target, start)


def _index_at(app: App, project: Project | None, at: str | None) -> Index:
    """Return a project's index as it is now, or one of its memory alone as it was at a past commit or time."""
    catalog, branch = catalog_at(app, project, at), project.branch if project else layout.GLOBAL
    team = follow(catalog, project)
    if catalog is app.store.catalog:
        app.index_with_docs(branch)
    return app.indexes.at(catalog, branch, team.branch)


def _in_checkout(app: App, project: Project | None, hits: list[Hit]) -> list[Hit]:
    return mark_hits(app.store.catalog, project, hits)


def _in_repository(app: App, projects: list[Project], file: str) -> str:
    """Make an absolute path relative to the checkout that it is in, as stored paths are."""
    path = Path(os.path.expanduser(file))
    if not path.is_absolute():
        return file
    tops = [each.checkout.top for each in projects if each.checkout]
    tops += [folder for each in projects for folder in app.workspaces.folders(each.branch)]
    path = path.resolve()
    return next((path.relative_to(top).as_posix() for top in tops if path.is_relative_to(top)), file)


def _kinds(given: Sequence[str]) -> tuple[str, ...]:
    """Read kinds in any letter case, singular or plural, and separated by commas. `memory` means all its kinds."""
    meanings: dict[str, tuple[str, ...]] = {kind: (kind,) for kind in ITEM_KINDS}
    meanings |= {"memory": KINDS, "memories": KINDS, "replies": ("reply",)}
    kinds: list[str] = []
    for name in (name.strip().lower() for names in given for name in names.split(",")):
        if not (meant := meanings.get(name) or meanings.get(name.removesuffix("s"))):
            raise GitmemError(f"There is no kind {name!r}. The kinds are memory, {', '.join(ITEM_KINDS)}.")
        kinds += meant
    return tuple(kinds)


def _chat(app: App, projects: list[Project], given: str) -> str:
    """Complete a chat's id, from the first of the projects that has such a chat."""
    catalog = app.store.catalog
    if not projects:
        raise GitmemError("Chats belong to projects. Give --project PATH|NAME or --all-projects.")
    holding = (project for project in projects if lookup.matching_chats(catalog, project, given))
    return lookup.chat(catalog, next(holding, projects[0]), given).chat
