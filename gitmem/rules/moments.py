"""Working out what is given when a file is read, a command is run or a subagent starts: a workspace's table."""

import json
import os
from collections import defaultdict
from pathlib import Path
from typing import Any

from gitmem.files import write_atomically
from gitmem.home import Home
from gitmem.model import digest
from gitmem.project.projects import Project
from gitmem.rules.mistakes import mistakes
from gitmem.rules.render import Rules
from gitmem.rules.table import file_key, table_file
from gitmem.store.catalog import Entry

MOST_PER_KEY = 40  # of memories, so that a hook's time does not grow with the store
_FOR_SUBAGENTS = ("preference", "decision", "lesson", "fact")  # in this order


def save(home: Home, folder: str, project: Project, rendered: Rules) -> str:
    """Writes a workspace's table unless it is current, and returns its stamp."""
    rows = _rows(rendered, project.checkout.top if project.checkout else Path(folder))
    lines = "".join(f"{key}\t{json.dumps(rows[key])}\n" for key in sorted(rows) if key and key.isprintable())
    stamp = digest(json.dumps(rows[""]), lines)
    text = f"\t{json.dumps(rows[''] | {'stamp': stamp})}\n{lines}".encode()
    file = Path(table_file(str(home.path), folder))
    if not file.is_file() or file.read_bytes() != text:
        home.cache.mkdir(0o700, exist_ok=True)
        write_atomically(file, text.decode())
    return stamp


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
    lists["general"] = [entry.id for entry in general]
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
