"""The agent's changes to memory. They are marked as its own, and never outrank or replace the user's words."""

from dataclasses import dataclass, field, replace

from gitmem.distill.changes import Changes
from gitmem.errors import GitmemError
from gitmem.memory import edits
from gitmem.model import AGENT_CONFIDENCE, MAX_STATEMENT, Kind, Memory, Source, Undone
from gitmem.project.projects import Project
from gitmem.store import layout
from gitmem.store.catalog import Entry
from gitmem.store.store import Draft, Store


@dataclass
class Saved:
    """The result of `remember`, with the ids of the memories that it superseded or disputed."""

    entry: Entry
    is_new: bool = True
    superseded: list[str] = field(default_factory=list)
    disputed: list[str] = field(default_factory=list)


def remember(
    store: Store,
    project: Project | None,
    text: str,
    kind: Kind | None,
    supersedes: list[Entry],
    files: list[str],
) -> Saved:
    """Add what the agent wrote, to global memory if there is no project."""
    text = _statement(store, text)
    draft = edits.draft_for(store, project)
    for old in supersedes:
        edits.check_same_scope(old, draft)
    source = _source(text, project, files)
    new = Memory(
        source.id, kind or edits.likely_kind(text), text, "agent", AGENT_CONFIDENCE, sources=[source]
    )
    changes, everywhere = Changes(draft), Changes(Draft(store, layout.GLOBAL))
    named = {old.id for old in supersedes}
    for scope in (changes, everywhere):
        if known := scope.repeated_by(new, ignored=named):
            if supersedes and scope is changes:
                break  # the memory that says it already will replace those that were named
            return Saved(store.catalog.with_id(scope.draft.branch, known.id)[0], is_new=False)
    else:
        _refuse_if_rejected(text, changes, everywhere)
    edits.anchored(source, text, project)
    replaced = [memory for memory in map(draft.memory, sorted(named)) if memory and not memory.undone]
    memory = changes.add(new, replaced) or new
    entry = edits.commit_memory(draft, memory, f"Agent remembers {memory.kind}", "agent")
    superseded, disputed = (sorted(old.id for old in olds) for olds in (changes.retired, changes.disputed))
    return Saved(entry, memory is new, superseded, disputed)


def forget(store: Store, entry: Entry) -> Entry:
    """Forget a memory, unless the user pinned it."""
    if entry.pinned:
        raise GitmemError(f"The user pinned {entry.id[:8]}. Ask them to run `gitmem forget {entry.id[:8]}`.")
    return edits.forget(store, entry, "Agent forgets", "agent")


def set_next_step(store: Store, project: Project, text: str) -> Entry | None:
    """Replace the agent's earlier step or, with no text, only close it. The user's step stays."""
    draft = project.draft(store)
    here = edits.steps_pinned_on(store, project, project.checkout.branch() if project.checkout else "")
    earlier = [entry for entry in here if entry.by == "agent"]
    if not text.strip():
        for memory in filter(None, (draft.memory(entry.id) for entry in earlier)):
            draft.put(replace(memory, undone=Undone.FORGOTTEN))
        draft.commit("Agent finishes its next step", "agent")
        return None
    text = _statement(store, text)
    if same := next((entry for entry in earlier if entry.text == text), None):
        return same
    source = _source(text, project, [])
    memory = Memory(source.id, "next", text, "agent", AGENT_CONFIDENCE, sources=[source])
    memory.supersedes = sorted(entry.id for entry in earlier)
    return edits.commit_memory(draft, memory, "Agent's next step", "agent")


def _statement(store: Store, text: str) -> str:
    return edits.statement(store, text, limit=2 * MAX_STATEMENT)


def _source(text: str, project: Project | None, files: list[str]) -> Source:
    return replace(edits.spoken_now(text, project, files), speaker="agent")


def _refuse_if_rejected(text: str, *scopes: Changes) -> None:
    """Refuse what the user has undone, which an old chat may still show the agent."""
    ended = (scope.draft.memory(entry.id) for scope in scopes for entry in scope.ended_sayings(text))
    if any(memory and memory.undone.is_rejection and memory.kind != "next" for memory in ended):
        raise GitmemError(
            "That was removed from memory earlier, so it was not saved. Only the user can bring it back."
        )
