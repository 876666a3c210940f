import json
import os
import sqlite3
from contextlib import closing

import pytest

from gitmem.app import imports
from gitmem.editors.folder_names import name_of
from gitmem.transfer.pipeline import Import
from tests.machines import DATA, write_transcript

SAMPLES = DATA / "backfill"


@pytest.fixture
def started(monkeypatch):
    """The homes for which an in-process import asked for a worker."""
    homes = []
    monkeypatch.setattr(imports, "start_worker", homes.append)
    return homes


@pytest.fixture
def backfill(rig, started):
    def take(*paths, into=None, days=None, limit=None):
        job = Import(rig.app.projects, rig.app.workspaces, project=into and rig.app.projects.at(into))
        plan = job.plan(list(paths), rig.project, days, limit)
        return plan, imports.run(rig.app, job, plan).chats

    return take


def cursor_chat(home, workspace, chat, *turns, at=None):
    folder = home / ".cursor" / "projects" / name_of(workspace) / "agent-transcripts"
    file = write_transcript(folder / chat / f"{chat}.jsonl", *turns)
    if at:
        os.utime(file, (at, at))
    return file


def build(file, sql):
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.executescript(sql)
    return file


def sample_database(user, workspace):
    """`user` is the folder that holds Cursor's globalStorage."""
    spelled = workspace.as_posix()
    older = user / "workspaceStorage" / "0123456789abcdef0123456789abcdef"
    build(older / "state.vscdb", (SAMPLES / "workspace-state.vscdb.sql").read_text())
    (older / "workspace.json").write_text(json.dumps({"folder": workspace.as_uri()}))
    sql = (SAMPLES / "state.vscdb.sql").read_text().replace("/home/dev/shop_api", spelled)
    return build(user / "globalStorage" / "state.vscdb", sql)


def put(db, key, value):
    db.execute("INSERT INTO cursorDiskKV VALUES (?, ?)", (key, json.dumps(value)))
    db.commit()
