"""What went wrong in the background, kept for `gitmem status`, and the log."""

import logging
import logging.handlers
from dataclasses import dataclass
from datetime import datetime

from gitmem.files import read_state, write_state
from gitmem.home import Home
from gitmem.model import digest, stamp
from gitmem.redact import redact
from gitmem.text import one_line, printable, shorten

log = logging.getLogger("gitmem")
log.addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Problem:
    area: str
    message: str
    since: str


class _RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(printable(super().format(record)))


def start_log(home: Home) -> None:
    handler = logging.handlers.RotatingFileHandler(
        home.log, maxBytes=500_000, backupCount=1, encoding="utf-8", delay=True
    )
    handler.setFormatter(_RedactingFormatter("%(asctime)s %(process)d %(levelname)s %(message)s"))
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    logging.raiseExceptions = False


def report(home: Home, area: str, error: object) -> None:
    """Record a failure. It stands, dated from its first occurrence, until the area is `cleared`."""
    message = shorten(one_line(redact(printable(str(error)))), 600)
    log.error("%s: %s", area, message)
    path = home.state / "problems" / f"{digest(area)}.json"
    try:
        write_state(path, {"area": area, "message": message, "since": read_state(path).get("since", stamp())})
    except OSError:
        log.exception("Could not record that failure")


def clear(home: Home, area: str) -> None:
    (home.state / "problems" / f"{digest(area)}.json").unlink(missing_ok=True)


def problems(home: Home) -> list[Problem]:
    found = [Problem(**state) for path in home.state.glob("problems/*.json") if (state := read_state(path))]
    for path in home.state.glob("hook-failed.*"):
        _, event, cause = path.name.split(".", 2)
        failed = datetime.fromtimestamp(path.stat().st_mtime)
        if (datetime.now() - failed).days < 1:
            found.append(Problem("hook", f"The {event} hook failed: {cause}.", stamp(failed)))
    return sorted(found, key=lambda problem: problem.since)
