"""Gathers what `gitmem status` reports."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gitmem import health
from gitmem.app.core import App
from gitmem.app.team_status import TeamStatus, team_status
from gitmem.capture import line_counts, pause, set_aside, spool
from gitmem.doctor import checks
from gitmem.editors import rules_file
from gitmem.errors import GitmemError
from gitmem.project.projects import Project
from gitmem.project.remote_url import without_credentials
from gitmem.store import layout

if TYPE_CHECKING:
    from gitmem.llm.report import Report


@dataclass
class Status:
    """The state of one project and of this machine. Its fields are the output of `status --json`."""

    project: str | None
    branch: str
    head: str | None
    pending: int
    set_aside: int
    paused: bool
    memories: int
    global_memories: int
    chats: int
    problems: list[str]
    disputed: int = 0  # of this project's memories or, with no project, of the global ones
    last_captured: str | None = None  # on this machine, in any project
    privacy: str = "synced"
    remote: str | None = None
    encrypted: bool = False
    pushed: bool = False  # whether this project's memory goes to that remote
    unpushed: int = 0
    last_sync: str | None = None
    model: "Report | None" = None
    reduced_rules: list[str] = field(default_factory=list)  # why a rules file holds no memory
    # On this machine, in any project. None if the agent is not asked for them.
    closing_lines: list[line_counts.LineCount] | None = None
    team: TeamStatus = field(default_factory=TeamStatus)


def status(app: App, project: Project | None) -> Status:
    """Gather the status of a project or, given none, of global memory."""
    store, home = app.store, app.home
    branch = project.branch if project else layout.GLOBAL
    found = Status(
        project=project.name if project else None,
        branch=branch,
        head=store.repo.head(branch),
        pending=len(spool.waiting(home)),
        set_aside=set_aside.count(home),
        paused=pause.is_paused(home),
        memories=store.catalog.count_holding(branch) if project else 0,
        global_memories=store.catalog.count_holding(layout.GLOBAL),
        chats=store.catalog.count_chats(branch),
        problems=checks.problems(app, project),
        disputed=list(store.catalog.statuses(branch).values()).count("disputed"),
        last_captured=health.last_captured(home),
    )
    try:
        _add_settings(found, app, project)
        found.team = team_status(app, project if found.privacy != "off" else None)
        found.reduced_rules = _reduced_rules(app, branch)
    except GitmemError as error:  # status is where one looks when something is wrong
        found.problems = list(dict.fromkeys([*found.problems, str(error)]))
    return found


def _reduced_rules(app: App, branch: str) -> list[str]:
    """Say why rules files hold no memory. They are updated first, since the user may just have followed the advice."""
    folders = app.workspaces.folders(branch)
    if any(map(rules_file.packaging_has_changed, folders)):
        app.write_rules()
    return list(filter(None, map(rules_file.why_reduced, folders)))


def _add_settings(found: Status, app: App, project: Project | None) -> None:
    found.privacy = privacy = app.privacy(project) if project else "synced"
    if app.config.agent_notes:
        found.closing_lines = line_counts.counts(app.home)
    if app.config.ai_enabled:
        from gitmem.llm.report import report

        found.model = report(app.home, app.config, privacy)
    if app.config.remotes:
        from gitmem.sync.encrypted import policy
        from gitmem.sync.remotes import routing_for
        from gitmem.sync.sync import last_synced

        routing = routing_for(app.projects)
        remote = routing.remote_of(project) if project else routing.remotes[0]
        shown = remote or routing.remotes[0]
        found.remote = without_credentials(shown.url)
        found.encrypted = not policy.allows_clear(app.home, shown.url, shown.is_main)
        found.pushed = remote is not None
        found.unpushed = sum(len(routing.unpushed(each, each.transport.known())) for each in routing.remotes)
        found.last_sync = last_synced(app.store) or None
