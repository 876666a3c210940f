"""Gathers the data that each page shows, one function to a page. The JSON API returns the same."""

from collections.abc import Iterator
from dataclasses import asdict

from gitmem.app import chat_notes, context, reading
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
from gitmem.model import Undone
from gitmem.rules.render import CHARACTERS_PER_TOKEN
from gitmem.store.anchors import symbols_of, tests_of
from gitmem.store.optional_fields import as_dict
from gitmem.text import as_rule_text
from gitmem.viewer.memory_data import ROWS, PageData, memories, memory, review
from gitmem.viewer.pagination import page_of, page_of_stream
from gitmem.viewer.request import PageRequest

TURNS, COMMITS, HITS, FILES_IN_BRIEF, PATCH_LINES = 20, 25, 20, 4, 2000
_UNDOING = ("forget", "revert", "reset", "cleanup")  # the actions of commits


def projects(request: PageRequest) -> PageData:
    return {
        "projects": [
            {"name": each.name, "branch": each.branch, "label": request.labels[each.branch]}
            for each in request.projects
        ]
    }


def chats(request: PageRequest) -> PageData:
    """List chats, latest first. Search has no reverted chat, so the filter looks at all that was said in those."""
    app, project, words = request.app, request.project_needed(), request.words
    found = chat_notes.chats(app, project)
    if words:
        reverted = chat_notes.reverted_chats_with(app, project, words)
        told = ((chat, f"{chat.title} {chat.summary} {chat.chat}".casefold()) for chat in found)
        found = [chat for chat, text in told if chat.chat in reverted or all(word in text for word in words)]
    shown, page = page_of(found, request.number("page"), ROWS)
    rows = [
        {
            "id": chat.chat,
            **vars(chat),
            "taught": len(chat_notes.taught_by(request.app, request.project, chat.chat)),
        }
        for chat in shown
    ]
    return {"chats": rows, "page": page}


def chat(request: PageRequest) -> PageData:
    """Show a page of a chat's turns. Given `turn`, it is the page that has that turn."""
    note = chat_notes.note(request.app, request.project_needed(), request["id"])
    wanted = next((at // TURNS + 1 for at, turn in enumerate(note.turns) if turn.key == request["turn"]), 1)
    turns, page = page_of(note.turns, request.number("page", wanted), TURNS)
    taught = chat_notes.taught_by(request.app, request.project, note.chat)
    entries = reading.all_memories(request.app, request.project) if taught else []
    reverted = sum(turn.hidden == Undone.REVERTED for turn in note.turns)
    is_recorded = context.is_recorded(request.app, note.chat)
    heading = {field: getattr(note, field) for field in ("title", "summary", "next_step", "host", "started")}
    return {
        "chat": {"id": note.chat, "is_offered": bool(note.visible_turns), "reverted": reverted} | heading,
        "turns": [
            as_dict(turn) | {"steps": turn.steps} | {"symbols": symbols_of(turn), "tests": tests_of(turn)}
            for turn in turns
        ],
        "taught": [
            entry._asdict() | {"scope": entry.scope, "unsure": entry.unsure, "turn": taught[entry.id]}
            for entry in reversed(entries)
            if entry.id in taught
        ],
        "steps": [
            step for step in reading.open_steps(request.app, request.project_needed()) if step.id == note.chat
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
        since=_moment(request, "since", "00:00:00"),
        until=_moment(request, "until", "23:59:59"),
        file=request["file"].strip(),
        chat=request["chat"],
        order=request.one_of("order", ("relevance", "newest", "oldest")),
        limit=number * HITS + 1,  # one more tells whether there is another page
        all_projects=bool(request["everywhere"]),
    )
    hits, page = page_of_stream(searching.search(request.app, request.project, wanted), number, HITS)
    is_wordy = request.project and request.words and number == 1
    reverted = (
        chat_notes.reverted_chats_with(request.app, request.project_needed(), request.words)
        if is_wordy
        else ()
    )
    return {"results": hits, "reverted_chats": len(reverted), "page": page}


def _moment(request: PageRequest, name: str, hour: str) -> str:
    """Read a date filter. With a day, the page sends the browser's offset from UTC on that day."""
    day, zone = request[name], request[f"{name}_zone"]
    return f"{day}T{hour}{zone}" if day and zone else day


def history(request: PageRequest) -> PageData:
    log: Iterator[Logged] = request.history.log(bool(request["all"]))
    if request["undone"]:
        log = (each for each in log if each.commit.action in _UNDOING)
    if request.words:
        log = past.about(request.app, request.project, log, request.words)
    logged, page = page_of_stream(log, request.number("page"), COMMITS)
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
    app, project = request.app, request.project_needed()
    shown = context.for_prompt(app, project, request["prompt"].strip())
    in_rules = [item for item in shown.items if item.place == "rules"]
    side = {"in": True, "out": False}.get(request.one_of("show", ("", "in", "out")))
    words, given = request.words, sum(item.given for item in in_rules)
    listed = [
        item
        for item in in_rules
        if side in (None, item.given) and all(word in item.text.casefold() for word in words)
    ]
    items, page = page_of(listed, request.number("page"), ROWS)
    ids = {item.id for item in items}
    entries = {entry.id: entry for entry in reading.all_memories(app, project) if entry.id in ids}
    return {
        "rules": shown.rules,
        "tokens": -(-len(shown.rules) // CHARACTERS_PER_TOKEN),
        "budget": app.config.context_budget,
        "given": given,
        "left_out": len(in_rules) - given,
        "items": [
            asdict(item)
            | {"pinned": bool(entry.pinned), "scope": entry.scope, "holds": entry.holds}
            | ({"reason": f"unsure: {reading.why_unsure(app, entry)}"} if entry.unsure else {})
            for item in items
            if (entry := entries.get(item.id))
        ],
        "steps": [
            step._asdict() | {"in_rules": as_rule_text(step.line) in shown.rules}
            for step in reading.open_steps(app, project)
        ],
        "additional_context": shown.additional_context,
        "recalled": [item for item in shown.items if item.place == "prompt"][:ROWS],
        "page": page,
    }


def stats(request: PageRequest) -> PageData:
    """Show a project's figures or, in global memory, those of all projects."""
    health = status(request.app, request.project)
    writers = [
        vars(tally) | {"title": tally.title, "never": tally.never_writes}
        for tally in health.closing_lines or []
    ]
    return {"stats": vars(gather(request.app, request.project)) | {"health": health}, "writers": writers}


PAGES = {
    show.__name__: show
    for show in (memories, review, memory, chats, chat, search, history, commit, graph, rules, stats)
}
