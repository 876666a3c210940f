"""Restores gitmem's own JSON export. It only adds: what was changed, undone or purged here since stays so."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from gitmem.model import Memory, Note, digest
from gitmem.project.projects import UNFILED, Project, Projects
from gitmem.redact.registry import Registry
from gitmem.store import erasures, layout, records
from gitmem.store.branch_files import ProjectFile
from gitmem.store.erasures import Erasure
from gitmem.store.merge_by_hand import deleted
from gitmem.store.merge_records import merge_note, merge_rival_memories
from gitmem.store.purges import known_purges
from gitmem.store.records import Record
from gitmem.store.repo import blob_id
from gitmem.store.store import Draft
from gitmem.sync.purge import erase
from gitmem.team import choices
from gitmem.text import overlaps, slug
from gitmem.tidy import progress
from gitmem.transfer import export_format
from gitmem.transfer.destination import GLOBAL_MEMORY, Destination
from gitmem.transfer.export_format import ExportedProject
from gitmem.transfer.tally import Tally
from gitmem.transfer.tools import source_files

TOOL = "a gitmem export"


def recognises(path: Path) -> bool:
    return export_format.is_export(source_files.opening_of(path))


@dataclass
class Export:
    """An export that has been read, with the faults of the records that could not be."""

    parts: list[ExportedProject]
    faults: list[str]


def read(path: Path, secrets: Registry) -> Export:
    faults: list[str] = []
    return Export(export_format.parse(source_files.json_of(path), faults, secrets), faults)


def restore(destination: Destination, export: Export, given: Project | None) -> Tally:
    """Adds each exported project's records to that project, or to `given`. Global memory stays global."""
    tally = Tally(TOOL, destination.dry_run, skipped=export.faults)
    for part in export.parts:
        with destination.store.lock():
            _restore(destination, part, given, tally)
    return tally


def _restore(destination: Destination, part: ExportedProject, given: Project | None, tally: Tally) -> None:
    store, dry_run, own = destination.store, destination.dry_run, _own_project(destination.projects, part)
    project = given if given and own is not GLOBAL_MEMORY else own
    purges = known_purges(store)
    if own is not GLOBAL_MEMORY and destination.is_kept_out(own):
        return tally.skipped.append(f"{part.name}, which is kept out of gitmem")
    if any(
        erasures.of_branch(purges, branch).keys() - set(part.purges) for branch in (part.branch, own.branch)
    ):
        return tally.skipped.append(f"{part.name}, which was purged after this export was made")
    is_new = project is own and own.aliases and not store.repo.head(own.branch)
    if project.checkout:
        project = destination.open(project)
    draft = project.draft(store)
    if is_new:
        draft = Draft(store, own.branch, ProjectFile(own.name, own.aliases))
        draft.put_file(layout.PROJECT_FILE, ProjectFile(own.name, own.aliases, part.extra).render())
    if is_new and part.private and destination.projects.privacy(own) == "synced":
        tally.remarks.append(f"{own.name} was kept off the shared remote, and so stays on this machine.")
        if not dry_run:
            store.configure("local_only", [*store.config.local_only, own.branch])
    for record in part.records:
        outcome = _add(draft, _unpurged(destination.erased, record))
        tally.known += not outcome
        tally.add(project, **{outcome: 1} if outcome else {})
    if project is not GLOBAL_MEMORY and (chosen := choices.restore(draft, part.team)):
        tally.add(project, merged=chosen)
        tally.remarks.append(f"That includes what was trusted or muted of {project.name}'s team memory.")
    if marks := set(part.tidied) - progress.read(store, draft.branch):
        progress.record(draft, marks)
    if not dry_run:
        draft.commit(f"Restore {project.name} from an export", "import")
    return None


def _own_project(projects: Projects, part: ExportedProject) -> Project:
    """Returns the project here that an exported one is, by its aliases, or a new one.

    An export never joins two projects, nor takes over a branch by naming it.
    """
    if part.branch in (layout.GLOBAL, layout.UNFILED):
        return GLOBAL_MEMORY if part.branch == layout.GLOBAL else UNFILED
    known = projects.all()
    sharing = [project for project in known if set(project.aliases) & set(part.aliases)]
    if sharing:
        project = max(sharing, key=lambda project: project.branch == part.branch)
        theirs = set(part.aliases).difference(*(other.aliases for other in known))
        return replace(project, aliases=sorted({*project.aliases, *theirs}))
    is_free = re.fullmatch("project/[a-z0-9-]{1,80}", part.branch) and not projects.store.repo.head(
        part.branch
    )
    derived = f"{layout.PROJECT_PREFIX}{slug(part.name, 40) or 'project'}-{digest(part.aliases[0], length=8)}"
    return Project(part.branch if is_free else derived, part.name, part.aliases)


def _unpurged(erased: Erasure, record: Record) -> Record | None:
    """Returns a record without what purges have erased, or None if nothing is left."""
    path = layout.stored_path(record)
    changes = erase.erased(erased, path, records.render(record)) if erased else {}
    left = (records.parse(path, content) for path, content in changes.items() if content)
    return next(left, None) if changes else record


def _add(draft: Draft, record: Record | None) -> str:
    """Adds or merges a record. Returns the tally's name for that, or nothing if it brought nothing new."""
    catalog = draft.store.catalog
    if record is None:
        return ""
    ours = draft.memory(record.id) if isinstance(record, Memory) else catalog.note(draft.branch, record.chat)
    if ours is None:
        if isinstance(record, Memory) and _was_undone_here(draft, record):
            return ""
        draft.put(record)
        return "memories" if isinstance(record, Memory) else "chats"
    if draft.store.repo.has(blob_id(records.render(record))):  # this very version is in our past
        return ""
    merged: list[Record] = []
    if isinstance(ours, Memory) and isinstance(record, Memory):
        joined, *rivals = merge_rival_memories(None, ours, replace(record, path=ours.path))
        merged = [joined, *(rival for rival in rivals if not draft.memory(rival.id))]
    elif isinstance(ours, Note) and isinstance(record, Note):
        note = merge_note(None, ours, replace(record, path=ours.path))
        merged = [note if layout.stored_path(note) == note.path else deleted(note)]
    if merged == [ours]:
        return ""
    for each in merged:
        draft.put(each)
    return "merged"


def _was_undone_here(draft: Draft, memory: Memory) -> bool:
    """Whether a memory was undone under another id, as when two machines distilled a passage differently."""
    return bool(memory.standing_sources and not memory.undone) and all(
        source.turn
        and any(
            cited.turn == source.turn and cited.undone.keeps_out and overlaps(cited.quote, source.quote)
            for cited in draft.store.catalog.passages(draft.branch, source.chat)
        )
        for source in memory.standing_sources
    )
