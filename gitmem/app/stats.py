"""The operation behind `gitmem stats`. Figures on what agents were given cover this machine alone."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from gitmem.app.core import App
from gitmem.app.projects import labels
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
    chats: int  # that were given it, at any moment
    moments: dict[str, int]  # the same for each moment


@dataclass(frozen=True)
class Stats:
    """Figures on how memory grew, and how much of it agents were given."""

    memories: dict[str, int]  # those that hold, by kind
    by_month: dict[str, dict[str, int]]  # the same, by the month when each was last said
    chats_per_project: list[tuple[str, int]]
    most_recalled: list[RecalledMemory]
    most_used: list[RecalledMemory]  # the same, for what was given outside the rules
    never_recalled: list[RecalledMemory]  # the oldest
    never_recalled_count: int
    chats_given: int
    tokens_injected: int
    tokens_by_moment: dict[str, int]  # `rules`, `prompt`, `file`, `command`, `failure` or `subagent`
    tokens_by_day: dict[str, int]  # of the latest days that had any


def gather(app: App, project: Project | None) -> Stats:
    """Count a project together with global memory or, given none, all projects."""
    catalog, projects = app.store.catalog, app.projects.all()
    scopes: list[Project | None] = [project] if project else [None, *projects]
    entries = list(
        {entry.id: entry for scope in scopes for entry in lookup.memories(catalog, scope)}.values()
    )
    use = _GivenCounts(app, project)
    times, characters = use.chats_by_id, use.characters_by_day
    by_month: dict[str, dict[str, int]] = {}
    for entry in sorted((entry for entry in entries if entry.said), key=lambda entry: entry.said):
        by_month.setdefault(local(entry.said, "%Y-%m"), dict.fromkeys(KINDS, 0))[entry.kind] += 1
    used = sorted((entry for entry in entries if times[entry.id]), key=lambda entry: -times[entry.id])
    unused = sorted((entry for entry in entries if not times[entry.id]), key=lambda entry: entry.said)
    needed = {entry.id: use.moments[entry.id].total() - use.moments[entry.id]["rules"] for entry in used}
    names = labels(app, projects)
    per_project = [(names[each.branch], catalog.count_chats(each.branch)) for each in projects]

    def listed(some: list[Entry]) -> list[RecalledMemory]:
        return [
            RecalledMemory(entry.id, entry.kind, entry.text, times[entry.id], dict(use.moments[entry.id]))
            for entry in some[:MOST_LISTED]
        ]

    return Stats(
        memories={kind: sum(entry.kind == kind for entry in entries) for kind in KINDS},
        by_month=by_month,
        chats_per_project=sorted(per_project, key=lambda row: (-row[1], row[0])),
        most_recalled=listed(used),
        most_used=listed(sorted((e for e in used if needed[e.id]), key=lambda entry: -needed[entry.id])),
        never_recalled=listed(unused),
        never_recalled_count=len(unused),
        chats_given=use.chats,
        tokens_injected=characters.total() // CHARACTERS_PER_TOKEN,
        tokens_by_moment={
            moment: size // CHARACTERS_PER_TOKEN for moment, size in (+use.characters_by_moment).most_common()
        },
        tokens_by_day={
            day: characters[day] // CHARACTERS_PER_TOKEN for day in sorted(+characters)[-MOST_DAYS:]
        },
    )


class _GivenCounts:
    """Counts from the records of what chats were given."""

    def __init__(self, app: App, project: Project | None) -> None:
        self.chats = 0
        self.chats_by_id: Counter[str] = Counter()
        # By id: the chats given it at each moment.
        self.moments: dict[str, Counter[str]] = defaultdict(Counter)
        self.characters_by_day: Counter[str] = Counter()
        self.characters_by_moment: Counter[str] = Counter()
        home = str(app.home.path)
        for chat in given.chats(home):
            self._add(
                [each for each in given.deliveries(home, chat) if not project or project.branch in each.heads]
            )

    def _add(self, deliveries: list[given.Delivery]) -> None:
        self.chats += bool(deliveries)
        uses = {(name, "rules") for each in deliveries for name in each.rules}
        uses |= {(name, each.moment) for each in deliveries for name in each.recalled}
        self.chats_by_id.update({name for name, _ in uses})
        for name, moment in sorted(uses):
            self.moments[name][moment] += 1
        for each in deliveries:
            self.characters_by_day[local(each.time, "%Y-%m-%d")] += each.characters + each.file_characters
            self.characters_by_moment["rules"] += each.rules_characters + each.file_characters
            self.characters_by_moment[each.moment] += each.characters - each.rules_characters
