"""Writes the user's memories into a checkout as team files, removes them, and finds what is worth sharing."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from gitmem import failures, known_secrets
from gitmem.code.judge import Judge
from gitmem.code.work_tree import WorkTree
from gitmem.errors import FormatError, GitmemError
from gitmem.files import write_atomically
from gitmem.model import KINDS, Memory, Source, Turn
from gitmem.project.projects import Project
from gitmem.store.anchors import anchors_in, depends_on, store_anchors
from gitmem.store.catalog import Catalog, Entry
from gitmem.store.frontmatter import present
from gitmem.store.store import Store
from gitmem.team import file, view
from gitmem.team.choices import checkout_of
from gitmem.team.file import secret_lines
from gitmem.team.folder import FOLDER, MOST_FILES, Listing, is_link
from gitmem.team.personal import is_personal, without_local_paths
from gitmem.text import one_line, printable

_MOST_ERRORS, _MOST_LINES = 3, 6  # of one fix, and of each error


class Shared(NamedTuple):
    """What sharing or unsharing did with one memory. Paths are relative to the top of the checkout."""

    entry: Entry
    change: Literal["added", "updated", "unchanged", "removed"]
    path: str
    id: str  # the team memory's
    text: str  # as the file has it
    replaced: Sequence[str] = ()  # the files that were removed in its favour
    contradicts: Sequence[str] = ()  # the ids of team memories that it seems to


class Proposal(NamedTuple):
    """A memory that is worth sharing."""

    entry: Entry
    is_update: bool  # the team has an earlier version of it
    on_this_branch: bool


def proposals(catalog: Catalog, project: Project) -> Iterator[Proposal]:
    """Yield the trusted memories about the project that the team lacks: updates, then this code branch's."""
    if not project.git_checkout:
        return
    marks = catalog.team.marks(view.follow(catalog, project).branch).values()
    shared, changed = (
        {mark.own for mark in marks if mark.status == status} for status in ("duplicate", "outdated")
    )
    judge = Judge(catalog, project)
    here = catalog.said_on(project.branch, judge.code_branch)
    entries = [
        entry
        for entry in catalog.entries(project.branch)
        if entry.status == "active" and not entry.unsure and judge.holds(entry)
        if entry.id in changed or entry.id not in shared
    ]
    entries.sort(
        key=lambda entry: (entry.id in changed, entry.id in here, entry.said, entry.id), reverse=True
    )
    seen = set()
    for entry in entries:
        memory = catalog.memory(entry.branch, entry.id)
        if (
            memory
            and entry.text not in seen
            and (entry.id in changed or not is_personal(memory, project.checkout))
        ):
            seen.add(entry.text)
            yield Proposal(entry, entry.id in changed, entry.id in here)


def refuse_unfit(entry: Entry) -> None:
    """Refuse a memory that cannot be shared. It has the status that it has in the checkout."""
    name = entry.id[:8]
    if entry.scope == "global":
        raise GitmemError(
            f"{name} is global memory, which is yours alone. If it is this project's rule, `gitmem remember` it here."
        )
    if entry.scope == "team":
        raise GitmemError(f"{name} is the team's already. To change it, edit {entry.path}.")
    if entry.kind not in KINDS:
        raise GitmemError(f"{name} is no lasting memory. `gitmem list` shows those that can be shared.")
    if entry.status != "active":
        raise GitmemError(f"{name} is {entry.status}, so it was not shared. `gitmem show {name}` says why.")


def refuse_unwritable(top: Path, adding: int) -> None:
    """Refuse a folder that is reached through a link, or that would have more files than are read."""
    for path in (top / FOLDER).parent, top / FOLDER:
        if os.path.lexists(path) and (is_link(path.lstat()) or not path.is_dir()):
            raise GitmemError(f"{path} is not a plain folder, so nothing was written. Remove or rename it.")
    if len(Listing(str(top)).stamps) + adding > MOST_FILES:
        raise GitmemError(f"{FOLDER} may have {MOST_FILES:,} files. Remove some with `gitmem unshare`.")


def share(
    catalog: Catalog, project: Project, entry: Entry, memory: Memory, replaces: Sequence[Entry]
) -> Shared:
    """Write the file of a `memory` that is `for_team`, or bring it up to date. The repository is trusted already."""
    top = checkout_of(project).top
    branch = view.follow(catalog, project).branch
    theirs = {
        status: _marked(catalog, branch, entry, status) for status in ("duplicate", "outdated", "overruled")
    }
    earlier = catalog.team.memory(branch, memory.id)
    if not earlier and theirs["duplicate"] and not (replaces or theirs["outdated"]):
        same = theirs["duplicate"][0]
        return Shared(entry, "unchanged", same.path, same.id, same.text)
    named = filter(None, (catalog.team.memory(branch, each.id) for each in replaces))
    replaced = {old.id: old for old in [*theirs["outdated"], *named] if old.id != memory.id}
    inherited = (name for old in [*replaced.values(), *filter(None, [earlier])] for name in old.supersedes)
    memory.supersedes = sorted({*replaced, *inherited} - {memory.id})
    memory.path = earlier.path if earlier else memory.path
    content, target = file.render(memory), top / memory.path
    if os.path.lexists(target) and not earlier:
        raise GitmemError(
            f"{target} cannot be read, so it was left alone. Mend or delete it, then share again."
        )
    is_same = earlier and file.parse(memory.path, memory.id, content) == earlier
    if not is_same:
        write_atomically(target, content.decode(), 0o644)
    for old in replaced.values():
        (top / old.path).unlink(missing_ok=True)
    return Shared(
        entry,
        "unchanged" if is_same else "updated" if earlier else "added",
        memory.path,
        memory.id,
        memory.text,
        [old.path for old in replaced.values()],
        [old.id for old in theirs["overruled"] if old.id not in (memory.id, *replaced)],
    )


def files_for(catalog: Catalog, project: Project, entry: Entry) -> list[Memory]:
    """Return the team memory itself or, for one of the user's own, those that were made from it."""
    branch = view.follow(catalog, project).branch
    if entry.scope == "team":
        return list(filter(None, [catalog.team.memory(branch, entry.id)]))
    own = catalog.memory(entry.branch, entry.id)
    made = [
        catalog.team.memory(branch, _team_id(own)) if own else None,
        *_marked(catalog, branch, entry, "outdated"),
    ]
    if found := list({memory.id: memory for memory in made if memory}.values()):
        return found
    same = _marked(catalog, branch, entry, "duplicate")
    hint = (
        f"The team's {same[0].id[:8]} says the same; give that id to remove it."
        if same
        else "`gitmem team` lists them."
    )
    raise GitmemError(f"No team file in this checkout was made from {entry.id[:8]}. {hint}")


def remove(top: Path, entry: Entry, memory: Memory) -> Shared:
    """Delete a team file, and any folder that this leaves empty."""
    (top / memory.path).unlink(missing_ok=True)
    with suppress(OSError):
        for folder in Path(memory.path).parents[:-1]:
            (top / folder).rmdir()
    return Shared(entry, "removed", memory.path, memory.id, memory.text)


def _marked(catalog: Catalog, branch: str, own: Entry, status: str) -> list[Memory]:
    names = (name for name, mark in catalog.team.marks(branch).items() if mark == (status, own.id))
    return [memory for name in names if (memory := catalog.team.memory(branch, name))]


def _team_id(own: Memory) -> str:
    """Return the id of the team memory that is made from one of the user's.

    Two people who imported one file have memories with one id, so the time of the first source counts too.
    """
    return file.new_id(own.id, *(source.said for source in own.sources[:1]))


def for_team(store: Store, project: Project, entry: Entry, own: Memory) -> Memory:
    """Return all that a team file keeps of a memory, or refuse one whose file would fail `team check`.

    Each field is named here, so that no new one slips in.
    """
    tree = WorkTree(checkout_of(project))
    text = one_line(
        known_secrets.scrub(store.home, printable(without_local_paths(entry.text, tree.checkout)))
    )
    anchors = [
        anchor for source in own.standing_sources for anchor in anchors_in(source) if anchor.state != "unseen"
    ]
    paths = entry.files or (() if anchors or len(entry.code_files) > 3 else entry.code_files)
    public = _in_repository(tree, [*paths, *(anchor.path for anchor in anchors)])
    source = Source("", said=entry.said, paths=[path for path in paths if path in public][: file.MOST_PATHS])
    # A memory that holds without its code must not come to depend on it, as a pinned one would.
    if depends_on(own) or (not entry.files and own.kind == "lesson" and own.evidence == "failed"):
        store_anchors(source, [anchor for anchor in anchors if anchor.path in public][: file.MOST_PATHS])
    memory = Memory(_team_id(own), own.kind, text, evidence=own.evidence, sources=[source], until=own.until)
    memory.extra, memory.path = present(errors=_errors(store.catalog, entry, own)), file.new_path(memory)
    try:
        as_read = file.parse(memory.path, memory.id, file.render(memory)).text
        memory.extra["origin"] = view.origin_of(entry, as_read)
        if secret_lines(file.render(memory).decode()):  # a symbol's name beside its hashes can look like one
            source.code = []
        if secret_lines(file.render(memory).decode()):
            raise FormatError("it seems to hold a secret")
    except FormatError as fault:
        raise GitmemError(
            f"{entry.id[:8]} cannot be shared, since {fault}. Reword it with `gitmem edit`."
        ) from None
    return memory


def _in_repository(tree: WorkTree, paths: list[str]) -> set[str]:
    """Return the paths that a colleague's checkout can have too: none that is ignored, private or outside it."""
    folders = [path for path in paths if not tree.has_file(path) and tree.has_folder(path)]
    ignored = tree.git_if_any(
        "check-ignore", "-z", "--stdin", given="".join(f"./{path}/\0" for path in folders)
    )
    return {*tree.not_ignored(paths), *(path for path in folders if f"./{path}/" not in ignored.split("\0"))}


def _errors(catalog: Catalog, entry: Entry, own: Memory) -> list[str]:
    """Return hashes of the errors that a fix mended, by which a colleague's hook knows them with no word of a chat."""
    found: list[str] = []
    for source in own.standing_sources if own.evidence in ("proven", "confirmed") else ():
        note = catalog.note(entry.branch, source.chat) if source.chat else None
        turns = note.visible_turns if note else []
        end = next((at + 1 for at, turn in enumerate(turns) if turn.key == source.turn), 0)
        outputs = _mended_in(
            turns[max(end - 1 - failures.MOST_TURNS_TO_FIX, 0) : end], own.evidence == "proven"
        )
        found += [
            " ".join(failures.error_marks(failures.signatures(output))[:_MOST_LINES]) for output in outputs
        ]
    return list(dict.fromkeys(filter(None, found)))[:_MOST_ERRORS]


def _mended_in(turns: list[Turn], by_run: bool) -> list[str]:
    """Return the errors that the last of these turns to mend any did: a command's, or else one that the user pasted."""
    actions = [
        failures.Action(at, step.text if step.kind == "run" else "", step.outcome, step.detail)
        for at, turn in enumerate(turns)
        for step in turn.steps
        if step.kind in ("run", "edit")
    ]
    recoveries = failures.recoveries(actions) if by_run else []
    last = max((actions[each.passed].turn for each in recoveries), default=0)
    outputs = [
        actions[at].output for each in recoveries if actions[each.passed].turn == last for at in each.failures
    ]
    return outputs or [failures.pasted_error(turn.prompt) for turn in turns[-2:]]
