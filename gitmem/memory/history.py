"""Reads a project's history together with that of global memory, and finds points in it by revision or date."""

import heapq
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from gitmem.dates import parse_time
from gitmem.errors import GitmemError
from gitmem.store import records
from gitmem.store.catalog import Catalog
from gitmem.store.future_times import horizon
from gitmem.store.repo import UNREADABLE, Commit, Repo

# The actions of commits that change no memory.
_HOUSEKEEPING = ("note", "merge", "start", "link", "mark", "purge")

Heads = dict[str, str | None]  # each branch's head at some point


class Logged(NamedTuple):
    """A commit, with the memory branch that it is on."""

    branch: str
    commit: Commit

    def as_json(self) -> dict[str, Any]:
        commit = self.commit
        return {
            "commit": commit.id,
            "time": commit.time,
            "subject": commit.subject,
            "chat": commit.trailers.get("Chat"),
            "branch": self.branch,
            "action": commit.action or None,
            "machine": commit.author,
        }


class History:
    """The commits of several memory branches, read as one log."""

    def __init__(self, repo: Repo, branches: list[str]) -> None:
        self._repo = repo
        self._branches = branches

    def log(self, everything: bool = False) -> Iterator[Logged]:
        """List commits, newest first: those that change memory or, with `everything`, all."""
        logs = [_with_times(self._log(branch, everything)) for branch in self._branches]
        merged = heapq.merge(*logs, key=lambda timed: (timed[0], timed[1].commit.time), reverse=True)
        return (logged for _, logged in merged)

    def now(self) -> Heads:
        """Return each branch's present head."""
        return {branch: self._repo.head(branch) for branch in self._branches}

    def find(self, revision: str) -> Logged | None:
        """Find a commit by its id, or as HEAD or HEAD~N, which count the commits that `log` shows."""
        back = _steps_back(revision)
        return self._by_id(revision) if back is None else next(islice(self.log(), back, None), None)

    def commit(self, revision: str) -> Logged:
        """Find a commit as `find` does, or fail."""
        if found := self.find(revision):
            return found
        raise GitmemError(
            f"There is no commit {revision!r} in this project's memory. `gitmem log` shows them."
        )

    def moment(self, revision_or_date: str) -> Heads:
        """Return each branch's head as it stood at a commit or a date."""
        back = _steps_back(revision_or_date)
        if back == 0:
            return self.now()
        if back and sum(1 for _ in islice(self.log(), back + 1)) == back:
            return dict.fromkeys(self._branches)  # before the first change
        if back is None and not self._is_revision(revision_or_date):
            return self._at(parse_time(revision_or_date, end_of_day=True))
        branch, commit = self.commit(revision_or_date)
        return self._at(commit.time) | {branch: commit.id}

    def catalog_at(self, revision_or_date: str) -> Catalog:
        """Return a catalog of memory as it stood at a commit or a date."""
        return Catalog(self._repo, None, self.moment(revision_or_date).get)

    def _is_revision(self, text: str) -> bool:
        return (
            _steps_back(text) is not None or re.fullmatch(r"(?i)[0-9a-f]{4,40}(?:[~^]\d*)*", text) is not None
        )

    def _at(self, time: str) -> Heads:
        moment: Heads = {}
        for branch, head in self.now().items():
            moment[branch] = next(
                (commit.id for commit in self._repo.history(head) if commit.time <= time), None
            )
        return moment

    def _by_id(self, revision: str) -> Logged | None:
        try:
            commit = self._repo.commit(revision.lower()) if self._is_revision(revision) else None
        except (ValueError, *UNREADABLE):
            return None
        heads = self.now().items()
        return next(
            (Logged(b, commit) for b, head in heads if commit and self._repo.contains(head, commit.id)), None
        )

    def _log(self, branch: str, everything: bool) -> Iterator[Logged]:
        for commit in self._repo.history(self._repo.head(branch)):
            if everything or self._changes_memory(commit):
                yield Logged(branch, commit)

    def _changes_memory(self, commit: Commit) -> bool:
        if commit.action:
            return commit.action not in _HOUSEKEEPING
        return len(commit.parents) < 2 and bool(records.changes(self._repo, commit.parent, commit.id))


def commits_since(repo: Repo, before: dict[str, str]) -> list[Logged]:
    """List the head of each branch that has moved from the heads `before`."""
    moved = {branch: head for branch, head in repo.heads().items() if before.get(branch) != head}
    made = [Logged(branch, repo.commit(moved[branch])) for branch in sorted(moved)]
    # Moving a memory is a commit on each of two branches, and reverting either undoes both.
    return made[:1] if made and made[0].commit.action == "move" else made


def _with_times(log: Iterator[Logged]) -> Iterator[tuple[str, Logged]]:
    """Pair each commit with the time to sort it by.

    A commit dated in the future takes the time of the one before it, or it would stay HEAD for ever.
    """
    latest = horizon()
    waiting: list[Logged] = []
    for logged in log:
        waiting.append(logged)
        if logged.commit.time <= latest:
            yield from ((logged.commit.time, each) for each in waiting)
            waiting = []
    yield from (("", each) for each in waiting)


def _steps_back(revision: str) -> int | None:
    """Return the N of HEAD~N, or None if the revision has another form."""
    match = re.fullmatch(r"(?i)(?:HEAD|@)((?:~\d{0,6}|\^)*)", revision)
    return sum(int(step or 1) for step in re.findall(r"[~^](\d*)", match[1])) if match else None
