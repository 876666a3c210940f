"""Which other projects a project may really be, so that it is kept as private as they are."""

import os
from collections.abc import Iterator
from pathlib import Path

from gitmem.project.checkout import Checkout
from gitmem.project.known import CheckoutRecord
from gitmem.project.remote_url import normalised

UNKNOWN = "?"  # the checkout was gone before git could be asked


def likeness(checkout: Checkout) -> str:
    """What a copy or a moved folder has in common with its original, though strangers may have it too."""
    if checkout.git_folder:
        root = checkout.root_commit()
        return f"root:{root}" if root else UNKNOWN if checkout.is_gone and not checkout.remotes else ""
    return "" if checkout.is_gone else f"inode:{checkout.folder.stat().st_ino}"


def kin(ours: list[CheckoutRecord], others: list[CheckoutRecord]) -> Iterator[tuple[str, bool]]:
    """The branch of each checkout that one of ours is related to, and whether that is certain."""
    for one in ours:
        for other in (other for other in others if other.branch not in one.unrelated):
            if _shares_remote(one, other) or _is_inside(one, other):
                yield other.branch, True
            elif _is_alike(one, other):
                yield other.branch, False


def _shares_remote(one: CheckoutRecord, other: CheckoutRecord) -> bool:
    """It was cloned from the other's folder or from any remote that that has had, or is a fork of it."""
    if not one.remotes:
        return False
    as_remotes = {normalised(folder, Path()) for folder in other.folders if one.remotes[0].startswith("/")}
    is_clone = one.remotes[0] in as_remotes or (
        one.remotes[0] in other.names and one.remotes[0] not in other.remotes[1:]
    )
    return is_clone or other.alias.removeprefix("remote:") in one.remotes


def _is_inside(one: CheckoutRecord, other: CheckoutRecord) -> bool:
    """In the same folder, only a remote shows that a new repository has taken the other's place."""
    is_stranger = bool(one.remotes and other.clone_id)
    return any(
        f"{inner}{os.sep}".startswith(f"{outer}{os.sep}") and not (inner == outer and is_stranger)
        for inner in one.folders
        for outer in other.folders
    )


def _is_alike(one: CheckoutRecord, other: CheckoutRecord) -> bool:
    """The other had no remote to be known by when it was last seen."""
    if other.remotes or not other.likeness or not one.likeness:
        return False
    if other.likeness.startswith("inode:"):
        return one.likeness == other.likeness and not any(map(os.path.exists, other.folders))
    return one.likeness in (other.likeness, UNKNOWN)
