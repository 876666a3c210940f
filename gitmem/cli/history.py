"""The commands that show history: log, diff and blame."""

from dataclasses import asdict
from itertools import islice
from typing import Annotated

import typer

from gitmem.app import history, reading
from gitmem.app.core import App
from gitmem.app.history import Comparison
from gitmem.cli import output
from gitmem.cli.common import JsonOption, MemoryId, ProjectOption, open_app, refuse_together
from gitmem.cli.output import (
    change_lines,
    memory_line,
    page,
    paint,
    print_json,
    short_chat_id,
    source_lines,
)
from gitmem.dates import local
from gitmem.memory.blame import Revision
from gitmem.memory.history import Logged
from gitmem.store import layout
from gitmem.store.optional_fields import as_dict

SHOWN_IN_FULL, SHOWN_AS_LINES = 50, 200
PatchOption = Annotated[bool, typer.Option("--patch", "--raw", help="Git's own patch of the files.")]


def log(
    limit: Annotated[int | None, typer.Option("--limit", "-n", min=0, help="The latest N only.")] = None,
    everything: Annotated[
        bool, typer.Option("--all", "-a", help="Also commits that only extend a note.")
    ] = False,
    since: Annotated[str | None, typer.Option(metavar="DATE")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE")] = None,
    chat: Annotated[str | None, typer.Option(metavar="ID", help="Only what this chat did.")] = None,
    oneline: Annotated[bool, typer.Option("--oneline", help="Subjects only.")] = False,
    patch: PatchOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how memory changed, newest first.

    Example: gitmem log --since "2 days ago"
    """
    refuse_together({"--patch": patch, "--oneline": oneline})
    refuse_together({"--patch": patch, "--json": as_json})
    app = open_app()
    wanted = history.log(app, app.find_project(project), everything, since, until, chat)
    if as_json:
        return print_json([logged.as_json() for logged in islice(wanted, limit)])
    lines = []
    most = SHOWN_AS_LINES if oneline else SHOWN_IN_FULL
    for logged in islice(wanted, most if limit is None else limit):
        if oneline:
            lines.append(f"{paint(logged.commit.id[:8], 'yellow')} {logged.commit.subject}")
        else:
            lines += [*commit_lines(app, logged, patch), ""]
    if limit is None and next(wanted, None):
        lines.append(f"These are the latest {most}. For earlier ones, give --limit or --until.")
    return page(lines or ["No change to memory yet." if not (since or until or chat) else "No such commits."])


def commit_lines(app: App, logged: Logged, patch: bool = False) -> list[str]:
    """Render a commit with what it changed: as memories, or as git's own patch."""
    branch, commit = logged
    about = [local(commit.time), "global" if branch == layout.GLOBAL else ""]
    about += [f"chat {short_chat_id(chat)}"] if (chat := commit.trailers.get("Chat")) else []
    details = paint(f"({', '.join(filter(None, about))})", "dim")
    heading = f"{paint(commit.id[:8], 'yellow')} {commit.subject} {details}"
    if patch:
        return [heading, *_patch_lines(app, Comparison.of(logged))]
    return [heading, *change_lines(history.changes(app, Comparison.of(logged)), "  ")]


def show_commit(app: App, logged: Logged, as_json: bool, patch: bool = False) -> None:
    if as_json:
        return print_json([asdict(change) for change in history.changes(app, Comparison.of(logged))])
    return page(commit_lines(app, logged, patch))


def diff(
    old: Annotated[str | None, typer.Argument(metavar="[REV]", help="A commit, HEAD~N or a date.")] = None,
    new: Annotated[str | None, typer.Argument(metavar="[REV]", help="By default, now.")] = None,
    patch: PatchOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the latest change to memory, or all changes between two points.

    Example: gitmem diff yesterday
    """
    refuse_together({"--patch": patch, "--json": as_json})
    app = open_app()
    if old and ".." in old and new is None:
        old, _, new = old.partition("..")
    compared = history.diff(app, app.find_project(project), old, new)
    if isinstance(compared, Logged):
        return show_commit(app, compared, as_json, patch)
    if patch:
        lines = [line for each in compared for line in _patch_lines(app, each)]
    else:
        found = [change for each in compared for change in history.changes(app, each)]
        if as_json:
            return print_json([asdict(change) for change in found])
        lines = change_lines(found)
    return page(lines or ["No change to memory."])


def _patch_lines(app: App, compared: Comparison) -> list[str]:
    colours = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}
    lines = history.patch(app, compared).splitlines()
    return [paint(line, colours[line[0]]) if line[:1] in colours else line for line in lines]


def blame(name: MemoryId, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Show who said a memory, where and in which words, and each change since.

    Example: gitmem blame 3f2a1c9e
    """
    app = open_app()
    meant = app.find_project(project)
    full = reading.memory(app, meant, name)
    entry = full.entry
    revisions = [revision for _, revision in history.blame(app, meant, entry.branch, full.memory)]
    reason = reading.why_unsure(app, entry)
    if as_json:
        changes = [_as_json(revision) for revision in revisions]
        return print_json(output.as_json(entry) | {"reason": reason or None, "history": changes})
    lines = [memory_line(entry), *([output.reason_line(reason)] if reason else [])]
    if entry.scope == "team":
        lines.append(paint(entry.path + ("" if revisions else ", not committed yet"), "dim"))
    for revision in revisions:
        commit = revision.commit
        about = f"{local(commit.time)}, {commit.action or 'by hand'}, {'on' if commit.action else 'by'} {commit.author}"
        if entry.scope == "team":
            about = f"{local(commit.time)}, by {commit.author}: {commit.subject}"
        lines += ["", f"{paint(commit.id[:8], 'yellow')} {about}", *change_lines(revision.changes, "  ")]
        lines += [f"  {line}" for source in revision.sources for line in source_lines(source)]
    return page(lines)


def _as_json(revision: Revision) -> dict[str, object]:
    commit = revision.commit
    return {
        "commit": commit.id,
        "time": commit.time,
        "action": commit.action or None,
        "machine": commit.author,
        "author": commit.author,
        "changes": [asdict(change) for change in revision.changes],
        "sources": [as_dict(source) for source in revision.sources],
    }
