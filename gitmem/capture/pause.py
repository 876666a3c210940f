"""Pausing capture. Hooks look only for the marker; the intervals judge transcripts that are read later."""

from datetime import datetime, timedelta

from gitmem import health
from gitmem.files import DamagedState, read_state, remove_state, write_state
from gitmem.home import Home
from gitmem.model import stamp


def is_paused(home: Home) -> bool:
    return (home.state / "paused").exists()


def set_paused(home: Home, paused: bool) -> None:
    """The caller has emptied the spool, so that every event is wholly on one side of the change."""
    marker = home.state / "paused"
    if paused and not marker.exists():
        write_state(marker, {"since": stamp()})
    elif not paused and marker.exists():
        write_state(home.state / "pauses.json", {"intervals": intervals(home, until=stamp())})
        remove_state(marker)


def intervals(home: Home, until: str = "9999") -> list[list[str]]:
    """The caller holds the store's lock."""
    record, marker = home.state / "pauses.json", home.state / "paused"
    try:
        past: list[list[str]] = read_state(record).get("intervals", [])
        since = read_state(marker).get("since")
    except DamagedState:
        past, since = [["", stamp()]], stamp() if marker.exists() else None
        write_state(record, {"intervals": past})
        if since:
            write_state(marker, {"since": since})
        health.tell(
            home,
            "pauses",
            "The record of when capture was paused was damaged, so no turn from before now is taken from a "
            f"transcript. Chats are still captured. To import older ones all the same, delete {record}.",
        )
    return [*past, [since, until]] if since else past


def may_cover(pauses: list[list[str]], said: str) -> bool:
    """A transcript gives only the minute, so a turn in the minute that a pause touches counts as paused."""
    if not said or not pauses:
        return False
    minute_later = stamp(datetime.fromisoformat(said) + timedelta(minutes=1))
    return any(start < minute_later and said <= end for start, end in pauses)
