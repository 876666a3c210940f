"""Gathers the data that each page shows, one function to a page. The JSON API returns the same."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from gitmem.app import context, reading
from gitmem.app import history as past
from gitmem.app import search as searching
from gitmem.app.graph import graph_of
from gitmem.app.history import Comparison
from gitmem.app.stats import gather
from gitmem.doctor.status import status
from gitmem.graph.view import DEFAULT_NODES, UnknownEntity
from gitmem.index.items import ITEM_KINDS
from gitmem.memory import differences
from gitmem.memory.history import Logged
from gitmem.model import KINDS
from gitmem.rules.render import CHARACTERS_PER_TOKEN
from gitmem.store.anchors import anchors_of, symbols_of, tests_of
from gitmem.store.catalog import Entry
from gitmem.store.optional_fields import as_dict
from gitmem.viewer.pagination import page_of, page_of_stream
from gitmem.viewer.request import PageRequest

PageData = dict[str, Any]
ROWS, TURNS, COMMITS, HITS, FILES_IN_BRIEF, PATCH_LINES = 50, 20, 25, 20, 4, 2000
STATUSES: dict[str, Callable[[Entry], bool]] = {
    "current": lambda entry: entry.holds,
    "pinned": lambda entry: entry.holds and entry.pinned,
    "unsure": lambda entry: entry.holds and entry.unsure,
    "disputed": lambda entry: entry.status == "disputed",
    "superseded": lambda entry: entry.status == "superseded",
    "stale": lambda entry: entry.status == "stale",
    "elsewhere": lambda entry: entry.status == "elsewhere",
    "forgotten": lambda entry: entry.status == "forgotten",
    "all": lambda entry: True,
}


def projects(request: PageRequest) -> PageData:
    return {"projects": [{"name": each.name, "branch": each.branch} for each in request.projects]}


def memories(request: PageRequest) -> PageData:
    """List memories by kind, newest first, but with the disputed and the pinned on top and the unsure last."""
    chosen, kind = request.one_of("status", STATUSES), request.one_of("kind", ("", *KINDS))
    entries = reading.all_memories(request.app, request.project)
    for word in request["q"].casefold().split()[:20]:
        entries = [entry for entry in entries if word in entry.text.casefold() or entry.id.startswith(word)]
    statuses = {name: sum(map(has, entries)) for name, has in STATUSES.items()}
    entries = list(filter(STATUSES[chosen], entries))
    kinds = Counter(entry.kind for entry in entries)
    entries.sort(key=lambda entry: (entry.status != "disputed", not entry.pinned, entry.unsure))
    ordered = [entry for each in KINDS if kind in ("", each) for entry in entries if entry.kind == each]
    shown, page = page_of(ordered, request.number("page"), ROWS)
    counts = {"kinds": {each: kinds[each] for each in KINDS}, "statuses": statuses}
    in_rules = reading.in_rules(request.app, request.project)
    rows = [_described(request, entry) | {"in_rules": entry.id in in_rules} for entry in shown]
    return {"memories": rows, "page": page} | counts


def memory(request: PageRequest) -> PageData:
    """Show one memory with its sources, its relations to others and its history."""
    app, project = request.app, request.project
    full = reading.memory(app, project, request["id"])
    entry, stored = full.entry, full.memory
    revisions, page = page_of(
        past.blame(app, project, entry.branch, stored)[::-1], request.number("page"), ROWS
    )
    return {
        "memory": _described(request, entry),
        "sources": stored.sources,
        "code": anchors_of(stored),
        "supersedes": reading.predecessors(app, project, full),
        "superseded_by": reading.successors(app, project, entry),
        "history": [Logged(on, each.commit).as_json() | {"changes": each.changes} for on, each in revisions],
        "page": page,
    }


def _described(request: PageRequest, entry: Entry) -> PageData:
    """Return a memory's catalog entry, with what its card shows besides."""
    stored = reading.memory_file(request.app, entry)
    sources = (stored.standing_sources or stored.sources) if stored else []
    return entry._asdict() | {
        "scope": entry.scope,
        "pinned": bool(entry.pinned),
        "reviewed": bool(entry.reviewed),
        "unsure": entry.unsure,
        "edited": bool(stored and stored.edited),
        "undone": stored.undone if stored else "",
        "source": next((source for source in sources if source.quote), None),
        "disputes": reading.rivals(request.app, entry),
    }


def chats(request: PageRequest) -> PageData:
    found = reading.chats(request.app, request.project_needed())
    for word in request["q"].casefold().split()[:20]:
        found = [chat for chat in found if word in f"{chat.title} {chat.summary} {chat.chat}".casefold()]
    shown, page = page_of(found, request.number("page"), ROWS)
    rows = [
        {
            "id": chat.chat,
            **vars(chat),
            "taught": len(reading.taught_by(request.app, request.project, chat.chat)),
        }
        for chat in shown
    ]
    return {"chats": rows, "page": page}


def chat(request: PageRequest) -> PageData:
    """Show a page of a chat's turns. Given `turn`, it is the page that has that turn."""
    note = reading.note(request.app, request.project_needed(), request["id"])
    wanted = next((at // TURNS + 1 for at, turn in enumerate(note.turns) if turn.key == request["turn"]), 1)
    turns, page = page_of(note.turns, request.number("page", wanted), TURNS)
    taught = reading.taught_by(request.app, request.project, note.chat)
    entries = reading.all_memories(request.app, request.project) if taught else []
    is_recorded = context.is_recorded(request.app, note.chat)
    heading = {field: getattr(note, field) for field in ("title", "summary", "next_step", "host", "started")}
    return {
        "chat": {"id": note.chat, "is_offered": bool(note.visible_turns)} | heading,
        "turns": [
            as_dict(turn) | {"steps": turn.steps} | {"symbols": symbols_of(turn), "tests": tests_of(turn)}
            for turn in turns
        ],
        "taught": [
            entry._asdict() | {"scope": entry.scope, "turn": taught[entry.id]}
            for entry in reversed(entries)
            if entry.id in taught
        ],
        "given": context.of_chat(request.app, note.chat)["occasions"] if is_recorded else [],
        "page": page,
    }


def search(request: PageRequest) -> PageData:
    request.app.refuse_if_kept_out(request.project)
    kind, number = request.one_of("kind", ("", "memory", *ITEM_KINDS)), request.number("page")
    wanted = searching.SearchRequest(
        request["q"],
        kinds=[kind] if kind else [],
        since=request["since"],
        until=request["until"],
        file=request["file"].strip(),
        chat=request["chat"],
        order=request.one_of("order", ("relevance", "newest", "oldest")),
        limit=number * HITS + 1,  # one more tells whether there is another page
        all_projects=bool(request["everywhere"]),
    )
    hits, page = page_of_stream(searching.search(request.app, request.project, wanted), number, HITS)
    return {"results": hits, "page": page}


def history(request: PageRequest) -> PageData:
    logged, page = page_of_stream(request.history.log(bool(request["all"])), request.number("page"), COMMITS)
    return {"commits": [each.as_json() | _in_brief(request, each) for each in logged], "page": page}


def _in_brief(request: PageRequest, logged: Logged) -> PageData:
    """List a commit's first changes to memories. Notes are not read: a long chat's would be read twice per commit."""
    changed = past.changed_files(request.app, Comparison.of(logged))
    paths = [path for kind, path in changed if kind == "memory"]
    return {"changes": _changes(request, logged, paths[:FILES_IN_BRIEF]), "more": len(paths[FILES_IN_BRIEF:])}


def commit(request: PageRequest) -> PageData:
    """Show a commit's changes, and git's patch if it is short."""
    logged = request.history.commit(request["id"])
    changed = past.changed_files(request.app, Comparison.of(logged))
    paths, page = page_of([path for _, path in changed], request.number("page"), ROWS)
    lines = past.patch(request.app, Comparison.of(logged)).split("\n") if page.last == 1 else []
    return {
        "commit": logged.as_json(),
        "changes": _changes(request, logged, paths),
        "patch": "\n".join(lines).rstrip("\n") if 0 < len(lines) <= PATCH_LINES else None,
        "page": page,
    }


def _changes(request: PageRequest, logged: Logged, paths: list[str]) -> list[differences.Difference]:
    return past.changes(request.app, Comparison.of(logged), paths) if paths else []


def graph(request: PageRequest) -> PageData:
    """Show the graph around an entity or, if there is no such entity, the names nearest to it."""
    limit = request.number("limit", DEFAULT_NODES)
    try:
        return {
            "graph": graph_of(request.app, request.project_needed(), request["entity"], limit),
            "near": [],
        }
    except UnknownEntity as unknown:
        return {"graph": None, "near": unknown.near}


def rules(request: PageRequest) -> PageData:
    """Show the rules that a new chat gets, and what a prompt would add."""
    shown = context.for_prompt(request.app, request.project_needed(), request["prompt"].strip())
    in_rules = [item for item in shown.items if item.place == "rules"]
    items, page = page_of(in_rules, request.number("page"), ROWS)
    return {
        "rules": shown.rules,
        "tokens": -(-len(shown.rules) // CHARACTERS_PER_TOKEN),
        "budget": request.app.config.context_budget,
        "given": sum(item.given for item in in_rules),
        "items": items,
        "additional_context": shown.additional_context,
        "recalled": [item for item in shown.items if item.place == "prompt"][:ROWS],
        "page": page,
    }


def stats(request: PageRequest) -> PageData:
    """Show a project's figures or, in global memory, those of all projects."""
    return {
        "stats": vars(gather(request.app, request.project)) | {"health": status(request.app, request.project)}
    }


PAGES: dict[str, Callable[[PageRequest], PageData]] = {
    show.__name__: show
    for show in (memories, memory, chats, chat, search, history, commit, graph, rules, stats)
}
