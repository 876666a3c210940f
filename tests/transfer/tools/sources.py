"""The other tools' files, as they would have written them."""

import json
import sqlite3
from contextlib import chdir

from gitmem.editors.folder_names import name_of
from gitmem.errors import GitmemError
from gitmem.transfer.pipeline import Import

WHEN = "2025-03-01 09:00:00"
PNPM = "Always use pnpm here, never npm."
CENTS = "From now on, always store money as integer cents, never floats."
_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE sessions (id TEXT PRIMARY KEY, project TEXT, created_at TEXT, user_prompt TEXT);
CREATE TABLE observations (id INTEGER PRIMARY KEY, session_id TEXT, type TEXT, content TEXT, files TEXT,
    created_at TEXT);
"""


def take(rig, path, project=None, ask=None, dry_run=False):
    job = Import(rig.app.projects, rig.app.workspaces, project=project, ask=ask, dry_run=dry_run)
    with chdir(rig.cwd):
        outcome = job.run(job.plan([path]))
    if outcome.refusals:
        raise GitmemError(*outcome.refusals)
    if not dry_run:
        rig.app.refresh()
    (tally,) = outcome.others
    return tally


def session(chat, project, *events):
    """An event is a prompt, `$ command`, or `edit PATH`."""
    rows = []
    for event in events:
        kind = "shell" if event.startswith("$ ") else "file_edit" if event.startswith("edit ") else "prompt"
        content = event[:497] + "..." if kind == "prompt" and len(event) > 500 else event
        files = [event.removeprefix("edit ")] if kind == "file_edit" else None
        rows.append({"type": kind, "content": content, "files": files, "created_at": WHEN})
    latest = [event for event, row in zip(events, rows, strict=True) if row["type"] == "prompt"][-1]
    return {
        "session": {"id": chat, "project": project, "created_at": WHEN, "user_prompt": latest},
        "observations": rows,
    }


def exported(folder, *sessions):
    return write(folder / "sessions.json", json.dumps(sessions))


def open_database(path, *sessions):
    """Until it is closed, its rows are in the write-ahead log alone."""
    db = sqlite3.connect(path)
    db.executescript(_SCHEMA)
    for entry in sessions:
        db.execute("INSERT INTO sessions VALUES (:id, :project, :created_at, :user_prompt)", entry["session"])
        for row in entry["observations"]:
            values = (entry["session"]["id"], row["type"], row["content"], json.dumps(row["files"]), WHEN)
            db.execute("INSERT INTO observations VALUES (NULL, ?, ?, ?, ?, ?)", values)
    db.commit()
    return db


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def extract(hub, chat, folder, slug, *messages, decision=""):
    fields = {"uuid": chat, "date": "2025-03-01", "workspace": name_of(folder), "workspace_slug": slug}
    fields |= {"user_messages": messages, "decision_candidates": [{"text": decision}]}
    write(hub / "chats" / "extracts" / f"{chat}.json", json.dumps(fields))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
