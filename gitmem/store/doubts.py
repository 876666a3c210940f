"""Decides which remarks and rival memories put a memory in doubt, and words the reason."""

from typing import NamedTuple

from gitmem.store import layout
from gitmem.store.entry import Entry
from gitmem.text import shorten

_MOST_QUOTED = 200  # characters of what was said later


class Doubt(NamedTuple):
    """What speaks against a memory."""

    against: tuple[str, ...]  # the ids of the remarks and the rival memories
    since: str  # when the doubt arose
    reason: str


def counts_against(memory: Entry, other: Entry, names_it: bool) -> bool:
    """Whether a memory is in doubt because of another. `names_it` says that the other holds the link between them.

    To contradict an unsure memory does a trusted one no harm. Across scopes, only the earlier is in doubt.
    """
    if other.kind == "remark":
        return True
    has_weight = names_it or memory.unsure or not other.unsure
    return has_weight and (other.branch == memory.branch or other.said > memory.said)


def doubt_from(memory: Entry, against: list[Entry]) -> Doubt:
    """Sum up what speaks against a memory, quoting the last word."""
    is_later = {other.id: other.kind == "remark" or other.said > memory.said for other in against}
    last = max(against, key=lambda other: (is_later[other.id], other.by != "agent", other.said))
    quoted, day = f'"{shorten(last.text, _MOST_QUOTED)}"', last.said[:10]
    if last.kind == "remark" and last.by == "agent":
        reason = f"on {day} the agent took it back"
    elif last.kind == "remark":
        reason = f"on {day} {'this failed' if last.evidence == 'failed' else 'the user said'}: {quoted}"
    elif last.said > memory.said and not last.unsure:
        reason = f"{last.id[:8]}, of {day}, says: {quoted}"
    else:
        reason = f"at odds with {last.id[:8]}"
    since = max(memory.said, min(other.said for other in against))
    if all(other.kind != "remark" and other.branch != memory.branch == layout.GLOBAL for other in against):
        since = ""  # a project may differ from the user's habit, and there is nothing to ask
    return Doubt(tuple(other.id for other in against), since, reason)
