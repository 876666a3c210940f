"""The prompt hook against `python -c pass`: `python -m benchmarks.prompt_speed [PYTHON]`.

PYTHON is the interpreter of an environment with cursor-mem in it, to time its prompt hook as well.
"""

import json
import os
import random
import shlex
import socket
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from benchmarks.filling import fill_with_turns, invented_chats
from benchmarks.rig import against_bare_python, fill_with_memories, machine_with_project, sentence
from gitmem.demo.machine import Machine
from gitmem.editors.rules_file import RULES_PATH

TARGETS = {10_000: 4, 100_000: 5}
_FILL_CURSOR_MEM = """
import json, sqlite3, sys
with sqlite3.connect(sys.argv[1]) as db:
    for chat, turns in map(json.loads, sys.stdin):
        db.execute("INSERT INTO sessions (id, project, status) VALUES (?, 'shop', 'completed')", (chat,))
        db.executemany(
            "INSERT INTO observations (session_id, type, title, content) VALUES (?, 'prompt', ?, ?)",
            [(chat, text[:120], text[:500]) for text in turns],
        )
"""


def prompts(turns: int) -> dict[str, list[str]]:
    rng = random.Random(0)
    stored = [note.turns[10] for note in islice(invented_chats(turns), 50, 55)]
    return {
        "trivial": ["Thanks, go ahead."],
        "everyday": [f"Deploy the login page to staging with {sentence(rng, 4)}" for _ in range(5)],
        "unrelated": [sentence(rng, 30) for _ in range(5)],
        "recalling": [f"{turn.prompt} {turn.reply[:100]}" for turn in stored],
        "100 KB": [sentence(rng, 14_000)],
    }


def payload(project: Path, prompt: str) -> bytes:
    return json.dumps(
        {"conversation_id": "timed", "workspace_roots": [str(project)], "prompt": prompt}
    ).encode()


def timed(
    machine: Machine, project: Path, command: list[str], texts: list[str], between: Callable[[], object] = str
) -> str:
    runs = [
        against_bare_python(machine, command, payload(project, text), 40 // len(texts), between)
        for text in texts
    ]
    took, ratio = (statistics.median(column) for column in zip(*runs, strict=True))
    return f"{took * 1000:.1f} ms, {ratio:.2f} times python -c pass"


def time_gitmem(machine: Machine, project: Path, turns: int, stored: str = "turns") -> None:
    def as_new_chat() -> None:
        (machine.home.state / "caught-up").touch()
        for file in (*machine.home.spool.iterdir(), *machine.home.state.glob("given/*")):
            file.unlink()

    os.utime(project / RULES_PATH, (time.time() - 60,) * 2)
    command = shlex.split(machine.chat(project).commands("beforeSubmitPrompt")[0])
    for label, texts in prompts(turns).items():
        figures = timed(machine, project, command, texts, as_new_chat)
        answered = sum("additional_context" in machine.chat(project).prompt(text)[0] for text in texts)
        print(
            f"{turns:,} {stored}, {label} ({answered} of {len(texts)} answered): {figures} (target {TARGETS[turns]})"
        )
    clone = machine.checkout("clone", machine.git(project, "remote", "get-url", "origin"))
    took, _ = against_bare_python(machine, command, payload(clone, "Hello."), 5, as_new_chat)
    print(f"{turns:,} {stored}, a workspace never seen: {took:.2f} s")
    as_new_chat()


@contextmanager
def cursor_mem_serving(machine: Machine, python: str) -> Iterator[Path]:
    """Its database, while its worker listens on a free port of this machine alone."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    folder = machine.folder / ".cursor-mem"
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps({"host": "127.0.0.1", "port": port}))
    command = [python, "-m", "cursor_mem.worker.server"]
    with subprocess.Popen(command, env=machine.environment, stderr=subprocess.DEVNULL) as worker:
        try:
            for _ in range(300):
                with socket.socket() as client:
                    if client.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            else:
                raise TimeoutError("cursor-mem's worker did not start")
            yield folder / "cursor-mem.db"
        finally:
            worker.terminate()


def time_cursor_mem(machine: Machine, project: Path, turns: int, python: str) -> None:
    with cursor_mem_serving(machine, python) as database:
        chats = (
            json.dumps([note.chat, [turn.prompt for turn in note.turns]]) for note in invented_chats(turns)
        )
        subprocess.run(
            [python, "-c", _FILL_CURSOR_MEM, database], input="\n".join(chats).encode(), check=True
        )
        command = [python, "-m", "cursor_mem.hook_handler", "--event", "beforeSubmitPrompt"]
        print(f"{turns:,} turns, cursor-mem: {timed(machine, project, command, prompts(turns)['unrelated'])}")


def main(peer: str | None) -> None:
    with machine_with_project() as (machine, project):
        fill_with_memories(machine, project, 10_000)
        time_gitmem(machine, project, 10_000, "memories")
    for turns in TARGETS:
        with machine_with_project() as (machine, project):
            fill_with_turns(machine, project, turns)
            time_gitmem(machine, project, turns)
            if peer:
                time_cursor_mem(machine, project, turns, peer)


if __name__ == "__main__":
    main(os.path.abspath(sys.argv[1]) if sys.argv[1:] else None)
