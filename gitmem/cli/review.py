"""review."""

import sys
from typing import Annotated

import typer

from gitmem.app.core import Core
from gitmem.cli import output
from gitmem.cli.common import JsonOption, ProjectOption, open_core, project_meant
from gitmem.cli.edit import edited_in_editor
from gitmem.cli.output import can_ask, memory_line, paint, print_json, say, warn
from gitmem.dates import local
from gitmem.errors import GitmemError
from gitmem.memory import edits, lookup
from gitmem.model import Memory, Source
from gitmem.project.projects import Project
from gitmem.redact import redact
from gitmem.store.catalog import Catalog, Entry
from gitmem.text import count, one_line, printable, shorten

_KEYS = {"k": "kept", "e": "edited", "f": "forgotten", "s": "skipped", " ": "skipped", "q": "quit"}


def review(
    unsure: Annotated[
        bool, typer.Option("--unsure", help="Only those too doubtful for the rules file.")
    ] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Go through new and doubtful memories: keep, edit or forget each with one key.

    With no terminal it lists them.

    Example: gitmem review --unsure
    """
    core = open_core()
    catalog = core.store.catalog
    meant = project_meant(core, project)
    waiting = [pair for pair in _unreviewed(catalog, meant) if pair[0].unsure or not unsure]
    if as_json:
        return print_json([output.as_json(entry) | {"quote": _quote(memory)} for entry, memory in waiting])
    if not waiting:
        return say("Nothing to review.")
    if can_ask() and sys.stdout.isatty():
        return _walk(core, meant, waiting)
    for entry, memory in waiting:
        say(*_card(catalog, entry, memory))
    return say(f"{count(len(waiting), 'memory', 'memories')} to review. Run `gitmem review` in a terminal.")


def _unreviewed(catalog: Catalog, project: Project | None) -> list[tuple[Entry, Memory]]:
    """The doubtful first, then the newest. What the user wrote, edited or pinned has been read already."""
    entries = [
        entry
        for entry in lookup.memories(catalog, project)
        if entry.unsure or not (entry.reviewed or entry.pinned or entry.by == "user")
    ]
    return [
        (entry, memory)
        for entry in sorted(entries, key=lambda entry: not entry.unsure)
        if (memory := catalog.memory(entry.branch, entry.id)) and (entry.unsure or not memory.edited)
    ]


def _walk(core: Core, project: Project | None, waiting: list[tuple[Entry, Memory]]) -> None:
    done: list[str] = []
    for number, (entry, memory) in enumerate(waiting, 1):
        say("", paint(f"{number} of {len(waiting)}", "bold"), *_card(core.store.catalog, entry, memory))
        outcome = _decide(core, project, entry)
        if outcome == "quit":
            break
        done.append(outcome)
    tally = [f"{done.count(outcome)} {outcome}" for outcome in ("kept", "edited", "forgotten")]
    say("", f"{', '.join(tally)}; {len(waiting) - len(done) + done.count('skipped')} left to review.")


def _decide(core: Core, project: Project | None, entry: Entry) -> str:
    """The store is locked only once the key has been pressed and the editor closed."""
    while True:
        say(paint("[k]eep  [e]dit  [f]orget  [s]kip  [q]uit", "cyan"))
        outcome = _choice()
        if outcome in ("skipped", "quit"):
            return outcome
        try:
            text = edited_in_editor(entry.text) if outcome == "edited" else None
            with core.changing():
                core.visit(project)
                if outcome == "forgotten":
                    entry = edits.forget(core.store, entry)
                else:
                    entry = edits.edit(core.store, entry, text) if text is not None else entry
                    entry = edits.keep(core.store, entry)
        except (GitmemError, OSError) as refusal:  # such as an emptied statement, or a missing editor
            warn(str(refusal))
        else:
            say(f"{outcome.capitalize()} {memory_line(entry)}")
            return outcome


def _choice() -> str:
    while True:
        try:
            key = typer.getchar().lower() or "q"  # empty when the terminal has gone
        except EOFError:
            return "quit"
        if outcome := _KEYS.get(key.rstrip("\r\n")):
            return outcome


def _card(catalog: Catalog, entry: Entry, memory: Memory) -> list[str]:
    lines = [memory_line(entry)]
    if source := _source(memory):
        speaker = "you" if source.speaker == "user" else "the agent"
        origin = [speaker, local(source.said), f"chat {source.chat[:8]}" if source.chat else ""]
        lines.append(f"    > {shorten(_quote(memory), 600)}")
        lines.append(
            paint(f"      {', '.join(filter(None, origin))}; confidence {entry.confidence:g}", "dim")
        )
    replaced = (old for name in memory.supersedes[:3] for old in catalog.with_id(entry.branch, name))
    return lines + [paint(f"    replaces: {old.text}", "dim") for old in replaced]


def _source(memory: Memory) -> Source | None:
    return next((source for source in memory.standing_sources if source.quote), None)


def _quote(memory: Memory) -> str:
    source = _source(memory)
    return one_line(redact(printable(source.quote))) if source else ""
