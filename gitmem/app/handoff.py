"""The operation that gathers a hand-off."""

from gitmem.app.core import App
from gitmem.errors import GitmemError
from gitmem.model import MAX_STATEMENT
from gitmem.project.projects import Project
from gitmem.transfer.handoff.document import Handoff
from gitmem.transfer.handoff.gather import gather


def handoff(app: App, project: Project, goal: str = "") -> tuple[Handoff, list[str]]:
    """Return the state of the checked-out branch, and what the user should know was left out."""
    if not project.git_checkout:
        raise GitmemError("A hand-off is of a git branch. Run this in a checkout, or give --project PATH.")
    if len(goal) > MAX_STATEMENT:
        raise GitmemError(f"A goal holds {MAX_STATEMENT} characters, and that has {len(goal):,}. Shorten it.")
    app.refuse_if_kept_out(project)
    app.drain()  # the last turn may have only just ended
    app.publish()
    return gather(app.store, project, project.git_checkout, goal)
