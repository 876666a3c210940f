"""Search and indexing as memory grows: `python -m benchmarks.search_speed [--peer PYTHON]`.

PYTHON is an interpreter with cursor-mem installed, which is given the same text and asked the same words.
"""

import argparse
import json
import random
import shutil
import sqlite3
import statistics
import subprocess
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil

from benchmarks.filling import fill_with_turns, invented_chats, mcp_search, mcp_tools
from benchmarks.rig import VOCABULARY, machine_with_project, peak_megabytes, seconds, sentence
from gitmem.demo.machine import Machine

RUNS = 15
_QUESTIONS = [
    "Why did we move the {} queue from {} to {} last week?",
    "What was the error when {} failed to load the {} settings in {}?",
    "How should money be rounded in the {} export of {} and {}?",
]


def queries() -> dict[str, list[str]]:
    rng = random.Random(0)
    return {
        "the commonest word": VOCABULARY[:1] * RUNS,
        "a common word": VOCABULARY[10 : 10 + RUNS],
        "a rare word": VOCABULARY[5000 : 5000 + RUNS],
        "a whole question": [
            rng.choice(_QUESTIONS).format(*sentence(rng, 3).strip(".").split()) for _ in range(RUNS)
        ],
        "twelve words": [sentence(rng, 12) for _ in range(RUNS)],
    }


def medians(ask: Callable[[str], object]) -> dict[str, float]:
    return {
        name: 1000 * statistics.median(seconds(partial(ask, text)) for text in texts)
        for name, texts in queries().items()
    }


def server_megabytes() -> float:
    """Its peak, where the system keeps one."""
    (server,) = (child for child in psutil.Process().children() if child.cmdline()[-1:] == ["mcp"])
    status = Path(f"/proc/{server.pid}/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
    memory = server.memory_info()
    return getattr(memory, "peak_wset", memory.rss) / 1e6


def of_peer(machine: Machine, python: str, turns: int) -> dict[str, float]:
    """Only its MCP server is started, which reads its database directly."""
    folder = machine.folder / ".cursor-mem"
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps({"host": "127.0.0.1"}))
    create = "from cursor_mem.storage.database import init_db; init_db().close()"
    subprocess.run([python, "-c", create], env=machine.environment, check=True)
    with closing(sqlite3.connect(folder / "cursor-mem.db")) as db, db:
        for note in invented_chats(turns):
            db.execute(
                "INSERT INTO sessions (id, project, summary) VALUES (?, 'shop', ?)", (note.chat, note.title)
            )
            db.executemany(
                "INSERT INTO observations (session_id, type, title, content) VALUES (?, 'prompt', ?, ?)",
                [(note.chat, turn.prompt[:120], f"{turn.prompt} {turn.reply}"[:500]) for turn in note.turns],
            )
    with mcp_tools(machine, [python, "-m", "cursor_mem.mcp.server"], mode="legacy") as call:
        return medians(lambda text: call("memory_search", query=text.strip(".?"), project="shop"))


def searching(turns: int, peer: str | None) -> None:
    with machine_with_project() as (machine, project):
        fill_with_turns(machine, project, turns)
        shutil.rmtree(machine.home.cache)
        took, peak = peak_megabytes(machine, project, "search", VOCABULARY[10])
        size = sum(file.stat().st_size for file in (machine.home.cache / "index").iterdir()) / 1e6
        print(
            f"{turns:,} turns: index and vectors from nothing {took:.1f} s, {peak:.0f} MB; {size:.0f} MB on disk"
        )
        took, peak = peak_megabytes(machine, project, "search", VOCABULARY[10])
        print(f"  gitmem search: {took:.2f} s, {peak:.0f} MB")
        with mcp_search(machine) as call:
            print(f"  first MCP search: {seconds(partial(call, project, VOCABULARY[9], 10)):.2f} s")
            ours = medians(lambda text: call(project, text, 10))
            after = []
            for number in range(5):
                machine.chat(project, "live").turn(f"Carry on with part {number}.", "Done.")
                machine.settle()
                after.append(seconds(partial(call, project, VOCABULARY[10 + number], 10)))
            print(f"  a common word just after a new turn: {1000 * statistics.median(after):.0f} ms")
            print(f"  MCP server: {server_megabytes():.0f} MB (target 400)")
        theirs = of_peer(machine, peer, turns) if peer else {}
        for name, took in ours.items():
            print(f"  {name}: {took:.0f} ms" + (f" (cursor-mem {theirs[name]:.0f})" if theirs else ""))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", metavar="PYTHON")
    parser.add_argument("--turns", type=int, nargs="*", default=[10_000, 100_000])
    arguments = parser.parse_args()
    for count in arguments.turns:
        searching(count, arguments.peer)
