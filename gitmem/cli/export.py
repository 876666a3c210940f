"""export and cleanup."""

from pathlib import Path
from typing import Annotated

import typer

from gitmem.app.core import Core
from gitmem.cli.common import JsonOption, ProjectOption, YesOption, open_core, project_meant, project_needed
from gitmem.cli.output import can_ask, print_json, say, warn
from gitmem.cli.parameters import refuse_together
from gitmem.dates import local
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.memory import cleanup as cleaning
from gitmem.memory import lookup
from gitmem.model import Memory
from gitmem.project.projects import UNFILED, Project
from gitmem.store import layout
from gitmem.store.repair import recover
from gitmem.text import count, printable


def export(
    targets: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH | ID...]", help="Where to write; with --agents-md, the memories."),
    ] = None,
    form: Annotated[
        str | None, typer.Option("--format", metavar="json|markdown", help="Default: json.")
    ] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write Markdown to this folder.")
    ] = None,
    agents_md: Annotated[bool, typer.Option("--agents-md", help="Print a section for AGENTS.md.")] = False,
    all_projects: Annotated[bool, typer.Option("--all-projects", help="Not only this project.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write this project's and global memory as JSON that `import` restores, or as Markdown.

    Example: gitmem export --all-projects memory.json
    """
    refuse_together({"--project": project, "--all-projects": all_projects})
    if agents_md:
        if form or markdown or all_projects or as_json:
            raise GitmemError("--agents-md prints one project's memories. Give it only ids and --project.")
        return _print_section(open_core(), project, targets or [])
    paths = [Path(target).expanduser() for target in [*(targets or []), markdown] if target and target != "-"]
    form = (form or ("markdown" if markdown else "json")).lower()
    if form not in ("json", "markdown", "md") or (markdown and form == "json"):
        raise GitmemError("--format is json or markdown, and --markdown goes only with the latter.")
    if len(paths) > 1 or (form != "json" and not paths):
        raise GitmemError("Give one place to write: `gitmem export FILE` or `gitmem export --markdown DIR`.")
    recover.mend_if_damaged(Home.from_environment())
    core = open_core()
    meant = None if all_projects else project_meant(core, project)
    if not meant and not all_projects:
        warn(
            "This folder is no project, so only global memory is exported. --all-projects exports everything."
        )
    chosen = _everything(core) if all_projects else [meant] if meant else []
    return _write(core, chosen, paths[0] if paths else None, form, as_json)


def _write(core: Core, chosen: list[Project], path: Path | None, form: str, as_json: bool) -> None:
    from gitmem.transfer import export as out

    faults: list[str] = []
    parts = out.gather(core.projects, chosen, faults)
    lost = recover.lost_files(core.store.repo, [layout.GLOBAL, *(each.branch for each in chosen)])
    for fault in [*faults, *(f"{file}: it was damaged on disk" for file in lost)]:
        warn(f"Left out {fault}.")
    if path is None:
        return say(out.json_text(core.store, parts))
    if form == "json":
        out.write_json(path, out.json_text(core.store, parts))
        memories = sum(isinstance(record, Memory) for part in parts for record in part.records)
        figures = {"memories": memories, "chats": sum(len(part.records) for part in parts) - memories}
        written = f"{count(memories, 'memory', 'memories')} and {count(figures['chats'], 'chat')}"
    else:
        figures = {"files": out.write_markdown(core.store, parts, path)}
        written = count(figures["files"], "file")
    names = [part.name for part in parts]
    if as_json:
        return print_json({"path": str(path), "projects": names} | figures)
    return say(printable(f"Wrote {written} to {path}, from: {', '.join(names)}."))


def _print_section(core: Core, project: str | None, ids: list[str]) -> None:
    from gitmem.transfer import export_agents

    catalog = core.store.catalog
    named = [lookup.memory(catalog, project_meant(core, project), given) for given in ids]
    entries = named or export_agents.for_the_team(catalog, project_needed(core, project))
    if not entries:
        return warn("This project has no memory for a team yet. To print others, give their ids.")
    return say(export_agents.section(entries))


def cleanup(
    keep_days: Annotated[
        int, typer.Option(metavar="N", min=0, max=36_500, help="Keep chats active in the last N days.")
    ] = 30,
    everywhere: Annotated[bool, typer.Option("--all-projects", help="In every project.")] = False,
    project: ProjectOption = None,
    yes: YesOption = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show what would go.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Drop this project's old chat notes. What they taught stays, and it can be reverted.

    Example: gitmem cleanup --keep-days 90 --all-projects
    """
    refuse_together({"--project": project, "--all-projects": everywhere})
    core = open_core()
    before = cleaning.cutoff(keep_days)
    chosen = _everything(core) if everywhere else [project_needed(core, project)]
    plan = [(each, chats) for each in chosen if (chats := cleaning.old_chats(core.store, each, before))]
    where = "in all projects" if everywhere else f"in {chosen[0].name}"
    preview = [f"Chats with no turn since {local(before)}, {where}:"]
    preview += [f"  {each.name}: {count(len(chats), 'chat')}" for each, chats in plan] or ["  none"]
    preview += ["Their notes and open next steps go. What they taught stays."] if plan else []
    for line in preview:
        warn(line) if as_json else say(printable(line))
    done: list[tuple[Project, str | None, int]] = [(each, None, len(chats)) for each, chats in plan]
    if plan and not dry_run:
        if not yes and not can_ask():
            raise GitmemError("Nothing was dropped, since there is no terminal to ask in. Add --yes.")
        if not yes:
            typer.confirm("Drop them?", abort=True, err=True)
        with core.changing():
            core.drain()
            done = [(each, *cleaning.drop(core.store, each, chats, before)) for each, chats in plan]
    if as_json:
        return print_json(
            [{"project": p.name, "branch": p.branch, "chats": n, "commit": c} for p, c, n in done]
        )
    for each, commit, dropped in done:
        if commit:
            undo = f"gitmem revert {commit[:8]} --project {each.branch}"
            say(printable(f"Dropped {count(dropped, 'chat')} of {each.name}. To undo that: {undo}"))
    return None


def _everything(core: Core) -> list[Project]:
    return [*core.projects.all(), UNFILED]
