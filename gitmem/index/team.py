"""Keeps the team memories of a project's checkouts in its index, and shows each reader those of one checkout.

A memory that several checkouts have is stored once, so that worktrees do not skew the ranking. The hooks import this.
"""

from sqlite3 import Connection

from gitmem.constants import TEAM

TYPE_CHECKING = False  # importing `typing` would slow the prompt hook
if TYPE_CHECKING:
    from gitmem.store.catalog import Catalog


def show_only(db: Connection, team: str, head: str | None = None) -> None:
    """Have this connection's views hide all team memories but those of one team branch, which may be none.

    Given the `head` that the branch should have, an index that is behind shows none, since some may have gone.
    """
    heads = dict(db.execute("SELECT team, head FROM team_heads"))
    shown = team if head in (None, heads.get(team)) and team.replace("/", "").isalnum() else ""
    for view in ("findable", "offered") if heads else ():
        # SQLite looks a name up among the temporary views first.
        db.execute(
            f"""CREATE TEMP VIEW IF NOT EXISTS {view} AS SELECT * FROM main.{view} AS item WHERE branch != '{TEAM}'
            OR EXISTS (SELECT 1 FROM team_items WHERE team = '{shown}' AND team_items.number = item.number
                AND (until = '' OR until >= date('now', 'localtime')))"""
        )


def catch_up(db: Connection, catalog: "Catalog", project: str) -> None:
    """Bring the index in step with the catalog's team branches. It gets only what is given to the agent."""
    from gitmem.index.tables import remove_item

    def changed() -> dict[str, str | None]:
        known, wanted = dict(db.execute("SELECT team, head FROM team_heads")), catalog.team.heads(project)
        return {team: wanted.get(team) for team in known | wanted if known.get(team) != wanted.get(team)}

    if not changed():
        return
    with db:
        db.execute("BEGIN IMMEDIATE")
        for team, head in changed().items():  # again: another process may have done the work meanwhile
            _follow(db, catalog, team, catalog.team.given(team) if head else {})
            db.execute("DELETE FROM team_heads WHERE team = ?", (team,))
            db.executemany("INSERT INTO team_heads VALUES (?, ?)", [(team, head)] if head else [])
        unheld = "SELECT number FROM items WHERE path = ? AND number NOT IN (SELECT number FROM team_items)"
        for (number,) in db.execute(unheld, (TEAM,)).fetchall():
            remove_item(db, number)


def _follow(db: Connection, catalog: "Catalog", team: str, given: dict[str, str]) -> None:
    from gitmem.index.items import of_memory
    from gitmem.index.tables import add_item

    stored = {row[0]: row for row in db.execute("SELECT checksum, number, until, errors FROM team_items")}
    db.execute("DELETE FROM team_items WHERE team = ?", (team,))
    for checksum, name in given.items():
        if checksum not in stored and (memory := catalog.team.memory(team, name)):
            number = add_item(db, TEAM, TEAM, of_memory(memory)[0])
            stored[checksum] = (checksum, number, memory.until, "\n".join(memory.extra.get("errors", [])))
    rows = ((team, *stored[checksum]) for checksum in given if checksum in stored)
    db.executemany("INSERT INTO team_items VALUES (?, ?, ?, ?, ?)", rows)
