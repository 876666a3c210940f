"""The command `export`."""

from pathlib import Path
from typing import Annotated

import typer

from gitmem.app.export import ExportJob, agents_section, open_checked
from gitmem.cli.common import JsonOption, ProjectOption, open_app, refuse_together
from gitmem.cli.output import print_json, say, warn
from gitmem.errors import GitmemError
from gitmem.home import Home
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
        app = open_app()
        if section := agents_section(app, app.find_project(project), targets or []):
            return say(section)
        return warn("This project has no memory for a team yet. To print others, give their ids.")
    paths = [Path(target).expanduser() for target in [*(targets or []), markdown] if target and target != "-"]
    form = (form or ("markdown" if markdown else "json")).lower()
    if form not in ("json", "markdown", "md") or (markdown and form == "json"):
        raise GitmemError("--format is json or markdown, and --markdown goes only with the latter.")
    if len(paths) > 1 or (form != "json" and not paths):
        raise GitmemError("Give one place to write: `gitmem export FILE` or `gitmem export --markdown DIR`.")
    app = open_checked(Home.from_environment())
    meant = None if all_projects else app.find_project(project)
    if not meant and not all_projects:
        warn(
            "This folder is no project, so only global memory is exported. --all-projects exports everything."
        )
    return _write(ExportJob(app, meant, all_projects), paths[0] if paths else None, form, as_json)


def _write(exported: ExportJob, path: Path | None, form: str, as_json: bool) -> None:
    for fault in exported.left_out:
        warn(f"Left out {fault}.")
    if path is None:
        return say(exported.as_json())
    if form == "json":
        memories, chats = exported.write_json(path)
        figures = {"memories": memories, "chats": chats}
        written = f"{count(memories, 'memory', 'memories')} and {count(chats, 'chat')}"
    else:
        figures = {"files": exported.write_markdown(path)}
        written = count(figures["files"], "file")
    if as_json:
        return print_json({"path": str(path), "projects": exported.names} | figures)
    return say(printable(f"Wrote {written} to {path}, from: {', '.join(exported.names)}."))
