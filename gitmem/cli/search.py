"""search."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

import typer

from gitmem.app.core import Core
from gitmem.cli.common import AtOption, JsonOption, ProjectOption, catalog_at, open_core, project_meant
from gitmem.cli.output import page, paint, print_json, say
from gitmem.dates import local, parse_time
from gitmem.errors import GitmemError
from gitmem.index.items import CITED_KINDS, ITEM_KINDS
from gitmem.index.query import Hit, Query, order_named
from gitmem.memory import lookup
from gitmem.model import KINDS
from gitmem.project.projects import Project
from gitmem.search.checkout_status import mark_hits
from gitmem.search.snippets import matches, snippet
from gitmem.store import layout

SNIPPET_LENGTH = 240
LONG_JOB = 100  # files to index, or batches to embed


def search(
    words: Annotated[
        list[str] | None, typer.Argument(metavar="QUERY", help="Words, a path or a whole question.")
    ] = None,
    kinds: Annotated[
        list[str] | None,
        typer.Option(
            "--kind", "-k", metavar="KIND", help=f"memory, {', '.join(ITEM_KINDS)}. Can be repeated."
        ),
    ] = None,
    since: Annotated[str, typer.Option(metavar="DATE", help="Said on or after this.")] = "",
    until: Annotated[str, typer.Option(metavar="DATE", help="Said on or before this.")] = "",
    file: Annotated[str, typer.Option(metavar="PATH", help="About this file or folder.")] = "",
    chat: Annotated[str, typer.Option(metavar="ID", help="From this chat.")] = "",
    order: Annotated[str, typer.Option(metavar="relevance|newest|oldest")] = "relevance",
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, metavar="N", help="At most this many.")] = 10,
    everywhere: Annotated[
        bool, typer.Option("--all-projects", help="Search the other projects too.")
    ] = False,
    at: AtOption = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Search this project's memories, chats, docs and commits, and global memory. With no query, list by date.

    Example: gitmem search "why did we leave Redis?" --since 2026-06-01
    """
    from gitmem.search import find

    core = open_core()
    meant = project_meant(core, project)
    projects = _searched(core, meant, everywhere)
    query = Query(
        " ".join(words or []),
        kinds=_kinds(kinds or []),
        since=since and parse_time(since, end_of_day=False),
        until=until and parse_time(until, end_of_day=True),
        file=file and _in_repository(file, meant),
        folder=meant.folder if meant else "",
        order=order_named(order),
        limit=limit,
    )
    if chat:
        query = replace(query, chat=_chat(core, projects, chat))
    if sys.stderr.isatty():
        core.indexes.progress = _with_bar
    names = {found.branch: found.name for found in projects}
    scopes: list[Project | None] = [*projects] or [None]
    indexes = [
        core.indexes.at(catalog_at(core, each, at), each.branch if each else layout.GLOBAL) for each in scopes
    ]
    hits = mark_hits(core.store.catalog, meant, find.search(indexes, query))
    if as_json:
        print_json([_as_json(hit, names) for hit in hits])
    elif hits:
        page(line for hit in hits for line in _lines(hit, query.text, names if everywhere else {}))
    else:
        say("Nothing found." + ("" if everywhere else " `--all-projects` searches the other projects too."))


def _searched(core: Core, meant: Project | None, everywhere: bool) -> list[Project]:
    projects = [*([meant] if meant else []), *(core.projects.all() if everywhere else [])]
    return [project for project in projects if core.projects.privacy(project) != "off"]


def _kinds(given: list[str]) -> tuple[str, ...]:
    meanings: dict[str, tuple[str, ...]] = {kind: (kind,) for kind in ITEM_KINDS}
    meanings |= {"memory": KINDS, "memories": KINDS, "replies": ("reply",)}
    kinds: list[str] = []
    for name in (name.strip().lower() for names in given for name in names.split(",")):
        if not (meant := meanings.get(name) or meanings.get(name.removesuffix("s"))):
            raise GitmemError(f"There is no kind {name!r}. The kinds are memory, {', '.join(ITEM_KINDS)}.")
        kinds += meant
    return tuple(kinds)


def _in_repository(file: str, project: Project | None) -> str:
    """A path that leads somewhere from here is made relative to the repository, as stored paths are."""
    path = Path(file).resolve()
    leads_somewhere = Path(file).is_absolute() or file.startswith("..") or path.exists()
    if project and project.checkout and leads_somewhere and path.is_relative_to(project.checkout.top):
        return path.relative_to(project.checkout.top).as_posix()
    return file


def _chat(core: Core, projects: list[Project], given: str) -> str:
    catalog = core.store.catalog
    if not projects:
        raise GitmemError("Chats belong to projects. Give --project PATH|NAME or --all-projects.")
    holding = (project for project in projects if lookup.matching_chats(catalog, project, given))
    return lookup.chat(catalog, next(holding, projects[0]), given).chat


def _with_bar(steps: list[str]) -> Iterable[str]:
    if len(steps) < LONG_JOB:
        return steps
    from rich.console import Console
    from rich.progress import track

    return track(steps, "Indexing", console=Console(stderr=True), transient=True)


def _as_json(hit: Hit, names: dict[str, str]) -> dict[str, object]:
    return asdict(hit) | {
        "chat": hit.chat or None,
        "source": hit.turn if hit.kind in CITED_KINDS else None,
        "successor": hit.successor or None,
        "score": round(hit.score, 4),
        "scope": "global" if hit.branch == layout.GLOBAL else "project",
        "project": names.get(hit.branch),
    }


def _lines(hit: Hit, query: str, names: dict[str, str]) -> Iterator[str]:
    is_uuid = len(hit.chat) == 36 and hit.chat.count("-") == 4
    facts = [hit.kind, local(hit.said), hit.chat and f"chat {hit.chat[:8] if is_uuid else hit.chat}"]
    marks = [
        "global" if hit.branch == layout.GLOBAL else names.get(hit.branch, ""),
        "" if hit.evidence in ("ok", "unknown") else hit.evidence,
        f"superseded by {hit.successor[:8]}" if hit.successor else hit.status.removeprefix("active"),
    ]
    noted = paint(f" ({', '.join(filter(None, marks))})", "magenta") if any(marks) else ""
    yield f"{paint(hit.id[:8], 'yellow')} {paint('  '.join(filter(None, facts)), 'dim')}{noted}"
    yield "    " + _highlighted(snippet(hit.text, query, SNIPPET_LENGTH), query)


def _highlighted(text: str, query: str) -> str:
    parts, done = [], 0
    for start, end, _ in matches(text, query):
        parts += [text[done:start], paint(text[start:end], "red")]
        done = end
    return "".join([*parts, text[done:]])
