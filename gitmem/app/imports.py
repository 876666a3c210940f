"""The operations that import past chats, another tool's memory, or an export."""

from pathlib import Path

from gitmem.app.core import App
from gitmem.background import start_worker
from gitmem.project.projects import Project
from gitmem.transfer.chats.plan import Plan, Progress
from gitmem.transfer.pipeline import Import, Outcome
from gitmem.transfer.project_match import Ask


def plan(
    app: App,
    paths: list[Path],
    project: Project | None,
    progress: Progress,
    *,
    ask: Ask | None = None,
    days: int | None = None,
    limit: int | None = None,
    dry_run: bool = False,
) -> tuple[Import, Plan]:
    """Work out what there is to import from these paths or, with none, from this machine's editors."""
    app.refuse_if_kept_out(project)
    if not dry_run:
        app.drain()  # what the hooks know of a chat decides where it goes, and what stays out
    job = Import(app.projects, app.workspaces, project=project, dry_run=dry_run, progress=progress, ask=ask)
    return job, job.plan(paths, app.find_project(None) if paths else None, days, limit)


def past_chats(app: App, project: Project | None, progress: Progress) -> tuple[Import, Plan]:
    """Find the chats that this machine's editors have kept, of one project or of all. It changes nothing."""
    job = Import(app.projects, app.workspaces, project=project, progress=progress)
    return job, job.plan([])


def run(app: App, job: Import, plan: Plan, dry_run: bool = False) -> Outcome:
    """Carry out a plan. The push and the vectors are left to the worker."""
    heads = app.store.repo.heads()
    try:
        outcome = job.run(plan)
        if not dry_run:
            app.refresh()
        return outcome
    finally:
        if app.store.repo.heads() != heads:  # after an interruption, the worker writes the rules files too
            start_worker(str(app.home.path))
