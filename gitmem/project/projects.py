"""Matching a checkout with its project, by the aliases in the store and the checkouts that this machine has seen.

Two machines can start a branch each for one project. Branches that share an alias are therefore one project, and are
*joined*: merged into the first of them by name.
"""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.model import digest
from gitmem.project import aliases, kinship, split
from gitmem.project.checkout import Checkout
from gitmem.project.known import CheckoutRecord, KnownCheckouts
from gitmem.project.privacy import Privacy, privacy_of, strictest
from gitmem.store import layout
from gitmem.store.branch_files import ProjectFile, read_project
from gitmem.store.merge import merge_into
from gitmem.store.store import Draft, Store


@dataclass(frozen=True)
class Project:
    """A project, and the checkout through which it was reached, if any. Its branch may not exist yet."""

    branch: str
    name: str
    aliases: list[str] = field(default_factory=list)
    checkout: Checkout | None = None
    alias: str = ""  # the one that its checkout has now
    doubt: str = ""  # why the folder may not be this project, and what to do about it
    leaves: str = ""  # the branch that its checkout used, and no longer belongs to

    @property
    def folder(self) -> str:
        """The checkout's folder, or "" if there is none."""
        return str(self.checkout.folder) if self.checkout else ""

    @property
    def git_checkout(self) -> Checkout | None:
        """The checkout, unless it is a plain folder that git does not track."""
        return self.checkout if self.checkout and self.checkout.git_folder else None

    @property
    def team_branch(self) -> str:
        """The name under which the catalog lists the checkout's team memory, or "" if there is no checkout."""
        return layout.team_branch(str(self.checkout.top)) if self.checkout else ""

    def listing(self, branch: str) -> str:
        """Return the branch under which the catalog lists a memory that an index has under this one."""
        return self.team_branch if branch == layout.TEAM else branch

    def draft(self, store: Store) -> Draft:
        """Start a change to the project's branch. A project that is in doubt is refused."""
        if self.doubt:
            raise GitmemError(self.doubt)
        described = ProjectFile(self.name, self.aliases) if self.aliases else None
        if self.checkout:
            return split.CheckoutDraft(store, self.branch, described, self.checkout)
        return Draft(store, self.branch, described)


UNFILED = Project(layout.UNFILED, layout.UNFILED)
# For a turn that had a folder whose project cannot be told. Unlike UNFILED, it adds nothing to global memory.
UNPLACED = Project(layout.UNFILED, "unplaced")


class Projects:
    """All the projects in a store."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._known = KnownCheckouts(store.home)
        self._described: dict[str, ProjectFile | None] = {}  # project.md, by commit
        # The last heads, and their projects.
        self._grouped: tuple[dict[str, str], dict[str, Project]] = ({}, {})

    def all(self) -> list[Project]:
        return [project for branch, project in self._by_branch().items() if project.branch == branch]

    def current(self, branch: str) -> Project:
        """Return the project that a branch belongs to, which after a join is on another branch."""
        return self._by_branch().get(branch) or Project(branch, branch.removeprefix(layout.PROJECT_PREFIX))

    def at(self, folder: Path) -> Project | None:
        """Return the project of a folder that an editor has open, or None for the home folder and the root."""
        checkout = Checkout.at(folder)
        return self.of(checkout) if checkout else None

    def of(self, checkout: Checkout) -> Project:
        """Return the project that a checkout belongs to. This changes nothing; `register` makes it last.

        1. If git cannot read the checkout, the project is in doubt, and nothing is written to it.
        2. A checkout that this machine has seen keeps its project, even under a new alias, unless
           `split.must_leave`.
        3. Any other belongs to the project that has its alias.
        4. If none has, or another machine took that project to a different remote, it starts a new one.
        """
        if checkout.doubt:
            return self._in_doubt(checkout)
        seen = self._known.find(checkout)
        if checkout.is_gone and seen and seen.remotes and set(checkout.remotes) <= set(seen.names):
            checkout = replace(checkout, remotes=seen.remotes)  # an old sighting must not undo a rename
        alias, name = _identity(checkout, seen)
        used = self.current(seen.branch) if seen else None
        leaves = ""
        if seen and used and split.must_leave(seen, alias, used.branch, used.aliases, self._known):
            leaves = used.branch
        known = used if used and not leaves else self._known_as(alias)
        if known and aliases.has_rival(alias, known.aliases):
            leaves, known = known.branch, None
        known = known or Project(self._free_branch(name, alias), name)
        # Another clone has moved the project to a new URL. This one must not bring the old alias back.
        is_behind = seen and seen.alias == alias and alias in aliases.former(known.aliases)
        added = [] if is_behind or alias in known.aliases else [alias]
        if added and seen and seen.alias != alias and alias.startswith("remote:"):
            added.append(aliases.moved(seen.alias, alias))
        name = known.name if known.aliases else name
        return Project(known.branch, name, [*known.aliases, *added], checkout, alias, leaves=leaves)

    def around(self, folder: Path) -> Project | None:
        """Return the project for a command, which unlike an editor may be in any subfolder of a workspace."""
        checkout = Checkout.at(folder)
        if checkout is None:
            return None
        if checkout.git_folder:
            return self.of(replace(checkout, folder=checkout.top))
        places, folder = self._known.read(), checkout.folder
        return self.at(next((above for above in (folder, *folder.parents) if str(above) in places), folder))

    def by_known_folder(self) -> list[Project]:
        """Return a project for each folder that one has had on this machine, whatever is there now."""
        return [
            replace(self._used_by(seen), checkout=Checkout(folder, folder, is_gone=True))
            for seen in self._known.read().values()
            if seen.alias
            for folder in map(Path, seen.folders)
        ]

    def named(self, name: str, relative: bool = True) -> Project:
        """Find a project by path, branch, name or remote. Without `relative`, a path must be absolute."""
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
        """Return every branch, remote and folder by which a privacy pattern may know a project."""
        joined = self._branches(project)
        ever = aliases.identities(project.aliases) | aliases.former(project.aliases)
        names = [*joined, *(alias.removeprefix("remote:") for alias in ever)]
        names += [
            name for seen in self._known.read().values() if seen.branch in joined for name in seen.names
        ]
        return names + (_names_of(project.checkout) if project.checkout else [])

    def privacy(self, project: Project) -> Privacy:
        """Return the strictest privacy of a project, of any that it may really be, and of one that it is leaving."""
        if project.branch == layout.UNFILED:
            return "local"  # no pattern can speak for a chat that has no folder
        config = self.store.config
        levels: list[Privacy] = ["local" if project.doubt else "synced"]
        if config.ignore or config.local_only:
            levels += [privacy_of(config, self.names(project)), *self.private_kin(project).values()]
            levels += [privacy_of(config, [branch]) for branch in self._inherited(project)]
        return strictest(levels)

    def private_kin(self, project: Project) -> dict[str, Privacy]:
        """Return the private projects that this one may really be, each with the privacy that follows.

        A mere likeness keeps it local, but does not stop capture.
        """
        joined, known = self._branches(project), self._known.read().values()
        ours = [seen for seen in known if seen.branch in joined and seen.alias]
        if project.checkout and project.alias:
            before = self._known.find(project.checkout)
            ours = [*(seen for seen in ours if seen != before), self._record(project, before)]
        others = [seen for seen in known if seen.branch not in joined and seen.branch != project.leaves]
        found: dict[str, Privacy] = {}
        for branch, is_certain in kinship.kin(ours, [seen for seen in others if seen.alias]):
            level = privacy_of(self.store.config, self.names(self.current(branch)))
            if level != "synced":
                found[branch] = strictest([level if is_certain else "local", found.get(branch, "local")])
        return found

    def note_privacy_set(self, project: Project, wanted: Privacy) -> None:
        """Record that the user chose a privacy, which frees the project from its kin's.

        The caller holds the store's lock.
        """
        kin = self.private_kin(project) if wanted != "off" else {}
        known, joined = self._known.read(), self._branches(project)
        here = project.checkout and self._known.find(project.checkout)
        for seen in (seen for seen in known.values() if seen.branch in joined):
            seen.set_privacy = wanted != "synced" and (seen.set_privacy or seen == here or not here)
            seen.unrelated = sorted({*seen.unrelated, *kin})
        self._known.write(known)

    def register(self, project: Project) -> Project:
        """Remember a project's checkout, and commit any new alias. The caller holds the store's lock."""
        checkout = project.checkout
        if checkout is None or not project.alias:
            return project
        if self._known.find(checkout) is None:
            self._look_again(project)
        return self._register(checkout)

    def _register(self, checkout: Checkout) -> Project:
        project, before = self.of(checkout), self._known.find(checkout)
        if project.leaves:
            self._leave(project, checkout, before)
        stored = self._by_branch().get(project.branch)
        # The aliases are committed before this machine's record of the checkout is updated. If we are killed in
        # between, the old record still says which alias the checkout had, and the next run does this again.
        if stored and not set(project.aliases) <= set(stored.aliases):
            self.drop_aliases(stored, lambda alias: project.alias in aliases.former([alias]))
            added = [alias for alias in project.aliases if project.alias not in aliases.former([alias])]
            replace(project, aliases=added).draft(self.store).commit(
                f"Know {project.name} by another name", "link", even_if_empty=True
            )
            self.join()
        self._known.remember(checkout, self._record(project, before), before)
        owner = self.current(project.branch)
        if not owner.aliases:
            return replace(project, leaves="")
        return replace(owner, checkout=checkout, alias=project.alias)

    def join(self, held_up: Collection[str] = ()) -> None:
        """Merge every project's other branches into its first. Projects with a branch in `held_up` wait."""
        waiting = {self.current(branch).branch for branch in held_up}
        for branch, owner in self._by_branch().items():
            head = self.store.repo.head(branch)
            if head and branch != owner.branch and owner.branch not in waiting:
                merge_into(
                    self.store.repo,
                    owner.branch,
                    head,
                    f"Join {branch}",
                    self.joined()[owner.branch],
                    local=True,
                )

    def joined(self) -> dict[str, list[str]]:
        """Return, for each project that has several branches, its first branch and the list of them all."""
        groups: dict[str, list[str]] = {}
        for branch, owner in self._by_branch().items():
            if branch != owner.branch:
                groups.setdefault(owner.branch, [owner.branch]).append(branch)
        return groups

    def forget_checkouts(self, is_erased: Callable[[str], bool]) -> None:
        """Forget the checkouts of erased branches. One that is private stays known, and so private."""
        self._known.write(
            {
                place: seen
                for place, seen in self._known.read().items()
                if not is_erased(seen.branch) or self._is_private(seen)
            }
        )

    def _is_private(self, seen: CheckoutRecord) -> bool:
        return privacy_of(self.store.config, [seen.branch, *seen.names]) != "synced"

    def _branches(self, project: Project) -> set[str]:
        owners = self._by_branch().items()
        return {project.branch, *(branch for branch, owner in owners if owner.branch == project.branch)}

    def _used_by(self, seen: CheckoutRecord) -> Project:
        """Return the project of a known checkout, even if nothing has been stored for it."""
        project = self.current(seen.branch)
        name = project.name.rpartition("-")[0]
        return project if project.aliases or not seen.alias else Project(seen.branch, name, [seen.alias])

    def _in_doubt(self, checkout: Checkout) -> Project:
        """Return the project that a folder which is gone last was. One that git cannot read stays in doubt."""
        if checkout.is_gone and not checkout.clone_id:
            earlier = [
                each
                for each in self.by_known_folder()
                if checkout.folder.is_relative_to(each.folder) and not os.path.exists(each.folder)
            ]
            if len({each.branch for each in earlier}) == 1:
                return earlier[0]
        elif checkout.clone_id and (seen := self._known.find(checkout)):
            return replace(self._used_by(seen), doubt=checkout.doubt)
        from gitmem.redact import redact

        name = redact(checkout.top.name)
        return Project(layout.project_branch(name, str(checkout.top)), name, doubt=checkout.doubt)

    def _known_as(self, alias: str) -> Project | None:
        """Return the project that has this alias. One that is off has no branch, so only its checkouts tell."""
        stored = (project for project in self.all() if alias in project.aliases)
        branches = (seen.branch for seen in self._known.read().values() if seen.alias == alias)
        unstored = (self.current(branch) for branch in branches if branch not in self._by_branch())
        return next(stored, None) or next(unstored, None)

    def _free_branch(self, name: str, alias: str) -> str:
        """Return a name for a new branch. An earlier clone of a template may have taken the usual one."""
        taken = {
            *self._by_branch(),
            *(s.branch for s in self._known.read().values() if s.alias not in ("", alias)),
        }
        branches = (layout.project_branch(name, alias, number) for number in count())
        return next(branch for branch in branches if branch not in taken)

    def _inherited(self, project: Project) -> set[str]:
        """Return the branches whose settings a leaving checkout takes along, unless another clone chose them."""
        if not project.leaves or not project.checkout:
            return set()
        branches, before = self._branches(self.current(project.leaves)), self._known.find(project.checkout)
        choosers = [s for s in self._known.read().values() if s.branch in branches and s.set_privacy]
        is_theirs = (
            before
            and choosers
            and all(s.alias.removeprefix("remote:") not in before.names and s.remotes for s in choosers)
        )
        return set() if is_theirs else branches

    def _leave(self, project: Project, checkout: Checkout, before: CheckoutRecord | None) -> None:
        """Move a checkout's memory and settings to its new project. Each step can be repeated after a kill."""
        store, left = self.store, self.current(project.leaves)
        users = [seen for seen in self._known.read().values() if seen.branch == left.branch and seen.alias]
        is_abandoned = not left.aliases and users == [before]
        split.pass_on_settings(store, self._inherited(project), project.branch, keep=not is_abandoned)
        if not left.aliases:
            return
        taken = aliases.only_of(project.alias, left.aliases)
        self.drop_aliases(left, taken.__contains__)
        source, target = Draft(store, left.branch), project.draft(store)
        split.move_own(source, target, checkout, before.folders if before else [])
        target.commit(f"Take what was said in {project.name} from {left.name}", "link")
        source.commit("Give up what was said in another project", "link")

    def drop_aliases(self, project: Project, is_dropped: Callable[[str], bool]) -> None:
        """Remove aliases from all of a project's branches. The caller holds the store's lock."""
        repo = self.store.repo
        for branch in sorted(self._branches(project)):
            if described := read_project(repo, repo.head(branch)):
                kept = [alias for alias in described.aliases if not is_dropped(alias)]
                if kept != described.aliases:
                    draft = Draft(self.store, branch)
                    draft.put_file(layout.PROJECT_FILE, replace(described, aliases=kept).render())
                    draft.commit(f"Drop a name of {project.name}", "link")

    def _look_again(self, newcomer: Project) -> None:
        """Register afresh the checkouts that a new one is judged against, since their remotes may have changed."""
        for place, seen in self._known.read().items():
            if (seen.alias == newcomer.alias or self._is_private(seen)) and os.path.isdir(place):
                checkout = Checkout.at(Path(place))
                if checkout and not checkout.doubt and checkout.clone_id == seen.clone_id:
                    self._register(checkout)

    def _record(self, project: Project, before: CheckoutRecord | None) -> CheckoutRecord:
        """Return a checkout's record, brought up to date. It keeps every name that the checkout has had."""
        checkout = project.checkout
        assert checkout
        before = before or CheckoutRecord("", "", "", [])
        is_settled = before.clone_id == checkout.clone_id and before.likeness not in ("", kinship.UNKNOWN)
        return replace(
            before,
            branch=project.branch,
            alias=project.alias,
            clone_id=checkout.clone_id,
            names=sorted({*before.names, *_names_of(checkout)}),
            remotes=checkout.remotes,
            folders=sorted({*before.folders, *_folders_of(checkout)}),
            likeness=before.likeness if is_settled else kinship.likeness(checkout),
        )

    def _by_branch(self) -> dict[str, Project]:
        heads = self.store.repo.heads()
        if heads != self._grouped[0]:
            self._grouped = (heads, self._group(heads))
        return self._grouped[1]

    def _group(self, heads: dict[str, str]) -> dict[str, Project]:
        """Return the project of each branch. Branches that share an alias, even through others, get the same one."""
        groups: list[tuple[list[str], str, set[str]]] = []  # branches, name and aliases
        for branch, head in sorted(heads.items()):
            if not (branch.startswith(layout.PROJECT_PREFIX) and layout.is_memory_branch(branch)):
                continue
            if head not in self._described:
                self._described[head] = read_project(self.store.repo, head)
            file = self._described[head] or ProjectFile("", [])
            own = ([branch], file.name or branch.removeprefix(layout.PROJECT_PREFIX), set(file.aliases))
            finds = aliases.identities(own[2])
            linked = sorted([own, *(group for group in groups if finds & aliases.identities(group[2]))])
            groups = [group for group in groups if group not in linked]
            branches = sorted(member for group in linked for member in group[0])
            groups.append((branches, linked[0][1], set().union(*(group[2] for group in linked))))
        return {
            branch: Project(branches[0], name, sorted(aliases.current(known_by)))
            for branches, name, known_by in groups
            for branch in branches
        }


def _identity(checkout: Checkout, seen: CheckoutRecord | None) -> tuple[str, str]:
    """Return a checkout's alias and name: from its remote, else its first commit, else its folder."""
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


def _folders_of(checkout: Checkout) -> list[str]:
    return [str(checkout.folder), str(checkout.top), str(checkout.place)]


def _names_of(checkout: Checkout) -> list[str]:
    return [*_folders_of(checkout), *checkout.remotes, *checkout.former_remotes]


def _spellings(project: Project) -> set[str]:
    """Return all that the user may type to name a project."""
    remotes = [alias.removeprefix("remote:") for alias in project.aliases if alias.startswith("remote:")]
    names = {project.name.lower(), project.branch, project.branch.removeprefix(layout.PROJECT_PREFIX)}
    return names | {*remotes, *(remote.partition("/")[2] for remote in remotes)}
