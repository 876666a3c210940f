"""What the user has chosen about a project's team memory: whether it is trusted, and what is muted.

Each choice is a small file on the project's memory branch, so that it syncs, merges and can be reverted. The files
and their commits hold hashes alone, and no word of a team memory.
"""

import re
from collections.abc import Iterable

from gitmem.distill import team
from gitmem.distill.team import CHOICE, KEPT, MUTED, wording_hash
from gitmem.errors import GitmemError
from gitmem.model import digest
from gitmem.project import aliases
from gitmem.project.checkout import Checkout
from gitmem.project.projects import Project
from gitmem.store.catalog import Catalog, Entry
from gitmem.store.layout import TEAM_CHOICES
from gitmem.store.repo import Repo
from gitmem.store.store import Draft, Store

_TRUSTED = f"{TEAM_CHOICES}trusted"
_NEEDS_GIT = "Team memory travels with a git repository. Run this in a checkout of the project."
_NAME = r"(?:trusted|muted|kept|asked)/t?[0-9a-f]{8,40}(?:-[0-9a-f]{8,40})?"


class Choices:
    """The choices at the head of a project's branch."""

    def __init__(self, catalog: Catalog, project: Project) -> None:
        head = catalog.head_of(project.branch)
        self.trusted, self.muted, self.kept = (
            set(catalog.repo.blobs_in(head, folder)) for folder in (_TRUSTED, MUTED, KEPT)
        )
        self.is_trusted = not self.trusted.isdisjoint(_repository_keys(project))
        self._muted_parts = {part for name in self.muted for part in name.split("-")}

    def mutes(self, memory_id: str, text: str) -> bool:
        """Whether a memory is muted. It stays so if its file is reworded, or its words turn up in another file."""
        return bool(self.muted) and not self._muted_parts.isdisjoint([memory_id, wording_hash(text)])


def checkout_of(project: Project) -> Checkout:
    """Return the git checkout whose team memory is meant, or fail."""
    if not project.git_checkout:
        raise GitmemError(_NEEDS_GIT)
    return project.git_checkout


def trust(store: Store, project: Project) -> bool:
    """Trust the repository that the project's checkout is a clone of. Return whether that is new."""
    if not (keys := _repository_keys(project)):
        raise GitmemError(_NEEDS_GIT)
    if Choices(store.catalog, project).is_trusted:
        return False
    return _commit(store, project, "Trust the team's memory", add=f"{_TRUSTED}/{keys[0]}")


def distrust(store: Store, project: Project) -> bool:
    """Take back all trust in a project's team memory. Return whether there was any."""
    trusted = [f"{_TRUSTED}/{name}" for name in Choices(store.catalog, project).trusted]
    return _commit(store, project, "Stop trusting the team's memory", remove=trusted)


def mute(store: Store, project: Project, entry: Entry) -> None:
    draft = project.draft(store)
    team.mute(draft, entry.id, entry.text)
    draft.commit(f"Mute team memory {entry.id[:8]}", "team")


def unmute(store: Store, project: Project, entry: Entry) -> None:
    """End the muting of a memory. One that the user's own memory held back is kept in spite of that."""
    parts = {entry.id, wording_hash(entry.text)}
    muted = [
        f"{MUTED}/{name}" for name in Choices(store.catalog, project).muted if parts & set(name.split("-"))
    ]
    kept = "" if muted else f"{KEPT}/{entry.id}"
    _commit(store, project, f"Unmute team memory {entry.id[:8]}", add=kept, remove=muted)


def made_by(repo: Repo, commit: str | None) -> list[str]:
    """Return the names of the choices that a commit has, as an export lists them."""
    folders = ("asked", "kept", "muted", "trusted")
    return [f"{each}/{name}" for each in folders for name in repo.blobs_in(commit, TEAM_CHOICES + each)]


def restore(draft: Draft, names: Iterable[str]) -> int:
    """Add an export's choices to a draft, but none that was made here and taken back. Return how many are new."""
    repo, new = draft.store.repo, {name for name in names if re.fullmatch(_NAME, name)}
    for commit in repo.history(repo.head(draft.branch)):
        if not new:
            break
        new.difference_update(made_by(repo, commit.id))
    for name in new:
        draft.put_file(TEAM_CHOICES + name, CHOICE)
    return len(new)


def _commit(
    store: Store, project: Project, subject: str, add: str = "", remove: list[str] | None = None
) -> bool:
    draft = project.draft(store)
    for path in remove or []:
        draft.put_file(path, None)
    if add:
        draft.put_file(add, CHOICE)
    return draft.commit(subject, "team") is not None


def _repository_keys(project: Project) -> list[str]:
    """Return the names under which this checkout's repository may have been trusted, the current one first.

    Trust belongs to where the code comes from, and not to the project: a checkout keeps its project when it is
    pointed at a stranger's remote. It passes on only to a first remote, and to a new name under the same owner.
    """
    checkout = project.git_checkout
    if not checkout or not project.alias:
        return []
    names = [project.alias]
    for name in names:
        names += [
            old
            for old, new in aliases.moves(project.aliases)
            if new == name
            and old not in names
            and (not old.startswith("remote:") or _have_one_owner(old, new))
        ]
    # A folder says nothing of what is in it, so a repository that has no commit yet is trusted as this very clone.
    if not names[-1].startswith("remote:"):
        names.append(f"clone:{checkout.clone_id}:{checkout.place}")
    return [digest(name, length=20) for name in names if not name.startswith("folder:")]


def _have_one_owner(old: str, new: str) -> bool:
    host, _, owner = old.removeprefix("remote:").rpartition("/")[0].partition("/")
    return "." in host and bool(owner) and old.rpartition("/")[0] == new.rpartition("/")[0]
