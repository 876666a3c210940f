"""The index follows the heads, and mends itself."""

import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from gitmem import terms
from gitmem.app.core import App
from gitmem.index.index import Index
from gitmem.index.location import index_file
from gitmem.index.query import HIT_COLUMNS, Query
from gitmem.memory import edits, revert
from gitmem.memory.history import History
from gitmem.search.find import search
from gitmem.search.vectors import embed_missing
from gitmem.store.catalog import Catalog
from gitmem.store.store import Store
from tests.in_process import Rig

TOOLS = ["pnpm", "yarn", "npm", "tabs", "pytest", "ruff"]


def file_of(shelf):
    return Path(index_file(str(shelf.store.home.path), shelf.project.branch))


def contents(index):
    def read(db):
        db.execute("CREATE VIRTUAL TABLE IF NOT EXISTS temp.seen USING fts5vocab (main, words, row)")
        return sorted(db.execute(f"SELECT {HIT_COLUMNS} FROM offered")), db.execute(
            "SELECT * FROM seen"
        ).fetchall()

    return index.use(read), [search([index], Query(tool, limit=50)) for tool in TOOLS]


def act(rig, rng, step):
    tool, other = rng.sample(TOOLS, 2)
    entries, chat = rig.entries(), f"chat-{rng.randrange(3)}"
    action = rng.choice(["say", "say", "remember", "forget", "revert", "revert chat", "sync", "sync"])
    if action == "say":
        rig.say(f"Always use {tool} here, never {other}. Step {step}.", f"Using {tool} 缓存.", chat=chat)
    elif action == "remember":
        replaced = [entry for entry in entries if entry.scope == "project" and entry.text.startswith("Run")][
            :1
        ]
        edits.remember(
            rig.store, rig.project, f"Run {tool} before {other}, rule {step}.", supersedes=replaced
        )
    elif action == "forget" and entries:
        edits.forget(rig.store, rng.choice(sorted(entries, key=lambda entry: entry.text)))
    elif action == "revert":
        logged = list(History(rig.store.repo, [rig.project.branch]).log())
        if plain := [each for each in logged if each.commit.action in ("distill", "remember", "forget")]:
            revert.revert_commit(rig.store, rng.choice(plain))
    elif action == "revert chat" and rig.note(chat):
        revert.revert_chat(rig.store, rig.project, chat)
    elif action == "sync":
        rig.app.sync()


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2))])
def test_following_equals_rebuilding(tmp_path, remote, seed):
    rng, rigs = random.Random(seed), [Rig(tmp_path / name) for name in ("one", "other")]
    for rig in rigs:
        rig.store.configure("remote", str(remote))
        rig.say("Always use pnpm here, never npm.")
        rig.app.sync()
    for step in range(25):
        rig = rng.choice(rigs)
        act(rig, rng, step)
        branch, repo = rig.project.branch, rig.store.repo
        rebuilt = Index(Catalog(repo, None, repo.head), branch, None)
        assert contents(rig.app.indexes.of(branch)) == contents(rebuilt)


def overwrite(file, start, size):
    with file.open("r+b") as opened:
        opened.seek(start)
        opened.write(random.Random(start).randbytes(size))


DAMAGE = {
    "deleted": Path.unlink,
    "emptied": lambda file: file.write_bytes(b""),
    "truncated": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "altered text": lambda file: file.write_bytes(file.read_bytes().replace(b"code 17.", b"c#de 17.")),
    "garbage at the start": lambda file: overwrite(file, 0, 200),
    "garbage in the schema": lambda file: overwrite(file, 2000, 2000),
    "garbage in the middle": lambda file: overwrite(file, file.stat().st_size // 3, file.stat().st_size // 3),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_rebuilds_itself(shelf, damage):
    shelf.chat("c", *(f"The webhook failed with code {number}." for number in range(300)))
    before = shelf.hits("webhook 17")
    shelf.index.close()
    DAMAGE[damage](file_of(shelf))
    assert before and shelf.hits("webhook 17") == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not delete an open file")
@pytest.mark.parametrize("whole_folder", [True, False])
@pytest.mark.parametrize("rebuilt_by_another", [True, False])
def test_a_warm_process_notices_its_file_going(shelf, whole_folder, rebuilt_by_another):
    shelf.chat("z", "The webhook failed.")
    assert shelf.chats("webhook") == ["z"]
    shelf.chat("a", "The exporter crashed.")
    shutil.rmtree(shelf.store.home.cache) if whole_folder else file_of(shelf).unlink()
    if rebuilt_by_another:
        assert shelf.rig.json("search", "exporter")
    assert (shelf.chats("webhook"), shelf.chats("exporter")) == (["z"], ["a"])
    assert file_of(shelf).exists()


def test_other_terms_mean_another_index(shelf, monkeypatch):
    shelf.chat("c", "The webhook failed.")
    assert embed_missing(shelf.index) == 1 and embed_missing(shelf.index) == 0
    shelf.index.close()
    monkeypatch.setattr(terms, "VERSION", 0)
    assert embed_missing(App(Store(shelf.store.home)).indexes.of(shelf.project.branch)) == 1


def test_an_index_in_memory_searches_the_past(shelf):
    shelf.memory("Jobs go in Redis.")
    then = shelf.store.repo.heads()
    shelf.memory("Sessions go in Redis too.")
    past = Index(Catalog(shelf.store.repo, None, then.get), shelf.project.branch, None)
    assert [hit.text for hit in search([past], Query("redis"))] == ["Jobs go in Redis."]


def test_only_ranking_loads_numpy_and_nothing_loads_wordllama(shelf):
    def imported(*words):
        command = [sys.executable, "-X", "importtime", "-m", "gitmem", *words]
        done = subprocess.run(
            command, cwd=shelf.rig.cwd, env=shelf.rig.environment, capture_output=True, text=True, check=True
        )
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()} & {"numpy", "wordllama"}

    assert imported("remember", "Jobs go in Redis.") == set()
    assert imported("search", "redis") == {"numpy"}
