"""Exports chosen memories as a section for a team's AGENTS.md."""

from gitmem.errors import GitmemError
from gitmem.memory import lookup
from gitmem.project.projects import Project
from gitmem.rules.ranking import ranked
from gitmem.store.catalog import Catalog, Entry
from gitmem.team.personal import is_personal
from gitmem.text import as_rule_text

_HEADINGS = {"preference": "Conventions", "decision": "Decisions", "fact": "Facts", "lesson": "Lessons"}
_DEAD_ENDS, _NEXT = "Dead ends: do not try again", "Next"


def for_the_team(catalog: Catalog, project: Project) -> list[Entry]:
    """Returns the project's memories that are sure, undisputed, and about the work and not one person."""
    sure = [
        entry
        for entry in ranked(lookup.memories(catalog, project))
        if (entry.scope, entry.status) == ("project", "active") and not entry.unsure and not entry.agents_own
    ]
    stored = ((entry, catalog.memory(entry.branch, entry.id)) for entry in sure)
    return [entry for entry, memory in stored if memory and not is_personal(memory)]


def section(entries: list[Entry]) -> str:
    """Returns the memories as Markdown, grouped by kind."""
    lines: dict[str, dict[str, str]] = {heading: {} for heading in (*_HEADINGS.values(), _DEAD_ENDS, _NEXT)}
    for entry in entries:
        if entry.scope == "team":
            raise GitmemError(f"{entry.id[:8]} is the team's. `gitmem team agents-md` copies their rules.")
        if not entry.holds:
            raise GitmemError(f"{entry.id[:8]} is {entry.status}. `gitmem list` shows those that hold.")
        heading = _DEAD_ENDS if entry.evidence == "failed" else _HEADINGS.get(entry.kind, _NEXT)
        lines[heading].setdefault(entry.text.casefold().rstrip("."), f"- {as_rule_text(entry.text)}")
    parts = [f"### {heading}\n\n" + "\n".join(listed.values()) for heading, listed in lines.items() if listed]
    return "\n\n".join(["## Project memory", *parts])
