"""Pausing capture. Hooks only ask whether it is paused now, while a transcript is checked against past pauses."""

from datetime import datetime, timedelta

from gitmem import health, state
from gitmem.home import Home
from gitmem.model import stamp


def is_paused(home: Home) -> bool:
    return state.PAUSED.exists(home)


def set_paused(home: Home, paused: bool) -> None:
    """Pauses or resumes. The caller has emptied the spool, so that every event is on one side of the change."""
    if paused and not is_paused(home):
        state.PAUSED.write(home, {"since": stamp()})
    elif not paused and is_paused(home):
        state.PAUSES.write(home, {"intervals": intervals(home, until=stamp())})
        state.PAUSED.remove(home)


def intervals(home: Home, until: str = "9999") -> list[list[str]]:
    """Returns the start and end of every pause, the present one ending at `until`. Needs the store's lock."""
    try:
        past: list[list[str]] = state.PAUSES.read(home).get("intervals", [])
        since = state.PAUSED.read(home).get("since")
    except state.DamagedState:  # any time up to now may have been a pause
        past, since = [["", stamp()]], stamp() if is_paused(home) else None
        state.PAUSES.write(home, {"intervals": past})
        if since:
            state.PAUSED.write(home, {"since": since})
        health.tell(
            home,
            "pauses",
            "The record of when capture was paused was damaged, so no turn from before now is taken from a "
            "transcript. Chats are still captured. To import older ones all the same, delete "
            f"{state.PAUSES.path(home)}.",
        )
    return [*past, [since, until]] if since else past


def may_cover(pauses: list[list[str]], said: str) -> bool:
    """Whether a turn may have been made in a pause. A transcript gives only the minute, so all of it counts."""
    if not said or not pauses:
        return False
    minute_later = stamp(datetime.fromisoformat(said) + timedelta(minutes=1))
    return any(start < minute_later and said <= end for start, end in pauses)
