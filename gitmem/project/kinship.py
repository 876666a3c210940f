"""Finding the other projects that a project may really be, so that it is kept as private as they are.

A clone, a fork, a nested repository or a moved folder can look like a new project that no privacy pattern covers.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from gitmem.project.checkout import Checkout
from gitmem.project.known import CheckoutRecord
from gitmem.project.remote_url import normalised

UNKNOWN = "?"  # the checkout was gone before git could be asked


def likeness(checkout: Checkout) -> str:
    """Return what a copy or a moved folder has in common with its original. Strangers may have it too."""
    if checkout.git_folder:
        root = checkout.root_commit()
        return f"root:{root}" if root else UNKNOWN if checkout.is_gone and not checkout.remotes else ""
    return "" if checkout.is_gone else f"inode:{checkout.folder.stat().st_ino}"


def kin(ours: list[CheckoutRecord], others: list[CheckoutRecord]) -> Iterator[tuple[str, bool]]:
    """Yield the branch of each checkout that one of ours is related to, and whether that is certain."""
    for one in ours:
        for other in (other for other in others if other.branch not in one.unrelated):
            if _shares_remote(one, other) or _is_inside(one, other):
                yield other.branch, True
            elif _is_alike(one, other):
                yield other.branch, False


def _shares_remote(one: CheckoutRecord, other: CheckoutRecord) -> bool:
    """Return whether `one` is a fork of `other`, or a clone of its folder or of any remote that it has had."""
    if not one.remotes:
        return False
    as_remotes = {normalised(folder, Path()) for folder in other.folders if one.remotes[0].startswith("/")}
    is_clone = one.remotes[0] in as_remotes or (
        one.remotes[0] in other.names and one.remotes[0] not in other.remotes[1:]
    )
    return is_clone or other.alias.removeprefix("remote:") in one.remotes


def _is_inside(one: CheckoutRecord, other: CheckoutRecord) -> bool:
    """Return whether `one` is, or was, in a folder of `other`. A new clone with a remote in that very folder is not."""
    is_stranger = bool(one.remotes and other.clone_id)
    return any(
        f"{inner}{os.sep}".startswith(f"{outer}{os.sep}") and not (inner == outer and is_stranger)
        for inner in one.folders
        for outer in other.folders
    )


def _is_alike(one: CheckoutRecord, other: CheckoutRecord) -> bool:
    """Return whether `one` may be a copy of `other`, which had no remote to be known by when it was last seen."""
    if other.remotes or not other.likeness or not one.likeness:
        return False
    if other.likeness.startswith("inode:"):
        return one.likeness == other.likeness and not any(map(os.path.exists, other.folders))
    return one.likeness in (other.likeness, UNKNOWN)
