"""Reads a bounded part of the graph to show: an entity's neighbourhood, or an overview."""

import difflib
import json
import sqlite3
from collections import Counter
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.graph import manifests, update
from gitmem.graph.facts import LONGEST_NAME, PROJECT, key_of, label
from gitmem.index.index import Index
from gitmem.model import RULES_CONFIDENCE
from gitmem.store.catalog import Catalog
from gitmem.text import printable, shorten

DEFAULT_NODES, MOST_NODES, MOST_SOURCES, MOST_SUGGESTED = 40, 500, 5, 5
# Where one entity has several kinds, the first prevails.
KINDS = (
    *("project", "library", "tool", "technology", "decision", "preference", "fact"),
    *("error", "cause", "solution", "lesson", "file", "symbol"),
)
_AMONG = "IN (SELECT value FROM json_each(?))"
_CITED = "LEFT JOIN items USING (number)"  # an outer join would copy the whole of the view `offered`
_SOURCE = """coalesce(id, unit), coalesce(items.kind, 'manifest'), coalesce(chat, ''), coalesce(said, ''),
    coalesce(items.turn, ''), coalesce(substr(items.text, 1, 80), '')"""
_STANDS = "(layer = 'manifests' OR EXISTS (SELECT 1 FROM offered WHERE offered.number = items.number))"


@dataclass(frozen=True)
class Citation:
    """A memory, passage or manifest that a node or link was derived from."""

    id: str  # an item's, or a manifest's path
    kind: str
    chat: str
    said: str
    turn: str
    opening: str  # its first words


@dataclass(frozen=True)
class GraphNode:
    """An entity as it is shown."""

    id: str
    kind: str
    name: str
    status: str  # active, unsure, disputed or superseded
    sources: list[Citation]  # manifests, then the latest


@dataclass(frozen=True)
class GraphLink:
    """A typed link between two nodes, which go by their ids."""

    start: str
    type: str
    end: str
    status: str  # active or superseded
    sources: list[Citation]


@dataclass(frozen=True)
class Graph:
    """A part of the graph. `centre` is the id of the entity that was asked for, if any."""

    centre: str | None
    nodes: list[GraphNode]
    links: list[GraphLink]
    left_out: int  # nodes beyond the limit
    problems: list[str] = field(default_factory=list)  # manifests that were not read


class UnknownEntity(GitmemError):
    """The name matches no entity, or several. `near` has the names to suggest."""

    def __init__(self, given: str, near: list[str], is_ambiguous: bool) -> None:
        self.near = near
        given = label(given, 80)
        opening = f"Several entities match {given!r}." if is_ambiguous else f"The graph has no {given!r}."
        listed = "".join(f"\n  {shorten(name, 100)}" for name in near)
        super().__init__(
            f"{opening} " + (f"Try one of:{listed}" if near else "`gitmem graph` gives an overview.")
        )


@dataclass
class _Known:
    """An entity as the tables have it."""

    kind: str
    name: str
    weight: int  # the chats, memories and manifests that name it


def read(index: Index, catalog: Catalog, project: str, top: Path | None, entity: str, limit: int) -> Graph:
    """Bring the graph up to date and return a part of it. `top` is the checkout whose manifests count."""
    libraries, problems = manifests.read(top) if top else ({}, [])
    given, limit = printable(entity[: 4 * LONGEST_NAME]).strip(), min(max(limit, 1), MOST_NODES)

    def look(db: sqlite3.Connection) -> Graph:
        update.in_full(db, catalog, libraries)
        with db:
            db.execute("BEGIN")
            known = _known(db) | {PROJECT.id: _Known(PROJECT.kind, project, 0)}
            centre = _meant(known, given) if given else None
            wanted = _around(db, known, centre) if centre else _overview(db, known)
            nodes = {name: _node(db, name, known[name]) for name in wanted[:limit]}
            nodes = {name: node for name, node in nodes.items() if node.sources or name == PROJECT.id}
            return Graph(centre, list(nodes.values()), _links(db, nodes), len(wanted[limit:]), problems)

    return index.use(look)


def _known(db: sqlite3.Connection) -> dict[str, _Known]:
    statement = "SELECT entity, kind, name, count(DISTINCT unit) FROM graph_mentions GROUP BY 1, 2, 3"
    known: dict[str, _Known] = {}
    rows = db.execute(statement).fetchall()
    if not all(kind in KINDS and isinstance(name, str) for _, kind, name, _ in rows):
        raise sqlite3.DatabaseError("it holds what was never written")
    for entity, kind, name, weight in sorted(rows, key=lambda row: (KINDS.index(row[1]), -row[3], row[2])):
        known.setdefault(entity, _Known(kind, name, 0)).weight += weight
    return known


def _meant(known: dict[str, _Known], given: str) -> str:
    """Return the id of the one entity that the user's words name."""
    if given in known:
        return given
    if f"technology:{key_of(given)}" in known:
        return f"technology:{key_of(given)}"
    wanted = label(given).replace("\\", "/").removeprefix("./").removesuffix("…").casefold()
    ranked = sorted(known, key=lambda entity: (-known[entity].weight, entity))
    names = {entity: known[entity].name.replace("\\", "/").casefold() for entity in ranked}
    endings = (f"/{wanted}", f":{wanted}", f".{wanted}")
    found = (
        [entity for entity, name in names.items() if name == wanted]
        or [entity for entity, name in names.items() if name.endswith(endings)]
        or [entity for entity in names if len(wanted) >= 4 and entity.startswith(f"memory:{wanted}")]
    )
    holding = [entity for entity, name in names.items() if wanted in name]
    # Errors and memories are too long to type, so a part will do. Part of a short name is a guess.
    long = [entity for entity in holding if entity.startswith("error:")] or holding
    found = found or [entity for entity in long if len(wanted) >= 4 and " " in names[entity]]
    if len(found) == 1:
        return found[0]
    short = {name.rpartition("/")[2].rpartition(":")[2]: entity for entity, name in names.items()}
    spelt_alike = [short[name] for name in difflib.get_close_matches(wanted, short, MOST_SUGGESTED, 0.7)]
    near = list(dict.fromkeys(found or holding + spelt_alike))[:MOST_SUGGESTED]
    alike = Counter(names[entity][:99] for entity in near)
    raise UnknownEntity(given, [known[e].name if alike[names[e][:99]] == 1 else e for e in near], bool(found))


def _around(db: sqlite3.Connection, known: dict[str, _Known], centre: str) -> list[str]:
    """Return an entity, its neighbours, and then the memories that name it without a link."""
    linked = "SELECT end FROM graph_links WHERE start = ?1 UNION SELECT start FROM graph_links WHERE end = ?1"
    naming = """SELECT 'memory:' || id FROM graph_mentions CROSS JOIN offered USING (number)
        WHERE entity = ? AND position < 0"""
    groups = ({entity for (entity,) in db.execute(each, (centre,))} for each in (linked, naming))
    return list(dict.fromkeys([centre, *(entity for group in groups for entity in _varied(known, group))]))


def _overview(db: sqlite3.Connection, known: dict[str, _Known]) -> list[str]:
    """Return the entities of an overview: libraries, and whatever has a link that tells something.

    That a file has a symbol does not. An entity brings what fixed or replaced it.
    """
    statement = "SELECT DISTINCT start, end FROM graph_links WHERE end NOT LIKE 'symbol:%'"
    linked = {entity for link in db.execute(statement) for entity in link}
    answers = "SELECT end, min(start) FROM graph_links WHERE type IN ('fixes', 'supersedes') GROUP BY end"
    answer = dict(db.execute(answers))
    chosen = _varied(known, linked | {entity for entity, each in known.items() if each.kind == "library"})
    paired = (each for entity in chosen for each in (entity, answer.get(entity, entity)) if each in known)
    return list(dict.fromkeys(paired))


def _varied(known: dict[str, _Known], entities: set[str]) -> list[str]:
    """Order entities by taking the weightiest of each kind in turn, so that a limit cuts no kind out."""
    ranked = sorted(entities & known.keys(), key=lambda each: (-known[each].weight, known[each].name, each))
    kinds = ([entity for entity in ranked if known[entity].kind == kind] for kind in KINDS)
    return [entity for row in zip_longest(*kinds) for entity in row if entity]


def _node(db: sqlite3.Connection, entity: str, known: _Known) -> GraphNode:
    sources = _sources(db, "graph_mentions", "entity = ?", entity)
    return GraphNode(entity, known.kind, known.name, _status(db, entity), sources)


def _status(db: sqlite3.Connection, entity: str) -> str:
    """Return a node's status. A technology is superseded once given up, unless a manifest or memory still has it."""
    family, _, key = entity.partition(":")
    if family == "memory":
        statement = """SELECT iif(status = 'active' AND confidence < ?, 'unsure', status) FROM offered
            WHERE id = ? AND position < 0"""
        found = db.execute(statement, (RULES_CONFIDENCE, key)).fetchone()
        return str(found[0]) if found else "active"
    latest = f"""SELECT role FROM graph_mentions {_CITED} WHERE entity = ? AND role != '' AND {_STANDS}
        ORDER BY id IS NOT NULL, said DESC, number DESC LIMIT 1"""
    chosen = """SELECT 1 FROM graph_links CROSS JOIN offered USING (number)
        WHERE end = ? AND type = 'uses' AND layer = 'memories' AND status != 'superseded'"""
    is_dropped = db.execute(latest, (entity,)).fetchone() == ("dropped",)
    return "superseded" if is_dropped and not db.execute(chosen, (entity,)).fetchone() else "active"


def _links(db: sqlite3.Connection, nodes: dict[str, GraphNode]) -> list[GraphLink]:
    statement = f"SELECT DISTINCT start, type, end FROM graph_links WHERE +start {_AMONG} AND end {_AMONG}"
    links = []
    for start, type, end in sorted(db.execute(statement, [json.dumps(list(nodes))] * 2)):
        ends = [start, end] if type in ("uses", "depends_on", "implements") else [start]
        status = "superseded" if any(nodes[each].status == "superseded" for each in ends) else "active"
        if sources := _sources(db, "graph_links", "+start = ? AND type = ? AND end = ?", start, type, end):
            links.append(GraphLink(start, type, end, status, sources))
    return links


def _sources(db: sqlite3.Connection, table: str, where: str, *values: str) -> list[Citation]:
    statement = f"""SELECT DISTINCT {_SOURCE} FROM {table} {_CITED} WHERE {where} AND {_STANDS}
        ORDER BY id IS NOT NULL, said DESC, 1 LIMIT {MOST_SOURCES}"""
    return [Citation(*row) for row in db.execute(statement, values)]
