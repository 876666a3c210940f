"""The checkouts that this machine has seen. Privacy depends on this record, so the repository has a copy of it."""

import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gitmem.files import is_damaged_state, read_state, write_state
from gitmem.home import Home
from gitmem.project.checkout import Checkout


@dataclass
class Seen:
    """A checkout on this machine, with its worktrees."""

    branch: str
    alias: str
    birthmark: str
    names: list[str]  # every folder and remote it has had, so that moving it does not make it public
    remotes: list[str] = field(default_factory=list)  # those it has now
    likeness: str = ""  # its root commit, or outside git its inode: a hint of what it is a copy of
    set_privacy: bool = False  # `gitmem privacy` was run in it
    unrelated: list[str] = field(default_factory=list)  # branches whose privacy the user freed it from
    folders: list[str] = field(default_factory=list)  # those of its names that are not remotes

    def __post_init__(self) -> None:
        self.folders = self.folders or list(filter(os.path.isabs, self.names))


class KnownCheckouts:
    """Keyed by place. Whoever writes holds the store's lock."""

    def __init__(self, home: Home) -> None:
        self._file = home.state / "checkouts.json"
        self._copy = home.repository / "checkouts.json"

    def read(self) -> dict[str, Seen]:
        has_only_copy = not self._file.exists() and not is_damaged_state(self._copy)
        state = read_state(self._copy if has_only_copy else self._file)
        return {place: Seen(**seen) for place, seen in state.items()}

    def write(self, known: dict[str, Seen]) -> None:
        if known != self.read() or (known and not (self._file.exists() and self._copy.exists())):
            for file in (self._copy, self._file):
                write_state(file, {place: asdict(seen) for place, seen in known.items()})

    def find(self, checkout: Checkout) -> Seen | None:
        """The record of this very checkout, even if it has moved."""
        known, birthmark = self.read(), checkout.birthmark
        here = known.get(str(checkout.place))
        if here and here.birthmark == birthmark:
            return here
        if here and not here.birthmark and _generated_for(checkout.folder, here.branch):
            return here  # a plain folder, since put under git
        for place, seen in known.items():
            same = seen.birthmark == birthmark and (birthmark or _generated_for(checkout.folder, seen.branch))
            if same and not os.path.exists(place):
                return seen
        return None

    def remember(self, checkout: Checkout, seen: Seen, before: Seen | None) -> None:
        """A record that is displaced stays, since its names still decide whether its project may be pushed."""
        known, place = self.read(), str(checkout.place)
        displaced = known.get(place)
        known = {at: other for at, other in known.items() if other != before}
        if displaced and displaced != before:
            if checkout.is_gone:
                seen, displaced = displaced, seen
            known[f"{displaced.branch} {displaced.birthmark} was at {place}"] = displaced
        if before and before.branch != seen.branch:
            known[f"{before.branch} was at {place}"] = Seen(before.branch, "", "gone", before.names)
        self.write(known | {place: seen})


def _generated_for(folder: Path, branch: str) -> bool:
    """A folder outside git has no mark of its own, but its rules file moves with it."""
    files = [rules for rules in folder.glob(".*/rules/gitmem.*") if rules.is_file()]
    return any(branch.rpartition("-")[2].encode() in rules.read_bytes()[:400] for rules in files)
