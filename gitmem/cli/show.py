"""The commands that show what is stored: list, show and chats."""

from dataclasses import asdict
from typing import Annotated

import typer

from gitmem.app import chat_notes, reading
from gitmem.cli import output
from gitmem.cli.common import (
    AtOption,
    JsonOption,
    KindOption,
    ProjectOption,
    open_app,
    project_needed,
)
from gitmem.cli.history import show_commit
from gitmem.cli.output import memory_line, page, paint, print_json, say
from gitmem.dates import local
from gitmem.memory.history import Logged
from gitmem.model import KINDS, Memory, Note, Turn, Undone
from gitmem.store.anchors import anchors_of, symbols_of, tests_of
from gitmem.store.catalog import Entry
from gitmem.store.memory_file import quoted
from gitmem.store.optional_fields import as_dict

_ABSENT = {"elsewhere": " (its code is on another branch)", "stale": " (its code is gone)"}


def list_(
    everything: Annotated[
        bool, typer.Option("--all", "-a", help="Also what is superseded, forgotten, stale or elsewhere.")
    ] = False,
    unsure: Annotated[
        bool, typer.Option("--unsure", help="Only those too doubtful for the rules, each with the reason.")
    ] = False,
    kind: KindOption = None,
    at: AtOption = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """List this project's memories, the team's and the global ones.

    Example: gitmem list --kind decision --at yesterday
    """
    app = open_app()
    meant = app.find_project(project)
    entries = [
        each for each in reading.memories(app, meant, everything, kind, at) if each.unsure or not unsure
    ]
    grouped = [entry for group in KINDS for entry in entries if entry.kind == group]
    reasons = {entry.id: reading.why_unsure(app, entry) for entry in entries} if unsure else {}
    if as_json:
        in_rules = reading.in_rules(app, meant, at)
        rows = [output.as_json(entry) | {"in_rules": entry.id in in_rules} for entry in entries]
        print_json([row | {"reason": reasons[str(row["id"])]} for row in rows] if unsure else rows)
    elif not entries:
        say(
            "Nothing is unsure."
            if unsure
            else 'No memories yet. Chat with your agent, or run `gitmem remember "..."`.'
        )
    elif unsure:
        lines = [f"{memory_line(entry)}\n{output.reason_line(reasons[entry.id])}" for entry in grouped]
        page([*lines, "", "`gitmem keep ID` trusts one, and `gitmem review --unsure` goes through them all."])
    else:
        page(map(memory_line, grouped))


def show(
    name: Annotated[str, typer.Argument(metavar="ID", help="The id of a memory, a chat or a commit.")],
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a memory with the words it came from, a chat's note, or a commit.

    Example: gitmem show 3f2a1c9e
    """
    app = open_app()
    found = reading.identify(app, app.find_project(project), name)
    if isinstance(found, Note):
        return print_json(_note_json(found)) if as_json else page(_note_lines(found))
    if isinstance(found, Logged):
        return show_commit(app, found, as_json)
    entry, memory, reason = found.entry, found.memory, reading.why_unsure(app, found.entry)
    if as_json:
        sources = [as_dict(source) for source in memory.sources]
        details = {"supersedes": memory.supersedes, "anchors": anchors_of(memory), "sources": sources}
        return print_json(output.as_json(entry) | details | {"reason": reason or None})
    return page(_memory_lines(entry, memory, reason))


def _memory_lines(entry: Entry, memory: Memory, reason: str) -> list[str]:
    facts = {
        "Status": f"{entry.status} ({memory.undone})"
        if memory.undone not in (Undone.NO, Undone.FORGOTTEN)
        else entry.status + _ABSENT.get(entry.status, ""),
        "Code": output.code_line(anchors_of(memory)),
        "Scope": entry.scope + (", pinned" if memory.pinned else ""),
        "Written by": memory.by + (", then edited" if memory.edited else ""),
        "Confidence": f"{memory.confidence:g}" + (f", {memory.evidence}" if memory.evidence else ""),
        "Unsure": reason,
        "Supersedes": ", ".join(old[:8] for old in memory.supersedes),
        "File": entry.path if entry.scope == "team" else f"{entry.branch}:{entry.path}",
    }
    lines = [paint(f"{entry.kind} {entry.id}", "yellow"), "", f"    {entry.text}", ""]
    lines += [f"{label + ':':<12}{value}" for label, value in facts.items() if value]
    for source in memory.sources:
        lines += ["", *output.source_lines(source)]
    return lines


def _note_lines(note: Note) -> list[str]:
    lines = [paint(f"chat {note.chat}", "yellow"), "", f"    {note.title}", "", note.summary]
    lines += [f"Next step: {note.next_step}"] if note.next_step else []
    for turn in note.turns:
        hidden = f" ({turn.hidden})" if turn.hidden else ""
        lines += ["", paint(f"{'Program' if turn.brief else 'User'}, {local(turn.said)}{hidden}", "bold")]
        lines += [quoted(turn.prompt)] if turn.prompt or not turn.brief else []
        for step in turn.steps:
            outcome = "" if step.outcome == "unknown" else f" ({step.outcome})"
            lines += [
                "",
                step.text if step.kind == "say" else paint(f"{step.kind}: {step.text}{outcome}", "cyan"),
            ]
            lines += [paint(step.detail, "dim")] if step.detail and step.kind != "todos" else []
        lines += _code_lines(turn)
    return lines


def _code_lines(turn: Turn) -> list[str]:
    """Render the code that a turn changed, and how its tests ended."""
    changed = output.code_line(symbols_of(turn))
    facts = {
        "Changed": changed,
        "Tests": tests_of(turn),
        "Code": " at ".join(filter(None, [turn.branch, turn.commit[:8]])) if changed else "",
    }
    lines = [paint(f"{label + ':':<9}{value}", "dim") for label, value in facts.items() if value]
    return ["", *lines] if lines else []


def _note_json(note: Note) -> dict[str, object]:
    turns = [as_dict(turn) | {"symbols": symbols_of(turn), "tests": tests_of(turn)} for turn in note.turns]
    return {**as_dict(note), "turns": turns}


def chats(project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """List this project's chats, latest first, with their open next steps.

    Example: gitmem chats --project shop
    """
    app = open_app()
    found = chat_notes.chats(app, project_needed(app, project))
    if as_json:
        rows = [{"id": chat.chat} | asdict(chat) | {"next_step": chat.next_step or None} for chat in found]
        return print_json(rows)
    lines = []
    for chat in found:
        short = output.short_chat_id(chat.chat)
        hidden = "" if chat.updated or chat.title.startswith("(") else paint(" (undone)", "magenta")
        lines.append(f"{paint(short, 'yellow')} {paint(local(chat.started), 'dim')} {chat.title}{hidden}")
        lines += [f"{'':<8} {paint('Next:', 'cyan')} {chat.next_step}"] if chat.next_step else []
    return page(lines or ["No chats yet. They appear here when a turn ends, or after `gitmem import`."])
