"""The operations on projects: listing, renaming and linking them, and choosing their privacy."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gitmem.app.core import App
from gitmem.errors import GitmemError
from gitmem.project import rename as renaming
from gitmem.project.privacy import Privacy, matching
from gitmem.project.projects import UNFILED, Project


@dataclass(frozen=True)
class Overview:
    """A project, with how much it holds and where that goes."""

    project: Project
    memories: int
    chats: int
    privacy: Privacy
    remote: str | None  # the URL that it is pushed to


def overviews(app: App) -> list[Overview]:
    """Describe every project."""
    from gitmem.sync.remotes import routing_for

    routing, catalog = routing_for(app.projects), app.store.catalog
    return [
        Overview(
            project,
            catalog.count_holding(project.branch),
            catalog.count_chats(project.branch),
            app.privacy(project),
            remote.url if (remote := routing.remote_of(project)) else None,
        )
        for project in app.projects.all()
    ]


def listed(app: App, current: Project | None = None) -> list[Project]:
    """List every project. The `current` one is included even before it has any memory."""
    known = {project.branch: project for project in app.projects.all()}
    if current:
        known.setdefault(app.projects.current(current.branch).branch, current)
    return list(known.values())


def with_unfiled(app: App, current: Project | None = None) -> list[Project]:
    """List every project and, if there are chats that belong to none, the branch that holds those."""
    return [*listed(app, current), *([UNFILED] if has_memory(app, UNFILED) else [])]


def labels(app: App, projects: Sequence[Project]) -> dict[str, str]:
    """Name each project, by its branch, in the shortest way that no other has: `ledger`, or else `acme/ledger`."""
    times = Counter(project.name.casefold() for project in projects)
    names = {
        each.branch: _longer_names(app, each) if times[each.name.casefold()] > 1 else [] for each in projects
    }
    taken = Counter(name for longer in names.values() for name in longer)
    return {
        each.branch: next((name for name in names[each.branch] if taken[name] == 1), each.name)
        for each in projects
    }


def _longer_names(app: App, project: Project) -> list[str]:
    """List ever longer ends of a project's remote or, if it has none, of its folder, and last its branch."""
    remotes = [alias.removeprefix("remote:") for alias in project.aliases if alias.startswith("remote:")]
    folders = [folder.as_posix() for folder in app.workspaces.folders(project.branch)]
    parts = next(iter(remotes + folders), "").split("/")
    return [*("/".join(parts[-size:]) for size in range(2, len(parts) + 1)), project.branch]


def has_memory(app: App, project: Project) -> bool:
    """Say whether the project has a memory branch yet."""
    return app.store.repo.head(project.branch) is not None


def with_checkout(app: App, named: str, current: Project | None) -> Project:
    """Find a project by its branch, name or path, with a checkout if this machine knows one.

    The checkout matters because the status of a memory follows the code. That of `current` is preferred.
    """
    branch = app.projects.current(named).branch
    found = next((each for each in with_unfiled(app, current) if each.branch == branch), None)
    found = found or app.project_named(named)
    folders = [each.checkout.folder for each in (found, current) if each and each.checkout]
    folders += app.workspaces.folders(found.branch)
    checked_out = (app.projects.at(folder) for folder in folders if folder.is_dir())
    return next((each for each in checked_out if each and each.branch == found.branch), found)


def rename(app: App, project: Project, name: str) -> Project:
    with app.changing():
        return renaming.rename(app.projects, app.open_for_writing(project), name)


def link(app: App, project: Project, other: Project) -> Project:
    """Join the memory of two projects for good. Both must be pushed to the same place, or neither be pushed."""
    from gitmem.sync.remotes import routing_for

    with app.changing():
        routing = routing_for(app.projects)
        if routing.remote_of(project) is not routing.remote_of(other):
            raise GitmemError(
                f"{project.name} and {other.name} are not pushed to the same place. "
                "Make them agree with `gitmem privacy` or `gitmem projects remote`."
            )
        return renaming.link(app.projects, app.open_for_writing(project), app.open_for_writing(other))


def set_privacy(app: App, project: Project, wanted: Privacy) -> None:
    """Let a project be synced, keep it on this machine, or keep it out of gitmem.

    The settings record the project's branch, which stays true when its folder moves or its remote changes.
    """
    if project.doubt and not project.aliases:
        raise GitmemError(project.doubt)
    with app.changing():
        project = app.projects.register(project)
        lists = _lists_without(app, project, wanted)
        if wanted != "synced":
            lists["ignore" if wanted == "off" else "local_only"].append(project.branch)
        # The list that gains the project is written first, so that it is never synced in between.
        for key in sorted(lists, key=lambda key: project.branch not in lists[key]):
            app.store.configure(key, lists[key])
        app.projects.note_privacy_set(project, wanted)
        app.workspaces.add(project)


def _lists_without(app: App, project: Project, wanted: Privacy) -> dict[str, list[str]]:
    """Return both privacy settings without the project's own entries. Fail if a pattern would overrule `wanted`."""
    names = app.projects.names(project)
    own = [name for name in names if name.startswith("project/")]
    lists = {"ignore": app.config.ignore, "local_only": app.config.local_only}
    lists = {key: [pattern for pattern in patterns if pattern not in own] for key, patterns in lists.items()}
    for key in {"synced": ("ignore", "local_only"), "local": ("ignore",), "off": ()}[wanted]:
        if covering := matching(lists[key], names):
            raise GitmemError(
                f"The pattern {covering[0]!r} in `{key}` covers {project.name}. Change that setting."
            )
    return lists
