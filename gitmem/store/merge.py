"""Taking another history into a branch: a remote's, or that of a branch found to be the same project."""

from dataclasses import replace

from gitmem.errors import FormatError, GitmemError
from gitmem.model import Memory, Note
from gitmem.store import layout, records
from gitmem.store.branch_files import Format, ProjectFile, check_writable, read_format, read_project
from gitmem.store.merge_records import emptied, merge_note, merge_rival_memories, merge_sets, pick
from gitmem.store.records import Change, Record
from gitmem.store.repo import Repo, message
from gitmem.store.standing import DELIBERATE

Files = dict[str, bytes | None]


def take_in(repo: Repo, branch: str, theirs: str, subject: str) -> bool:
    """Make `branch` contain the commit `theirs`. True if it moved. The caller holds the store's lock."""
    ours = repo.head(branch)
    if repo.contains(ours, theirs):
        return False
    base = repo.merge_base(ours, theirs)
    for side in (ours, theirs):
        check_writable(repo, branch, side)
    if ours and len({(read_format(repo, side) or Format()).epoch for side in (ours, theirs)}) > 1:
        raise GitmemError(f"{branch} was rewritten by a newer gitmem. Upgrade gitmem, then sync again.")
    head = theirs
    if ours and base != ours:
        head = repo.write([ours, theirs], _merged_files(repo, base, ours, theirs), message(subject, "merge"))
    if marks := _marks_for_hand_edits(repo, ours, theirs, head):
        head = repo.write([head], marks, message("Record what was changed by hand", "mark"))
    repo.move(branch, ours, head)
    return True


def _merged_files(repo: Repo, base: str | None, ours: str, theirs: str) -> Files:
    """What must change in our files."""
    files: Files = {}
    our_changes = records.changes(repo, base, ours)
    for key, change in records.changes(repo, base, theirs).items():
        mine = our_changes.get(key)
        if mine is None:
            files |= _replacing(repo, change.before, change.after)
        elif mine.after != change.after:
            files |= _merged_record(repo, mine, change)
    for path, _, blob in repo.diff(base, theirs):
        if layout.key_of(path) is None:
            files |= _replacing(repo, {path: ""}, {path: blob} if blob else {})
    projects = [read_project(repo, side) for side in (base, ours, theirs)]
    if projects[1] and projects[2]:
        files[layout.PROJECT_FILE] = _merged_project(projects[0], projects[1], projects[2]).render()
    return files


def _replacing(repo: Repo, old: dict[str, str], new: dict[str, str]) -> Files:
    try:
        return dict.fromkeys(old) | {path: repo.blob(blob) for path, blob in new.items()}
    except FormatError:  # too large to be memory
        return {}


def _merged_record(repo: Repo, mine: Change, yours: Change) -> Files:
    base = records.read(repo, mine.before | yours.before)
    ours, theirs = (
        records.read(repo, side.after) if side.after else base and deleted(base) for side in (mine, yours)
    )
    merged: list[Record]
    if isinstance(ours, Memory) and isinstance(theirs, Memory):
        merged = [*merge_rival_memories(base if isinstance(base, Memory) else None, ours, theirs)]
    elif isinstance(ours, Note) and isinstance(theirs, Note):
        merged = [merge_note(base if isinstance(base, Note) else None, ours, theirs)]
    else:  # a file that cannot be read gives way to one that can, and stays in history
        return {} if ours else _replacing(repo, mine.after, yours.after)
    return dict.fromkeys(mine.after) | _as_files(merged)


def _merged_project(base: ProjectFile | None, ours: ProjectFile, theirs: ProjectFile) -> ProjectFile:
    base = base or ProjectFile("", [])
    aliases = merge_sets(base.aliases, ours.aliases, theirs.aliases)
    return ProjectFile(pick(base.name, ours.name, theirs.name, min), aliases, ours.extra | theirs.extra)


def _marks_for_hand_edits(repo: Repo, ours: str | None, theirs: str, head: str) -> Files:
    """People delete and reword files with plain git. Record it, so that no distill undoes their work."""
    touched: dict[layout.Key, Change] = {}
    for commit in repo.history(theirs, since=ours):
        if not commit.action and len(commit.parents) == 1:
            touched = records.changes(repo, commit.parents[0], commit.id) | touched
    if not touched:
        return {}
    current = records.changes(repo, None, head)
    marked: list[Record] = []
    for key, change in touched.items():
        before = records.read(repo, change.before)
        if before and key not in current:
            marked.append(deleted(before))
        elif isinstance(before, Memory):
            after, now = records.read(repo, change.after), records.read(repo, current[key].after)
            reworded = isinstance(after, Memory) and after.text != before.text
            if reworded and isinstance(now, Memory) and now.text != before.text and not now.edited:
                marked.append(replace(now, edited=True, confidence=1.0))
    return _as_files(marked)


def deleted(record: Record) -> Record:
    """The marker that stands for a file deleted by hand."""
    if isinstance(record, Memory):
        return replace(record, undone=record.undone if record.undone in DELIBERATE else "deleted")
    return Note(
        record.chat,
        record.host,
        kept_out=record.kept_out,
        turns=[emptied(turn) for turn in record.turns],
        path=record.path,
    )


def _as_files(changed: list[Record]) -> Files:
    return {layout.stored_path(record): records.render(record) for record in changed}
