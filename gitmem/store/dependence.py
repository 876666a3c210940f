"""Which memories hold only where their code is. In doubt none does: hiding a true memory is the worse error."""

import re

from gitmem.model import Memory
from gitmem.store.anchors import Anchor, anchors_in

_ABOUT_REMOVING = (
    r"(?i)\b(?:remov(?:e|ed|ing|al)|delet(?:e|ed|ing|ion)|drop(?:ped|ping)?|retir(?:e|ed|ing)|deprecat\w+"
    r"|replac(?:e|ed|ing)|renam(?:e|ed|ing)|(?:migrat|switch|mov)\w* (?:away|from|off)|inlin(?:e|ed|ing)|obsolete"
    r"|no longer|get rid|got rid|rip\w* out|phas\w+ out|go(?:es|ing)? away|gone|dead code|unused|legacy code"
    r"|bring\w* .{0,60}back|re-?(?:introduce|add|create)|entfern\w+|\w*lösch\w+|supprim\w+|elimin\w+|borra\w+"
    r"|remov[ie]\w*[dr]\w*|удал\w+)\b|删除|移除|削除|廃止|삭제|제거"
)


def depends_on(memory: Memory) -> list[tuple[str, Anchor]]:
    """Each anchor with the code branch that it was made on. Empty if it holds in any checkout."""
    by_source = [(source.branch, anchors_in(source)) for source in memory.standing_sources]
    if memory.undone or not by_source or not all(anchors for _, anchors in by_source):
        return []
    if memory.kind in ("preference", "next") or memory.evidence == "failed" or memory.pinned:
        return []
    if re.search(_ABOUT_REMOVING, memory.text):
        return []
    return list(dict.fromkeys((branch, anchor) for branch, anchors in by_source for anchor in anchors))
