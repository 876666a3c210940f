"""Shows what the agent would be given, or was given, with the reasons, for `gitmem context` and the viewer."""

import sqlite3
from dataclasses import dataclass
from typing import Any, Literal

from gitmem.config import Config
from gitmem.errors import GitmemError
from gitmem.index.index import Index
from gitmem.index.indexes import Indexes
from gitmem.project.projects import Project
from gitmem.recall import frame, given
from gitmem.recall.choice import Choice
from gitmem.recall.workspace import Workspace, withheld_in
from gitmem.rules import render as rules
from gitmem.rules.workspaces import describe
from gitmem.store import layout
from gitmem.store.catalog import Catalog, Entry
from gitmem.store.store import Store

_BOOKKEEPING = ("passed", "call", "inherits", "writer")  # the fields of a delivery that only the hooks need
_REPLACED = "superseded by a later memory"
_REASONS = {
    "prompt": "it bears on the prompt",
    "file": "it names that file or its folder, or is about its code",
    "command": "it warns against that command",
    "failure": "it mended that error before",
    "subagent": "it bears on the brief",
    "rules": "it bears on the brief",
}


@dataclass(frozen=True)
class Explained:
    """A memory or a passage, with the reason why it is given or left out."""

    id: str
    kind: str
    text: str
    place: Literal["rules", "prompt"]
    given: bool
    reason: str


@dataclass(frozen=True)
class Preview:
    """All that a new chat would be given with a prompt."""

    project: str
    heads: dict[str, str | None]
    rules: str
    additional_context: str
    items: list[Explained]


def preview(
    catalog: Catalog, index: Index, project: Project, config: Config, prompt: str, bound: list[str]
) -> Preview:
    """Work out a preview, at the heads that the catalog and the index show. Nothing is recorded as given."""
    rendered = rules.render(catalog, project, config)
    workspace = Workspace("", describe(catalog, project, rendered), rendered.text)
    items = [Explained(e.id, e.kind, e.text, "rules", True, _merit(e)) for e in rendered.given]
    items += [Explained(e.id, e.kind, e.text, "rules", False, reason) for e, reason in rendered.left_out]
    added = ""
    if prompt:
        withheld = withheld_in([workspace])
        choice = index.use(lambda db: Choice(db, prompt, withheld, folder=project.folder, bound=bound))
        statuses = catalog.statuses(layout.GLOBAL) | catalog.statuses(project.branch)
        # Of two reasons to leave a memory out, the one that no other prompt would change says more.
        for v in choice.verdicts:
            lasting = withheld.get(v.id) or (_REPLACED if statuses.get(v.id) == "superseded" else "")
            reason = lasting if lasting and not v.given else v.reason
            items.append(Explained(v.id, v.kind, v.text, "prompt", v.given, reason))
        added = frame.recalled(choice.lines)
    return Preview(project.name, workspace.heads, rendered.text, added, items)


def history(store: Store, indexes: Indexes, chat: str) -> dict[str, Any]:
    """Return what a past chat was given on this machine, when and why. `chat` is its id, or the start of one.

    The record has ids alone, so each text is today's, and is empty for what has been undone since.
    """
    home = str(store.home.path)
    exact = chat and given.deliveries(home, chat)
    found = [chat] if exact else [name for name in given.chats(home) if chat and name.startswith(chat)]
    if not found:
        raise GitmemError(
            f"This machine has no record of what a chat {chat!r} was given. `gitmem chats` shows the ids."
        )
    if len(found) > 1:
        raise GitmemError(f"{chat!r} is ambiguous: {', '.join(found[:4])}. Give more of the id.")
    shown = []
    for delivery in given.deliveries(home, found[0]):
        branches = [branch for branch in delivery.heads if branch != layout.GLOBAL]
        lists = {"rules": delivery.rules, "recalled": delivery.recalled}
        named = {
            key: [_described(store.catalog, indexes, branches, name) for name in names]
            for key, names in lists.items()
        }
        why = dict.fromkeys(
            delivery.rules, "a general rule" if delivery.moment == "subagent" else "in the rules"
        )
        why |= {name: _why(store.catalog, delivery, name) for name in delivery.recalled}
        when = "" if delivery.compacted else given.MOMENTS.get(delivery.moment, "")
        fields = {name: value for name, value in vars(delivery).items() if name not in _BOOKKEEPING}
        shown.append(fields | named | {"when": when, "why": why})
    return {"chat": found[0], "occasions": shown}


def _why(catalog: Catalog, delivery: given.Delivery, name: str) -> str:
    """Say why an item was given outside the rules. The record names no file, so a memory's are today's."""
    branches = delivery.heads if delivery.moment == "file" else ()
    entries = (entry for branch in branches for entry in catalog.with_id(branch, name) if entry.holds)
    if files := next((entry.files for entry in entries), ()):
        return f"it was saved for {', '.join(files[:3])}"
    recorded = delivery.why.get(name) if delivery.moment == "prompt" else ""
    return recorded or _REASONS.get(delivery.moment, "")


def _described(catalog: Catalog, indexes: Indexes, branches: list[str], name: str) -> dict[str, str]:
    def row(db: sqlite3.Connection) -> Any:
        return db.execute("SELECT kind, text FROM findable WHERE id = ?", (name,)).fetchone()

    is_teams = name.startswith(layout.TEAM_ID)
    shown = (
        indexes.of(branch, team)
        for branch in branches
        for team in (catalog.team.heads(branch) if is_teams else [""])
    )
    kind, text = next(filter(None, (index.use(row) for index in shown)), ("", ""))
    return {"id": name, "kind": kind, "text": text}


def _merit(entry: Entry) -> str:
    """Say what earned a memory its place in the rules."""
    merits = [
        "pinned" if entry.pinned else "trusted",
        entry.evidence,
        f"said {entry.strength} times" if entry.strength > 1 else "",
        "" if entry.scope == "project" else entry.scope,
    ]
    return ", ".join(filter(None, merits))
