"""The operations that undo commits, chats or whole projects. Each makes new commits, which can be undone too.

Those that undo chats first drain the spool, so that a chat's latest turns are undone with the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from gitmem.app.core import App, require_project
from gitmem.app.history import history_of
from gitmem.errors import GitmemError
from gitmem.memory import cleanup, lookup, revert
from gitmem.memory.differences import Difference
from gitmem.memory.history import Logged, commits_since
from gitmem.project.projects import Project
from gitmem.store import layout


@dataclass(frozen=True)
class OldChats:
    """The chats of one project that have had no turn since a given time."""

    project: Project
    chats: list[str]
    before: str


def revert_commits(app: App, project: Project | None, revisions: Sequence[str]) -> list[Logged]:
    """Undo these commits. Returns the new ones: none if there was nothing left to undo."""
    with app.changing():
        history = history_of(app, app.add_workspace(project))
        made = []
        for logged in [history.commit(revision) for revision in revisions]:
            commits = sorted(
                revert.revert_commit(app.store, logged), key=lambda new: new.branch != logged.branch
            )
            # Moving a memory back is a commit on each of two branches, and reverting either undoes both.
            made += commits[:1] if logged.commit.action == "move" else commits
        return made


def effects_of_commits(app: App, project: Project | None, revisions: Sequence[str]) -> list[Difference]:
    """Tell what `revert_commits` would change."""
    named = map(history_of(app, project).commit, revisions)
    return revert.effects(step for logged in named for step in revert.plan_commit(app.store, logged))


def effects_of_chat(app: App, project: Project, name: str) -> list[Difference]:
    """Tell what `revert_chats` would change."""
    chat = lookup.chat(app.store.catalog, project, name).chat
    return revert.effects(revert.plan_chat(app.store, project, chat))


def commit_that_hid(app: App, project: Project, name: str) -> Logged:
    """Find the commit whose revert restores a chat."""
    if found := revert.commit_that_hid(
        app.store, project, lookup.chat(app.store.catalog, project, name).chat
    ):
        return found
    raise GitmemError("No turn of that chat is reverted, so there is nothing to restore.")


def revert_chats(app: App, project: Project, names: Sequence[str]) -> list[Logged]:
    """Undo all that these chats taught, and hide their turns."""
    with app.changing():
        app.drain()
        project = app.add_workspace(project) or project
        chats = dict.fromkeys(lookup.chat(app.store.catalog, project, name).chat for name in names)
        return [logged for chat in chats for logged in revert.revert_chat(app.store, project, chat)]


def revert_to(app: App, project: Project | None, revision_or_date: str, everywhere: bool) -> list[Logged]:
    """Undo all that came after a point: in the project or, with `everywhere`, in global memory."""
    with app.changing():
        project = app.add_workspace(project)
        branch = layout.GLOBAL if everywhere else require_project(project).branch
        then, heads = history_of(app, project).moment(revision_or_date), app.store.repo.heads()
        revert.revert_to(app.store, branch, then[branch], revision_or_date)
        return commits_since(app.store.repo, heads)


def reset(app: App, project: Project) -> str | None:
    """Forget every memory and chat of a project. Returns the commit, if there was anything to forget."""
    with app.changing():
        app.drain()
        return revert.reset(app.store, app.add_workspace(project) or project)


def find_old_chats(app: App, projects: Sequence[Project], before: str) -> list[OldChats]:
    """List what `drop_old_chats` would drop, for each project that has such chats."""
    found = (OldChats(each, cleanup.old_chats(app.store, each, before), before) for each in projects)
    return [old for old in found if old.chats]


def drop_old_chats(app: App, plan: Sequence[OldChats]) -> list[tuple[str | None, int]]:
    """Drop the notes of old chats. Returns each project's commit, and how many chats it dropped."""
    with app.changing():
        app.drain()
        return [cleanup.drop(app.store, old.project, old.chats, old.before) for old in plan]
