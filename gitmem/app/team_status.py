"""The state of a checkout's team memory, for `status` and `team`."""

from dataclasses import dataclass, field

from gitmem.app.core import App
from gitmem.memory import lookup
from gitmem.project.projects import Project
from gitmem.team import choices, history, view


@dataclass
class Conflict:
    """A team memory that the agent is not given, since one of the user's own contradicts it."""

    team: str
    team_text: str
    own: str
    own_text: str


@dataclass
class TeamStatus:
    """The state of one checkout's team memory. Its fields are the output of `team --json`."""

    trusted: bool = False
    memories: int = 0  # that hold, whether they are given as the team's or as the user's own
    waiting: int = 0  # files that reach the agent after `gitmem team trust`
    muted: int = 0
    updates: int = 0  # shared memories that the user has changed since
    withdrawn: list[str] = field(default_factory=list)  # shared, and since taken out of the user's own memory
    conflicts: list[Conflict] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # each file that cannot be read, with the reason
    pulled: dict[str, object] | None = None  # what a recent pull did: time, added, changed, removed


def team_status(app: App, project: Project | None) -> TeamStatus:
    if not project or not project.git_checkout:
        return TeamStatus()
    catalog = app.store.catalog
    team = view.follow(catalog, project)
    found = TeamStatus(choices.Choices(catalog, project).is_trusted, waiting=team.waiting)
    if found.trusted or found.waiting:
        pull = history.last_pull(project.git_checkout.top)
        found.pulled = pull._asdict() if pull else None
    marks = catalog.team.marks(team.branch)
    for entry in catalog.entries(team.branch) if team.branch else ():
        found.memories += entry.status in ("active", "outdated", "overruled") or (
            entry.status == "duplicate" and bool(marks[entry.id].own)
        )
        found.muted += entry.status == "forgotten"
        found.withdrawn += [entry.id] if entry.status == "forgotten" and marks[entry.id].own else []
        found.updates += entry.status == "outdated"
        if entry.status == "overruled":
            own = lookup.memory(catalog, Project(project.branch, project.name), marks[entry.id].own)
            found.conflicts.append(Conflict(entry.id, entry.text, own.id, own.text))
    found.skipped = catalog.team.faults(team.branch)
    return found
