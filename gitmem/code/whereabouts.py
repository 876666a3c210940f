"""Whether code that a checkout lacks was removed from it, or has yet to arrive."""

import os
from collections import defaultdict
from collections.abc import Collection

from gitmem.code.content import Content, last_name
from gitmem.code.work_tree import WorkTree
from gitmem.store.anchors import Anchor

_MOST_COMMITS = 1000


def seen_in(tree: WorkTree, anchors: Collection[Anchor], *revisions: str) -> set[Anchor]:
    """Those whose code one of the latest commits added or removed."""
    paths = sorted({anchor.path for anchor in anchors})
    commits = tree.git_if_any("rev-list", f"--max-count={_MOST_COMMITS}", *revisions, "--") if paths else ""
    if not commits:
        return set()
    plain = ("--no-renames", "--no-ext-diff", "--no-textconv", "--no-color", "--no-prefix", "--format=")
    given = "\n".join([commits, "--", *paths, ""])
    log = tree.git_if_any("--literal-pathspecs", "log", "--no-walk", "--stdin", "-U2", *plain, given=given)
    patches: dict[str, list[str]] = defaultdict(list)
    for patch in f"\n{log}".split("\ndiff --git ")[1:]:
        names, _, lines = patch.partition("\n")
        patches[names[: len(names) // 2]].append(lines)
    sides = {path: [_side(path, patches[path], sign) for sign in "+-"] for path in patches}
    return {anchor for anchor in anchors if any(_has(anchor, side) for side in sides.get(anchor.path, ()))}


def _side(path: str, patches: list[str], sign: str) -> Content:
    lines = [line[1:] for patch in patches for line in patch.split("\n") if line[:1] in (sign, " ")]
    return Content(path, os.fsencode("\n".join(lines)))


def _has(anchor: Anchor, side: Content) -> bool:
    if anchor.added:
        return side.share_of(anchor.added) >= 0.5
    return not anchor.symbol or side.mentions(last_name(anchor.symbol))
