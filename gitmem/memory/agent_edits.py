"""The agent's changes to memory over MCP. The gate judges each by the chat that is under way.

A tool call names no chat, so the project's latest are tried. When the turn ends, `distill.written` judges again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from gitmem.distill import team, written
from gitmem.distill.changes import Changes, was_mistake
from gitmem.distill.closing_lines import Label
from gitmem.distill.gate import BACK, Gate, Verdict, judge_alone
from gitmem.errors import GitmemError
from gitmem.memory import edits, next_steps
from gitmem.model import AGENT_CONFIDENCE, MAX_STATEMENT, Kind, Memory, Note, Source, Turn, Undone, stamp
from gitmem.project.projects import Project
from gitmem.store import layout
from gitmem.store.catalog import Entry
from gitmem.store.store import Draft, Store
from gitmem.team import choices

_MOST_CHATS = 5
# How long a turn may run and still be the caller's, and how long after its start one that has ended.
_WHILE_OPEN, _ONCE_ENDED = timedelta(hours=3), timedelta(minutes=10)


@dataclass
class Saved:
    """The result of `remember`, with the ids of the memories that it superseded or put in doubt."""

    entry: Entry
    is_new: bool = True
    superseded: list[str] = field(default_factory=list)
    disputed: list[str] = field(default_factory=list)


class _Chat(NamedTuple):
    """A chat that a tool call may have come from, with its last turn."""

    note: Note
    turn: Turn
    gate: Gate

    @property
    def is_under_way(self) -> bool:
        return not self.turn.ended


def remember(
    store: Store,
    project: Project | None,
    text: str,
    kind: Kind | None,
    supersedes: list[Entry],
    files: list[str],
    everywhere: bool = False,
) -> Saved:
    """Add what the agent wrote. It goes to global memory if the user said so, or if there is no project."""
    text = edits.statement(store, text, limit=2 * MAX_STATEMENT)
    chat, verdict = _judge(store, project, text, written.LABELS.get(kind or "", ""), everywhere)
    if project is None and verdict.trusted:
        verdict = verdict.doubted("only the user's words make a memory global, and no chat shows them")
    owner = None if everywhere and verdict.everywhere else project
    here, shared = Changes(edits.draft_for(store, project)), Changes(Draft(store, layout.GLOBAL))
    changes = here if owner is project else shared
    for entry in [] if everywhere and chat else supersedes:
        edits.check_same_scope(entry, changes.draft)
    new = written.memory_of(text, verdict, _source(text, owner, files if owner else [], chat, verdict))
    named = {old.id for old in supersedes}
    theirs = (
        owner
        and not named
        and team.repeated(store.catalog, owner.team_branch, text, verdict.speaker == "user")
    )
    if owner and theirs:
        return Saved(store.catalog.with_id(owner.team_branch, theirs)[0], is_new=False)
    for scope in (changes, shared):
        known = scope.repeated_by(new, ignored=named)
        is_better = known and verdict.trusted and (written.gives_way(known, new) or new.is_users)
        if known and not (scope is changes and (supersedes or is_better)):
            return Saved(store.catalog.with_id(scope.draft.branch, known.id)[0], is_new=False)
    said = _users_time(chat, verdict)
    if not changes.repeated_by(new) and any(scope.has_ended(text, said) for scope in (here, shared)):
        raise GitmemError(
            "That was removed from memory earlier, so it was not saved. Only the user can bring it back."
        )
    edits.anchored(new.sources[0], text, owner)
    olds = [
        old for entry in supersedes if entry.holds and (old := store.catalog.memory(entry.branch, entry.id))
    ]
    allowed = [
        old
        for old in olds
        if verdict.trusted and not old.pinned and changes.draft.memory(old.id)
        if (chat.gate.ends(old, chat.turn.key, chat.note.chat, text).trusted if chat else False)
        or not old.is_users
    ]
    memory = written.save(changes, new, allowed)
    for old in (old for old in olds if old not in allowed):
        if chat:
            here.doubt(old, "", chat.note, chat.turn)
        else:
            memory.disputes = sorted({*memory.disputes, old.id})
            here.disputed.append(old)
    entry = edits.commit_memory(changes.draft, memory, f"Agent remembers {memory.kind}", "agent")
    if changes is not here:
        here.draft.commit("Agent doubts a memory", "agent")
    disputed = sorted({old.id for old in here.disputed + changes.disputed})
    return Saved(entry, memory is new, sorted(old.id for old in changes.retired), disputed)


def forget(store: Store, entry: Entry, project: Project | None = None) -> Entry:
    """Forget a memory. One that is pinned, or that the user of the chat has not taken back, is put in doubt."""
    chats = [chat for chat in _chats(store, project) if chat.is_under_way]
    old = store.catalog.memory(entry.branch, entry.id)
    verdicts = [(c, c.gate.ends(old, c.turn.key, c.note.chat)) for c in chats if old and entry.holds]
    chat, verdict = max(verdicts, key=lambda judged: judged[1].confidence, default=(None, None))
    if project and entry.scope == "team":
        if verdict and not verdict.trusted:
            raise GitmemError(
                f"The user did not ask for that. `gitmem forget {entry.id[:8]}` mutes it for them."
            )
        choices.mute(store, project, entry)
        return entry
    if not entry.pinned and (verdict is None or verdict.trusted):
        revives = bool(old and chat and was_mistake(old, chat.note, chat.turn))
        return edits.forget(store, entry, "Agent forgets", "agent", revives)
    if project and old and chat and verdict:
        changes = Changes(project.draft(store))
        changes.doubt(old, verdict.quote, chat.note, chat.turn)
        changes.draft.commit(f"Agent doubts {entry.id[:8]}", "agent")
    why = f"The user pinned {entry.id[:8]}" if entry.pinned else "The user did not ask for that"
    done = ", so it was only put in doubt" if chat else ""
    raise GitmemError(f"{why}{done}. Ask them to run `gitmem forget {entry.id[:8]}`.")


def check_asked_to_forget(store: Store, project: Project) -> None:
    """Refuse to forget a turn or a whole chat if the user of the chat under way has asked for no such thing."""
    chats = [chat for chat in _chats(store, project) if chat.is_under_way]
    if chats and not any(chat.gate.takes_back(chat.turn.key) for chat in chats):
        raise GitmemError(
            "The user did not ask for that, so nothing was forgotten. `gitmem revert --chat` does it."
        )


def set_next_step(store: Store, project: Project, text: str) -> Entry | None:
    """Replace the agent's earlier step or, with no text, only close it. The user's step stays.

    A step that the gate refuses is kept as an unsure memory, and the earlier one stays.
    """
    draft = project.draft(store)
    here = next_steps.steps_pinned_on(store, project, project.checkout.branch() if project.checkout else "")
    earlier = [entry for entry in here if entry.by == "agent"]
    if not text.strip():
        for memory in filter(None, (draft.memory(entry.id) for entry in earlier)):
            draft.put(replace(memory, undone=Undone.FORGOTTEN))
        draft.commit("Agent finishes its next step", "agent")
        return None
    text = edits.statement(store, text, limit=2 * MAX_STATEMENT)
    if same := next((entry for entry in earlier if entry.text == text), None):
        return same
    chat, verdict = _judge(store, project, text, "next", everywhere=False)
    source = _source(text, project, [], chat, verdict)
    if verdict.trusted:
        memory = Memory(source.id, "next", text, "agent", AGENT_CONFIDENCE, sources=[source])
        memory.supersedes = sorted(entry.id for entry in earlier)
    else:
        memory = written.memory_of(written.REFUSED_STEP + text, verdict, source)
    return edits.commit_memory(draft, memory, "Agent's next step", "agent")


def _judge(
    store: Store, project: Project | None, text: str, label: Label, everywhere: bool
) -> tuple[_Chat | None, Verdict]:
    """Judge a text by the chat that it most likely came from, which is one that supports it or that planted it."""
    chats = _chats(store, project)
    under_way = [chat for chat in chats if chat.is_under_way]
    judged = [(chat, chat.gate.judge(text, chat.turn.key, label, everywhere)) for chat in under_way or chats]
    if telling := [pair for pair in judged if pair[1].speaker == "user" or pair[1].is_refused]:
        return max(telling, key=lambda pair: pair[1].confidence)
    best = max(judged, key=lambda pair: pair[1].confidence, default=None)
    return best if best and (under_way or best[1].quote) else (None, judge_alone(text, label))


def _chats(store: Store, project: Project | None) -> list[_Chat]:
    """Return the project's chats whose last turn hooks have just reported."""
    if project is None:
        return []
    headings = store.catalog.chats(project.branch, _MOST_CHATS)
    notes = (store.catalog.note(project.branch, heading.chat, BACK + 1) for heading in headings)
    last = [(note, note.turns[-1]) for note in notes if note and note.turns]
    return [
        _Chat(note, turn, written.gate_for(store.catalog, project.branch, note.visible_turns))
        for note, turn in last
        if turn.events and not turn.hidden
        if turn.said >= stamp(datetime.now(UTC) - (_ONCE_ENDED if turn.ended else _WHILE_OPEN))
    ]


def _source(
    text: str, project: Project | None, files: Sequence[str], chat: _Chat | None, verdict: Verdict
) -> Source:
    source = replace(edits.spoken_now(text, project, files), speaker="agent", found_by="tool")
    return replace(source, chat=chat.note.chat, turn=verdict.turn, host=chat.note.host) if chat else source


def _users_time(chat: _Chat | None, verdict: Verdict) -> str:
    """Return when the user said the words behind a verdict, or nothing if they are not the user's."""
    turns = chat.note.turns if chat and verdict.speaker == "user" else []
    return next((turn.said for turn in turns if turn.key == verdict.turn), "")
