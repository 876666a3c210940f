"""log and diff."""

from dataclasses import asdict
from itertools import islice, takewhile
from typing import Annotated

from gitmem.app.core import Core
from gitmem.cli import output
from gitmem.cli.common import JsonOption, MemoryId, ProjectOption, open_core, project_meant
from gitmem.cli.output import change_lines, memory_line, page, paint, print_json, say, source_lines
from gitmem.cli.parameters import Argument, Option, refuse_together
from gitmem.dates import local, parse_time
from gitmem.memory import differences, lookup
from gitmem.memory.blame import Event
from gitmem.memory.blame import blame as trace
from gitmem.memory.history import History, Logged, Moment
from gitmem.store import layout
from gitmem.store.optional_fields import as_dict

SHOWN_IN_FULL, SHOWN_AS_LINES = 50, 200
PatchOption = Annotated[bool, Option("--patch", "--raw", help="Git's own patch of the files.")]


def log(
    limit: Annotated[int | None, Option("--limit", "-n", min=0, help="The latest N only.")] = None,
    everything: Annotated[bool, Option("--all", "-a", help="Also commits that only extend a note.")] = False,
    since: Annotated[str | None, Option(metavar="DATE")] = None,
    until: Annotated[str | None, Option(metavar="DATE")] = None,
    chat: Annotated[str | None, Option(metavar="ID", help="Only what this chat did.")] = None,
    oneline: Annotated[bool, Option("--oneline", help="Subjects only.")] = False,
    patch: PatchOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how memory changed, newest first.

    Example: gitmem log --since "2 days ago"
    """
    refuse_together({"--patch": patch, "--oneline": oneline})
    refuse_together({"--patch": patch, "--json": as_json})
    core = open_core()
    start = parse_time(since, end_of_day=False) if since else ""
    end = parse_time(until, end_of_day=True) if until else "9999"
    history = History(core.store.repo, lookup.branches_of(project_meant(core, project)))
    recent = takewhile(lambda logged: logged.commit.time >= start, history.log(everything))
    wanted = (
        c for c in recent if c.commit.time <= end and c.commit.trailers.get("Chat", "").startswith(chat or "")
    )
    if as_json:
        return print_json([logged.as_json() for logged in islice(wanted, limit)])
    lines = []
    most = SHOWN_AS_LINES if oneline else SHOWN_IN_FULL
    for logged in islice(wanted, most if limit is None else limit):
        if oneline:
            lines.append(f"{paint(logged.commit.id[:8], 'yellow')} {logged.commit.subject}")
        else:
            lines += [*commit_lines(core, logged, patch), ""]
    if limit is None and next(wanted, None):
        lines.append(f"These are the latest {most}. For earlier ones, give --limit or --until.")
    return page(lines or ["No change to memory yet." if not (since or until or chat) else "No such commits."])


def commit_lines(core: Core, logged: Logged, patch: bool = False) -> list[str]:
    branch, commit = logged
    about = [local(commit.time), "global" if branch == layout.GLOBAL else ""]
    about += (
        [f"chat {chat[:8] if len(chat) == 36 else chat}"] if (chat := commit.trailers.get("Chat")) else []
    )
    aside = paint(f"({', '.join(filter(None, about))})", "dim")
    heading = f"{paint(commit.id[:8], 'yellow')} {commit.subject} {aside}"
    if patch:
        return [heading, *_patch_lines(core, commit.parent, commit.id)]
    return [heading, *change_lines(differences.between(core.store, branch, commit.parent, commit.id), "  ")]


def show_commit(core: Core, logged: Logged, as_json: bool, patch: bool = False) -> None:
    if not as_json:
        return page(commit_lines(core, logged, patch))
    found = differences.between(core.store, logged.branch, logged.commit.parent, logged.commit.id)
    return print_json([asdict(difference) for difference in found])


def diff(
    old: Annotated[str | None, Argument(metavar="[REV]", help="A commit, HEAD~N or a date.")] = None,
    new: Annotated[str | None, Argument(metavar="[REV]", help="By default, now.")] = None,
    patch: PatchOption = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the latest change to memory, or all changes between two points.

    Example: gitmem diff yesterday
    """
    refuse_together({"--patch": patch, "--json": as_json})
    core = open_core()
    history = History(core.store.repo, lookup.branches_of(project_meant(core, project)))
    if old and ".." in old and new is None:
        old, _, new = old.partition("..")
    latest = next(history.log(), None)
    if (
        latest and not new and (old is None or history.find(old) == latest)
    ):  # nothing is newer than the latest
        return show_commit(core, latest, as_json, patch)
    before = history.moment(old) if old else history.now()
    return _show_between(core, before, history.moment(new) if new else history.now(), patch, as_json)


def _show_between(core: Core, before: Moment, after: Moment, patch: bool, as_json: bool) -> None:
    found = [
        d for branch in after for d in differences.between(core.store, branch, before[branch], after[branch])
    ]
    if as_json:
        return print_json([asdict(difference) for difference in found])
    patches = (line for branch in after for line in _patch_lines(core, before[branch], after[branch]))
    lines = list(patches) if patch else change_lines(found)
    return page(lines) if lines else say("No change to memory.")


def _patch_lines(core: Core, old: str | None, new: str | None) -> list[str]:
    colours = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}
    lines = core.store.repo.patch(old, new).splitlines()
    return [paint(line, colours[line[0]]) if line[:1] in colours else line for line in lines]


def blame(name: MemoryId, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Show who said a memory, where and in which words, and each change since.

    Example: gitmem blame 3f2a1c9e
    """
    core = open_core()
    entry = lookup.memory(core.store.catalog, project_meant(core, project), name)
    memory = core.store.catalog.memory(entry.branch, entry.id)
    assert memory
    events = trace(core.store, entry.branch, memory)
    if as_json:
        return print_json(output.as_json(entry) | {"history": [_as_json(event) for event in events]})
    lines = [memory_line(entry)]
    for event in events:
        commit = event.commit
        about = f"{local(commit.time)}, {commit.action or 'by hand'}, {'on' if commit.action else 'by'} {commit.author}"
        lines += ["", f"{paint(commit.id[:8], 'yellow')} {about}", *change_lines(event.changes, "  ")]
        lines += [f"  {line}" for source in event.sources for line in source_lines(source)]
    return page(lines)


def _as_json(event: Event) -> dict[str, object]:
    commit = event.commit
    return {
        "commit": commit.id,
        "time": commit.time,
        "action": commit.action or None,
        "machine": commit.author,
        "changes": [asdict(change) for change in event.changes],
        "sources": [as_dict(source) for source in event.sources],
    }
