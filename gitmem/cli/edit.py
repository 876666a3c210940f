"""The commands that change single memories: remember, keep, edit, forget, pin, resolve and next."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from gitmem.app import changes, reading
from gitmem.app.core import App
from gitmem.cli import output
from gitmem.cli.common import (
    JsonOption,
    KindOption,
    MemoryId,
    ProjectOption,
    open_app,
    project_needed,
    refuse_together,
)
from gitmem.cli.output import can_ask, memory_line, print_json, say, warn
from gitmem.errors import GitmemError
from gitmem.project.projects import Project
from gitmem.store.catalog import Entry
from gitmem.text import shorten

MOST_CROWDED = 5
GlobalOption = Annotated[bool, typer.Option("--global", "-g", help="For all your projects.")]
UntilOption = Annotated[
    str | None,
    typer.Option(metavar="DATE", help="The last day on which it holds, as 2027-09-30, or `never`."),
]


def _report(verb: str, entry: Entry, as_json: bool) -> None:
    return print_json(output.as_json(entry)) if as_json else say(f"{verb} {memory_line(entry)}")


def _report_each(verb: str, if_unchanged: str, made: list[changes.MemoryChange], as_json: bool) -> None:
    if as_json:
        return print_json([output.as_json(change.entry) for change in made])
    return say(*(f"{verb if each.commits else if_unchanged} {memory_line(each.entry)}" for each in made))


def _warn_of_room(app: App, project: Project | None, before: set[str], *wanted: Entry) -> None:
    """Name what a change has left without room in the rules."""
    if crowded := reading.crowded_out(app, project, before, wanted):
        warn("The rules are full, so these are given only when they bear on a prompt or a file:")
        for entry in crowded[:MOST_CROWDED]:
            warn(f"  {entry.id[:8]} {shorten(entry.text, 100)}")
        more = f"And {len(crowded) - MOST_CROWDED:,} more. " if crowded[MOST_CROWDED:] else ""
        warn(f"{more}`gitmem pin ID` puts one first, and the setting context_budget makes room.")


def remember(
    text: Annotated[str | None, typer.Argument(metavar="TEXT")] = None,
    kind: KindOption = None,
    everywhere: GlobalOption = False,
    files: Annotated[list[Path] | None, typer.Option("--file", help="A file that it is about.")] = None,
    supersedes: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A memory that it replaces.")
    ] = None,
    found_in: Annotated[
        str,
        typer.Option(
            "--from", metavar="ID", help="A search hit, as its source. With no TEXT, as its words too."
        ),
    ] = "",
    until: UntilOption = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a memory in your own words.

    Example: gitmem remember "Money is stored as integer cents" --kind decision
    """
    if text is None and not found_in:
        raise typer.BadParameter("give the statement, or a search hit with --from ID.", param_hint="TEXT")
    refuse_together({"--project": project, "--global": everywhere})
    app = open_app()
    meant = app.find_project(project) if everywhere else project_needed(app, project)
    before = set() if as_json else reading.in_rules(app, meant)
    change = changes.remember(
        app,
        meant,
        text or "",
        kind,
        everywhere=everywhere,
        files=files or [],
        supersedes=supersedes or [],
        found_in=found_in,
        until=until,
    )
    rivals = [old for old in change.ended if old.status == "disputed"]
    replaced = [old for old in change.ended if old.status == "superseded"]
    if as_json:
        links = {"supersedes": [old.id for old in replaced], "disputes": [old.id for old in rivals]}
        return print_json(output.as_json(change.entry) | links)
    say(f"Remembered {memory_line(change.entry)}")
    _warn_of_room(app, meant, before, change.entry)
    for how, olds in (("in place of", replaced), ("at odds with", rivals)):
        for old in olds:
            say(f"  {how} {memory_line(old._replace(doubt=''))}")
    if rivals:
        ids = " ".join(each.id[:8] for each in (change.entry, *rivals))
        choose = f" `gitmem resolve {ids[:8]}` keeps the new one alone." if change.entry.doubt else ""
        say(f"If they all hold, run `gitmem keep {ids}`.{choose}")
    return None


def keep(
    names: Annotated[list[str], typer.Argument(metavar="ID...")],
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Trust memories that are unsure or disputed. Name both sides of a dispute to say that both hold.

    Example: gitmem keep 3f2a1c9e
    """
    app = open_app()
    _report_each("Kept", "Already kept:", changes.keep(app, app.find_project(project), names), as_json)


def edit(
    name: MemoryId,
    text: Annotated[str | None, typer.Option("--text", "-t", help="The new statement.")] = None,
    kind: KindOption = None,
    scope: Annotated[str | None, typer.Option(metavar="project|global", help="Move it there.")] = None,
    everywhere: Annotated[bool, typer.Option("--global", "-g", help="The same as --scope global.")] = False,
    until: UntilOption = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a memory's statement, kind, scope or last day. With no option, it opens your editor.

    Example: gitmem edit 3f2a1c9e --text "Money is integer cents"
    """
    app = open_app()
    meant = app.find_project(project)
    entry = reading.memory(app, meant, name).entry
    refuse_together({"--global": everywhere, f"--scope {scope}": scope and scope.lower() != "global"})
    scope = "global" if everywhere else scope and scope.lower()
    if scope not in (None, "project", "global"):
        raise GitmemError(f"There is no scope {scope!r}. Give project or global.")
    if text is None and kind is None and scope is None and until is None:
        text = edited_in_editor(entry.text)
    change = changes.edit(app, meant, entry.id, text, kind, scope=scope, until=until)
    _report("Edited" if change.commits else "Nothing changed in", change.entry, as_json)


def edited_in_editor(text: str) -> str:
    """Open the text in the user's text editor, and return what they saved."""
    if not can_ask():
        raise GitmemError("There is no terminal to open an editor in. Give the new statement with --text.")
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or ("notepad" if os.name == "nt" else "vi")
    with tempfile.TemporaryDirectory(prefix="gitmem-") as folder:
        file = Path(folder, "memory.md")
        file.write_text(text + "\n", encoding="utf-8")
        if subprocess.run([*shlex.split(editor, posix=os.name != "nt"), str(file)]).returncode:
            raise GitmemError(f"{editor} ended with an error, so nothing was changed. Try --text.")
        return file.read_text(encoding="utf-8-sig", errors="replace")


def forget(
    names: Annotated[list[str], typer.Argument(metavar="ID...")],
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Retire memories for good. History keeps them, so `gitmem revert` can undo this.

    A team memory is muted for you alone, and its file stays.

    Example: gitmem forget 3f2a1c9e
    """
    app = open_app()
    made = changes.forget(app, app.find_project(project), names)
    _report_each("Forgot", "Already forgotten:", made, as_json)


def pin(
    name: MemoryId,
    off: Annotated[bool, typer.Option("--off", help="Unpin it.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep a memory in the rules file, ahead of all others.

    Example: gitmem pin 3f2a1c9e
    """
    app = open_app()
    meant = app.find_project(project)
    before = set() if off else reading.in_rules(app, meant)
    change = changes.pin(app, meant, name, not off)
    verb = "Unpinned" if off else "Pinned"
    _report(verb if change.commits else f"Already {verb.lower()}:", change.entry, as_json)
    if not off and not as_json:
        _warn_of_room(app, meant, before, change.entry)


def resolve(name: MemoryId, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Settle a dispute in favour of this memory, which replaces the other side.

    Example: gitmem resolve 3f2a1c9e
    """
    app = open_app()
    _report("Kept", changes.resolve(app, app.find_project(project), name).entry, as_json)


def next_(
    text: Annotated[str | None, typer.Argument(metavar="[TEXT|ID]")] = None,
    done: Annotated[
        bool,
        typer.Option(
            "--done",
            help="Close the step with this id or text. Alone: this branch's pinned step or, if none, its open ones.",
        ),
    ] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show where work stopped, or pin the next step.

    Example: gitmem next "Finish the CSV export"
    """
    app = open_app()
    meant = project_needed(app, project)
    if done:
        finished = changes.finish_next_steps(app, meant, text)
        if not finished:
            warn("No step was open on this branch. `gitmem next --done ID` closes another branch's.")
        elif not as_json:
            say(*(f"Done: {step}" for step in finished))
    elif text is not None:
        changes.pin_next_step(app, meant, text)
    lines = [step.line for step in reading.open_steps(app, project_needed(app, project))]
    if as_json:
        return print_json(lines)
    return say(*lines or ['Nothing is open. Pin a step with `gitmem next "..."`.'])
