"""list, show and chats."""

from dataclasses import asdict
from typing import Annotated

from gitmem.cli import output
from gitmem.cli.common import (
    AtOption,
    JsonOption,
    KindOption,
    ProjectOption,
    catalog_at,
    open_core,
    project_meant,
    project_needed,
)
from gitmem.cli.history import show_commit
from gitmem.cli.output import memory_line, page, paint, print_json, say
from gitmem.cli.parameters import Argument, Option
from gitmem.code.judge import Judge
from gitmem.dates import local
from gitmem.errors import GitmemError
from gitmem.memory import lookup
from gitmem.memory.history import History
from gitmem.model import KINDS, Memory, Note, Turn, Undone
from gitmem.store.anchors import anchors_of, symbols_of, tests_of
from gitmem.store.catalog import Entry
from gitmem.store.memory_file import quoted
from gitmem.store.optional_fields import as_dict

_ABSENT = {"elsewhere": " (its code is on another branch)", "stale": " (its code is gone)"}


def list_(
    everything: Annotated[
        bool, Option("--all", "-a", help="Also what is superseded, forgotten, stale or elsewhere.")
    ] = False,
    kind: KindOption = None,
    at: AtOption = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """List this project's memories and the global ones.

    Example: gitmem list --kind decision --at yesterday
    """
    core = open_core()
    wanted = lookup.kind_named(kind)
    meant = project_meant(core, project)
    entries = lookup.memories(catalog_at(core, meant, at), meant, everything)
    entries = [entry for entry in entries if wanted in (None, entry.kind)]
    if as_json:
        print_json([output.as_json(entry) for entry in entries])
    elif entries:
        page(memory_line(entry) for group in KINDS for entry in entries if entry.kind == group)
    else:
        say('No memories yet. Chat with your agent, or run `gitmem remember "..."`.')


def show(
    name: Annotated[str, Argument(metavar="ID", help="The id of a memory, a chat or a commit.")],
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a memory with the words it came from, a chat's note, or a commit.

    Example: gitmem show 3f2a1c9e
    """
    core = open_core()
    catalog, meant = core.store.catalog, project_meant(core, project)
    history = History(core.store.repo, lookup.branches_of(meant))
    if not lookup.matching_memories(catalog, meant, name):
        if meant and lookup.matching_chats(catalog, meant, name):
            note = catalog.note(meant.branch, lookup.chat(catalog, meant, name).chat)
            if note is None:
                raise GitmemError(
                    f"The note of {name} cannot be read. Mend or delete it in a clone of your memory."
                )
            return print_json(_note_json(note)) if as_json else page(_note_lines(note))
        if logged := history.find(name):
            return show_commit(core, logged, as_json)
    (entry,) = Judge(catalog, meant).judged([lookup.memory(catalog, meant, name)])
    memory = catalog.memory(entry.branch, entry.id)
    assert memory
    if as_json:
        sources = [as_dict(source) for source in memory.sources]
        details = {"supersedes": memory.supersedes, "anchors": anchors_of(memory), "sources": sources}
        return print_json(output.as_json(entry) | details)
    return page(_memory_lines(entry, memory))


def _memory_lines(entry: Entry, memory: Memory) -> list[str]:
    facts = {
        "Status": f"{entry.status} ({memory.undone})"
        if memory.undone not in (Undone.NO, Undone.FORGOTTEN)
        else entry.status + _ABSENT.get(entry.status, ""),
        "Code": output.code_line(anchors_of(memory)),
        "Scope": entry.scope + (", pinned" if memory.pinned else ""),
        "Written by": memory.by + (", then edited" if memory.edited else ""),
        "Confidence": f"{memory.confidence:g}" + (f", {memory.evidence}" if memory.evidence else ""),
        "Supersedes": ", ".join(old[:8] for old in memory.supersedes),
        "File": f"{entry.branch}:{entry.path}",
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
        lines += _artifact_lines(turn)
    return lines


def _artifact_lines(turn: Turn) -> list[str]:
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
    core = open_core()
    found = lookup.chats(core.store.catalog, project_needed(core, project))
    if as_json:
        rows = [{"id": chat.chat} | asdict(chat) | {"next_step": chat.next_step or None} for chat in found]
        return print_json(rows)
    lines = []
    for chat in found:
        short = chat.chat[:8] if len(chat.chat) == 36 and chat.chat.count("-") == 4 else chat.chat
        lines.append(f"{paint(short, 'yellow')} {paint(local(chat.started), 'dim')} {chat.title}")
        lines += [f"{'':<8} {paint('Next:', 'cyan')} {chat.next_step}"] if chat.next_step else []
    return page(lines or ["No chats yet. They appear here when a turn ends, or after `gitmem import`."])
