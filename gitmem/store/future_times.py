"""Stand-ins for stored times that lie in the future, as a wrong clock or transcript leaves them.

They are used for reading only. The files keep their times, since the wrong clock may be this machine's.
"""

from datetime import datetime, timedelta

from gitmem.model import stamp
from gitmem.store.repo import Repo

_SLACK = timedelta(hours=1)  # clocks that are right differ by less
_INSTANT = timedelta(milliseconds=1)


def horizon() -> str:
    """Return the latest time that can be believed."""
    return _shifted(stamp(), _SLACK)


class Dating:
    """Finds believable times for the files of one commit. It reads history only if it must, and only once."""

    def __init__(self, repo: Repo, head: str | None) -> None:
        self._repo = repo
        self._horizon = horizon()
        self._history = repo.history(head)
        self._stored: dict[str, str] = {}  # path: when it was last committed
        # As the walk goes back: the time of the last believable commit, and the time given to the last of any.
        self._believed = self._reached = stamp()

    def of(self, path: str, time: str) -> str:
        """Return `time` itself or, if that lies in the future, when the file was last committed."""
        if time <= self._horizon:
            return time
        while path not in self._stored and (commit := next(self._history, None)):
            if commit.time <= self._horizon:
                self._believed = self._reached = min(commit.time, self._believed)
            else:  # made by a wrong clock: well before the next sound commit, so that later work leads
                self._reached = min(_shifted(self._reached, -_INSTANT), _shifted(self._believed, -_SLACK))
            for changed, _, _ in () if commit.parents[1:] else self._repo.diff(commit.parent, commit.id):
                self._stored.setdefault(changed, self._reached)
        return self._stored.get(path, self._reached)


def _shifted(time: str, by: timedelta) -> str:
    return stamp(datetime.fromisoformat(time) + by)
