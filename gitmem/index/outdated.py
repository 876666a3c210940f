"""Finding the turns that still give a memory's wording from before it was edited or replaced."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator

from gitmem.index.terms import terms
from gitmem.model import Memory
from gitmem.recall.words import is_common
from gitmem.redact import redact
from gitmem.store import records
from gitmem.store.catalog import Catalog
from gitmem.store.repo import Repo
from gitmem.text import one_line, overlaps, words

_MOST_SWAPPED = 2
_REWORDING = ("", "edit", "revert", "merge")  # the actions of commits; none means by hand


def note_wordings(db: sqlite3.Connection, repo: Repo, branch: str, old: str | None, new: str | None) -> None:
    """Record the wordings that the commits since `old` dropped. An edited file no longer has them."""
    for commit in repo.history(new, since=old if old and repo.has(old) else None):
        if commit.action not in _REWORDING or not commit.parent:
            continue
        for (kind, name), change in records.changes(repo, commit.parent, commit.id).items():
            if kind == "memory" and change.before and change.after:
                before, after = (records.read_strictly(repo, side) for side in (change.before, change.after))
                if isinstance(before, Memory) and isinstance(after, Memory) and before.text != after.text:
                    row = (branch, name, one_line(redact(before.text)))
                    db.execute("REPLACE INTO wordings VALUES (?, ?, ?)", row)


def outdated_turns(
    db: sqlite3.Connection, catalog: Catalog, branch: str, successors: dict[str, str]
) -> Iterator[tuple[str, str, str]]:
    """The chat and key of each, with the memory that holds in its place."""
    dropped = dict.fromkeys(db.execute("SELECT id, text FROM wordings WHERE branch = ?", (branch,)))
    for name, chat, turn, quote, text in catalog.edited_passages(branch):
        if words(quote) != words(text):
            yield chat, turn, successors.get(name, name)
            dropped[name, quote] = None
    statements = [*dropped][-MOST_STATEMENTS:]
    statements += [(name, _text_of(db, name)) for name in [*successors][-MOST_STATEMENTS:]]
    taught_in = defaultdict(set)
    for name, chat, _, _ in catalog.cited_turns(branch, {name for name, _ in statements}):
        taught_in[name].add(chat)
    for name, old in statements:
        holding = successors.get(name, name)
        new = _text_of(db, holding)
        if words(old) == words(new):
            continue
        for chat, turn, said in [*restatements(db, old), *_naming_old_choice(db, taught_in[name], old, new)]:
            if _is_nearer(said, old, new):
                yield chat, turn, holding if new else ""


def _naming_old_choice(
    db: sqlite3.Connection, chats: set[str], old: str, new: str
) -> list[tuple[str, str, str]]:
    """Where a name or a value was swapped, the chats that taught it may go on using it in other words."""
    swapped = {
        word for word in set(words(old)).difference(words(new)) if word.isdigit() or not is_common(word)
    }
    if not 0 < len(swapped) <= _MOST_SWAPPED:
        return []
    statement = "SELECT chat, turn, text FROM items WHERE chat = ? AND kind IN ('prompt', 'reply')"
    statement += " AND instr(lower(text), ?)" * len(swapped)
    rows = (row for chat in chats for row in db.execute(statement, (chat, *swapped)))
    return [row for row in rows if swapped.issubset(words(row[2]))]


def _text_of(db: sqlite3.Connection, name: str) -> str:
    row = db.execute("SELECT text FROM items WHERE id = ? AND position < 0", (name,)).fetchone()
    return str(row[0]) if row else ""


def _is_nearer(said: str, old: str, new: str) -> bool:
    """Whether it follows the old wording more than the new one where the two differ."""
    has, before, after = (set(words(text)) for text in (said, old, new))
    removed, added = before - after, after - before
    kept = len(has & removed) / len(removed) if removed else 1
    return kept > len(has & added) / max(len(added), 1)


MOST_STATEMENTS = 100  # of each branch, the latest
_SHORTEST = 4  # words; fewer are in many a reply by chance
_TELLING_WORDS = 4
_CANDIDATES = """SELECT chat, turn, text FROM items WHERE kind IN ('reply', 'chat')
    AND number IN (SELECT rowid FROM words WHERE words MATCH ? ORDER BY rowid DESC LIMIT 200)"""


def echoing_turns(db: sqlite3.Connection, statements: Iterable[str]) -> set[tuple[str, str]]:
    """Chat and key of each."""
    return {(chat, turn) for statement in statements for chat, turn, _ in restatements(db, statement)}


def restatements(db: sqlite3.Connection, statement: str) -> list[tuple[str, str, str]]:
    """The chat, turn and text of each reply or summary that repeats the statement."""
    wanted = list(dict.fromkeys(terms(statement)))
    if len(wanted) < _SHORTEST:
        return []
    longest = sorted(wanted, key=len, reverse=True)[:_TELLING_WORDS]
    all_but_one = (" AND ".join(f'"{word}"' for word in longest if word != spared) for spared in longest)
    rows = db.execute(_CANDIDATES, (" OR ".join(f"({words})" for words in all_but_one),))
    return [row for row in rows if _restates(row[2], statement)]


def _restates(text: str, statement: str) -> bool:
    return len(text) * 2 > len(statement) and overlaps(statement, text)
