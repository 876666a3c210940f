"""Reads the index by id: one item, the items around it, or a chat's items. Nothing undone is ever returned."""

from gitmem.errors import GitmemError
from gitmem.index.index import Index
from gitmem.index.items import CITED_KINDS
from gitmem.index.query import HIT_COLUMNS, Hit

SHORTEST_ID = 4


def item(index: Index, given: str) -> Hit:
    """Look up a memory, a passage, a doc's section or a commit. A chat's id gives the first item of that chat."""
    name = given.strip("[]#` ").removeprefix("chat ")
    after = "\U0010ffff"  # sorts last, so that BETWEEN matches by prefix
    found = select(index, "chat = ? AND position >= 0 ORDER BY position LIMIT 1", name)
    if not found and len(name) >= SHORTEST_ID:
        clause = "id BETWEEN ? AND ? GROUP BY id LIMIT 2"
        found = select(index, clause, name.lower(), name.lower() + after, view="findable")
        clause = (
            "chat BETWEEN ? AND ? AND position >= 0 GROUP BY chat HAVING position = min(position) LIMIT 2"
        )
        found = found or select(index, clause, name, name + after) or _by_citation(index, name)
    if len(found) > 1:
        raise GitmemError(f"{name[:80]!r} is the start of several ids. Give more of it.")
    if not found:
        raise GitmemError(
            f"Nothing in this project has the id {name[:80]!r}, or it was forgotten. Search again."
        )
    return found[0]


def _by_citation(index: Index, name: str) -> list[Hit]:
    commit = f"commit {name.removeprefix('commit ').lower()[:10]}"
    clause = """number IN (SELECT number FROM parts) AND (turn = ? OR turn BETWEEN ? AND ?)
        GROUP BY turn HAVING position = min(position) LIMIT 2"""
    return select(index, clause, name, commit, f"{commit}g", view="findable")


def is_chat_id(given: str, found: Hit) -> bool:
    """Say whether `item` took the id that was given as that of a whole chat."""
    if found.kind in CITED_KINDS:
        return False
    return found.kind == "chat" or not found.id.startswith(given.strip("[]#` ").lower())


def around(index: Index, anchor: Hit, before: int, after: int) -> list[Hit]:
    """List the anchor with its neighbours, in order.

    A memory stands in the turn that taught it or, if no chat did, among the other memories.
    """
    if anchor.kind == "commit":
        where = (
            "number IN (SELECT number FROM parts) AND kind = 'commit' AND (said, turn, position) {} (?, ?, ?)"
        )
        order = "said {0}, turn {0}, position {0}"
        return _beside(index, where, order, anchor, before, after, anchor.said, anchor.turn, anchor.position)
    if anchor.kind == "doc":
        where = """position {} ? AND number IN (SELECT number FROM parts
            WHERE source = (SELECT source FROM parts JOIN items USING (number) WHERE id = ?))"""
        return _beside(index, where, "position {0}", anchor, before, after, anchor.position, anchor.id)
    place = anchor.position
    if place < 0:
        turn = select(
            index, "chat = ? AND turn = ? AND position >= 0 ORDER BY position", anchor.chat, anchor.turn
        )
        if not turn:
            return _beside(
                index,
                "position < 0 AND (said, id) {} (?, ?)",
                "said {0}, id {0}",
                anchor,
                before,
                after,
                anchor.said,
                anchor.id,
            )
    middle = place if place >= 0 else turn[0].position + 0.5
    return _beside(
        index,
        "chat = ? AND position >= 0 AND position {} ?",
        "position {0}",
        anchor,
        before,
        after,
        anchor.chat,
        middle,
    )


def of_chat(index: Index, chat: str, limit: int) -> list[Hit]:
    """List a chat's passages, in order."""
    return select(index, "chat = ? AND position >= 0 ORDER BY position LIMIT ?", chat, limit)


def taught_by(index: Index, chat: str, limit: int) -> list[Hit]:
    """List the memories that a chat taught, oldest first."""
    return select(index, "chat = ? AND position < 0 ORDER BY said LIMIT ?", chat, limit)


def latest(index: Index, limit: int) -> list[Hit]:
    """List the latest chats, oldest first."""
    return select(index, "kind = 'chat' ORDER BY said DESC LIMIT ?", limit)[::-1]


def _beside(
    index: Index, where: str, order: str, anchor: Hit, before: int, after: int, *values: object
) -> list[Hit]:
    """List the anchor's neighbours. In `where` and `order`, {} stands for the comparison and the direction."""
    view = "findable" if anchor.kind in CITED_KINDS else "offered"
    earlier, later = (
        select(index, f"{where.format(sign)} ORDER BY {order.format(way)} LIMIT ?", *values, most, view=view)
        for sign, way, most in (("<", "DESC", before), (">", "ASC", after))
    )
    return [*reversed(earlier), anchor, *later]


def select(index: Index, clause: str, *values: object, view: str = "offered") -> list[Hit]:
    """Return the items that an SQL condition selects from a view of the index."""
    statement = f"SELECT {HIT_COLUMNS} FROM {view} WHERE {clause}"
    return [Hit(*row) for row in index.use(lambda db: db.execute(statement, values).fetchall())]
