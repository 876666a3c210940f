"""The command `search`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from gitmem.app import projects
from gitmem.app import search as searching
from gitmem.cli.common import AtOption, JsonOption, ProjectOption, open_app
from gitmem.cli.output import in_brackets, page, paint, print_json, say, short_chat_id, warn, with_progress
from gitmem.dates import local
from gitmem.index.items import CITED_KINDS, ITEM_KINDS
from gitmem.index.query import Hit
from gitmem.project.projects import Project
from gitmem.search import embedding_files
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
    app = open_app()
    meant = app.find_project(project)
    request = searching.SearchRequest(
        " ".join(words or []),
        kinds=kinds or [],
        since=since,
        until=until,
        file=file and _from_here(file, meant),
        chat=chat,
        order=order,
        limit=limit,
        all_projects=everywhere,
        at=at,
    )
    hits = searching.search(app, meant, request, lambda steps: with_progress(steps, "Indexing", LONG_JOB))
    known = projects.listed(app, meant)
    if as_json:
        names = {each.branch: each.name for each in known}
        print_json([_as_json(hit, names) for hit in hits])
    elif hits:
        names = projects.labels(app, known) if everywhere else {}
        page(line for hit in hits for line in _lines(hit, request.text, names))
    else:
        say("Nothing found." + ("" if everywhere else " `--all-projects` searches the other projects too."))
    if words and not as_json and not embedding_files.has_model():
        warn(embedding_files.HINT)


def _from_here(file: str, project: Project | None) -> str:
    """Make a path absolute if it leads from the current folder to somewhere in the checkout."""
    path = Path(file).resolve()
    is_inside = project and project.checkout and path.is_relative_to(project.checkout.top)
    return str(path) if is_inside and (file.startswith("..") or path.exists()) else file


def _as_json(hit: Hit, names: dict[str, str]) -> dict[str, object]:
    return asdict(hit) | {
        "chat": hit.chat or None,
        "source": hit.turn if hit.kind in CITED_KINDS else None,
        "successor": hit.successor or None,
        "unsure": hit.unsure,
        "score": round(hit.score, 4),
        "scope": layout.scope_of(hit.branch),
        "project": names.get(hit.branch),
    }


def _lines(hit: Hit, query: str, names: dict[str, str]) -> Iterator[str]:
    facts = [hit.kind, local(hit.said), hit.chat and f"chat {short_chat_id(hit.chat)}"]
    remarks = [
        names.get(hit.branch, layout.scope_of(hit.branch).removeprefix("project")),
        "unsure" if hit.unsure else "",
        "" if hit.evidence in ("ok", "unknown") else hit.evidence,
        f"superseded by {hit.successor[:8]}" if hit.successor else hit.status.removeprefix("active"),
        hit.doubt,
    ]
    yield f"{paint(hit.id[:8], 'yellow')} {paint('  '.join(filter(None, facts)), 'dim')}" + in_brackets(
        remarks
    )
    yield "    " + _highlighted(snippet(hit.text, query, SNIPPET_LENGTH, hit.kind), query)


def _highlighted(text: str, query: str) -> str:
    parts, done = [], 0
    for start, end, _ in matches(text, query):
        parts += [text[done:start], paint(text[start:end], "red")]
        done = end
    return "".join([*parts, text[done:]])
