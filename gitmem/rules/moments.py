"""Working out what is given when a file is read, a command is run or a subagent starts: a workspace's table."""

import json
import os
import unicodedata
from collections import defaultdict
from pathlib import Path
from typing import Any

from gitmem.files import write_if_changed
from gitmem.home import Home
from gitmem.model import digest
from gitmem.project.projects import Project
from gitmem.rules.mistakes import mistakes
from gitmem.rules.render import Rules
from gitmem.rules.table import errors_file, file_key, table_file
from gitmem.signatures import mark
from gitmem.store import layout
from gitmem.store.catalog import Catalog, Entry

MOST_PER_KEY = 40  # of memories, so that a hook's time does not grow with the store
_OWN_FIRST, _TEAMS_NEXT = 6, 3
_FOR_SUBAGENTS = ("preference", "decision", "lesson", "fact")  # in this order


def save(home: Home, folder: str, project: Project, rendered: Rules) -> str:
    """Writes a workspace's table unless it is current, and returns its stamp."""
    rows = _rows(rendered, project.checkout.top if project.checkout else Path(folder))
    lines = "".join(f"{key}\t{json.dumps(rows[key])}\n" for key in sorted(rows) if key and key.isprintable())
    stamp = digest(json.dumps(rows[""]), lines)
    home.cache.mkdir(0o700, exist_ok=True)
    heading = json.dumps(rows[""] | {"stamp": stamp})
    write_if_changed(Path(table_file(str(home.path), folder)), f"\t{heading}\n{lines}")
    return stamp


def save_errors(home: Home, folder: str, catalog: Catalog, project: Project) -> None:
    """Writes what `Table.may_know` reads. It changes with far more turns than the table does."""
    marks = [*map(mark, catalog.errors(project.branch)), *catalog.team.error_marks(project.team_branch)]
    branches = filter(None, (project.branch, layout.GLOBAL, project.team_branch))
    fixes = [entry.text for branch in branches for entry in catalog.proven_fixes(branch) if entry.holds]
    # Spelled so that each of a fix's tokens is somewhere in its line.
    lines = unicodedata.normalize("NFKC", "\n".join(fixes)).casefold().replace("_", "")
    lines = lines.replace("++", "plusplus").replace("#", "sharp")
    write_if_changed(Path(errors_file(str(home.path), folder)), f"{' '.join(marks)}\n{lines}\n")


def _rows(rendered: Rules, top: Path) -> dict[str, Any]:
    # One that is in doubt needs the user's word, which none of these moments can ask for.
    entries = [entry for entry in rendered.eligible if entry.status != "disputed"]
    bindings = rendered.bindings
    lists: dict[str, list[Any]] = defaultdict(list)
    for entry in entries:
        for place in dict.fromkeys(bindings[entry.id].places if entry.id in bindings else ()):
            lists[file_key(place)].append(entry.id)
    # A memory that was saved for some folders says nothing of the commands that are run in others.
    folders = {
        entry.id: bindings[entry.id].places for entry in entries if entry.files and entry.id in bindings
    }
    for mistake in mistakes(entries):
        within = folders.get(mistake.memory, ())
        within = within if all((top / place).is_dir() for place in within) else ()
        lists[f"run {mistake.program}"].append(
            [mistake.memory, mistake.words, mistake.is_chain, mistake.unless, within]
        )
    local = {name for name, binding in bindings.items() if binding.is_local}
    general = [entry for entry in entries if entry.id not in local and not _is_fix(entry)]
    general.sort(key=lambda e: (not e.pinned, e.scope == "team", _FOR_SUBAGENTS.index(e.kind)))
    # A few of the team's come early, or a user with many memories would pass none of them on.
    early = [entry for entry in general[_OWN_FIRST:] if entry.scope == "team"][:_TEAMS_NEXT]
    first = [entry for at, entry in enumerate(general) if at < _OWN_FIRST or entry.pinned]
    lists["general"] = list(dict.fromkeys(entry.id for entry in [*first, *early, *general]))
    rows: dict[str, Any] = {key: values[:MOST_PER_KEY] for key, values in lists.items()}
    rows |= {f"text {entry.id}": [_line(entry), entry.chat] for entry in entries}
    rows["rules"] = [entry.id for entry in rendered.given]
    return rows | {"": {"top": os.path.realpath(top), "has_rules": "\n## " in rendered.text}}


def _is_fix(entry: Entry) -> bool:
    """Whether it can wait until its error turns up."""
    return entry.kind == "lesson" and entry.evidence != "failed" and not entry.pinned


def _line(entry: Entry) -> str:
    """Words a memory for a place where no heading says whose it is, or that it is a dead end."""
    notes = {
        "a dead end": entry.evidence == "failed" and not entry.text.lower().startswith("dead end"),
        f"only until {entry.until}": bool(entry.until),
        "the team's, from this repository": entry.scope == "team",
        "agent's note": entry.agents_own and entry.scope != "team",
    }
    return entry.text + "".join(f" ({note})" for note, applies in notes.items() if applies)
