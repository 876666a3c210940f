"""context: what the agent is given, and why."""

from gitmem.cli.common import ProjectOption, open_core, project_needed
from gitmem.cli.output import say
from gitmem.recall import rules


def context(project: ProjectOption = None) -> None:
    """Show what the agent is given."""
    core = open_core()
    say(rules.render(core.store.catalog, project_needed(core, project), core.store.config).text)
