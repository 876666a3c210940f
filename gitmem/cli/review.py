"""The command `review`, which goes through unread memories one key at a time."""

import sys
from typing import Annotated

import typer

from gitmem.app import changes, reading
from gitmem.app.core import App
from gitmem.app.reading import FullMemory
from gitmem.cli import output
from gitmem.cli.common import JsonOption, ProjectOption, open_app
from gitmem.cli.edit import edited_in_editor
from gitmem.cli.output import can_ask, memory_line, paint, print_json, say, warn
from gitmem.dates import local
from gitmem.errors import GitmemError
from gitmem.model import Memory, Source
from gitmem.project.projects import Project
from gitmem.redact import redact
from gitmem.store.catalog import Entry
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
    app = open_app()
    meant = app.find_project(project)
    waiting = [full for full in reading.unreviewed(app, meant) if full.entry.unsure or not unsure]
    if as_json:
        return print_json([_as_json(app, full) for full in waiting])
    if not waiting:
        return say("Nothing to review.")
    if can_ask() and sys.stdout.isatty():
        return _review_each(app, meant, waiting)
    for full in waiting:
        say(*_card(app, meant, full))
    return say(f"{count(len(waiting), 'memory', 'memories')} to review. Run `gitmem review` in a terminal.")


def _as_json(app: App, full: FullMemory) -> dict[str, object]:
    reason = reading.why_unsure(app, full.entry)
    return output.as_json(full.entry) | {"quote": _quote(full.memory), "reason": reason or None}


def _review_each(app: App, project: Project | None, waiting: list[FullMemory]) -> None:
    done: list[str] = []
    for number, full in enumerate(waiting, 1):
        say("", paint(f"{number} of {len(waiting)}", "bold"), *_card(app, project, full))
        outcome = _decide(app, project, full.entry)
        if outcome == "quit":
            break
        done.append(outcome)
    tally = [f"{done.count(outcome)} {outcome}" for outcome in ("kept", "edited", "forgotten")]
    say("", f"{', '.join(tally)}; {len(waiting) - len(done) + done.count('skipped')} left to review.")


def _decide(app: App, project: Project | None, entry: Entry) -> str:
    """Ask what to do with one memory, do it, and return the outcome. No lock is held while the user decides."""
    while True:
        say(paint("[k]eep  [e]dit  [f]orget  [s]kip  [q]uit", "cyan"))
        outcome = _choice()
        if outcome in ("skipped", "quit"):
            return outcome
        try:
            if outcome == "forgotten":
                (change,) = changes.forget(app, project, [entry.id])
            else:
                text = edited_in_editor(entry.text) if outcome == "edited" else None
                (change,) = changes.keep(app, project, [entry.id], text)
        except (GitmemError, OSError) as refusal:  # such as an emptied statement, or a missing editor
            warn(str(refusal))
        else:
            say(f"{outcome.capitalize()} {memory_line(change.entry)}")
            return outcome


def _choice() -> str:
    while True:
        try:
            key = typer.getchar().lower() or "q"  # empty when the terminal has gone
        except EOFError:
            return "quit"
        if outcome := _KEYS.get(key.rstrip("\r\n")):
            return outcome


def _card(app: App, project: Project | None, full: FullMemory) -> list[str]:
    """Render a memory with the words that it came from, why it is unsure, and what it replaces."""
    entry, memory = full.entry, full.memory
    lines = [memory_line(entry)]
    if source := _source(memory):
        speaker = "you" if source.speaker == "user" else "the agent"
        origin = [speaker, local(source.said), f"chat {source.chat[:8]}" if source.chat else ""]
        lines.append(f"    > {shorten(_quote(memory), 600)}")
        lines.append(
            paint(f"      {', '.join(filter(None, origin))}; confidence {entry.confidence:g}", "dim")
        )
    if entry.unsure:
        lines.append(output.reason_line(reading.why_unsure(app, entry)))
    replaced = reading.predecessors(app, project, full)[:3]
    return lines + [paint(f"    replaces: {old.text}", "dim") for old in replaced]


def _source(memory: Memory) -> Source | None:
    return next((source for source in memory.standing_sources if source.quote), None)


def _quote(memory: Memory) -> str:
    source = _source(memory)
    return one_line(redact(printable(source.quote))) if source else ""
