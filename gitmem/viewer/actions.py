"""The changes that can be asked for. Each makes commits, which `revert` takes to undo it."""

from collections.abc import Callable

from gitmem.errors import GitmemError
from gitmem.memory import edits, lookup
from gitmem.memory import revert as undo
from gitmem.store.catalog import Entry
from gitmem.viewer.session import Asked

MOST_COMMITS = 4


def change(asked: Asked, action: str) -> list[str]:
    """The commits that it made: none if there was nothing to change."""
    core, repo = asked.core, asked.store.repo
    with core.changing():
        if action == "revert-chat":
            core.drain()  # its latest turns are undone too
        if asked.project and action in ("remember", "move") and asked["scope"] != "global":
            asked.project = core.visit_for_writing(asked.project)
        asked.project = core.visit(asked.project)
        before = repo.heads()
        ACTIONS[action](asked)
        made = [repo.commit(head) for branch, head in repo.heads().items() if before.get(branch) != head]
    # A move is a commit on each branch, and reverting either undoes both.
    return [commit.id for commit in (made[:1] if made and made[0].action == "move" else made)]


def _entry(asked: Asked) -> Entry:
    return lookup.memory(asked.catalog, asked.project, asked["id"])


def _remember(asked: Asked) -> None:
    project = None if asked.one_of("scope", ("project", "global")) == "global" else asked.project
    edits.remember(asked.store, project, asked["text"], lookup.kind_named(asked["kind"] or None))


def _edit(asked: Asked) -> None:
    """`was` is the text that the form showed, so that a change made meanwhile is not overwritten unseen."""
    entry, text = _entry(asked), asked.fields.get("text")
    if text is not None and text.split() == (asked["was"] or entry.text).split():
        text = None
    if text is not None and asked["was"] not in ("", entry.text):
        raise GitmemError(f"It has changed meanwhile, and now says: {entry.text} Reload, then edit that.")
    edits.edit(asked.store, entry, text, lookup.kind_named(asked["kind"] or None))


def _move(asked: Asked) -> None:
    is_global = asked.one_of("scope", ("project", "global")) == "global"
    edits.move(asked.store, _entry(asked), None if is_global else asked.project_needed())


def _revert(asked: Asked) -> None:
    for logged in [asked.history.commit(name) for name in asked["id"].split(",", MOST_COMMITS - 1)]:
        undo.revert_commit(asked.store, logged)


def _revert_chat(asked: Asked) -> None:
    project = asked.project_needed()
    undo.revert_chat(asked.store, project, lookup.chat(asked.catalog, project, asked["id"]).chat)


ACTIONS: dict[str, Callable[[Asked], object]] = {
    "remember": _remember,
    "edit": _edit,
    "move": _move,
    "pin": lambda asked: edits.pin(asked.store, _entry(asked), True),
    "unpin": lambda asked: edits.pin(asked.store, _entry(asked), False),
    "keep": lambda asked: edits.keep(asked.store, _entry(asked)),
    "forget": lambda asked: edits.forget(asked.store, _entry(asked)),
    "resolve": lambda asked: edits.resolve(asked.store, _entry(asked)),
    "revert": _revert,
    "revert-chat": _revert_chat,
}
