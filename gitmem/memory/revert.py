"""Undoes commits and chats, always by a new commit that can itself be undone. Callers hold `App.changing`."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import takewhile
from typing import NamedTuple

from gitmem.distill import closing_lines, team
from gitmem.distill.summary import summarize
from gitmem.errors import GitmemError
from gitmem.memory import differences
from gitmem.memory.blame import touching
from gitmem.memory.history import Logged
from gitmem.model import Memory, Note, Turn, Undone, digest, stamp
from gitmem.project.projects import Project
from gitmem.store import layout, records
from gitmem.store.merge_by_hand import deleted
from gitmem.store.merge_records import keep_ours, merge_memory, merge_note
from gitmem.store.repo import Commit
from gitmem.store.status import undone_by_user
from gitmem.store.store import Draft, Store
from gitmem.text import shorten

_SAME_OPERATION = timedelta(seconds=5)  # the two commits of one operation are no further apart
_OF_A_BATCH = re.compile(r'(?:Revert "|Reapply ")?Tidy batch b[0-9a-f]{7}\b')
_OF_A_REVERT = re.compile(r'(Revert|Reapply)( chat)? "(.*)"')


class Planned(NamedTuple):
    """A commit that is yet to be made. Each must be made, or dropped, before the next one is asked for."""

    draft: Draft
    subject: str
    action: str = "revert"
    chat: str = ""


def revert_commit(store: Store, logged: Logged) -> list[Logged]:
    """Undo one commit. Returns the new ones: none when there is nothing left of it to undo."""
    return _commit(store, plan_commit(store, logged))


def plan_commit(store: Store, logged: Logged) -> Iterator[Planned]:
    """Draft the commits that undo one."""
    if logged.commit.action == "purge":
        raise GitmemError("A purge cannot be undone. To store something again, use `gitmem remember`.")
    if logged.commit.action == "move" and (ends := _ends_of_move(store, logged)):
        yield from _move_back(store, *ends, _subject_of_reverse(logged.commit.subject))
        return
    chat = logged.commit.trailers.get("Chat", "") if logged.commit.action == "revert" else ""
    for half in [*_other_half(store, logged), logged]:
        draft, subject = Draft(store, half.branch), _subject_of_reverse(half.commit.subject)
        _reverse(draft, half.commit.parent, half.commit.id)
        yield from _reverse_where_moved(draft, half.commit.parent, half.commit.id, subject)
        yield Planned(draft, subject, chat=chat)


def effects(plan: Iterable[Planned]) -> list[differences.Difference]:
    """Tell what a plan would change, and commit none of it."""
    return list(dict.fromkeys(found for step in plan for found in differences.of_draft(step.draft)))


def _commit(store: Store, plan: Iterable[Planned]) -> list[Logged]:
    return [
        Logged(draft.branch, store.repo.commit(commit))
        for draft, subject, action, chat in plan
        if (commit := draft.commit(subject, action, chat=chat))
    ]


def _subject_of_reverse(subject: str) -> str:
    """Name the commit that undoes one with this subject. However often that is repeated, the names do not nest."""
    reverts, what = True, ""
    while wrapped := _OF_A_REVERT.fullmatch(subject):
        reverts, what, subject = reverts != (wrapped[1] == "Revert"), wrapped[2] or "", wrapped[3]
    return f'{"Revert" if reverts else "Reapply"}{what} "{shorten(subject, 90)}"'


def _other_half(store: Store, logged: Logged) -> list[Logged]:
    """Find the commit that the same operation made on another branch, so that both are undone together.

    Reverting a chat or a moved memory commits both to a project and to global memory, and so may a batch of tidy.
    The subject of that names the batch.
    """
    commit, repo = logged.commit, store.repo
    chat = commit.trailers.get("Chat")
    is_batch = _OF_A_BATCH.match(commit.subject) is not None
    is_revert = commit.action in ("revert", "agent") and (chat or commit.subject.endswith('"'))
    if not (is_batch or is_revert):
        return []
    made_at = datetime.fromisoformat(commit.time)
    since, until = stamp(made_at - _SAME_OPERATION), stamp(made_at + _SAME_OPERATION)
    return [
        Logged(branch, other)
        for branch, head in repo.heads().items()
        if (branch == layout.GLOBAL) != (logged.branch == layout.GLOBAL)
        for other in takewhile(lambda other: other.time >= since, repo.history(head))
        if other.time <= until
        and (_operation(other), other.trailers.get("Chat")) == (_operation(commit), chat)
        and (chat or is_batch or not _keys(store, commit).isdisjoint(_keys(store, other)))
    ]


def _operation(commit: Commit) -> str:
    """Return what the halves of one operation have in common: the subject, less the name of a chat."""
    wrapped = _OF_A_REVERT.fullmatch(commit.subject)
    return wrapped[1] if wrapped and wrapped[2] else commit.subject


def _keys(store: Store, commit: Commit) -> set[layout.Key]:
    return set(records.changes(store.repo, commit.parent, commit.id))


def _reverse_where_moved(origin: Draft, old: str | None, new: str, subject: str) -> Iterator[Planned]:
    """Undo the commit in each memory that has since gone to another scope, and left only a marker here."""
    store = origin.store
    for marker in origin.memories:
        if marker.undone != Undone.MOVED or not (branch := _moved_to(store, marker)):
            continue
        draft = Draft(store, branch)
        _reverse(draft, old, new, only=("memory", marker.id))
        yield Planned(draft, subject)
        if any(copy.undone == Undone.REVERTED for copy in draft.memories):
            marker.supersedes = []  # what it replaced holds again


def _moved_to(store: Store, marker: Memory) -> str | None:
    """Return the branch that has a moved memory now, however often it moved."""
    branches = {digest(branch): branch for branch in store.repo.heads()}
    while branch := branches.pop(marker.moved_to, None):
        if not (copy := store.catalog.memory(branch, marker.id)):
            break
        if copy.undone != Undone.MOVED:
            return branch
        marker = copy
    return None


def revert_to(store: Store, branch: str, commit: str | None, named: str) -> str | None:
    """Undo all that came after a commit. `named` is how the user named it."""
    draft = Draft(store, branch)
    _reverse(draft, commit, store.repo.head(branch))
    return draft.commit(f"Revert to how things stood at {named}", "revert")


def revert_chat(
    store: Store, project: Project, chat: str, turn: str = "", action: str = "revert"
) -> list[Logged]:
    """Undo all that a chat, or one turn of it, taught here and in global memory. What another chat also said stays."""
    return _commit(store, plan_chat(store, project, chat, turn, action))


def plan_chat(
    store: Store, project: Project, chat: str, turn: str = "", action: str = "revert"
) -> Iterator[Planned]:
    """Draft the commits of `revert_chat`."""
    note = store.catalog.note(project.branch, chat)
    turns = [each for each in note.turns if turn in ("", each.key)] if note else []
    saved = {step.detail for each in turns for step in each.steps if step.kind == "call"}
    lines = {(chat, "line", each.said) for each in turns if closing_lines.in_turn(each)}
    name = shorten(note.title if note and note.visible_turns and note.title else chat, 80)
    elsewhere = _projects_taught(store, chat) - {project.branch}
    for branch in (*sorted(elsewhere), layout.GLOBAL, project.branch):
        draft = Draft(store, branch)
        cited = {passage.memory for passage in store.catalog.passages(branch, chat)}
        for memory in filter(None, map(draft.memory, cited | saved)):
            for source in memory.sources:
                # A tool call names no chat, so what the agent saved is known by the id in the note.
                said_here = (source.chat == chat and turn in ("", source.turn)) or source.id in saved
                # A closing line has the time of its own turn, and may cite an earlier one.
                said_here = said_here or (source.chat, source.found_by, source.said) in lines
                if said_here and not source.undone.keeps_out:
                    source.undone = Undone.REVERTED
            draft.put(memory)
        if note and branch == project.branch:
            draft.put(_hidden(note, turns))
            team.undo_mutes(draft, chat, turns)
        # Only the project's own branch may have the chat's words.
        named = name if branch == project.branch and not turn else shorten(chat, 40)
        yield Planned(
            draft, f"Revert a turn of chat {named}" if turn else f'Revert chat "{named}"', action, chat
        )


def commit_that_hid(store: Store, project: Project, chat: str) -> Logged | None:
    """Find the latest commit that hid turns of a chat which are still hidden. Reverting it restores them."""
    repo = store.repo
    key: layout.Key = ("note", layout.note_key(chat))

    def reverted(files: dict[str, str]) -> set[str]:
        note = records.read(repo, files)
        return (
            {turn.key for turn in note.turns if turn.hidden == Undone.REVERTED}
            if isinstance(note, Note)
            else set()
        )

    files = store.catalog.files(project.branch, key)
    hidden = reverted(files)
    for commit in touching(repo, repo.head(project.branch), list(files)) if hidden else ():
        change = commit.action in ("revert", "reset", "agent") and records.changes(
            repo, commit.parent, commit.id
        ).get(key)
        if change and hidden & reverted(change.after) - reverted(change.before):
            return Logged(project.branch, commit)
    return None


def _projects_taught(store: Store, chat: str) -> set[str]:
    """Return the branches that the chat's memories were moved to from global memory."""
    moved = (
        each.memory for each in store.catalog.passages(layout.GLOBAL, chat) if each.undone == Undone.MOVED
    )
    markers = filter(None, (store.catalog.memory(layout.GLOBAL, name) for name in moved))
    return {branch for marker in markers if (branch := _moved_to(store, marker))}


def reset(store: Store, project: Project) -> str | None:
    """Forget every memory of a project and hide every turn, in one commit."""
    draft = Draft(store, project.branch)
    for change in records.changes(store.repo, None, store.repo.head(project.branch)).values():
        record = records.read(store.repo, change.after)
        if isinstance(record, Note):
            draft.put(_hidden(record, record.turns))
        elif record and not record.undone.keeps_out:
            draft.put(undone_by_user(record, Undone.FORGOTTEN))
    return draft.commit(f"Forget everything about {project.name}", "reset")


def _ends_of_move(store: Store, logged: Logged) -> tuple[str, str, str] | None:
    """Return the memory that a commit moved, the branch that it left and the one that it went to."""
    for (_, memory_id), change in records.changes(store.repo, logged.commit.parent, logged.commit.id).items():
        left = any(path != layout.live_path(path) for path in change.after)
        for other in filter(layout.is_memory_branch, store.repo.heads()):
            origin, target = (logged.branch, other) if left else (other, logged.branch)
            marker = store.catalog.memory(origin, memory_id)
            if marker and marker.undone == Undone.MOVED and marker.moved_to == digest(target):
                return memory_id, origin, target
    return None


def _move_back(store: Store, memory_id: str, origin: str, target: str, subject: str) -> Iterator[Planned]:
    """Return a moved memory, with any edits made since. It arrives before it leaves, so a crash loses nothing."""
    marker, copy = (store.catalog.memory(branch, memory_id) for branch in (origin, target))
    if not marker or not copy or copy.undone:
        return
    marker.moved_to = ""
    back = replace(
        marker, undone=Undone.NO, text=copy.text, kind=copy.kind, edited=copy.edited, pinned=copy.pinned
    )
    left = replace(copy, undone=Undone.MOVED, moved_to=digest(origin))
    for branch, memory in ((origin, back), (target, left)):
        draft = Draft(store, branch)
        draft.put(memory)
        yield Planned(draft, subject, "move")


def _hidden(note: Note, turns: list[Turn]) -> Note:
    for turn in turns:
        turn.hidden = turn.hidden or Undone.REVERTED
    summarize(note)
    return note


def _reverse(draft: Draft, old: str | None, new: str | None, only: layout.Key | None = None) -> None:
    """Merge the way back from `new` to `old` into the head. Where later work changed the same field, it stays."""
    repo = draft.store.repo
    for path, was, _ in () if only else repo.diff(old, new):
        if path.startswith(layout.TEAM_CHOICES):
            draft.put_file(path, repo.blob(was) if was else None)
    for key, change in records.changes(repo, old, new).items():
        if only not in (None, key):
            continue
        before = records.read(repo, change.before, old)
        after = records.read(repo, change.after, new) or (before and deleted(before))
        current = records.read(repo, draft.store.catalog.files(draft.branch, key)) or after
        if isinstance(after, Memory) and isinstance(current, Memory) and isinstance(before, Memory | None):
            draft.put(merge_memory(after, current, _memory_as_before(before, after), keep_ours))
        elif isinstance(after, Note) and isinstance(current, Note) and isinstance(before, Note | None):
            merged = merge_note(after, current, _note_as_before(before, after), keep_ours)
            if [turn.hidden for turn in merged.turns] != [turn.hidden for turn in current.turns]:
                summarize(merged)
            draft.put(merged)


def _memory_as_before(before: Memory | None, after: Memory) -> Memory:
    """Return the memory as it was before a commit.

    What did not exist then is marked as reverted and not removed, so that no distill or merge brings it back.
    """
    before = before or replace(after, sources=[], undone=after.undone or Undone.REVERTED)
    known = {source.id for source in before.sources}
    added = [replace(source, undone=Undone.REVERTED) for source in after.sources if source.id not in known]
    return replace(before, sources=[*before.sources, *added])


def _note_as_before(before: Note | None, after: Note) -> Note:
    """Return the note as it was before a commit. Turns that did not exist then are hidden, not removed."""
    earlier = {turn.key: turn for turn in before.turns} if before else {}
    turns = []
    for turn in after.turns:
        was = earlier.get(turn.key)
        if was and turn.hidden == Undone.DELETED:
            turns.append(was)
        else:
            turns.append(replace(turn, hidden=was.hidden if was else turn.hidden or Undone.REVERTED))
    return replace(before or after, turns=turns, kept_out=after.kept_out)
