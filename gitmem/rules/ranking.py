"""Ordering memories by how much they deserve a place in the rules."""

import math
from datetime import datetime

from gitmem.store.catalog import Entry

_EVIDENCE = {"proven": 0.15, "confirmed": 0.1, "failed": -0.05}


def ranked(entries: list[Entry]) -> list[Entry]:
    """Sorts memories best first: pinned ones, then the user's before the agent's own, and then by worth.

    Age counts from the newest memory and not from today, so that every machine agrees on any day.
    """
    newest = max((entry.said for entry in entries), default="")
    ages = {day: days_between(day, newest) for day in {entry.said[:10] for entry in entries}}

    def order(entry: Entry) -> tuple[bool, bool, float, str, str]:
        return entry.pinned, not entry.agents_own, _worth(entry, ages[entry.said[:10]]), entry.said, entry.id

    return sorted(entries, key=order, reverse=True)


def days_between(earlier: str, later: str) -> int:
    """Counts the days between two stored times, or returns zero if one is missing."""
    if not earlier or not later:
        return 0
    return (datetime.fromisoformat(later[:10]) - datetime.fromisoformat(earlier[:10])).days


def _worth(entry: Entry, age: int) -> float:
    """Scores a memory by its confidence, its evidence, how often it was said, and its age in days."""
    worth = entry.confidence + _EVIDENCE.get(entry.evidence, 0) + 0.1 * math.log2(max(entry.strength, 1))
    if entry.kind == "preference":
        return worth + 0.1  # it stands until the user says otherwise
    return worth - 0.4 * age / (age + 120)  # half of the greatest loss after four months
