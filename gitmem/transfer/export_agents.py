"""Exports chosen memories as a section for a team's AGENTS.md."""

import re

from gitmem.errors import GitmemError
from gitmem.memory import lookup
from gitmem.project.projects import Project
from gitmem.rules.ranking import ranked
from gitmem.rules.render import as_rule_text
from gitmem.store.catalog import Catalog, Entry

_HEADINGS = {"preference": "Conventions", "decision": "Decisions", "fact": "Facts", "lesson": "Lessons"}
_DEAD_ENDS, _NEXT = "Dead ends: do not try again", "Next"
_OWN_TASTE = re.compile(
    r"(?i)\b(?:I (?:prefer|like|love|hate|dislike|am)|I'm|personally|(?:to|for|call|ask|tell|show|give) me"
    r"|my (?:name|machine|laptop|editor|shell|e-?mail|setup))\b"
)
_PERSONAL = re.compile(
    r"\b(?:I|[Mm]e|[Mm]y|[Tt]he user(?:'s| is| prefers| likes| wants)|^User (?:is|prefers|likes|wants))\b(?!/)|~/"
    r"|(?i:^(?:always |never |don't |do not )?(?:answer|reply|respond|speak|talk|explain|apologi[sz]e)\b"
    r"|\b(?:your|keep) (?:answers|replies|explanations)\b|\bbe (?:brief|concise|terse)\b)"
)


def for_the_team(catalog: Catalog, project: Project) -> list[Entry]:
    """Returns the project's memories that are sure, undisputed, and about the work and not one person."""
    sure = [
        entry
        for entry in ranked(lookup.memories(catalog, project))
        if (entry.scope, entry.status) == ("project", "active") and not entry.unsure and not entry.agents_own
    ]
    return [entry for entry in sure if not _is_personal(catalog, entry)]


def section(entries: list[Entry]) -> str:
    """Returns the memories as Markdown, grouped by kind."""
    lines: dict[str, dict[str, str]] = {heading: {} for heading in (*_HEADINGS.values(), _DEAD_ENDS, _NEXT)}
    for entry in entries:
        if not entry.holds:
            raise GitmemError(f"{entry.id[:8]} is {entry.status}. `gitmem list` shows those that hold.")
        heading = _DEAD_ENDS if entry.evidence == "failed" else _HEADINGS.get(entry.kind, _NEXT)
        lines[heading].setdefault(entry.text.casefold().rstrip("."), f"- {as_rule_text(entry.text)}")
    parts = [f"### {heading}\n\n" + "\n".join(listed.values()) for heading, listed in lines.items() if listed]
    return "\n\n".join(["## Project memory", *parts])


def _is_personal(catalog: Catalog, entry: Entry) -> bool:
    """Whether a memory is about one person. Its sources count too: distilling drops an "I prefer"."""
    memory = catalog.memory(entry.branch, entry.id)
    if memory is None or memory.personal or _PERSONAL.search(entry.text):
        return True
    return entry.kind == "preference" and any(_OWN_TASTE.search(s.quote) for s in memory.standing_sources)
