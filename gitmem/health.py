"""What went wrong in the background, kept for `gitmem status` and the rules file, and the log."""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from gitmem.files import read_state, write_state
from gitmem.home import Home
from gitmem.model import digest, stamp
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
    path = _file(home, area)
    try:
        since = earlier.since if (earlier := _problem(path)) else stamp()
        write_state(path, {"area": area, "message": message, "since": since, "latest": stamp()})
        _unrecorded(home, area).unlink(missing_ok=True)
    except OSError:
        log.exception("Could not record that failure")
        with suppress(OSError):  # a full disk may still take an empty file
            _unrecorded(home, area).touch()


def tell(home: Home, subject: str, message: str) -> None:
    """Of damage that was mended at some cost. It stands until `gitmem doctor --fix` has shown it."""
    report(home, _TOLD + subject, message)


def clear(home: Home, area: str) -> None:
    _file(home, area).unlink(missing_ok=True)
    _unrecorded(home, area).unlink(missing_ok=True)


def note_capture(home: Home, began: str) -> None:
    """Record that chats were captured by a run that started at `began`. A distiller that did not fail in it works."""
    with suppress(OSError):
        (home.state / "captured").touch()
    if (failure := _problem(_file(home, "distill"))) and failure.latest < began:
        clear(home, "distill")


def note_hooks(home: Home, latest: dict[str, float]) -> None:
    """End the failure of each hook that has since delivered an event. `latest` has its time, by the event's name."""
    for marker in home.state.glob("hook-failed.*.*"):
        with suppress(FileNotFoundError):
            if marker.stat().st_mtime + _HOOK_SECONDS < latest.get(marker.name.split(".")[1], 0):
                marker.unlink()


def last_captured(home: Home) -> str | None:
    """When this machine last stored a turn. Without that record, the chats' own records tell."""
    for path in (home.state / "captured", home.state / "chats"):
        with suppress(OSError):
            return stamp(datetime.fromtimestamp(path.stat().st_mtime))
    return None


def problems(home: Home) -> list[Problem]:
    found = [problem for path in home.state.glob("problems/*.json") if (problem := _problem(path))]
    for path in [*home.state.glob("hook-failed.*.*"), *home.state.glob("unrecorded.*")]:
        with suppress(FileNotFoundError):
            failed = datetime.fromtimestamp(path.stat().st_mtime)
            kind, name, *cause = path.name.split(".", 2)
            if kind == "unrecorded":
                told = f"Work in the background failed ({name}), and the disk took no more. Free some space."
                found.append(Problem(name, told, stamp(failed)))
            elif (datetime.now() - failed).days < 1:
                found.append(Problem("hook", f"The {name} hook failed: {cause[0]}.", stamp(failed)))
    return sorted(found, key=lambda problem: problem.since)


def failing_for_a_day(home: Home) -> list[Problem]:
    """Capture and sync. One failure before a weekend is not that: it must have failed again a day later."""
    return [
        problem
        for area in ("capture", "sync")
        if (problem := _problem(_file(home, area)))
        and datetime.fromisoformat(problem.latest) - datetime.fromisoformat(problem.since)
        >= timedelta(days=1)
    ]


def _problem(path: Path) -> Problem | None:
    state = read_state(path)
    try:
        since, latest = (stamp(datetime.fromisoformat(state[name])) for name in ("since", "latest"))
        return Problem(str(state["area"]), str(state["message"]), since, latest)
    except (KeyError, TypeError, ValueError):
        return None


def _file(home: Home, area: str) -> Path:
    return home.state / "problems" / f"{digest(area)}.json"


def _unrecorded(home: Home, area: str) -> Path:
    return home.state / f"unrecorded.{area.partition(' ')[0]}"


def _redacted(text: str) -> str:
    from gitmem.redact import redact

    return redact(printable(text))
