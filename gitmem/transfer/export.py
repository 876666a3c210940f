"""Exports memory, as JSON that `import` restores or as a folder of Markdown."""

import json
import os
from dataclasses import replace
from pathlib import Path

from gitmem import known_secrets
from gitmem.config import ROUTE
from gitmem.errors import FormatError, GitmemError
from gitmem.files import write_atomically
from gitmem.model import Note, stamp
from gitmem.project import aliases
from gitmem.project.privacy import matching
from gitmem.project.projects import Project, Projects
from gitmem.store import erasures, layout, records
from gitmem.store.branch_files import ProjectFile, read_project
from gitmem.store.store import Store
from gitmem.team import choices
from gitmem.tidy import progress
from gitmem.transfer import export_format
from gitmem.transfer.export_format import ExportedProject


def gather(projects: Projects, chosen: list[Project], faults: list[str]) -> list[ExportedProject]:
    """Reads global memory and the chosen projects, redacted. Files that cannot be read are named in `faults`."""
    heads = projects.store.repo.heads()
    everything = [Project(layout.GLOBAL, "global"), *chosen]
    return [_part(projects, each, heads[each.branch], faults) for each in everything if each.branch in heads]


def json_text(store: Store, parts: list[ExportedProject]) -> str:
    """Returns the JSON export's text."""
    listed = [export_format.as_json(part, store.catalog.statuses(part.branch)) for part in parts]
    export = {export_format.VERSION_KEY: export_format.VERSION, "exported": stamp(), "projects": listed}
    return json.dumps(export, indent=2, ensure_ascii=False)


def write_json(path: Path, text: str) -> None:
    """Writes an export to a file. It replaces an earlier export, but no other file."""
    if os.path.lexists(path) and not _is_replaceable(path):
        raise GitmemError(f"{path} is there already, and is no gitmem export. Give the name of a new file.")
    write_atomically(path, text + "\n")


def write_markdown(store: Store, parts: list[ExportedProject], folder: Path) -> int:
    """Writes the current memories and the chats, and returns the number of files. It overwrites nothing."""
    files = {folder / path: content for part in parts for path, content in _markdown(store, part).items()}
    for above in {
        folder,
        *(above for path in files for above in path.parents if above.is_relative_to(folder)),
    }:
        if (above != folder and above.is_symlink()) or (os.path.lexists(above) and not above.is_dir()):
            raise GitmemError(f"{above} is a file or a link, so nothing was written. Give a new folder.")
    for path, content in files.items():
        if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == content):
            raise GitmemError(f"{path} would be overwritten, so nothing was written. Give a new folder.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for path, content in files.items():
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(content)
    return len(files)


def _part(projects: Projects, project: Project, head: str, faults: list[str]) -> ExportedProject:
    repo, secrets = projects.store.repo, known_secrets.registry(projects.store.home)
    described = read_project(repo, head) or ProjectFile(project.name, [])
    part = ExportedProject(
        project.branch, project.name, sorted(aliases.current({*project.aliases, *described.aliases}))
    )
    part.extra, part.purges = described.extra, sorted(erasures.carried(repo, head))
    part.team = choices.made_by(repo, head)
    part.tidied = sorted(progress.read(projects.store, project.branch))
    routed = [route.partition(ROUTE)[0] for route in projects.store.config.project_remotes]
    part.private = project.branch != layout.GLOBAL and (
        projects.privacy(project) != "synced" or bool(matching(routed, projects.names(project)))
    )
    for _, change in sorted(records.changes(repo, None, head).items()):
        try:
            if (record := records.read(repo, change.after, head)) is None:
                raise FormatError("it cannot be read")
            part.records.append(export_format.cleaned(record, secrets))
        except FormatError as fault:
            faults.append(f"{min(change.after)} in {project.name}: {fault}")
    return part


def _is_replaceable(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        opening = file.read(200)
    return not opening or export_format.is_export(opening.decode("utf-8-sig", errors="replace"))


def _markdown(store: Store, part: ExportedProject) -> dict[str, bytes]:
    """Returns a project's files by path, without what was undone."""
    top = "global" if part.branch == layout.GLOBAL else part.branch.removeprefix(layout.PROJECT_PREFIX)
    statuses = store.catalog.statuses(part.branch)
    files = {}
    for record in part.records:
        if isinstance(record, Note):
            record = replace(record, turns=record.visible_turns)
        else:
            record = replace(record, sources=record.standing_sources)
        if (
            record.turns
            if isinstance(record, Note)
            else statuses.get(record.id) not in ("superseded", "forgotten")
        ):
            path = record.path if export_format.is_safe_path(record.path) else layout.new_path(record)
            files[f"{top}/{path}"] = records.render(record)
    return files
