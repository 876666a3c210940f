"""Problems and the log.

Work in the background has nobody to tell of a failure. So each is kept as a problem in its *area*, such as `sync`,
and `gitmem status`, the rules file and the viewer show it until that area next succeeds.
"""

import logging
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from gitmem import state
from gitmem.home import Home
from gitmem.model import stamp, stamp_at
from gitmem.text import one_line, printable, shorten

LOG_BYTES = 400_000  # in each of two files
_MOST_PER_RECORD = 5_000
_HOOK_SECONDS = 0.05  # a file's time may lag behind the clock that names an event
_MENDED = "recovered "

log = logging.getLogger("gitmem")
log.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Problem:
    """A failure that still stands. An area has at most one."""

    area: str
    message: str
    since: str
    latest: str = ""  # when it last failed

    @property
    def is_over(self) -> bool:
        """Whether it only reports damage that has been mended."""
        return self.area.startswith(_MENDED)


class _SharedLog(logging.Handler):
    """A log file that is opened for each record, so that no process keeps writing to one that was rotated."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self._path = path

    def emit(self, record: logging.LogRecord) -> None:
        text = _redacted(self.format(record))
        if len(text) > _MOST_PER_RECORD:
            text = f"{text[: _MOST_PER_RECORD // 2]}\n…\n{text[-_MOST_PER_RECORD // 2 :]}"
        with suppress(OSError):  # a log that cannot be rotated takes no more
            with suppress(FileNotFoundError):
                if self._path.stat().st_size > LOG_BYTES:
                    self._path.replace(f"{self._path}.1")
            with open(self._path, "ab", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(text.encode() + b"\n")


def start_log(home: Home) -> None:
    handler = _SharedLog(home.log)
    handler.setFormatter(logging.Formatter("%(asctime)s %(process)d %(levelname)s %(message)s"))
    log.handlers = [handler]
    log.setLevel(logging.INFO)


def explained(error: Exception) -> str:
    """Return an exception as a message for the user."""
    if isinstance(error, OSError):
        return f"{error.filename or 'The disk'}: {error.strerror or error}. Mend that and try again."
    return str(error) or type(error).__name__


def report(home: Home, area: str, error: object) -> None:
    """Record a failure. It stands, dated from its first occurrence, until `clear` is called for the area."""
    message = shorten(one_line(_redacted(str(error))), 600)
    log.error("%s: %s", area, message)
    file = state.PROBLEMS.file(area)
    try:
        since = earlier.since if (earlier := _problem(home, file)) else stamp()
        file.write(home, {"area": area, "message": message, "since": since, "latest": stamp()})
        _unrecorded(area).remove(home)
    except OSError:
        log.exception("Could not record that failure")
        with suppress(OSError):  # a full disk may still take an empty file
            _unrecorded(area).touch(home)


def tell(home: Home, subject: str, message: str) -> None:
    """Report damage that was mended at some cost. The report stands until `gitmem doctor --fix` has shown it."""
    report(home, _MENDED + subject, message)


def clear(home: Home, area: str) -> None:
    state.PROBLEMS.file(area).remove(home)
    _unrecorded(area).remove(home)


def note_capture(home: Home, began: str) -> None:
    """Record that a run which started at `began` captured chats, and clear any older failure to distill."""
    with suppress(OSError):
        state.CAPTURED.touch(home)
    if (failure := _problem(home, state.PROBLEMS.file("distill"))) and failure.latest < began:
        clear(home, "distill")


def note_hooks(home: Home, latest: dict[str, float]) -> None:
    """Clear the failure of each hook that has since delivered an event. `latest` has its time, by event name."""
    for marker in state.HOOK_FAILED.existing(home):
        if marker.modified(home) + _HOOK_SECONDS < latest.get(marker.name.split(".")[1], 0):
            marker.remove(home)


def last_captured(home: Home) -> str | None:
    """Return when this machine last stored a turn. If that was not recorded, the ledgers' folder tells."""
    for path in (state.CAPTURED.path(home), state.LEDGERS.path(home)):
        with suppress(OSError):
            return stamp_at(path.stat().st_mtime)
    return None


def problems(home: Home) -> list[Problem]:
    """Return all standing problems, oldest first. A hook's failure lapses after a day."""
    found = [problem for file in state.PROBLEMS.existing(home) if (problem := _problem(home, file))]
    for marker in state.HOOK_FAILED.existing(home):
        _, event, *cause = marker.name.split(".", 2)
        if cause and time.time() - (failed := marker.modified(home)) < timedelta(days=1).total_seconds():
            message = f"The {event} hook failed: {cause[0]}."
            found.append(Problem("hook", message, stamp_at(failed)))
    for marker in state.UNRECORDED.existing(home):
        if failed := marker.modified(home):
            area = marker.name.split(".")[1]
            message = f"Work in the background failed ({area}), and the disk took no more. Free some space."
            found.append(Problem(area, message, stamp_at(failed)))
    return sorted(found, key=lambda problem: problem.since)


def failing_for_a_day(home: Home) -> list[Problem]:
    """Return the problems of capture and sync that recurred a day after they began."""
    return [
        problem
        for area in ("capture", "sync")
        if (problem := _problem(home, state.PROBLEMS.file(area)))
        and datetime.fromisoformat(problem.latest) - datetime.fromisoformat(problem.since)
        >= timedelta(days=1)
    ]


def _problem(home: Home, file: state.JsonFile) -> Problem | None:
    stored = file.read(home)
    try:
        since, latest = (stamp(datetime.fromisoformat(stored[name])) for name in ("since", "latest"))
        return Problem(str(stored["area"]), str(stored["message"]), since, latest)
    except (KeyError, TypeError, ValueError):
        return None


def _unrecorded(area: str) -> state.Marker:
    return state.UNRECORDED.marker(area.partition(" ")[0])


def _redacted(text: str) -> str:
    from gitmem.redact import redact

    return redact(printable(text))
