"""The checkouts that this machine has seen. Privacy depends on this record, so it has a copy inside memory.git."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gitmem.home import Home
from gitmem.project.checkout import Checkout
from gitmem.project.sighting import CLONE_ID_KEY
from gitmem.state import CHECKOUTS, CHECKOUTS_COPY


@dataclass
class CheckoutRecord:
    """What this machine remembers of one checkout, with its worktrees."""

    branch: str  # its project's memory branch
    alias: str  # its identity when last seen; empty in a record kept only for its names
    clone_id: str
    names: list[str]  # every folder and remote it has had, so that moving it does not make it public
    remotes: list[str] = field(default_factory=list)  # those it has now
    likeness: str = ""  # its root commit, or outside git its inode: a hint of what it is a copy of
    set_privacy: bool = False  # `gitmem privacy` was run in it
    unrelated: list[str] = field(default_factory=list)  # branches whose privacy the user freed it from
    folders: list[str] = field(default_factory=list)  # those of its names that are not remotes

    def __post_init__(self) -> None:
        self.folders = self.folders or list(filter(os.path.isabs, self.names))

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> "CheckoutRecord":
        return cls(**{"clone_id" if key == CLONE_ID_KEY else key: value for key, value in fields.items()})

    def stored(self) -> dict[str, Any]:
        return {CLONE_ID_KEY if name == "clone_id" else name: value for name, value in asdict(self).items()}


class KnownCheckouts:
    """The records of all checkouts, each under its `Checkout.place`. Whoever writes holds the store's lock."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def read(self) -> dict[str, CheckoutRecord]:
        home = self._home
        has_only_copy = not CHECKOUTS.exists(home) and not CHECKOUTS_COPY.is_damaged(home)
        stored = (CHECKOUTS_COPY if has_only_copy else CHECKOUTS).read(home)
        return {place: CheckoutRecord.from_stored(fields) for place, fields in stored.items()}

    def write(self, known: dict[str, CheckoutRecord]) -> None:
        files = (CHECKOUTS_COPY, CHECKOUTS)
        if known != self.read() or (known and not all(file.exists(self._home) for file in files)):
            for file in files:
                file.write(self._home, {place: seen.stored() for place, seen in known.items()})

    def find(self, checkout: Checkout) -> CheckoutRecord | None:
        """Return the record of this very checkout, even if it has moved."""
        known, clone_id = self.read(), checkout.clone_id
        here = known.get(str(checkout.place))
        if here and here.clone_id == clone_id:
            return here
        if here and not here.clone_id and _generated_for(checkout.folder, here.branch):
            return here  # a plain folder, since put under git
        for place, seen in known.items():
            same = seen.clone_id == clone_id and (clone_id or _generated_for(checkout.folder, seen.branch))
            if same and not os.path.exists(place):
                return seen
        return None

    def remember(self, checkout: Checkout, seen: CheckoutRecord, before: CheckoutRecord | None) -> None:
        """Save a checkout's record in the place of `before`, its earlier one.

        A record that is displaced stays under another key, since its names still decide whether its project may be
        pushed.
        """
        known, place = self.read(), str(checkout.place)
        displaced = known.get(place)
        known = {at: other for at, other in known.items() if other != before}
        if displaced and displaced != before:
            # The one that is there now keeps the place.
            if checkout.is_gone:
                seen, displaced = displaced, seen
            known[f"{displaced.branch} {displaced.clone_id} was at {place}"] = displaced
        if before and before.branch != seen.branch:
            known[f"{before.branch} was at {place}"] = CheckoutRecord(before.branch, "", "gone", before.names)
        self.write(known | {place: seen})


def _generated_for(folder: Path, branch: str) -> bool:
    """Return whether a folder has this branch's rules file. Outside git, nothing else moves with a folder."""
    files = [rules for rules in folder.glob(".*/rules/gitmem.*") if rules.is_file()]
    return any(branch.rpartition("-")[2].encode() in rules.read_bytes()[:400] for rules in files)
