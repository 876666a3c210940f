"""The default distiller: pure functions from a chat's turns to what is worth remembering."""

import re
from collections.abc import Sequence
from typing import Literal

from gitmem.model import Finding, Summary, Turn

REACH = 6
_CUE = re.compile(r"\b(always|never|go with|let's do|we decided|remember that|dropping)\b|决定|вместо", re.I)


def find(turns: Sequence[Turn]) -> list[Finding]:
    return [
        Finding("preference", sentence[:400], turn.key, "user", sentence[:500], 0.8)
        for turn in turns
        for sentence in dict.fromkeys(re.split(r"(?<=[.!?])\s+|\n", turn.prompt))
        if _CUE.search(sentence)
    ]


def summarize(turns: Sequence[Turn]) -> Summary:
    title = " ".join(turns[0].prompt.split())[:80] if turns else ""
    step = re.search(r"Next step: (.+)", turns[-1].reply) if turns else None
    return Summary(title, title, step[1] if step else "")


def relate(new: str, old: str) -> Literal["same", "reverses", "unrelated"]:
    return "same" if new.casefold() == old.casefold() else "unrelated"


def finishes(step: str, turns: Sequence[Turn]) -> bool:
    return False
