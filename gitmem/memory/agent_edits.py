"""What an agent may change. Its writes are marked as its own, and never outrank or replace the user's words."""

from dataclasses import dataclass, field, replace

from gitmem.distill import extract
from gitmem.errors import GitmemError
from gitmem.memory import edits
from gitmem.model import AGENT_CONFIDENCE, MAX_STATEMENT, Kind, Memory, Source, Undone
from gitmem.project.projects import Project
from gitmem.store import layout
from gitmem.store.catalog import Entry
from gitmem.store.store import Draft, Store
from gitmem.text import words

_REJECTED = [reason for reason in Undone if reason.is_rejection]


@dataclass
class Saved:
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
    """In global memory when there is no project."""
    text = _statement(store, text)
    draft = project.draft(store) if project else Draft(store, layout.GLOBAL)
    for old in supersedes:
        edits.check_same_scope(old, draft)
    catalog = store.catalog
    near = [
        entry
        for branch in dict.fromkeys([draft.branch, layout.GLOBAL])
        for entry in catalog.sharing_words(branch, text)
    ]
    relations = {entry: _relation(text, entry.text) for entry in near}
    named = {old.id for old in supersedes}
    same = next((entry for entry in near if relations[entry] == "same" and entry.id not in named), None)
    if same and (not supersedes or same.branch != draft.branch):
        return Saved(same, is_new=False)  # repeating what it was given is no evidence
    if not same:
        _refuse_if_rejected(draft, text)
    source = edits.anchored(_source(text, project, files), text, project)
    memory = (same and draft.memory(same.id)) or Memory(
        source.id, kind or edits.likely_kind(text), text, "agent", AGENT_CONFIDENCE, sources=[source]
    )
    reversed_ids = {
        entry.id for entry in near if relations[entry] == "reverses" and entry.branch == draft.branch
    }
    rivals = [
        rival for name in sorted(named | reversed_ids) if (rival := draft.memory(name)) and not rival.undone
    ]
    disputed = [rival.id for rival in rivals if rival.is_users]
    superseded = [rival.id for rival in rivals if not rival.is_users]
    earlier = [name for rival in rivals if not rival.is_users for name in rival.supersedes]
    memory.disputes = sorted({*memory.disputes, *disputed})
    memory.supersedes = sorted({*memory.supersedes, *superseded, *earlier} - {memory.id})
    entry = edits.commit_memory(draft, memory, f"Agent remembers {memory.kind}", "agent")
    return Saved(entry, not same, superseded, disputed)


def forget(store: Store, entry: Entry) -> Entry:
    if entry.pinned:
        raise GitmemError(f"The user pinned {entry.id[:8]}. Ask them to run `gitmem forget {entry.id[:8]}`.")
    return edits.forget(store, entry, "Agent forgets", "agent")


def set_next_step(store: Store, project: Project, text: str) -> Entry | None:
    """It replaces the agent's earlier step, and with no text only closes that. The user's stays."""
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


def _relation(new: str, old: str) -> str:
    return "same" if words(new) == words(old) else extract.relate(new, old)


def _refuse_if_rejected(draft: Draft, text: str) -> None:
    """An old chat may still hold what the user has since undone."""
    for branch in {draft.branch, layout.GLOBAL}:
        for entry in draft.store.catalog.sharing_words(branch, text, undone=_REJECTED):
            if _relation(text, entry.text) == "same":
                raise GitmemError(
                    "That was removed from memory earlier, so it was not saved. Only the user can bring it back."
                )
