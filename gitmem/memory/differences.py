"""Describes what changed between two commits as memories and chats that were added, changed or retired."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from gitmem.model import DROPS, TAKES_BACK, Memory, Note
from gitmem.store import layout, records
from gitmem.store.status import links_of
from gitmem.store.store import Draft, Store
from gitmem.text import count, one_line


@dataclass(frozen=True)
class Difference:
    """One change to a memory, a chat or a next step."""

    change: str  # added, restored, changed or retired
    id: str
    kind: str  # a memory's kind, or `chat`
    text: str
    before: str = ""  # its earlier text, where that changed
    detail: str = ""


def between(
    store: Store, branch: str, old: str | None, new: str | None, only: Sequence[str] = ()
) -> list[Difference]:
    """List the differences between two commits of a branch: in all files, or in `only` these."""
    repo, wanted = store.repo, {layout.key_of(path) for path in only}
    changes = (each for key, each in records.changes(repo, old, new).items() if not wanted or key in wanted)
    pairs = ((records.read(repo, change.before), records.read(repo, change.after)) for change in changes)
    return _of_pairs(store, branch, pairs)


def of_draft(draft: Draft) -> list[Difference]:
    """List the differences that committing a draft would make."""
    catalog, branch = draft.store.catalog, draft.branch
    pairs = (
        (catalog.memory(branch, new.id) if isinstance(new, Memory) else catalog.note(branch, new.chat), new)
        for new in draft.drafted
    )
    return _of_pairs(draft.store, branch, pairs)


def _of_pairs(
    store: Store, branch: str, pairs: Iterable[tuple[records.Record | None, records.Record | None]]
) -> list[Difference]:
    found: list[Difference] = []
    linked: list[Difference] = []
    for before, after in pairs:
        if isinstance(before, Memory | None) and isinstance(after, Memory | None):
            found += [_redacted(store, branch, each) for each in _of_memory(before, after)]
            linked += [
                _redacted(store, branch, each) for each in _of_superseded(store, branch, before, after)
            ]
        elif isinstance(before, Note | None) and isinstance(after, Note | None):
            found += _of_note(before, after)
    # A memory that loses one successor may gain another, or be undone itself, and then has not been restored.
    ended = {each.id for each in found + linked if each.change == "retired"}
    freed = {each.id for each in linked if each.change == "restored"}
    found += [each for each in linked if not (each.id in ended and each.id in freed)]
    order = ("added", "restored", "changed", "retired")
    return sorted(
        dict.fromkeys(found), key=lambda d: (d.kind in ("chat", "next"), order.index(d.change), d.text)
    )


def _difference(change: str, memory: Memory, detail: str = "", before: str = "") -> Difference:
    return Difference(change, memory.id, memory.kind, one_line(memory.text), one_line(before), detail)


def _redacted(store: Store, branch: str, found: Difference) -> Difference:
    """Redact the texts, since a file written by hand has not been through capture."""
    text, before = (store.catalog.redacted(branch, found.id, text) for text in (found.text, found.before))
    return replace(found, text=text, before=before)


def _of_memory(before: Memory | None, after: Memory | None) -> list[Difference]:
    if after is None or after.undone:
        return (
            [_difference("retired", before, after.undone if after else "deleted")]
            if before and not before.undone
            else []
        )
    if before is None or before.undone:
        doubted = ", ".join(name[:8] for name in after.disputes)
        return [_difference("restored" if before else "added", after, doubted and f"disputes {doubted}")]
    details = [
        f"was a {before.kind}" if before.kind != after.kind else "",
        ("pinned" if after.pinned else "unpinned") if before.pinned != after.pinned else "",
        f"until {after.until or 'further notice'}" if before.until != after.until else "",
        "doubt settled" if set(after.settles) - set(before.settles) else "",
        "reviewed" if after.reviewed and not before.reviewed else "",
        f"confidence {before.confidence:g} to {after.confidence:g}"
        if before.confidence != after.confidence
        else "",
    ]
    if len(before.standing_sources) != len(after.standing_sources):
        details.append(f"now said {count(len(after.standing_sources), 'time')}")
    reworded = before.text if before.text != after.text else ""
    return (
        [_difference("changed", after, ", ".join(filter(None, details)), reworded)]
        if reworded or any(details)
        else []
    )


def _of_superseded(
    store: Store, branch: str, before: Memory | None, after: Memory | None
) -> list[Difference]:
    """List the other memories that were retired or restored because this one's `supersedes` changed."""
    was, now = (
        {link.target for link in links_of(side) if link.type == "supersedes"} if side else set()
        for side in (before, after)
    )
    others = [other for target in sorted(was ^ now) if (other := store.catalog.memory(branch, target))]
    indirect = {older for other in others for older in other.supersedes}
    holder, found = after or before, []
    for other in (other for other in others if other.id not in indirect):
        assert holder
        how = "forgotten" if holder.evidence in (DROPS, TAKES_BACK) else f"superseded by {holder.id[:8]}"
        found.append(
            _difference("retired", other, how) if other.id in now else _difference("restored", other)
        )
        if holder.evidence == TAKES_BACK:  # what the other had replaced goes the opposite way
            opposite = _of_superseded(store, branch, *((other, None) if other.id in now else (None, other)))
            found += [each for each in opposite if each.id not in other.restates]
    return found


def _of_note(before: Note | None, after: Note | None) -> list[Difference]:
    note = after or before
    assert note
    before, after = before or Note(note.chat), after or Note(note.chat)
    found = []
    if more := len(after.visible_turns) - len(before.visible_turns):
        whole = not before.visible_turns or not after.visible_turns
        change, detail = ("added", "") if more > 0 else ("retired", " hidden")
        change, detail = (change, detail) if whole else ("changed", detail or " more")
        title = (after.title if after.visible_turns else before.title) or after.title
        found.append(Difference(change, note.chat, "chat", title, detail=count(abs(more), "turn") + detail))
    if before.next_step != after.next_step:
        change = "retired" if not after.next_step else "changed" if before.next_step else "added"
        earlier = before.next_step if after.next_step else ""
        found.append(Difference(change, note.chat, "next", after.next_step or before.next_step, earlier))
    return found
