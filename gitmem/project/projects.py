"""From a folder to its project's branch, by the aliases in the store and the checkouts this machine has seen."""

import os
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.files import read_state, write_state
from gitmem.model import digest
from gitmem.project.checkout import Checkout
from gitmem.project.privacy import Privacy, privacy_of
from gitmem.store import layout
from gitmem.store.branch_files import ProjectFile, read_project
from gitmem.store.merge import take_in
from gitmem.store.store import Draft, Store
from gitmem.text import slug


@dataclass(frozen=True)
class Project:
    branch: str
    name: str
    aliases: list[str] = field(default_factory=list)
    checkout: Checkout | None = None

    @property
    def folder(self) -> str:
        """Empty where it is not checked out."""
        return str(self.checkout.folder) if self.checkout else ""

    def draft(self, store: Store) -> Draft:
        return Draft(store, self.branch, ProjectFile(self.name, self.aliases) if self.aliases else None)


UNFILED = Project(layout.UNFILED, layout.UNFILED)


@dataclass
class _Seen:
    """A checkout on this machine."""

    branch: str
    alias: str
    birthmark: str
    names: list[str]  # every folder and remote it has had, so that moving it does not make it public


class Projects:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._state = store.home.state / "checkouts.json"
        self._described: dict[str, ProjectFile | None] = {}
        self._grouped: tuple[dict[str, str], dict[str, Project]] = ({}, {})

    def all(self) -> list[Project]:
        return [project for branch, project in self._by_branch().items() if project.branch == branch]

    def current(self, branch: str) -> Project:
        """The project that a branch belongs to, which after a join is on another branch."""
        return self._by_branch().get(branch) or Project(branch, branch.removeprefix(layout.PROJECT_PREFIX))

    def at(self, folder: Path) -> Project | None:
        checkout = Checkout.at(folder)
        if checkout is None:
            return None
        seen = self._seen_before(checkout)
        alias, name = _identity(checkout, seen)
        known = self.current(seen.branch) if seen else None
        if seen and known and _is_other_repository(known, seen, alias):
            known = None
        known = known or next((project for project in self.all() if alias in project.aliases), None)
        if known is None:
            branch = f"{layout.PROJECT_PREFIX}{slug(name, 40) or 'project'}-{digest(alias, length=8)}"
            return Project(branch, name, [alias], checkout)
        return Project(known.branch, known.name if known.aliases else name, [*known.aliases, alias], checkout)

    def around(self, folder: Path) -> Project | None:
        """As `at`, for a command, which may be run in any subfolder of a workspace."""
        project = self.at(folder)
        if project is None or project.checkout is None:
            return None
        if project.checkout.git_folder:
            return (
                self.at(project.checkout.top) if project.checkout.top != project.checkout.folder else project
            )
        places, folder = self._seen(), project.checkout.folder
        return self.at(next((above for above in (folder, *folder.parents) if str(above) in places), folder))

    def named(self, name: str, relative: bool = True) -> Project:
        """By path, branch, name or remote. Without `relative`, the current folder has no say."""
        if name == layout.UNFILED:
            return UNFILED
        found = [project for project in self.all() if name.lower() in _spellings(project)]
        folder = Path(os.path.expanduser(name))
        if (
            (relative or folder.is_absolute())
            and os.path.isdir(folder)
            and (len(found) != 1 or folder.name != name)
            and (at := self.around(folder.absolute()))
        ):
            return at
        if len(found) == 1:
            return found[0]
        if found:
            branches = ", ".join(project.branch for project in found)
            raise GitmemError(
                f"Several projects are called {name}. Name one by its folder or branch: {branches}."
            )
        raise GitmemError(f"{name} is neither a project's folder nor its name. `gitmem projects` lists them.")

    def names(self, project: Project) -> list[str]:
        """All that a privacy pattern may know the project by."""
        joined = {branch for branch, owner in self._by_branch().items() if owner.branch == project.branch}
        joined.add(project.branch)
        names = [*joined, *(alias.removeprefix("remote:") for alias in project.aliases)]
        names += [name for seen in self._seen().values() if seen.branch in joined for name in seen.names]
        return names + (_names_of(project.checkout) if project.checkout else [])

    def privacy(self, project: Project) -> Privacy:
        if project.branch == layout.UNFILED:
            return "local"  # no pattern can speak for a chat that has no folder
        config = self.store.config
        return privacy_of(config, self.names(project)) if config.ignore or config.local_only else "synced"

    def register(self, project: Project) -> Project:
        """Remember the checkout and record a new alias. The caller holds the store's lock."""
        checkout = project.checkout
        if checkout is None:
            return project
        state, before = self._seen(), self._seen_before(checkout)
        names = sorted({*(before.names if before else ()), *_names_of(checkout)})
        seen = _Seen(project.branch, project.aliases[-1], checkout.birthmark, names)
        if state.get(str(checkout.place)) != seen:
            self._remember(state, str(checkout.place), seen, before)
        stored = self._by_branch().get(project.branch)
        if stored and seen.alias not in stored.aliases and self.privacy(project) != "off":
            project.draft(self.store).commit(
                f"Know {project.name} by another name", "link", even_if_empty=True
            )
            self.join()
        owner = self.current(project.branch)
        return Project(owner.branch, owner.name if owner.aliases else project.name, project.aliases, checkout)

    def join(self, held_up: Collection[str] = ()) -> None:
        """Take the work on every branch that shares an alias into the first of them by name."""
        waiting = {self.current(branch).branch for branch in held_up}
        for branch, owner in self._by_branch().items():
            head = self.store.repo.head(branch)
            if head and branch != owner.branch and owner.branch not in waiting:
                take_in(
                    self.store.repo,
                    owner.branch,
                    head,
                    f"Join {branch}",
                    self.joined()[owner.branch],
                    local=True,
                )

    def joined(self) -> dict[str, list[str]]:
        """For each branch that gathers the work of others: itself and those."""
        groups: dict[str, list[str]] = {}
        for branch, owner in self._by_branch().items():
            if branch != owner.branch:
                groups.setdefault(owner.branch, [owner.branch]).append(branch)
        return groups

    def forget_checkouts(self, is_erased: Callable[[str], bool]) -> None:
        """Those of these branches. One that a pattern keeps private stays known, so that it stays private."""
        state = self._seen()
        kept = {
            place: seen
            for place, seen in state.items()
            if not is_erased(seen.branch) or privacy_of(self.store.config, seen.names) != "synced"
        }
        if kept != state:
            write_state(self._state, {place: asdict(seen) for place, seen in kept.items()})

    def _remember(self, state: dict[str, _Seen], place: str, seen: _Seen, before: _Seen | None) -> None:
        replaced = state.get(place)
        state = {at: other for at, other in state.items() if other != before}
        if replaced and replaced != before:  # its names still decide whether its project may be pushed
            state[f"{replaced.branch} was at {place}"] = _Seen(replaced.branch, "", "gone", replaced.names)
        write_state(self._state, {at: asdict(other) for at, other in (state | {place: seen}).items()})

    def _seen(self) -> dict[str, _Seen]:
        return {place: _Seen(**seen) for place, seen in read_state(self._state).items()}

    def _seen_before(self, checkout: Checkout) -> _Seen | None:
        state, birthmark = self._seen(), checkout.birthmark
        here = state.get(str(checkout.place))
        if here and here.birthmark == birthmark:
            return here
        if here and not here.birthmark and _generated_for(checkout.folder, here.branch):
            return here  # a plain folder, since put under git
        for place, seen in state.items():
            same = seen.birthmark == birthmark and (birthmark or _generated_for(checkout.folder, seen.branch))
            if same and not Path(place).exists():
                return seen
        return None

    def _by_branch(self) -> dict[str, Project]:
        heads = self.store.repo.heads()
        if heads != self._grouped[0]:
            self._grouped = (heads, self._group(heads))
        return self._grouped[1]

    def _group(self, heads: dict[str, str]) -> dict[str, Project]:
        groups: list[tuple[list[str], str, set[str]]] = []
        for branch, head in sorted(heads.items()):
            if not (branch.startswith(layout.PROJECT_PREFIX) and layout.is_memory_branch(branch)):
                continue
            if head not in self._described:
                self._described[head] = read_project(self.store.repo, head)
            file = self._described[head] or ProjectFile("", [])
            own = ([branch], file.name or branch.removeprefix(layout.PROJECT_PREFIX), set(file.aliases))
            linked = sorted([own, *(group for group in groups if group[2] & own[2])])
            groups = [group for group in groups if group not in linked]
            branches = sorted(member for group in linked for member in group[0])
            groups.append((branches, linked[0][1], set().union(*(group[2] for group in linked))))
        return {
            branch: Project(branches[0], name, sorted(aliases))
            for branches, name, aliases in groups
            for branch in branches
        }


def _identity(checkout: Checkout, seen: _Seen | None) -> tuple[str, str]:
    """Its alias and its name."""
    if seen and checkout.remotes and seen.alias == f"remote:{checkout.remotes[0]}":  # redacted before
        return seen.alias, checkout.remotes[0].rpartition("/")[2]
    from gitmem.redact import redact

    if checkout.remotes:
        remote = redact(checkout.remotes[0])
        return f"remote:{remote}", remote.rpartition("/")[2]
    name = redact(checkout.place.name)
    if seen and not seen.alias.startswith("folder:"):
        return seen.alias, name
    if root := checkout.root_commit():
        return f"root:{root}", name
    home = Path.home().resolve()
    place = (
        Path("~", checkout.place.relative_to(home)) if checkout.place.is_relative_to(home) else checkout.place
    )
    return (seen.alias if seen else f"folder:{digest(place.as_posix())}"), name


def _is_other_repository(known: Project, seen: _Seen, alias: str) -> bool:
    """Two copies of a starter kit begin as one project. The second to get a remote of its own leaves it."""
    if not alias.startswith("remote:") or alias in known.aliases:
        return False
    never_had = [
        a for a in known.aliases if a.startswith("remote:") and a.removeprefix("remote:") not in seen.names
    ]
    founder = known.branch.endswith(digest(seen.alias, length=8))
    return bool(never_had) and (founder or not seen.alias.startswith("remote:"))


def _generated_for(folder: Path, branch: str) -> bool:
    """A folder outside git has no mark of its own, but its rules file moves with it."""
    files = [rules for rules in folder.glob(".*/rules/gitmem.*") if rules.is_file()]
    return any(branch.rpartition("-")[2].encode() in rules.read_bytes()[:400] for rules in files)


def _names_of(checkout: Checkout) -> list[str]:
    return [str(checkout.folder), str(checkout.place), *checkout.remotes]


def _spellings(project: Project) -> set[str]:
    remotes = [alias.removeprefix("remote:") for alias in project.aliases if alias.startswith("remote:")]
    names = {project.name.lower(), project.branch, project.branch.removeprefix(layout.PROJECT_PREFIX)}
    return names | {*remotes, *(remote.partition("/")[2] for remote in remotes)}
