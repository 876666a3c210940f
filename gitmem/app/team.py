"""The operations on team memory: what is worth sharing, share, unshare, trust and unmute.

Only `share`, `unshare` and `write_blocks` write to a checkout. No MCP tool or worker may call them.
"""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from gitmem.app.changes import MemoryChange
from gitmem.app.core import App
from gitmem.code.judge import Judge
from gitmem.errors import FormatError, GitmemError
from gitmem.git import ask
from gitmem.memory import lookup
from gitmem.memory.history import Logged, commits_since
from gitmem.project.projects import Project
from gitmem.store.catalog import Entry
from gitmem.team import choices, sharing, view
from gitmem.team.folder import FOLDER, Listing
from gitmem.team.personal import is_personal
from gitmem.team.sharing import Proposal, Shared

MOST_PROPOSALS = 50


class NeedsConfirmation(GitmemError):
    """Some of the memories to share are about the user or their machine. Nothing has been written."""

    def __init__(self, entries: list[Entry]) -> None:
        names = ", ".join(entry.id[:8] for entry in entries)
        super().__init__(
            f"{names} seems to be about you or your machine, and all who can read the repository would see it. "
            "To share it all the same, add --yes."
        )
        self.entries = entries


def worth_sharing(app: App, project: Project | None) -> list[Proposal]:
    """List the trusted memories about the project that the team lacks: updates, then this code branch's."""
    if not project or app.privacy(project) == "off":
        return []
    return list(islice(sharing.proposals(app.store.catalog, project), MOST_PROPOSALS))


def shared_as(app: App, project: Project | None) -> dict[str, str]:
    """Map the id of each of the user's memories that the team has too, in any version, to the team's id for it."""
    marks = app.store.catalog.team.marks(view.follow(app.store.catalog, project).branch)
    return {
        mark.own: name
        for name, mark in marks.items()
        if mark.own and mark.status in ("duplicate", "outdated")
    }


def share(
    app: App, project: Project, names: Sequence[str], confirmed: bool = False, replaces: Sequence[str] = ()
) -> list[Shared]:
    """Write a team file for each memory, and trust the project's team memory. One refusal changes nothing.

    Unless `confirmed`, a memory about the user or their machine raises NeedsConfirmation.
    """
    catalog, checkout = app.store.catalog, choices.checkout_of(project)
    app.refuse_if_kept_out(project)
    entries = Judge(catalog, project).judged(
        list(dict.fromkeys(lookup.memory(catalog, project, n) for n in names))
    )
    replaced = [_team_memory(app, project, name) for name in replaces]
    for entry in entries:
        sharing.refuse_unfit(entry)
    sharing.refuse_unwritable(checkout.top, len(entries))
    stored = {entry: own for entry in entries if (own := catalog.memory(entry.branch, entry.id))}
    if not confirmed and (personal := [entry for entry, own in stored.items() if is_personal(own, checkout)]):
        raise NeedsConfirmation(personal)
    drafts = {entry: sharing.for_team(app.store, project, entry, own) for entry, own in stored.items()}
    with app.changing():
        project = app.open_for_writing(project)
        choices.trust(app.store, project)
        return [sharing.share(app.store.catalog, project, *draft, replaced) for draft in drafts.items()]


def unshare(app: App, project: Project, names: Sequence[str]) -> list[Shared]:
    """Delete team files, named by their own ids or by those of the user's memories that they were made from."""
    catalog, top = app.store.catalog, choices.checkout_of(project).top
    with app.changing():
        entries = [lookup.memory(catalog, project, name) for name in names]
        files = {
            memory.id: (entry, memory)
            for entry in entries
            for memory in sharing.files_for(catalog, project, entry)
        }
        return [sharing.remove(top, entry, memory) for entry, memory in files.values()]


def set_trust(app: App, project: Project, trusted: bool = True) -> list[Logged]:
    """Let the project's team files reach the agent, on all the user's machines, or stop that.

    Returns the commit that records it, or none if it was so already.
    """
    choices.checkout_of(project)
    with app.changing():
        project = app.open_for_writing(project)
        heads = app.store.repo.heads()
        (choices.trust if trusted else choices.distrust)(app.store, project)
        return commits_since(app.store.repo, heads)


def unmute(app: App, project: Project, name: str) -> MemoryChange:
    """Give the agent a team memory that the user muted with `changes.forget`, or that their own memory held back."""
    with app.changing():
        project = app.open_for_writing(project)
        heads, entry = app.store.repo.heads(), _team_memory(app, project, name)
        if entry.status in ("forgotten", "overruled", "outdated"):
            choices.unmute(app.store, project, entry)
        return MemoryChange(_team_memory(app, project, entry.id), commits_since(app.store.repo, heads))


def is_ignored(project: Project) -> bool:
    """Whether git would leave a new team file out of a commit."""
    top = choices.checkout_of(project).top
    return ask(top, "check-ignore", "-q", "--no-index", f"{FOLDER}/new.md") is not None


def write_blocks(top: Path, name: str | None) -> dict[str, bool]:
    """Write the block of general rules to the file named, or else wherever it is kept, or else to AGENTS.md.

    It needs no store. Returns each file, and whether it changed.
    """
    from gitmem.team import block, file

    memories = []
    for path, memory_id in file.ids_of(Listing(str(top)).stamps).items():
        try:
            memories.append(file.parse(path, memory_id, file.read(top, path)))
        except FormatError:
            continue  # `team check` names it
    kept_in = [] if name else block.files_with_block(top)
    names, lines = kept_in or [name or block.USUAL_FILES[0]], block.lines_for(memories)
    changed = {each: block.write(top, each, lines, may_add=not kept_in) for each in names}
    block.remember_file(top, names[0])
    return changed


def _team_memory(app: App, project: Project, name: str) -> Entry:
    entry = lookup.memory(app.store.catalog, project, name)
    if entry.scope != "team":
        raise GitmemError(f"{entry.id[:8]} is your own memory. The id of one of the team's begins with t.")
    return entry
