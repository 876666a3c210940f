"""Runs a distiller over a chat's note, and commits what it changed."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from gitmem import patterns
from gitmem.distill import queue
from gitmem.distill.changes import Changes
from gitmem.distill.language_rules import NewTurns, WholeChat
from gitmem.distill.summary import OWN_REQUEST
from gitmem.model import Memory, Note
from gitmem.project.projects import Project
from gitmem.store import layout
from gitmem.store.store import Draft, Store


class Distiller(Protocol):
    """Anything that turns a chat into memories: the language rules, or an answer of the configured model."""

    @property
    def live(self) -> bool:
        """Whether it reads turns that were made just now, which are the last word whatever the clocks say."""

    def distill(self, note: Note, here: Changes, everywhere: Changes) -> None:
        """Record what the chat teaches about its project in `here`, and about all projects in `everywhere`."""


@dataclass
class Distilled:
    """The result of distilling one chat."""

    chat: str
    commit: str | None = None
    learned: list[Memory] = field(default_factory=list)


def run(distiller: Distiller, store: Store, project: Project, note: Note) -> Distilled:
    """Make at most one commit on the project's branch and one on the global one. The caller holds the lock."""
    here = Changes(project.draft(store), distiller.live)
    everywhere = Changes(Draft(store, layout.GLOBAL), distiller.live)
    with patterns.cached_in(store.home.cache):
        distiller.distill(note, here, everywhere)
    # The project's commit comes last: until it exists the turns count as new, and a retry does both again.
    global_commit = everywhere.commit(note.chat, "")
    commit = here.commit(note.chat, note.title)
    return Distilled(note.chat, commit or global_commit, everywhere.learned + here.learned)


def distill_chat(
    store: Store,
    project: Project,
    note: Note,
    changed: set[str],
    *,
    live: bool,
    may_be_global: bool,
    mask: Callable[[str], str] | None = None,
) -> Distilled:
    """Store a note, with what the language rules find in its `changed` turns."""
    if note.turns and note.turns[0].request.startswith(OWN_REQUEST):
        return Distilled(note.chat)
    _queue(store, project, note, changed, live)
    return run(NewTurns(changed, live, may_be_global, project.checkout, mask), store, project, note)


def distill_again(store: Store, project: Project, note: Note, *, may_be_global: bool) -> Distilled:
    """Apply the language rules to the whole of a stored note."""
    _queue(store, project, note, {turn.key for turn in note.visible_turns}, live=False)
    return run(WholeChat(may_be_global), store, project, note)


def _queue(store: Store, project: Project, note: Note, keys: set[str], live: bool) -> None:
    """Leave the turns for a second distiller. This comes before the commit, so that a kill cannot lose them."""
    if store.config.ai_enabled:
        queue.add(store.home, project.branch, note, keys, live)
