"""What each page shows. The JSON API returns the same."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from gitmem.app.graph import graph_of
from gitmem.app.stats import gather
from gitmem.code.judge import Judge
from gitmem.dates import parse_time
from gitmem.errors import GitmemError
from gitmem.graph.view import DEFAULT_NODES, UnknownEntity
from gitmem.index.items import ITEM_KINDS
from gitmem.index.query import Query, order_named
from gitmem.memory import differences, lookup
from gitmem.memory.blame import blame
from gitmem.memory.history import Logged
from gitmem.model import KINDS, Note
from gitmem.project.projects import Project
from gitmem.recall import given, preview
from gitmem.rules.render import CHARACTERS_PER_TOKEN
from gitmem.search import find
from gitmem.search.checkout_status import mark_hits
from gitmem.store import layout, records
from gitmem.store.anchors import anchors_of, symbols_of, tests_of
from gitmem.store.catalog import Catalog, Entry
from gitmem.store.optional_fields import as_dict
from gitmem.store.repo import Repo
from gitmem.store.status import rivals_of
from gitmem.viewer.pagination import page_of, page_of_stream
from gitmem.viewer.session import Asked

Shown = dict[str, Any]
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


def projects(asked: Asked) -> Shown:
    return {"projects": [{"name": each.name, "branch": each.branch} for each in asked.projects]}


def memories(asked: Asked) -> Shown:
    """By kind, newest first, but with the disputed and the pinned on top and the unsure last."""
    status, kind = asked.one_of("status", STATUSES), asked.one_of("kind", ("", *KINDS))
    entries = _all_memories(asked)
    for word in asked["q"].casefold().split()[:20]:
        entries = [entry for entry in entries if word in entry.text.casefold() or entry.id.startswith(word)]
    statuses = {name: sum(map(has, entries)) for name, has in STATUSES.items()}
    entries = list(filter(STATUSES[status], entries))
    kinds = Counter(entry.kind for entry in entries)
    entries.sort(key=lambda entry: (entry.status != "disputed", not entry.pinned, entry.unsure))
    ordered = [entry for each in KINDS if kind in ("", each) for entry in entries if entry.kind == each]
    shown, page = page_of(ordered, asked.number("page"), ROWS)
    counts = {"kinds": {each: kinds[each] for each in KINDS}, "statuses": statuses}
    return {"memories": [_described(asked, entry) for entry in shown], "page": page} | counts


def _all_memories(asked: Asked) -> list[Entry]:
    heads = tuple(asked.history.now().values())
    return Judge(asked.catalog, asked.project).judged(_stored_memories(asked.catalog, asked.branch, heads))


@lru_cache(1)
def _stored_memories(catalog: Catalog, branch: str, heads: tuple[str | None, ...]) -> list[Entry]:
    """Kept until a head moves. The checkout can change at any time, so it has no say here."""
    return lookup.memories(catalog, None if branch == layout.GLOBAL else Project(branch, ""), everything=True)


def memory(asked: Asked) -> Shown:
    catalog = asked.catalog
    judge = Judge(catalog, asked.project)
    (entry,) = judge.judged([lookup.memory(catalog, asked.project, asked["id"])])
    stored = catalog.memory(entry.branch, entry.id)
    assert stored
    successors = [
        link.id
        for link in catalog.links(entry.branch)
        if (link.type, link.target) == ("supersedes", entry.id)
    ]
    events, page = page_of(blame(asked.store, entry.branch, stored)[::-1], asked.number("page"), ROWS)
    return {
        "memory": _described(asked, entry),
        "sources": stored.sources,
        "code": anchors_of(stored),
        "supersedes": judge.judged(_entries(catalog, entry.branch, stored.supersedes)),
        "superseded_by": judge.judged(_entries(catalog, entry.branch, successors)),
        "history": [
            Logged(entry.branch, event.commit).as_json() | {"changes": event.changes} for event in events
        ],
        "page": page,
    }


def _described(asked: Asked, entry: Entry) -> Shown:
    stored = asked.catalog.memory(entry.branch, entry.id)
    sources = (stored.standing_sources or stored.sources) if stored else []
    rivals: set[str] = set()
    if entry.status == "disputed":
        undone = {
            name for name, status in asked.catalog.statuses(entry.branch).items() if status == "forgotten"
        }
        rivals = rivals_of(entry.id, asked.catalog.links(entry.branch), undone)
    return entry._asdict() | {
        "scope": entry.scope,
        "pinned": bool(entry.pinned),
        "reviewed": bool(entry.reviewed),
        "unsure": entry.unsure,
        "edited": bool(stored and stored.edited),
        "undone": stored.undone if stored else "",
        "source": next((source for source in sources if source.quote), None),
        "disputes": _entries(asked.catalog, entry.branch, sorted(rivals)),
    }


def _entries(catalog: Catalog, branch: str, ids: list[str]) -> list[Entry]:
    return [entry for name in ids[:ROWS] for entry in catalog.with_id(branch, name) if entry.text]


def chats(asked: Asked) -> Shown:
    found = lookup.chats(asked.catalog, asked.project_needed())
    for word in asked["q"].casefold().split()[:20]:
        found = [chat for chat in found if word in f"{chat.title} {chat.summary} {chat.chat}".casefold()]
    shown, page = page_of(found, asked.number("page"), ROWS)
    rows = [{"id": chat.chat, **vars(chat), "taught": len(_taught(asked, chat.chat))} for chat in shown]
    return {"chats": rows, "page": page}


def chat(asked: Asked) -> Shown:
    """With `turn`, the page that has that turn."""
    project = asked.project_needed()
    name = lookup.chat(asked.catalog, project, asked["id"]).chat
    files = asked.catalog.files(project.branch, ("note", layout.note_key(name)))
    note = _note(asked.store.repo, tuple(files.items()))
    wanted = next((at // TURNS + 1 for at, turn in enumerate(note.turns) if turn.key == asked["turn"]), 1)
    turns, page = page_of(note.turns, asked.number("page", wanted), TURNS)
    taught = _taught(asked, name)
    entries = _all_memories(asked) if taught else []
    has_record = given.occasions(str(asked.core.home.path), name)
    heading = {field: getattr(note, field) for field in ("title", "summary", "next_step", "host", "started")}
    return {
        "chat": {"id": name, "is_offered": bool(note.visible_turns)} | heading,
        "turns": [
            as_dict(turn) | {"steps": turn.steps} | {"symbols": symbols_of(turn), "tests": tests_of(turn)}
            for turn in turns
        ],
        "taught": [
            entry._asdict() | {"scope": entry.scope, "turn": taught[entry.id]}
            for entry in reversed(entries)
            if entry.id in taught
        ],
        "given": preview.history(asked.store, asked.core.indexes, name)["occasions"] if has_record else [],
        "page": page,
    }


@lru_cache(1)
def _note(repo: Repo, files: tuple[tuple[str, str], ...]) -> Note:
    """Kept, so that turning the pages of a long chat does not read it again."""
    note = records.read(repo, dict(files))
    if not isinstance(note, Note):
        raise GitmemError("This chat's note cannot be read. Mend or delete it in a clone of your memory.")
    return note


def _taught(asked: Asked, chat: str) -> dict[str, str]:
    """Each memory, with a turn that said it."""
    branches = lookup.branches_of(asked.project)
    return {said.memory: said.turn for branch in branches for said in asked.catalog.passages(branch, chat)}


def search(asked: Asked) -> Shown:
    asked.refuse_if_kept_out()
    project, number = asked.project, asked.number("page")
    kind = asked.one_of("kind", ("", "memory", *ITEM_KINDS))
    query = Query(
        asked["q"],
        kinds=KINDS if kind == "memory" else (kind,) if kind else (),
        since=asked["since"] and parse_time(asked["since"], end_of_day=False),
        until=asked["until"] and parse_time(asked["until"], end_of_day=True),
        file=asked["file"].strip(),
        chat=asked["chat"] and lookup.chat(asked.catalog, asked.project_needed(), asked["chat"]).chat,
        folder=project.folder if project else "",
        order=order_named(asked.one_of("order", ("relevance", "newest", "oldest"))),
        limit=number * HITS + 1,
    )
    others = [each for each in asked.projects if asked["everywhere"] and each.branch != layout.UNFILED]
    branches = [asked.branch, *(each.branch for each in others if asked.core.projects.privacy(each) != "off")]
    hits, page = page_of_stream(find.search(list(map(asked.core.indexes.of, branches)), query), number, HITS)
    return {"results": mark_hits(asked.catalog, project, hits), "page": page}


def history(asked: Asked) -> Shown:
    logged, page = page_of_stream(asked.history.log(bool(asked["all"])), asked.number("page"), COMMITS)
    return {"commits": [each.as_json() | _in_brief(asked, each) for each in logged], "page": page}


def _in_brief(asked: Asked, logged: Logged) -> Shown:
    """Notes are not read here: a long chat's would be read twice for each of its commits."""
    changed = _changed(asked.store.repo, logged.commit.parent, logged.commit.id)
    paths = [path for kind, path in changed if kind == "memory"]
    return {"changes": _changes(asked, logged, paths[:FILES_IN_BRIEF]), "more": len(paths[FILES_IN_BRIEF:])}


def commit(asked: Asked) -> Shown:
    logged, repo = asked.history.commit(asked["id"]), asked.store.repo
    changed = _changed(repo, logged.commit.parent, logged.commit.id)
    paths, page = page_of([path for _, path in changed], asked.number("page"), ROWS)
    lines = repo.patch(logged.commit.parent, logged.commit.id).split("\n") if page.last == 1 else []
    return {
        "commit": logged.as_json(),
        "changes": _changes(asked, logged, paths),
        "patch": "\n".join(lines).rstrip("\n") if 0 < len(lines) <= PATCH_LINES else None,
        "page": page,
    }


@lru_cache(2 * COMMITS)
def _changed(repo: Repo, parent: str | None, commit: str) -> list[tuple[str, str]]:
    """The type and a path of each record."""
    changes = records.changes(repo, parent, commit)
    return sorted((key[0], min([*change.before, *change.after])) for key, change in changes.items())


def _changes(asked: Asked, logged: Logged, paths: list[str]) -> list[differences.Difference]:
    branch, commit = logged
    return differences.between(asked.store, branch, commit.parent, commit.id, paths) if paths else []


def graph(asked: Asked) -> Shown:
    limit = asked.number("limit", DEFAULT_NODES)
    try:
        return {"graph": graph_of(asked.core, asked.project_needed(), asked["entity"], limit), "near": []}
    except UnknownEntity as unknown:
        return {"graph": None, "near": unknown.near}


def rules(asked: Asked) -> Shown:
    asked.refuse_if_kept_out()
    project, config = asked.project_needed(), asked.store.config
    index = asked.core.indexes.of(project.branch)
    shown = preview.preview(asked.catalog, index, project, config, asked["prompt"].strip())
    in_rules = [item for item in shown.items if item.place == "rules"]
    items, page = page_of(in_rules, asked.number("page"), ROWS)
    return {
        "rules": shown.rules,
        "tokens": -(-len(shown.rules) // CHARACTERS_PER_TOKEN),
        "budget": config.context_budget,
        "given": sum(item.given for item in in_rules),
        "items": items,
        "additional_context": shown.additional_context,
        "recalled": [item for item in shown.items if item.place == "prompt"][:ROWS],
        "page": page,
    }


def stats(asked: Asked) -> Shown:
    """In global memory, the figures are those of all projects."""
    return {"stats": gather(asked.core, asked.project)}


PAGES: dict[str, Callable[[Asked], Shown]] = {
    show.__name__: show
    for show in (memories, memory, chats, chat, search, history, commit, graph, rules, stats)
}
