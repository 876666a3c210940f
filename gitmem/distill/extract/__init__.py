"""The default distiller: pure functions from a chat's turns to what is worth remembering.

docs/distilling.md says how memory is chosen.
"""

from gitmem.distill.extract.completion import finishes
from gitmem.distill.extract.exchange import REACH
from gitmem.distill.extract.findings import find
from gitmem.distill.extract.relation import announces_change, are_rivals, relate, side_of
from gitmem.distill.extract.subjects import tools
from gitmem.distill.extract.summary import summarize

__all__ = [
    "REACH",
    "announces_change",
    "are_rivals",
    "find",
    "finishes",
    "relate",
    "side_of",
    "summarize",
    "tools",
]
