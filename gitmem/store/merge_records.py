"""Three-way merging of one memory or note, field by field.

A field that one side changed takes that side's value. Where both changed it, a `Tie` decides by content and never by
a clock, so that every machine decides alike. Sync uses this to merge two machines' work, and revert to merge a
commit's reverse with what came after.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar

from gitmem.model import Memory, Note, Source, Turn, Undone, digest
from gitmem.store import layout
from gitmem.store.status import settle

T = TypeVar("T", Memory, Note, Source, Turn)
Tie = Callable[[Any, Any], Any]  # chooses between our value and theirs
_AUTHORITY = ("rules", "import", "agent", "model", "user")  # who wrote a memory, least trusted first
# The fields that merge as sets.
_SETS = ("supersedes", "disputes", "settles", "restates", "closed_steps", "kept_out", "paths")


def fuller(one: Any, other: Any) -> Any:
    """Break a tie for the greater number or the longer value, whichever side has it."""
    if isinstance(one, float) and isinstance(other, float):
        return max(one, other)
    return max(one, other, key=lambda value: (len(repr(value)), repr(value)))


def keep_ours(ours: Any, theirs: Any) -> Any:
    """Break a tie for our side."""
    return ours


def pick(base: Any, ours: Any, theirs: Any, tie: Tie = fuller) -> Any:
    """Merge one value: the side that changed it wins, and `tie` decides if both did."""
    if theirs in (ours, base):
        return ours
    return theirs if ours == base else tie(ours, theirs)


def merge_sets(base: Iterable[str], ours: Iterable[str], theirs: Iterable[str]) -> list[str]:
    """Merge a set: what either side added is in, and what either side removed is out."""
    ours, theirs = set(ours), set(theirs)
    return sorted((ours & theirs) | (ours | theirs).difference(base))


def merge_memory(base: Memory | None, ours: Memory, theirs: Memory, tie: Tie = fuller) -> Memory:
    """Merge two versions of a memory. With no `base`, both sides made it independently."""
    base = base or Memory(ours.id, ours.kind, "", by="", confidence=-1.0)
    merged = _merge_fields(base, ours, theirs, tie)
    merged.path = pick(base.path, ours.path, theirs.path, min)
    if base.undone not in (ours.undone, theirs.undone):
        merged.undone = _more_final(ours.undone, theirs.undone)
    keyed = [{source.id: source for source in memory.sources} for memory in (base, ours, theirs)]
    sources = _merge_keyed(keyed[0], keyed[1], keyed[2], _blank_source, tie)
    merged.sources = sorted(sources, key=lambda source: (source.id != ours.id, source.said, source.id))
    settle(merged)
    return merged


def merge_rival_memories(
    base: Memory | None, ours: Memory, theirs: Memory, judged: Sequence[Memory] = ()
) -> list[Memory]:
    """Merge as `merge_memory` does, but keep both wordings if both sides reworded the statement.

    The first memory returned keeps the id. Its wording is chosen in this order:

    1. One that the user edited.
    2. One in `judged`, which other memories supersede or dispute, since that is what they mean by the id.
    3. The one with the more trusted writer.
    4. The one that sorts last.

    If the other wording is the user's too, it follows as a new memory that disputes the first.
    """
    merged = merge_memory(base, ours, theirs)
    if ours.text == theirs.text or (base and base.text in (ours.text, theirs.text)):
        return [merged]
    loser, winner = sorted(
        (ours, theirs), key=lambda memory: (memory.edited, memory in judged, _authority(memory), memory.text)
    )
    merged.text, merged.by, merged.kind, merged.edited = winner.text, winner.by, winner.kind, winner.edited
    if merged.undone or not (loser.edited or (loser.by == "user" and (base or not winner.edited))):
        return [merged]  # forgetting wins, and a distiller's wording is no rival
    rival = replace(
        loser,
        id=digest(ours.id, loser.text),
        disputes=[ours.id],
        supersedes=merged.supersedes,
        sources=merged.sources or [Source(ours.id)],
    )
    rival.path = layout.new_path(rival)
    return [merged, rival]


def merge_note(base: Note | None, ours: Note, theirs: Note, tie: Tie = fuller) -> Note:
    """Merge two versions of a note. Ties in its heading go to the side that saw more of the chat."""
    base = base or Note(ours.chat)
    further = max(ours, theirs, key=lambda note: (len(note.turns), note.next_step, note.summary))
    ahead: Tie = lambda one, other: one if further is ours else other  # noqa: E731
    merged = _merge_fields(base, ours, theirs, ahead if tie is fuller else tie)
    merged.path = pick(base.path, ours.path, theirs.path, min)
    keyed = [{turn.key: turn for turn in note.turns} for note in (base, ours, theirs)]
    merged.turns = _merge_keyed(keyed[0], keyed[1], keyed[2], _blank_turn, tie)
    # Only if each side has turns that the other lacks must their times give the order.
    if len(merged.turns) > len(further.turns):
        merged.turns.sort(key=lambda turn: turn.said)
    else:
        order = {turn.key: at for at, turn in enumerate(further.turns)}
        merged.turns.sort(key=lambda turn: order.get(turn.key, len(order)))
    merged.turns = [emptied(turn) if turn.hidden == Undone.DELETED else turn for turn in merged.turns]
    if merged.turns and all(turn.hidden == Undone.DELETED for turn in merged.turns):
        merged.title = merged.summary = merged.next_step = ""
    if digest(merged.next_step) in merged.closed_steps:
        merged.next_step = ""
    return merged


def emptied(turn: Turn) -> Turn:
    """Return what is left of a deleted turn: no words, but enough to recognise it in a transcript."""
    return replace(turn, prompt="", steps=[], hidden=Undone.DELETED, code=[])


def _more_final(one: Undone, other: Undone) -> Undone:
    """Return the reason that is harder to take back. `Undone` lists them in that order."""
    return max(one, other, key=list(Undone).index)


def _authority(memory: Memory) -> int:
    return _AUTHORITY.index(memory.by) if memory.by in _AUTHORITY else 0


def _blank_source(key: str) -> Source:
    return Source(key, speaker="")


def _blank_turn(key: str) -> Turn:
    return Turn(key, "")


def _merge_keyed(
    base: dict[str, T], ours: dict[str, T], theirs: dict[str, T], blank: Callable[[str], T], tie: Tie
) -> list[T]:
    """Merge sources or turns by union. Nothing is ever removed from these lists, only marked as undone."""
    return [
        _merge_fields(base.get(key) or blank(key), ours[key], theirs[key], tie)
        if key in ours and key in theirs
        else item
        for key, item in (ours | theirs).items()
    ]


def _merge_fields(base: T, ours: T, theirs: T, tie: Tie) -> T:
    merged = replace(ours)
    if ours == theirs:
        return merged
    for name in (field.name for field in fields(ours) if field.name not in ("sources", "turns")):
        was, mine, yours = (getattr(side, name) for side in (base, ours, theirs))
        if name in _SETS:
            value: Any = merge_sets(was, mine, yours)
        elif name == "extra":
            picked = {key: pick(was.get(key), mine.get(key), yours.get(key), tie) for key in mine | yours}
            value = {key: value for key, value in picked.items() if value is not None}
        else:
            final = name in ("undone", "hidden") and tie is not keep_ours
            value = pick(was, mine, yours, _more_final if final else tie)
        setattr(merged, name, value)
    return merged
