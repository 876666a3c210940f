"""Choosing the part of a long chat that one more turn can affect, so that its cost does not grow with the chat.

A transcript repeats the whole chat after every turn. If its end repeats the latest stored turns unchanged,
everything before those can be left alone. In any other case the whole chat is compared.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import zip_longest

from gitmem.capture.timeline import hash_entry
from gitmem.editors.events import Transcript
from gitmem.ledger import Ledger

RECENT_TURNS = 12  # compared again each time, since hooks and transcripts report late on the last few
STILL_CHANGING = 2  # the last turns that were read, which the editor may not have finished writing


def read_recent(
    read: Callable[[int], Transcript], size: int, ledger: Ledger, prompts: int
) -> tuple[Transcript, int]:
    """Returns the end of a transcript of `size` bytes, and how many of the ledger's turns come before it.

    `read(n)` gives the turns in the file's last n bytes, and `read(0)` all of them. `prompts` is the number of
    turns that the events at hand begin, which a killed run may have stored already.
    """
    # Begin with twice the bytes that the recent turns would take if all turns were equally long.
    tail = 2 * (RECENT_TURNS + prompts) * size // max(len(ledger.order), 1)
    while 0 < tail < size // 2:
        end = read(tail)
        if not end.is_incomplete and (recent := _recent_part(end, ledger, prompts)):
            return recent
        tail *= 4  # the latest turns may be longer than most
    whole = read(0)
    return _recent_part(whole, ledger, prompts) or (whole, 0)


def _recent_part(transcript: Transcript, ledger: Ledger, prompts: int) -> tuple[Transcript, int] | None:
    """Cuts the transcript down to the recent turns, or returns None if they are not as the ledger has them."""
    if not {hash_entry(ledger, turn) for turn in transcript.rewound} <= set(ledger.rewound):
        return None
    times_read = Counter(ledger.read.values())
    # Start at a turn unlike any other, so that there is no doubt where in the transcript it is.
    starts = (at for at in range(skippable(ledger, prompts), 0, -1) if ledger.order[at] in ledger.read)
    start = next((at for at in starts if times_read[ledger.read[ledger.order[at]]] == 1), 0)
    expected = [ledger.read[key] for key in ledger.order[start:] if key in ledger.read][:-STILL_CHANGING]
    if not start or len(expected) < RECENT_TURNS // 2:
        return None
    for at in reversed(range(len(transcript.turns))):
        found = (hash_entry(ledger, turn) for turn in transcript.turns[at : at + len(expected)])
        if all(ours == theirs for ours, theirs in zip_longest(expected, found)):
            return replace(transcript, turns=transcript.turns[at:], rewound=[]), start
    return None


def skippable(ledger: Ledger, prompts: int) -> int:
    """Returns how many of the chat's first turns are too old for the events at hand to belong to."""
    return max(len(ledger.order) - RECENT_TURNS - prompts, 0)
