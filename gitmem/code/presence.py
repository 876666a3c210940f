"""Deciding whether one file holds an anchor's code. The thresholds are fractions of the anchor's stored shingles."""

import posixpath
from typing import Literal

from gitmem.code.content import Content, is_distinctive, last_name
from gitmem.store.anchors import Anchor

# `reworked` code is neither as the turn left it nor as it was before; `undone` code is as it was before.
Verdict = Literal["here", "reworked", "undone", "missing", "unknown"]
_FEWEST_SHINGLES = 3


def in_own_file(anchor: Anchor, content: Content) -> Verdict:
    """Judges the file that has the anchor's path."""
    if not anchor.symbol or content.defines(anchor.symbol):
        return _state_of_change(anchor, content)
    name = last_name(anchor.symbol)
    if _is_renamed(anchor, content) or (
        content.share_of(anchor.marks) > 0.3 and content.defines_anywhere(name)
    ):
        return _state_of_change(anchor, content)
    return "unknown" if content.mentions(name) and not content.outline.is_sound else "missing"


def in_other_file(anchor: Anchor, content: Content) -> Verdict:
    """Judges a file that the code may have moved to. There a common name alone proves nothing."""
    same_name = posixpath.basename(anchor.path) == posixpath.basename(content.path)
    share = content.share_of(anchor.marks)
    if anchor.symbol:
        is_distinctive_enough = (
            (content.has_grammar and is_distinctive(anchor.symbol)) or share > 0.3 or not anchor.marks
        )
        found = (is_distinctive_enough or same_name) and content.defines(anchor.symbol)
    elif names := anchor.names.split():
        kept = list(filter(content.defines_anywhere, names))
        is_distinctive_enough = content.has_grammar and any(map(is_distinctive, kept))
        found = (2 * len(kept) >= len(names) and (is_distinctive_enough or same_name)) or share >= (
            0.5 if kept else 1
        )
    else:
        found = share >= (0.25 if same_name else 0.5) or (same_name and not anchor.marks)
    return _state_of_change(anchor, content) if found else "missing"


def _is_renamed(anchor: Anchor, content: Content) -> bool:
    """Whether another symbol has the anchor's body. A body that was commented out is in no symbol."""
    if len(anchor.marks.split()) < _FEWEST_SHINGLES or content.share_of(anchor.marks) < 0.6:
        return False
    return any(
        Content(content.path, content.data[start:end]).share_of(anchor.marks) >= 0.6
        for _, start, end in content.outline.symbols
    )


def _state_of_change(anchor: Anchor, content: Content) -> Verdict:
    """Tells, of code that was found, whether the change that the turn made to it still stands."""
    if not anchor.added and not anchor.removed:
        return "here"
    added, removed = content.share_of(anchor.added), content.share_of(anchor.removed)
    if added >= 0.5:
        return "here"
    return "undone" if added == 0 and removed >= 0.5 else "reworked"
