"""The user's changes to next steps: pin, reword and finish. Each is one commit. The caller holds the store's lock."""

from dataclasses import replace
from typing import NamedTuple

from gitmem.errors import GitmemError
from gitmem.memory.edits import commit_memory, spoken_now, statement
from gitmem.model import (
    BACKGROUND,
    HANDED_OVER,
    Memory,
    Undone,
)
from gitmem.project.projects import Project
from gitmem.redact import redact
from gitmem.store.catalog import Entry
from gitmem.store.store import Draft, Store
from gitmem.text import shorten, wording


def pin_next_step(store: Store, project: Project, text: str) -> Entry:
    """Set the next step of the checkout's code branch, in place of the one pinned before."""
    text = statement(store, text)
    source = spoken_now(text, project, [])
    earlier = [entry.id for entry in steps_pinned_on(store, project, source.branch)]
    memory = Memory(source.id, "next", text, sources=[source], supersedes=sorted(earlier))
    return commit_memory(project.draft(store), memory, "Next", "next")


class _Step(NamedTuple):
    """An open next step."""

    id: str  # of its memory if it is pinned, else of the chat that left it open
    text: str
    code_branch: str
    pinned: bool


def finish_next_steps(store: Store, project: Project, named: str | None = None) -> list[str]:
    """Close the step named by its id or words. With no name, this code branch's pinned step, or else its open ones."""
    steps = _open_steps(store, project, named or "")
    steps = _steps_here(steps, project) if named is None else _steps_named(steps, named)
    if named is None:  # to finish one's own step is not to finish a colleague's
        theirs = {entry.id for entry in store.catalog.pinned_steps(project.branch) if entry.by == HANDED_OVER}
        steps = [step for step in steps if step.id not in theirs] or steps
    draft = _closing(store, project, steps)
    finished = [step.text for step in steps]
    if finished:
        draft.commit(shorten(f"Finish: {finished[0]}", 100), "next", body=finished[1:])
    return finished


def reword_next_step(store: Store, project: Project, named: str, text: str) -> Entry:
    """Close a step, and pin these words in its place, on the same code branch."""
    text, steps = statement(store, text), _steps_named(_open_steps(store, project, named), named)
    source = replace(spoken_now(text, project, []), branch=steps[0].code_branch)
    memory = Memory(source.id, "next", text, sources=[source])
    return commit_memory(_closing(store, project, steps), memory, "Next", "next")


def _open_steps(store: Store, project: Project, named: str) -> list[_Step]:
    """Return the open steps. A hand-off's other lines are shown among them, so one counts if its id is `named`."""
    catalog, pinned_on = store.catalog, store.catalog.pinned_on(project.branch)
    by_id = catalog.with_id(project.branch, named) if named else []
    pinned = catalog.pinned_steps(project.branch) + [e for e in by_id if e.holds and e.evidence == BACKGROUND]
    steps = [_Step(e.id, e.text, pinned_on[e.id], True) for e in pinned]
    return steps + [_Step(h.chat, h.next_step, h.branch, False) for h in catalog.open_steps(project.branch)]


def _closing(store: Store, project: Project, steps: list[_Step]) -> Draft:
    """Start a draft in which these steps are closed."""
    draft = project.draft(store)
    for step in steps:
        if step.pinned and (memory := draft.memory(step.id)):
            draft.put(replace(memory, undone=Undone.FORGOTTEN))
        elif note := store.catalog.note(project.branch, step.id):
            note.close_next_step()
            draft.put(note)
    return draft


def _steps_here(steps: list[_Step], project: Project) -> list[_Step]:
    code_branch = redact(project.checkout.branch()) if project.checkout else ""
    here = [step for step in steps if not code_branch or step.code_branch in (code_branch, "")]
    here = [step for step in here if step.pinned] or here
    if len({step.code_branch for step in here} - {""}) > 1:
        raise GitmemError("Steps are open on several branches, and none is checked out. Name one: --done ID.")
    return here


def _steps_named(steps: list[_Step], named: str) -> list[_Step]:
    prefix, phrase = named.strip("[]# ").lower(), wording(named)
    found = (
        [step for step in steps if prefix == step.id.lower()]
        or [step for step in steps if phrase and phrase == wording(step.text)]
        or [step for step in steps if prefix and step.id.lower().startswith(prefix)]
        or [step for step in steps if phrase and f" {phrase} " in f" {wording(step.text)} "]
    )
    if not found:
        raise GitmemError(
            f"No open step has the id or the words {shorten(named, 60)!r}. `gitmem next` and `gitmem chats` "
            "show them. To pin a new step, leave out --done."
        )
    if len({step.text for step in found}) > 1:
        examples = "; ".join(f"{step.id[:8]} ({shorten(step.text, 30)})" for step in found[:4])
        raise GitmemError(f"{named!r} is ambiguous: {examples}. Give one id.")
    # Chats that left the same step show as one line, which would stay if one alone were closed.
    return [step for step in steps if step in found or step[1:] == found[0][1:]]


def steps_pinned_on(store: Store, project: Project, code_branch: str) -> list[Entry]:
    """Return a code branch's pinned steps. A step that is pinned on none belongs to all."""
    pinned_on = store.catalog.pinned_on(project.branch)
    own = (step for step in store.catalog.pinned_steps(project.branch) if step.by != HANDED_OVER)
    return [step for step in own if pinned_on[step.id] in (code_branch, "")]
