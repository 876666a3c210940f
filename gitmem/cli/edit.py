"""remember, edit, forget, pin, next and resolve."""

import os
import shlex
import subprocess
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from gitmem.cli import output
from gitmem.cli.common import (
    JsonOption,
    KindOption,
    MemoryId,
    ProjectOption,
    open_core,
    project_meant,
    project_needed,
)
from gitmem.cli.output import can_ask, memory_line, print_json, say, warn
from gitmem.cli.parameters import refuse_together
from gitmem.errors import GitmemError
from gitmem.memory import edits, lookup
from gitmem.rules.recent_work import recent_work
from gitmem.store.catalog import Entry

GlobalOption = Annotated[bool, typer.Option("--global", "-g", help="For all your projects.")]


def _report(verb: str, entry: Entry, as_json: bool) -> None:
    return print_json(output.as_json(entry)) if as_json else say(f"{verb} {memory_line(entry)}")


def remember(
    text: Annotated[str, typer.Argument(metavar="TEXT")],
    kind: KindOption = None,
    everywhere: GlobalOption = False,
    files: Annotated[list[Path] | None, typer.Option("--file", help="A file that it is about.")] = None,
    supersedes: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="A memory that it replaces.")
    ] = None,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a memory in your own words.

    Example: gitmem remember "Money is stored as integer cents" --kind decision
    """
    refuse_together({"--project": project, "--global": everywhere})
    core = open_core()
    with core.changing():
        meant = core.visit(project_meant(core, project))
        target = None if everywhere else core.visit_for_writing(meant or project_needed(core, project))
        replaced = [lookup.memory(core.store.catalog, meant, old) for old in supersedes or []]
        entry = edits.remember(core.store, target, text, lookup.kind_named(kind), files, replaced)
    _report("Remembered", entry, as_json)


def edit(
    name: MemoryId,
    text: Annotated[str | None, typer.Option("--text", "-t", help="The new statement.")] = None,
    kind: KindOption = None,
    scope: Annotated[str | None, typer.Option(metavar="project|global", help="Move it there.")] = None,
    everywhere: Annotated[bool, typer.Option("--global", "-g", help="The same as --scope global.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a memory's statement, kind or scope. With no option, it opens your editor.

    Example: gitmem edit 3f2a1c9e --text "Money is integer cents"
    """
    core = open_core()
    meant = project_meant(core, project)
    entry = lookup.memory(core.store.catalog, meant, name)
    refuse_together({"--global": everywhere, f"--scope {scope}": scope and scope.lower() != "global"})
    scope = "global" if everywhere else scope and scope.lower()
    if scope not in (None, "project", "global"):
        raise GitmemError(f"There is no scope {scope!r}. Give project or global.")
    if text is None and kind is None and scope is None:
        text = edited_in_editor(entry.text)
    with core.changing():
        core.visit(meant)
        # Found first, so that a refusal to move it leaves no half-done edit.
        target = core.visit_for_writing(project_needed(core, project)) if scope == "project" else None
        edited = edits.edit(core.store, entry, text, lookup.kind_named(kind))
        if scope:
            edited = edits.move(core.store, edited, target)
    _report("Nothing changed in" if edited == entry else "Edited", edited, as_json)


def edited_in_editor(text: str) -> str:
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

    Example: gitmem forget 3f2a1c9e
    """
    core = open_core()
    with core.changing():
        meant = core.visit(project_meant(core, project))
        named = list(dict.fromkeys(lookup.memory(core.store.catalog, meant, name) for name in names))
        entries = [edits.forget(core.store, entry) for entry in named]
    if as_json:
        return print_json([output.as_json(entry) for entry in entries])
    verbs = ("Already forgotten:" if entry.status == "forgotten" else "Forgot" for entry in named)
    return say(*(f"{verb} {memory_line(entry)}" for verb, entry in zip(verbs, entries, strict=True)))


def pin(
    name: MemoryId,
    off: Annotated[bool, typer.Option("--off", help="Unpin it.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Keep a memory in the rules file, ahead of all others.

    Example: gitmem pin 3f2a1c9e
    """
    core = open_core()
    with core.changing():
        meant = core.visit(project_meant(core, project))
        before = lookup.memory(core.store.catalog, meant, name)
        entry = edits.pin(core.store, before, not off)
    verb = "Unpinned" if off else "Pinned"
    _report(f"Already {verb.lower()}:" if entry == before else verb, entry, as_json)


def resolve(name: MemoryId, project: ProjectOption = None, as_json: JsonOption = False) -> None:
    """Settle a dispute between machines in favour of this memory.

    Example: gitmem resolve 3f2a1c9e
    """
    core = open_core()
    with core.changing():
        meant = core.visit(project_meant(core, project))
        entry = edits.resolve(core.store, lookup.memory(core.store.catalog, meant, name))
    _report("Kept", entry, as_json)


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
    core = open_core()
    meant = project_needed(core, project)
    if text is not None or done:
        with core.changing():
            meant = core.visit_for_writing(meant)
            finished = edits.finish_next_steps(core.store, meant, text) if done else []
            if text is not None and not done:
                edits.pin_next_step(core.store, meant, text)
        if done and not finished:
            warn("No step was open on this branch. `gitmem next --done ID` closes another branch's.")
        elif not as_json:
            say(*(f"Done: {step}" for step in finished))
    code_branch = meant.checkout.branch() if meant.checkout else ""
    lines = recent_work(
        core.store.catalog, meant.branch, core.store.config.max_sessions_in_context, code_branch
    )
    return (
        print_json(lines)
        if as_json
        else say(*lines or ['Nothing is open. Pin a step with `gitmem next "..."`.'])
    )
