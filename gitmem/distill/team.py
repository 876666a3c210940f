"""What an agent's words may do where they meet team memory: they never copy one, and mute one only if the user asks."""

from collections.abc import Sequence
from typing import Literal

from gitmem.distill.same import signs
from gitmem.model import Memory, Turn, digest
from gitmem.store import layout
from gitmem.store.catalog import Catalog
from gitmem.store.store import Draft
from gitmem.terms import keywords
from gitmem.text import words

# How a statement stands to another. One that is `within` another has hardly a word that the other lacks.
Overlap = Literal["identical", "same", "within", "reverses"]

MUTED, KEPT = f"{layout.TEAM_CHOICES}muted", f"{layout.TEAM_CHOICES}kept"
_ASKED = f"{layout.TEAM_CHOICES}asked"
CHOICE = b"A choice about team memory. See `gitmem team --help`.\n"  # all that such a file holds
_WITHIN = 0.8
_MOST_COMPARED = 8


def overlap_of(one: str, other: str) -> Overlap | None:
    """Say whether one statement repeats or reverses another."""
    from gitmem.distill.extract import relate

    relation = relate(one, other)
    if relation == "same":
        return "same"
    if relation == "reverses" or relate(other, one) == "reverses":
        return "reverses"
    said = keywords(one)
    added = said - keywords(other)
    is_within = len(added) <= (1 - _WITHIN) * len(said) and all(map(str.isalpha, added))
    return "within" if said and is_within and set(signs(one)) <= set(signs(other)) else None


def repeated(catalog: Catalog, team_branch: str, text: str, by_user: bool) -> str:
    """Return the id of the team memory that an agent's statement only repeats, or nothing.

    Where the user's words are behind it, it must say the very same, and they may say again what they had muted.
    """
    if not catalog.team.inputs(team_branch):
        return ""
    near = {entry.id: entry.text for entry in catalog.sharing_words(team_branch, text, _MOST_COMPARED)}
    muted = (name for name, mark in catalog.team.marks(team_branch).items() if mark.status == "forgotten")
    near |= {
        name: memory.text
        for name in muted
        if not by_user and (memory := catalog.team.memory(team_branch, name))
    }
    repeating = ("same",) if by_user else ("same", "within")
    return next((name for name, theirs in near.items() if overlap_of(text, theirs) in repeating), "")


def named(catalog: Catalog, team_branch: str, prefix: str) -> Memory | None:
    """Return the one team memory whose id begins so."""
    found = catalog.with_id(team_branch, prefix) if team_branch and prefix.startswith(layout.TEAM_ID) else []
    return catalog.memory(team_branch, found[0].id) if len(found) == 1 else None


def mute(draft: Draft, memory_id: str, text: str, asked_in: str = "") -> None:
    """Add to a project's draft that a team memory is muted.

    `asked_in` names the turn that asked for it. That turn does so only once, however often it is read again.
    """
    if asked_in:
        done = f"{_ASKED}/{digest(asked_in, memory_id)}"
        if draft.store.repo.blob_at(draft.store.repo.head(draft.branch), done):
            return
        draft.put_file(done, CHOICE)
    draft.put_file(f"{MUTED}/{memory_id}-{wording_hash(text)}", CHOICE)
    draft.put_file(f"{KEPT}/{memory_id}", None)


def undo_mutes(draft: Draft, chat: str, turns: Sequence[Turn]) -> None:
    """Add to a project's draft that what these turns of a chat muted is no longer muted."""
    repo = draft.store.repo
    head = repo.head(draft.branch)
    asked = repo.blobs_in(head, _ASKED) if turns else {}
    for name in repo.blobs_in(head, MUTED) if asked else ():
        for done in asked.keys() & {digest(f"{chat} {turn.key}", name.partition("-")[0]) for turn in turns}:
            draft.put_file(f"{MUTED}/{name}", None)
            draft.put_file(f"{_ASKED}/{done}", None)  # or it would undo a later `forget` too


def wording_hash(text: str) -> str:
    return digest(*words(text), *signs(text))
