"""The operation behind `gitmem stats`. Figures on what agents were given cover this machine alone."""

from collections import Counter
from dataclasses import dataclass

from gitmem.app.core import App
from gitmem.dates import local
from gitmem.memory import lookup
from gitmem.model import KINDS
from gitmem.project.projects import Project
from gitmem.recall import given
from gitmem.rules.render import CHARACTERS_PER_TOKEN
from gitmem.store.catalog import Entry

MOST_LISTED = 10
MOST_DAYS = 30


@dataclass(frozen=True)
class RecalledMemory:
    """A memory, with how often it was given."""

    id: str
    kind: str
    text: str
    chats: int  # that were given it, in the rules or with a prompt


@dataclass(frozen=True)
class Stats:
    """Figures on how memory grew, and how much of it agents were given."""

    memories: dict[str, int]  # those that hold, by kind
    by_month: dict[str, dict[str, int]]  # the same, by the month when each was last said
    chats_per_project: list[tuple[str, int]]
    most_recalled: list[RecalledMemory]
    never_recalled: list[RecalledMemory]  # the oldest
    never_recalled_count: int
    chats_given: int
    tokens_injected: int  # in rules and with prompts
    tokens_by_day: dict[str, int]  # of the latest days that had any


def gather(app: App, project: Project | None) -> Stats:
    """Count a project together with global memory or, given none, all projects."""
    catalog, projects = app.store.catalog, app.projects.all()
    scopes: list[Project | None] = [project] if project else [None, *projects]
    entries = list(
        {entry.id: entry for scope in scopes for entry in lookup.memories(catalog, scope)}.values()
    )
    times, characters, chats_given = _use(app, project)
    by_month: dict[str, dict[str, int]] = {}
    for entry in sorted((entry for entry in entries if entry.said), key=lambda entry: entry.said):
        by_month.setdefault(local(entry.said, "%Y-%m"), dict.fromkeys(KINDS, 0))[entry.kind] += 1
    used = sorted((entry for entry in entries if times[entry.id]), key=lambda entry: -times[entry.id])
    unused = sorted((entry for entry in entries if not times[entry.id]), key=lambda entry: entry.said)
    per_project = [(each.name, catalog.count_chats(each.branch)) for each in projects]

    def listed(some: list[Entry]) -> list[RecalledMemory]:
        return [
            RecalledMemory(entry.id, entry.kind, entry.text, times[entry.id]) for entry in some[:MOST_LISTED]
        ]

    return Stats(
        memories={kind: sum(entry.kind == kind for entry in entries) for kind in KINDS},
        by_month=by_month,
        chats_per_project=sorted(per_project, key=lambda row: (-row[1], row[0])),
        most_recalled=listed(used),
        never_recalled=listed(unused),
        never_recalled_count=len(unused),
        chats_given=chats_given,
        tokens_injected=characters.total() // CHARACTERS_PER_TOKEN,
        tokens_by_day={
            day: characters[day] // CHARACTERS_PER_TOKEN for day in sorted(+characters)[-MOST_DAYS:]
        },
    )


def _use(app: App, project: Project | None) -> tuple[Counter[str], Counter[str], int]:
    """Count the chats that were given each id, the characters given on each day, and the chats."""
    home, chats = str(app.home.path), 0
    times: Counter[str] = Counter()
    characters: Counter[str] = Counter()
    for chat in given.chats(home):
        deliveries = [
            each for each in given.deliveries(home, chat) if not project or project.branch in each.heads
        ]
        chats += bool(deliveries)
        times.update({name for each in deliveries for name in (*each.rules, *each.recalled)})
        for each in deliveries:
            characters[local(each.time, "%Y-%m-%d")] += each.characters + each.file_characters
    return times, characters, chats
