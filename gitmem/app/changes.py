"""The changes that the user makes to single memories and to next steps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gitmem.app import reading
from gitmem.app.core import App, require_project
from gitmem.dates import parse_last_day
from gitmem.errors import GitmemError
from gitmem.memory import browse, edits, lookup, next_steps
from gitmem.memory.history import Logged, commits_since
from gitmem.project.projects import Project
from gitmem.store.catalog import Entry
from gitmem.team import choices
from gitmem.team.view import follow


@dataclass(frozen=True)
class MemoryChange:
    """What an operation did to one memory."""

    entry: Entry  # the memory as it is now
    commits: list[Logged]  # reverting these undoes the change; empty if there was nothing to change
    ended: Sequence[Entry] = ()  # other memories that it superseded or put in dispute


def remember(
    app: App,
    project: Project | None,
    text: str,
    kind: str | None = None,
    *,
    everywhere: bool = False,
    files: Sequence[Path] = (),
    supersedes: Sequence[str] = (),
    found_in: str = "",
    until: str | None = None,
) -> MemoryChange:
    """Add a memory in the user's words. It goes to global memory with `everywhere`, or if there is no project.

    `found_in` is the id of a search hit, which becomes the memory's source. With no `text`, the hit is the statement.
    """
    hit = browse.item(app.index_with_docs(require_project(project).branch), found_in) if found_in else None
    with app.changing():
        project = app.add_workspace(project)
        target = app.open_for_writing(project) if project and not everywhere else None
        replaced = [lookup.memory(app.store.catalog, project, name) for name in supersedes]
        heads, own = app.store.repo.heads(), [old for old in replaced if old.scope != "team"]
        entry = edits.remember(
            app.store, target, text, lookup.kind_named(kind), list(files), own, hit, _last_day(until)
        )
        commits = commits_since(app.store.repo, heads)
        muted = [mute(app, require_project(project), old) for old in replaced if old not in own]
        theirs = (
            app.store.catalog.entries(team) if (team := follow(app.store.catalog, project).branch) else []
        )
        overruled = [each for each in theirs if entry.id in each.against]
        return MemoryChange(
            entry, commits, [*edits.overruled_by(app.store, entry, project), *muted, *overruled]
        )


def edit(
    app: App,
    project: Project | None,
    name: str,
    text: str | None = None,
    kind: str | None = None,
    *,
    scope: str | None = None,
    was: str = "",
    until: str | None = None,
) -> MemoryChange:
    """Change a memory's statement, kind or last day, or move it to the scope `project` or `global`.

    `was` is the statement that the user was shown. With it, a change made meanwhile is not overwritten unseen.
    """
    with app.changing():
        project = app.add_workspace(project)
        entry = lookup.memory(app.store.catalog, project, name)
        if text is not None and text.split() == (was or entry.text).split():
            text = None
        if text is not None and was not in ("", entry.text):
            raise GitmemError(
                f"It has changed meanwhile, and now says: {entry.text} Check that your edit still fits."
            )
        # The target is found first, so that a refusal to move the memory leaves no half-done edit.
        target = app.open_for_writing(require_project(project)) if scope == "project" else None
        heads = app.store.repo.heads()
        entry = edits.edit(app.store, entry, text, lookup.kind_named(kind), _last_day(until))
        if scope:
            entry = edits.move(app.store, entry, target)
        return MemoryChange(entry, commits_since(app.store.repo, heads))


def pin(app: App, project: Project | None, name: str, pinned: bool = True) -> MemoryChange:
    """Keep a memory in the rules ahead of all others, or stop doing so."""
    return _change_each(app, project, [name], lambda entry: edits.pin(app.store, entry, pinned))[0]


def keep(
    app: App, project: Project | None, names: Sequence[str], text: str | None = None
) -> list[MemoryChange]:
    """Mark memories as read and trusted by the user. With `text`, a single one is reworded first."""

    def reword_and_keep(entry: Entry) -> Entry:
        return edits.keep(app.store, entry if text is None else edits.edit(app.store, entry, text))

    return _change_each(app, project, names, reword_and_keep)


def resolve(app: App, project: Project | None, name: str) -> MemoryChange:
    """Settle a dispute in favour of this memory."""
    return _change_each(app, project, [name], lambda entry: edits.resolve(app.store, entry))[0]


def forget(app: App, project: Project | None, names: Sequence[str]) -> list[MemoryChange]:
    """Retire memories, or mute those of the team. History keeps them, so this can be reverted."""

    def retire(entry: Entry) -> Entry:
        return (
            mute(app, require_project(project), entry)
            if entry.scope == "team"
            else edits.forget(app.store, entry)
        )

    return _change_each(app, project, names, retire)


def restore(app: App, project: Project | None, name: str) -> MemoryChange:
    """Bring back a memory that was forgotten or reverted, and nothing else that went with it."""
    return _change_each(app, project, [name], lambda entry: edits.restore(app.store, entry))[0]


def mute(app: App, project: Project, entry: Entry) -> Entry:
    """Keep a team memory from this user's agent. Its file stays. The caller is `changing` the app."""
    choices.mute(app.store, app.open_for_writing(project), entry)
    return entry._replace(status="forgotten", doubt="")


def pin_next_step(app: App, project: Project, text: str) -> list[Logged]:
    """Set the next step of the project's current code branch."""
    with app.changing():
        project, heads = app.open_for_writing(project), app.store.repo.heads()
        next_steps.pin_next_step(app.store, project, text)
        return commits_since(app.store.repo, heads)


def finish_next_steps(app: App, project: Project, named: str | None) -> list[str]:
    """Close the step with this id or text, or else those of the current code branch. Returns their texts."""
    with app.changing():
        return next_steps.finish_next_steps(app.store, app.open_for_writing(project), named)


def change_next_step(app: App, project: Project, name: str, text: str | None, was: str = "") -> list[Logged]:
    """Reword an open step or, with no `text`, close it. It is refused if the step no longer says what it `was`."""
    with app.changing():
        project, heads = app.open_for_writing(project), app.store.repo.heads()
        if was and not any((step.id, step.text) == (name, was) for step in reading.open_steps(app, project)):
            raise GitmemError("That step has been changed or closed meanwhile, so it was left alone.")
        if text is None:
            next_steps.finish_next_steps(app.store, project, name)
        elif text.split() != was.split():
            next_steps.reword_next_step(app.store, project, name, text)
        return commits_since(app.store.repo, heads)


def _last_day(typed: str | None) -> str | None:
    return None if typed is None else parse_last_day(typed)


def _change_each(
    app: App, project: Project | None, names: Sequence[str], apply: Callable[[Entry], Entry]
) -> list[MemoryChange]:
    """Apply an edit to each named memory. All are looked up first, so a wrong id changes nothing."""
    changes = []
    with app.changing():
        project = app.add_workspace(project)
        for entry in dict.fromkeys([lookup.memory(app.store.catalog, project, name) for name in names]):
            heads = app.store.repo.heads()
            changes.append(MemoryChange(apply(entry), commits_since(app.store.repo, heads)))
    return changes
