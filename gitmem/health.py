"""What went wrong in the background, kept for `gitmem status` and the rules file, and the log."""

import logging
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from gitmem import state
from gitmem.home import Home
from gitmem.model import stamp
from gitmem.text import one_line, printable, shorten

LOG_BYTES = 400_000  # in each of two files
_MOST_PER_RECORD = 5_000
_HOOK_SECONDS = 0.05  # a file's time may lag behind the clock that names an event
_TOLD = "recovered "

log = logging.getLogger("gitmem")
log.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Problem:
    area: str
    message: str
    since: str
    latest: str = ""  # when it last failed

    @property
    def is_over(self) -> bool:
        """It only tells of damage that was mended."""
        return self.area.startswith(_TOLD)


class _SharedLog(logging.Handler):
    """Opened for each record, so that no process goes on writing to a file that another has rotated."""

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
    if isinstance(error, OSError):
        return f"{error.filename or 'The disk'}: {error.strerror or error}. Mend that and try again."
    return str(error) or type(error).__name__


def report(home: Home, area: str, error: object) -> None:
    """Record a failure. It stands, dated from its first occurrence, until the area is `cleared`."""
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
    """Of damage that was mended at some cost. It stands until `gitmem doctor --fix` has shown it."""
    report(home, _TOLD + subject, message)


def clear(home: Home, area: str) -> None:
    state.PROBLEMS.file(area).remove(home)
    _unrecorded(area).remove(home)


def note_capture(home: Home, began: str) -> None:
    """Record that chats were captured by a run that started at `began`. A distiller that did not fail in it works."""
    with suppress(OSError):
        state.CAPTURED.touch(home)
    if (failure := _problem(home, state.PROBLEMS.file("distill"))) and failure.latest < began:
        clear(home, "distill")


def note_hooks(home: Home, latest: dict[str, float]) -> None:
    """End the failure of each hook that has since delivered an event. `latest` has its time, by the event's name."""
    for marker in state.HOOK_FAILED.existing(home):
        if marker.modified(home) + _HOOK_SECONDS < latest.get(marker.name.split(".")[1], 0):
            marker.remove(home)


def last_captured(home: Home) -> str | None:
    """When this machine last stored a turn. Without that record, the chats' own records tell."""
    for path in (state.CAPTURED.path(home), state.LEDGERS.path(home)):
        with suppress(OSError):
            return stamp(datetime.fromtimestamp(path.stat().st_mtime))
    return None


def problems(home: Home) -> list[Problem]:
    found = [problem for file in state.PROBLEMS.existing(home) if (problem := _problem(home, file))]
    for marker in state.HOOK_FAILED.existing(home):
        _, event, *cause = marker.name.split(".", 2)
        if cause and time.time() - (failed := marker.modified(home)) < timedelta(days=1).total_seconds():
            told = f"The {event} hook failed: {cause[0]}."
            found.append(Problem("hook", told, stamp(datetime.fromtimestamp(failed))))
    for marker in state.UNRECORDED.existing(home):
        if failed := marker.modified(home):
            area = marker.name.split(".")[1]
            told = f"Work in the background failed ({area}), and the disk took no more. Free some space."
            found.append(Problem(area, told, stamp(datetime.fromtimestamp(failed))))
    return sorted(found, key=lambda problem: problem.since)


def failing_for_a_day(home: Home) -> list[Problem]:
    """Capture and sync. One failure before a weekend is not that: it must have failed again a day later."""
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
