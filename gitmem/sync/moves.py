"""Applying an edit or a forgetting to a memory that another machine had meanwhile moved to another branch.

A merge that finds such a change leaves a request under .late/ on the branch that the memory left.
"""

from contextlib import suppress
from dataclasses import replace

from gitmem.errors import FormatError
from gitmem.model import Memory, Undone
from gitmem.store import layout, memory_file
from gitmem.store.merge_records import merge_rival_memories
from gitmem.store.status import undone_by_user
from gitmem.store.store import Draft, Store


def follow_moves(store: Store, branches: list[str]) -> None:
    """Carry out each request whose memory is on one of `branches`. The caller holds the store's lock.

    A request stays until then, since this machine may not have the branch that the memory went to.
    """
    for origin in branches:
        for name in store.repo.blobs_in(store.repo.head(origin), layout.LATE.rstrip("/")):
            path = layout.LATE + name
            with suppress(FormatError):
                content = store.repo.read(store.repo.head(origin), path) or b""
                request = memory_file.parse(path, name[:12], content)
                if sum(_apply(Draft(store, branch), request) for branch in branches):
                    draft = Draft(store, origin)
                    draft.put_file(path, None)
                    draft.commit("A change has followed its memory", "mark")


def _apply(draft: Draft, request: Memory) -> bool:
    """Apply a request to the draft's branch, and return whether the memory is there."""
    memory = draft.memory(request.id)
    if memory is None or memory.undone == Undone.MOVED:
        return False
    if request.undone:
        draft.put(undone_by_user(memory, Undone.FORGOTTEN))
    else:
        was = replace(memory, text=request.was) if request.was else None
        edited = replace(memory, text=request.text, edited=True, confidence=1.0)
        for each in merge_rival_memories(was, memory, edited):
            if each.id == memory.id or not draft.memory(each.id):
                draft.put(each)
    verb, action = ("Forget", "forget") if request.undone else ("Edit", "edit")
    draft.commit(f"{verb} {memory.id[:8]}, which another machine had moved here", action)
    return True
