"""Gathers the data of the pages about memories: the first page, the review, and one memory.

A memory's *reach* says when the agent gets it: `rules` in every chat, `waiting` with a prompt or a file that it bears
on, `unsure` at most as something that was once said, and `none` never.
"""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from gitmem.app import chat_notes, reading, team
from gitmem.app import history as past
from gitmem.app import search as searching
from gitmem.app.team_status import team_status
from gitmem.memory.history import Logged
from gitmem.model import KINDS, Memory, Source
from gitmem.store.anchors import anchors_of
from gitmem.store.catalog import Entry
from gitmem.viewer.pagination import page_of
from gitmem.viewer.request import PageRequest

PageData = dict[str, Any]
ROWS, MOST_LINES = 50, 5
REACHES = ("rules", "waiting", "unsure", "none")
STATUSES: dict[str, Callable[[Entry], bool]] = {
    "current": lambda entry: entry.holds,
    "pinned": lambda entry: entry.holds and entry.pinned,
    "unsure": lambda entry: entry.holds and entry.unsure,
    "disputed": lambda entry: entry.status in ("disputed", "overruled"),
    "team": lambda entry: entry.scope == "team",
    "superseded": lambda entry: entry.status == "superseded",
    "expired": lambda entry: entry.status == "expired",
    "stale": lambda entry: entry.status == "stale",
    "elsewhere": lambda entry: entry.status == "elsewhere",
    "forgotten": lambda entry: entry.status == "forgotten",
    "all": lambda entry: True,
}
_PLACES = {name: at for at, name in enumerate(("disputed", *REACHES, *KINDS))}


class _Rows:
    """Describes memories as a project's agent meets them."""

    def __init__(self, request: PageRequest) -> None:
        self._app, self._project = request.app, request.project
        self.is_off = bool(request.project and request.app.privacy(request.project) == "off")
        self._in_rules = reading.in_rules(request.app, request.project)
        self._branch_of = cache(partial(chat_notes.branch_of_chat, request.app, request.project))

    def reach(self, entry: Entry) -> str:
        if self.is_off or not entry.holds:
            return "none"
        return "rules" if entry.id in self._in_rules else "unsure" if entry.unsure else "waiting"

    def group(self, entry: Entry) -> str:
        """Return the heading that it is listed under. A dispute over what is unsure anyway is not urgent."""
        return "disputed" if STATUSES["disputed"](entry) and not entry.unsure else self.reach(entry)

    def of(self, entries: list[Entry]) -> list[PageData]:
        """Return each memory's catalog entry, with what its row shows besides."""
        places = reading.places(self._app, self._project, [entry for entry in entries if entry.holds])
        shared = team.shared_as(self._app, self._project)
        return [
            self._row(entry) | {"places": places.get(entry.id, ()), "shared_as": shared.get(entry.id)}
            for entry in entries
        ]

    def source(self, stored: Memory, source: Source) -> PageData:
        branch = self._branch_of(source.chat)
        has_line = branch and source in stored.sources[:MOST_LINES]
        return {
            "chat_branch": branch,
            "line": reading.closing_line(self._app, branch, stored, source) if has_line else "",
        }

    def _row(self, entry: Entry) -> PageData:
        stored = reading.memory_file(self._app, entry)
        sources = (stored.standing_sources or stored.sources) if stored else []
        return entry._asdict() | {
            "scope": entry.scope,
            "pinned": bool(entry.pinned),
            "reviewed": bool(entry.reviewed),
            "unsure": entry.unsure,
            "why_unsure": reading.why_unsure(self._app, entry, stored),
            "in_rules": entry.id in self._in_rules,
            "reach": self.reach(entry),
            "group": self.group(entry),
            "edited": bool(stored and stored.edited),
            "undone": stored.undone if stored else "",
            "source": next((source for source in sources if source.quote), None),
            "chat_branch": self._branch_of(entry.chat),
            "turn": next((source.turn for source in sources if source.chat == entry.chat), ""),
            "disputes": reading.rivals(self._app, entry),
        }


def _matching(request: PageRequest, entries: list[Entry]) -> list[Entry]:
    for word in request.words:
        entries = [entry for entry in entries if word in entry.text.casefold() or entry.id.startswith(word)]
    return entries


def memories(request: PageRequest) -> PageData:
    """List memories by reach and kind, newest first, with the disputed on top. The overview ignores the filters."""
    chosen, kind = request.one_of("status", STATUSES), request.one_of("kind", ("", *KINDS))
    reach, rows = request.one_of("reach", ("", *REACHES)), _Rows(request)
    everything = reading.all_memories(request.app, request.project)
    entries = _matching(request, everything)
    statuses = {name: sum(map(has, entries)) for name, has in STATUSES.items()}
    entries = [
        entry for entry in filter(STATUSES[chosen], entries) if not reach or rows.reach(entry) == reach
    ]
    kinds = Counter(entry.kind for entry in entries)
    entries = [entry for entry in entries if kind in ("", entry.kind)]
    entries.sort(key=lambda entry: (_PLACES[rows.group(entry)], _PLACES[entry.kind]))
    shown, page = page_of(entries, request.number("page"), ROWS)
    counts = {"kinds": {each: kinds[each] for each in KINDS}, "statuses": statuses}
    return {
        "memories": rows.of(shown),
        "page": page,
        "overview": _overview(request, rows, everything),
    } | counts


def _overview(request: PageRequest, rows: _Rows, entries: list[Entry]) -> PageData:
    app, project = request.app, None if rows.is_off else request.project
    reaches, groups = Counter(map(rows.reach, entries)), Counter(map(rows.group, entries))
    return {name: reaches[name] for name in REACHES} | {
        "is_off": rows.is_off,
        "disputed": groups["disputed"],
        "needing": groups["disputed"] + groups["unsure"],
        "worth_sharing": len(team.worth_sharing(app, project)),
        "pinned_without_room": sum(
            bool(project and e.pinned) and rows.reach(e) == "waiting" for e in entries
        ),
        "steps": reading.open_steps(app, project) if project else [],
        "team": team_status(app, project),
    }


def review(request: PageRequest) -> PageData:
    """List what needs the user, each with the words behind it: the unsure, the disputed, or what is worth sharing."""
    app, project, rows = request.app, request.project, _Rows(request)
    entries = reading.all_memories(app, project)
    proposals = team.worth_sharing(app, project)
    lists = {
        name: [entry for entry in entries if rows.group(entry) == name] for name in ("unsure", "disputed")
    }
    lists["share"] = [proposal.entry for proposal in proposals]
    chosen = request.one_of("list", lists)
    shown, page = page_of(_matching(request, lists[chosen]), request.number("page"), ROWS)
    return {
        "list": chosen,
        "counts": {name: len(listed) for name, listed in lists.items()},
        "memories": [row | {"passage": _passage(request, row)} for row in rows.of(shown)],
        "page": page,
    }


def _passage(request: PageRequest, row: PageData) -> str:
    """Return the words around a memory's quote or, if it has none, the prompt of the turn in which it was saved."""
    source = row["source"] or Source("", chat=row["chat"], turn=row["turn"])
    return searching.passage_around(request.app, request.project, source) if request.project else ""


def memory(request: PageRequest) -> PageData:
    """Show one memory with its sources, its relations to others and its history."""
    app, project, rows = request.app, request.project, _Rows(request)
    full = reading.memory(app, project, request["id"])
    entry, stored = full.entry, full.memory
    revisions, page = page_of(
        past.blame(app, project, entry.branch, stored)[::-1], request.number("page"), ROWS
    )
    return {
        "memory": rows.of([entry])[0],
        "sources": stored.sources,
        "about_sources": [rows.source(stored, source) for source in stored.sources],
        "code": anchors_of(stored),
        "supersedes": reading.predecessors(app, project, full),
        "superseded_by": reading.successors(app, project, entry),
        "history": [Logged(on, each.commit).as_json() | {"changes": each.changes} for on, each in revisions],
        "page": page,
    }
