"""Taking a checkout's own memory out of a project that it only seemed to belong to.

Two clones of one template share its URL, and so one project, until one gets a remote of its own. The store does not
say which checkout wrote what, so each checkout has a list of hashes in state/written/.
"""

import os
from dataclasses import replace
from pathlib import Path

from gitmem import state
from gitmem.config import GUARDING, ROUTE
from gitmem.home import Home
from gitmem.ledger import Ledger
from gitmem.model import Memory, Note, Undone, digest
from gitmem.project import aliases
from gitmem.project.checkout import Checkout
from gitmem.project.known import CheckoutRecord, KnownCheckouts
from gitmem.store import layout
from gitmem.store.branch_files import ProjectFile
from gitmem.store.store import Draft, Store


class CheckoutDraft(Draft):
    """A draft that notes which chats and statements came from its checkout."""

    def __init__(self, store: Store, branch: str, project: ProjectFile | None, checkout: Checkout) -> None:
        super().__init__(store, branch, project)
        self._list = _list_of(store.home, checkout.clone_id or str(checkout.place))

    def put(self, record: Memory | Note) -> None:
        super().put(record)
        if isinstance(record, Note):
            names = {record.chat}
        elif names := {source.id for source in record.sources if not source.chat}:
            stored = self.store.catalog.memory(self.branch, record.id)
            names -= {source.id for source in stored.sources} if stored else set()
        if names and (new := set(map(digest, names)) - _read(self._list)):
            self._list.parent.mkdir(exist_ok=True)
            with self._list.open("a", encoding="ascii") as file:
                file.writelines(f"{name}\n" for name in new)


def must_leave(
    seen: CheckoutRecord, alias: str, branch: str, known_by: list[str], checkouts: KnownCheckouts
) -> bool:
    """Return whether a checkout's new `alias` makes it another project, and not the one on `branch` renamed.

    `known_by` are that project's aliases. The checkout leaves if the alias is a new remote, and also:

    1. nothing is stored for the project yet; or
    2. another clone has taken the project to a remote of its own; or
    3. the new URL shares neither owner nor name with the old, and another clone here still has the old.
    """
    if not alias.startswith("remote:") or alias in {*known_by, *aliases.former(known_by)}:
        return False
    if not known_by:  # nothing is stored, so there is nothing to keep
        return alias != seen.alias
    had_remote = seen.alias.startswith("remote:")
    # A remote that joined the project later, with no record of how, was linked by hand.
    was_linked = had_remote and seen.alias in known_by and not layout.is_named_after(branch, seen.alias)
    if not was_linked and any(
        other.startswith("remote:")
        and other.removeprefix("remote:") not in seen.names
        and aliases.linked(other) not in known_by
        for other in aliases.identities(known_by)
    ):
        return True  # another clone has taken the project to a remote of its own
    # A rename or a transfer keeps the owner or the name. With neither, a clone that stays keeps the project.
    is_unrelated = set(seen.alias.split("/")[-2:]).isdisjoint(alias.split("/")[-2:])
    clones = (
        place for place, other in checkouts.read().items() if other != seen and other.alias == seen.alias
    )
    return had_remote and is_unrelated and any(map(os.path.isdir, clones))


def pass_on_settings(store: Store, branches: set[str], heir: str, keep: bool) -> None:
    """Give the branch `heir` the privacy and the remote that `branches` have. With `keep`, they keep theirs."""
    for key in GUARDING:
        entries: list[str] = store.config.get(key)
        theirs = [entry for entry in entries if entry.partition(ROUTE)[0] in branches]
        if theirs:
            passed = [heir + "".join(entry.partition(ROUTE)[1:]) for entry in theirs]
            kept = [entry for entry in entries if keep or entry not in theirs]
            store.configure(key, list(dict.fromkeys([*passed, *kept])))


def move_own(source: Draft, target: Draft, checkout: Checkout, folders: list[str]) -> None:
    """Draft the move, from `source` to `target`, of all that was said in a checkout that has been in these folders."""
    home, catalog = source.store.home, source.store.catalog
    own = set().union(*(_read(_list_of(home, key)) for key in (checkout.clone_id, *folders)))
    for heading in catalog.chats(source.branch):
        roots = Ledger.load(home, heading.chat, even_if_lost=True).roots
        is_own = digest(heading.chat) in own or any(str(Path(root).resolve()) in folders for root in roots)
        if is_own and (note := catalog.note(source.branch, heading.chat)) and note.turns:
            own.add(digest(note.chat))
            if catalog.note(target.branch, note.chat) in (None, note):  # else the chat has been in both
                target.put(note)
                source.put(Note(note.chat, note.host, path=note.path))
    for entry in catalog.entries(source.branch):
        if memory := source.memory(entry.id):
            ours = [each for each in memory.sources if digest(each.chat or each.id) in own]
            theirs = [each for each in memory.sources if each not in ours]
            if ours:
                target.put(replace(memory, sources=ours))
                source.put(replace(memory, sources=theirs) if theirs else _marker(memory, target.branch))


def _marker(memory: Memory, branch: str) -> Memory:
    """Return the wordless marker for a moved memory. If its file simply vanished, a merge would bring it back."""
    text = "Moved to another project."
    return Memory(memory.id, memory.kind, text, undone=Undone.MOVED, moved_to=digest(branch))


def _list_of(home: Home, key: str) -> Path:
    return state.WRITTEN.path(home) / digest(key)


def _read(file: Path) -> set[str]:
    return set(file.read_text("ascii", "replace").split()) if file.exists() else set()
