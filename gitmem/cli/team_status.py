"""How the state of team memory looks in `status` and in `team`."""

from collections.abc import Iterator

from gitmem.app.team_status import TeamStatus
from gitmem.dates import local
from gitmem.team.folder import FOLDER
from gitmem.text import count, printable, shorten

_MOST_LISTED = 5  # of conflicts and of skipped files


def status_lines(found: TeamStatus, most: int | None = _MOST_LISTED) -> Iterator[str]:
    """Render the state of team memory, with at most so many conflicts and skipped files. With none, nothing."""
    if found.waiting:
        yield f"{team_memories(found.waiting)} waiting. Read {FOLDER}/, then run `gitmem team trust`."
    elif found.memories or found.muted:
        muted = f", {found.muted:,} muted" if found.muted else ""
        yield f"{team_memories(found.memories)} in {FOLDER}/{muted}"
    if pulled := found.pulled:
        counts = ", ".join(
            f"{pulled[name]:,} {name}" for name in ("added", "changed", "removed") if pulled[name]
        )
        yield f"A pull changed them at {local(str(pulled['time']))}: {counts}"
    if found.updates:
        yield f"You have changed {count(found.updates, 'memory', 'memories')} since sharing: see `gitmem share`."
    if names := " ".join(name[:8] for name in found.withdrawn[:most]):
        yield f"The team still has what you shared and then took back. To remove it: `gitmem unshare {names}`"
    for each in found.conflicts[:most]:
        yield f"Your {each.own[:8]} comes first: {shorten(each.own_text, 100)}"
        yield f"  The team's {each.team[:8]} differs: {shorten(each.team_text, 100)}"
    for path, reason in list(found.skipped.items())[:most]:
        yield printable(f"{path} is skipped: {reason}.")
    if most and max(len(found.conflicts), len(found.skipped)) > most:
        yield "`gitmem team` lists the rest."


def team_memories(number: int) -> str:
    return count(number, "team memory", "team memories")
