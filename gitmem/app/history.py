"""The operations that read history: the log, the changes between two points, and the story of one memory."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from gitmem.app.core import App
from gitmem.dates import parse_time
from gitmem.memory import blame as blaming
from gitmem.memory import differences, lookup
from gitmem.memory.differences import Difference
from gitmem.memory.history import History, Logged
from gitmem.model import Memory
from gitmem.project.projects import Project
from gitmem.store import layout, records
from gitmem.store.repo import Repo
from gitmem.team.history import commits_of

MOST_FOLLOWED = 100  # memories whose commits a filter looks up; their paths must fit on a command line


class Comparison(NamedTuple):
    """Two commits of one memory branch. None stands for the time before the branch began."""

    branch: str
    old: str | None
    new: str | None

    @classmethod
    def of(cls, logged: Logged) -> "Comparison":
        """Compare a commit with its parent."""
        return cls(logged.branch, logged.commit.parent, logged.commit.id)


def history_of(app: App, project: Project | None) -> History:
    """Return the history of a project together with that of global memory."""
    return History(app.store.repo, lookup.branches_of(project))


def log(
    app: App,
    project: Project | None,
    everything: bool = False,
    since: str | None = None,
    until: str | None = None,
    chat: str | None = None,
) -> Iterator[Logged]:
    """List commits, newest first. `since` and `until` are dates as typed, and `chat` is the start of an id."""
    start = parse_time(since, end_of_day=False) if since else ""
    end = parse_time(until, end_of_day=True) if until else "9999"
    recent = takewhile(lambda logged: logged.commit.time >= start, history_of(app, project).log(everything))
    return (
        logged
        for logged in recent
        if logged.commit.time <= end and logged.commit.trailers.get("Chat", "").startswith(chat or "")
    )


def diff(app: App, project: Project | None, old: str | None, new: str | None) -> Logged | list[Comparison]:
    """Say what `gitmem diff OLD NEW` compares: the latest commit with its parent, or each branch at two points."""
    history = history_of(app, project)
    latest = next(history.log(), None)
    # Nothing is newer than the latest commit, so naming it alone means the change that it made.
    if latest and not new and (old is None or history.find(old) == latest):
        return latest
    before, after = (history.moment(point) if point else history.now() for point in (old, new))
    return [Comparison(branch, before[branch], after[branch]) for branch in after]


def changes(app: App, compared: Comparison, only: Sequence[str] = ()) -> list[Difference]:
    """Tell how memories and chats differ between two commits: in all files, or in `only` these."""
    return differences.between(app.store, *compared, only)


def changed_files(app: App, compared: Comparison) -> list[tuple[str, str]]:
    """List the records that differ, each as its type (`memory` or `note`) and a path. No file is read."""
    return _changed_files(app.store.repo, compared.old, compared.new)


@lru_cache(50)  # the viewer asks again for a page of commits whenever it refreshes
def _changed_files(repo: Repo, old: str | None, new: str | None) -> list[tuple[str, str]]:
    changed = records.changes(repo, old, new)
    return sorted((key[0], min([*change.before, *change.after])) for key, change in changed.items())


def patch(app: App, compared: Comparison) -> str:
    """Return git's own patch between two commits."""
    return app.store.repo.patch(compared.old, compared.new)


def blame(
    app: App, project: Project | None, branch: str, memory: Memory
) -> list[tuple[str, blaming.Revision]]:
    """List each commit that made or changed a memory, oldest first, with its branch.

    A memory that was moved has commits in both scopes. For the team's, they are those of the code's repository.
    """
    catalog = app.store.catalog
    if layout.is_team(branch):
        top = Path(catalog.team.tops()[branch])
        return [(branch, blaming.Revision(commit, [], [])) for commit in commits_of(top, memory.path)]
    copies = {each: catalog.memory(each, memory.id) for each in lookup.branches_of(project)} | {
        branch: memory
    }
    found = [
        (each, one) for each, copy in copies.items() if copy for one in blaming.blame(app.store, each, copy)
    ]
    return sorted(found, key=lambda pair: pair[1].commit.time)


def about(app: App, project: Project | None, commits: Iterator[Logged], words: list[str]) -> Iterator[Logged]:
    """Keep the commits that have all of these lower-case words in their subject, or in a memory that they changed."""
    repo, changing = app.store.repo, set[str]()
    for branch in lookup.branches_of(project):
        entries = app.store.catalog.entries(branch)
        paths = [entry.path for entry in entries if all(word in entry.text.casefold() for word in words)]
        paths = [layout.live_path(path) for path in paths[:MOST_FOLLOWED]]
        changing.update(
            commit.id for commit in (blaming.touching(repo, repo.head(branch), paths) if paths else ())
        )
    return (
        logged
        for logged in commits
        if logged.commit.id in changing
        or all(
            word in logged.commit.subject.casefold() or logged.commit.id.startswith(word) for word in words
        )
    )
