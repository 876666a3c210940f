"""Remembers what was done in the viewer's pages during this run, so that each change can be told and undone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count

from gitmem.memory.history import History, Logged
from gitmem.store.catalog import Entry

MOST_KEPT = 500


@dataclass(frozen=True)
class Outcome:
    """What an action did."""

    message: str
    commits: Sequence[Logged] = ()  # reverting them takes it back
    memory: Entry | None = None  # the one to link to
    warning: str = ""
    # Where no revert takes it back: the `action` that does, and its fields.
    reverse: Mapping[str, str] | None = None

    @property
    def can_be_undone(self) -> bool:
        return bool(self.commits or self.reverse)


@dataclass(frozen=True)
class Done:
    """An outcome in the journal."""

    number: int
    branch: str  # of the project on whose page it was done
    outcome: Outcome
    undid: str = ""  # if it was an undo, the message of what it took back
    is_undone: bool = False


class Journal:
    """The latest outcomes, by number. Those of one project that can still be undone are its undo stack."""

    def __init__(self) -> None:
        self._done: dict[int, Done] = {}
        self._numbers = count(1)

    def add(self, branch: str, outcome: Outcome, undid: str = "") -> Done:
        number = next(self._numbers)
        self._done[number] = Done(number, branch, outcome, undid)
        self._done.pop(number - MOST_KEPT, None)
        return self._done[number]

    def get(self, number: str, branch: str) -> Done | None:
        done = self._done.get(int(number)) if number.isdecimal() and len(number) < 10 else None
        return done if done and done.branch == branch else None

    def mark_undone(self, done: Done) -> None:
        self._done[done.number] = replace(done, is_undone=True)

    def latest(self, branch: str, history: History) -> Done | None:
        """Return the top of a project's undo stack. After a purge, which rewrites commits, all is dropped."""
        own = [done for done in reversed(self._done.values()) if done.branch == branch]
        newest = {logged.branch: logged.commit.id for done in own[::-1] for logged in done.outcome.commits}
        if not all(history.find(commit) for on, commit in newest.items() if on in history.now()):
            self._done.clear()
            return None
        return next(
            (done for done in own if done.outcome.can_be_undone and not (done.undid or done.is_undone)), None
        )
