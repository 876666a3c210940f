"""The record of what has been tidied, as hashes in files under .tidied/ on the project's branch.

Being in git, it reaches other machines. Each batch has a file of its own, so merges never conflict. `revert` changes
only memories and notes, so a reverted batch still counts as done and is not offered again.
"""

from collections.abc import Iterable

from gitmem.model import digest
from gitmem.store.catalog import Entry
from gitmem.store.note_file import Heading
from gitmem.store.store import Draft, Store

FOLDER = ".tidied"


def read(store: Store, branch: str) -> set[str]:
    """Return the marks of all that is done."""
    blobs = store.repo.blobs_in(store.repo.head(branch), FOLDER).values()
    return {mark for blob in blobs for mark in store.repo.blob(blob).decode("ascii", "replace").split()}


def record(draft: Draft, marks: Iterable[str]) -> None:
    content = "".join(f"{mark}\n" for mark in sorted(set(marks)))
    draft.put_file(f"{FOLDER}/{digest(content)}", content.encode())


def of_chat(heading: Heading) -> str:
    """The mark of a chat as far as it has gone, which spares reading its note."""
    return digest("chat", heading.chat, heading.updated)


def of_turn(key: str) -> str:
    return digest("turn", key)


def of_memory(memory_id: str) -> str:
    return digest("memory", memory_id)


def of_pair(one: Entry, other: Entry) -> str:
    return digest("pair", *sorted((one.id, other.id)))
