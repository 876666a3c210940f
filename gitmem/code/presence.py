"""Whether one file holds an anchor's code."""

import posixpath
from typing import Literal

from gitmem.code.content import Content, is_distinctive, last_name
from gitmem.store.anchors import Anchor

# `reworked` code is neither as the turn left it nor as it was before; `undone` code is as it was before.
Verdict = Literal["here", "reworked", "undone", "missing", "unknown"]
_FEWEST_MARKS = 3


def at_home(anchor: Anchor, content: Content) -> Verdict:
    """In the file that has the anchor's path."""
    if not anchor.symbol or content.defines(anchor.symbol):
        return _of_change(anchor, content)
    name = last_name(anchor.symbol)
    if _is_renamed(anchor, content) or (
        content.share_of(anchor.marks) > 0.3 and content.defines_anywhere(name)
    ):
        return _of_change(anchor, content)
    return "unknown" if content.mentions(name) and not content.outline.is_sound else "missing"


def moved_to(anchor: Anchor, content: Content) -> Verdict:
    """In another file, where a common name alone proves nothing."""
    same_name = posixpath.basename(anchor.path) == posixpath.basename(content.path)
    share = content.share_of(anchor.marks)
    if anchor.symbol:
        is_telling = (
            (content.has_grammar and is_distinctive(anchor.symbol)) or share > 0.3 or not anchor.marks
        )
        found = (is_telling or same_name) and content.defines(anchor.symbol)
    elif names := anchor.names.split():
        kept = list(filter(content.defines_anywhere, names))
        is_telling = content.has_grammar and any(map(is_distinctive, kept))
        found = (2 * len(kept) >= len(names) and (is_telling or same_name)) or share >= (0.5 if kept else 1)
    else:
        found = share >= (0.25 if same_name else 0.5) or (same_name and not anchor.marks)
    return _of_change(anchor, content) if found else "missing"


def _is_renamed(anchor: Anchor, content: Content) -> bool:
    """Its body is there, and not as a comment."""
    if len(anchor.marks.split()) < _FEWEST_MARKS or content.share_of(anchor.marks) < 0.6:
        return False
    return any(
        Content(content.path, content.data[start:end]).share_of(anchor.marks) >= 0.6
        for _, start, end in content.outline.symbols
    )


def _of_change(anchor: Anchor, content: Content) -> Verdict:
    if not anchor.added and not anchor.removed:
        return "here"
    added, removed = content.share_of(anchor.added), content.share_of(anchor.removed)
    if added >= 0.5:
        return "here"
    return "undone" if added == 0 and removed >= 0.5 else "reworked"
