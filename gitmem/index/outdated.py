"""Works out which memories and turns of an index are superseded, disputed or hidden.

A memory's own status comes from the catalog. The work here is in the turns: one that taught or repeats something
that was later undone, edited or replaced must not bring it back as a passage.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from gitmem.index.bm25 import MEMORY_WORDS
from gitmem.index.items import SUMMARY
from gitmem.model import Memory, Undone
from gitmem.redact import redact
from gitmem.store import records
from gitmem.store.catalog import Catalog
from gitmem.store.repo import Repo
from gitmem.store.status import Link, successors_of
from gitmem.terms import is_common, stem, terms, tokens
from gitmem.text import one_line, overlaps, words

_Found = tuple[str, str, str]  # chat, turn and text

MOST_STATEMENTS = 100  # of each branch and each kind, the latest, whose repetitions are looked for
_SHORTEST_STATEMENT = 4  # words; fewer are in many a reply by chance
_MOST_SWAPPED = 2  # words
_REWORDING = ("", "edit", "revert", "merge")  # the actions of commits that can reword; "" is a commit by hand
_REPLIES_MATCHING = f"""SELECT chat, turn, text FROM items WHERE kind IN ('reply', 'chat')
    AND number IN (SELECT rowid FROM {MEMORY_WORDS}(?) ORDER BY rowid DESC LIMIT 200)"""


class Mark(NamedTuple):
    """A row of the table `marks`, which `schema` explains."""

    chat: str
    name: str
    status: str
    successor: str = ""
    doubt: str = ""
    until: str = ""


def record_wordings(
    db: sqlite3.Connection, repo: Repo, branch: str, old: str | None, new: str | None
) -> None:
    """Keep the texts that memories had before the commits since `old`, as an edited file no longer has them."""
    for commit in repo.history(new, since=old if old and repo.has(old) else None):
        if commit.action not in _REWORDING or not commit.parent:
            continue
        for (kind, name), change in records.changes(repo, commit.parent, commit.id).items():
            if kind == "memory" and change.before and change.after:
                before, after = (records.read_strictly(repo, side) for side in (change.before, change.after))
                if isinstance(before, Memory) and isinstance(after, Memory) and before.text != after.text:
                    row = (branch, name, one_line(redact(before.text)))
                    db.execute("REPLACE INTO wordings VALUES (?, ?, ?)", row)


def marks(db: sqlite3.Connection, catalog: Catalog, branches: list[str]) -> list[Mark]:
    """Return a mark for whatever is not simply active. Later ones prevail.

    A turn that taught what was undone is hidden whole, unless `forgotten` has struck the statement from it. A chat's
    summary shares the fate of any turn that taught something.
    """
    struck = set(db.execute("SELECT memory, chat, turn FROM struck"))
    shown, hidden = _still_holding(catalog, branches), []
    for branch in branches:
        by_id = catalog.statuses(branch)
        successors = _successors(catalog.links(branch), by_id)
        replaced = {name for name, status in by_id.items() if status == "superseded"}
        shown += [Mark("", name, "superseded", successors.get(name, "")) for name in sorted(replaced)]
        hidden += [Mark("", name, "forgotten") for name in sorted(catalog.dropped(branch))]
        replaced &= catalog.outdated(branch)
        successors = {old: new for old, new in successors.items() if old in replaced}
        for chat, turn, successor in sorted(set(_outdated_turns(db, catalog, branch, successors))):
            shown += [Mark(chat, key, "superseded", successor) for key in (turn, SUMMARY)]
        for name, chat, turn, undone in sorted(catalog.cited_turns(branch, replaced)):
            if not undone.keeps_out:
                shown += [Mark(chat, key, "superseded", successors.get(name, "")) for key in (turn, SUMMARY)]
            elif undone != Undone.MOVED and (name, chat, turn) not in struck:
                hidden += [Mark(chat, key, "forgotten") for key in (turn, SUMMARY)]
    return shown + hidden


def _still_holding(catalog: Catalog, branches: list[str]) -> list[Mark]:
    """Mark the memories that are disputed or have a last day, and the turns that taught them."""
    doubts = {name: doubt.reason for branch in branches for name, doubt in catalog.doubts(branch).items()}
    found = []
    for branch in branches:
        last_days = catalog.last_days(branch)
        names = doubts.keys() | last_days
        places = [(name, "", name) for name in sorted(names)]
        for name, chat, turn, undone in sorted(catalog.cited_turns(branch, names)) if names else ():
            places += [] if undone else [(name, chat, turn), (name, chat, SUMMARY)]
        for name, chat, key in places:
            status = "disputed" if name in doubts else "active"
            found.append(Mark(chat, key, status, "", doubts.get(name, ""), last_days.get(name, "")))
    return sorted(found, key=lambda mark: (bool(mark.until), bool(mark.doubt)))


def _successors(links: list[Link], by_id: dict[str, str]) -> dict[str, str]:
    """For each superseded memory, return the one that holds in its place, however many came between.

    That is none, if a remark ended it.
    """
    retired = {name for name, status in by_id.items() if status in ("superseded", "forgotten")}
    links = [link for link in sorted(links) if link.target in retired]
    remarks = {link.id for link in links if link.type == "supersedes" and not link.origin}
    found = successors_of(links, lambda name: name not in retired)
    return {old: "" if new in remarks else new for old, new in found.items()}


def _outdated_turns(
    db: sqlite3.Connection, catalog: Catalog, branch: str, successors: dict[str, str]
) -> Iterator[tuple[str, str, str]]:
    """Yield the chat and key of each turn that gives an old wording, with the memory that holds now."""
    earlier = dict.fromkeys(db.execute("SELECT id, text FROM wordings WHERE branch = ?", (branch,)))
    for name, chat, turn, quote, text in catalog.edited_passages(branch):
        if words(quote) != words(text):
            yield chat, turn, successors.get(name, name)
            earlier[name, quote] = None
    statements = [*earlier][-MOST_STATEMENTS:]
    statements += [(name, _text_of(db, name)) for name in [*successors][-MOST_STATEMENTS:]]
    taught_in = defaultdict(set)
    for name, chat, _, _ in catalog.cited_turns(branch, {name for name, _ in statements}):
        taught_in[name].add(chat)
    for name, old in statements:
        current = successors.get(name, name)
        new = _text_of(db, current)
        if words(old) == words(new):
            continue
        for chat, turn, said in [*restatements(db, old), *_naming_old_choice(db, taught_in[name], old, new)]:
            if _follows_old_wording(said, old, new):
                yield chat, turn, current if new else ""


def restatements(db: sqlite3.Connection, statement: str) -> list[_Found]:
    """Return the replies and summaries that repeat a statement."""
    # The index narrows the search to the passages that have three of the statement's four longest words.
    longest = [f'"{term}"' for term in _longest_terms(statement)]
    query = " OR ".join(f"({' AND '.join(three)})" for three in combinations(longest, 3))
    rows = db.execute(_REPLIES_MATCHING, (query,)) if query else ()
    return [row for row in rows if _restates(row[2], statement)]


def restatements_among(passages: list[_Found], statements: list[str]) -> Iterator[_Found]:
    """Yield the chat, turn and statement of each repetition in passages that the index does not have."""
    with_terms = [(passage, set(terms(passage[2]))) for passage in passages]
    for statement in statements if passages else ():
        longest = _longest_terms(statement)
        for (chat, turn, text), own in with_terms:
            if sum(term in own for term in longest) >= 3 and _restates(text, statement):
                yield chat, turn, statement


def _longest_terms(statement: str) -> list[str]:
    """Return the stems of a statement's four longest words, or none if it is too short to look for."""
    distinct = sorted(dict.fromkeys(tokens(statement)), key=len, reverse=True)
    return [stem(token) for token in distinct[:4]] if len(distinct) >= _SHORTEST_STATEMENT else []


def _restates(text: str, statement: str) -> bool:
    return len(text) * 2 > len(statement) and overlaps(statement, text)


def _naming_old_choice(db: sqlite3.Connection, chats: set[str], old: str, new: str) -> list[_Found]:
    """Where an edit swapped a name or a value, return the passages of these chats that use the old one."""
    removed = set(words(old)).difference(words(new))
    swapped = {word for word in removed if word.isdigit() or not is_common(stem(word))}
    if not 0 < len(swapped) <= _MOST_SWAPPED:
        return []
    statement = "SELECT chat, turn, text FROM items WHERE chat = ? AND kind IN ('prompt', 'reply')"
    statement += " AND instr(lower(text), ?)" * len(swapped)
    rows = (row for chat in chats for row in db.execute(statement, (chat, *swapped)))
    return [row for row in rows if swapped.issubset(words(row[2]))]


def _follows_old_wording(said: str, old: str, new: str) -> bool:
    """Whether a passage follows the old wording more than the new one, where the two differ."""
    has, before, after = (set(words(text)) for text in (said, old, new))
    removed, added = before - after, after - before
    kept = len(has & removed) / len(removed) if removed else 1
    return kept > len(has & added) / max(len(added), 1)


def _text_of(db: sqlite3.Connection, name: str) -> str:
    row = db.execute("SELECT text FROM items WHERE id = ? AND position < 0", (name,)).fetchone()
    return str(row[0]) if row else ""
