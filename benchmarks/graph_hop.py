"""Whether the hop helps search: `python -m benchmarks.graph_hop [--chats FOLDER] [--turns N]`.

Invented chats and tests/data/week.json go through capture and distilling into one project. A case is found at k
if one of the first k hits holds its answer. `--chats` adds transcripts as decoys; `--turns` times the hop instead.
"""

import argparse
import json
import os
import statistics
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.filling import fill_with_turns
from benchmarks.rig import VOCABULARY, machine_with_project, seconds
from gitmem.app.core import App
from gitmem.app.graph import graph_of
from gitmem.demo.editor import Editor
from gitmem.demo.machine import Machine
from gitmem.graph import update
from gitmem.index.query import Query
from gitmem.search import signals, vectors
from gitmem.search.find import search
from gitmem.store.store import Store

WEEK = Path(__file__).parents[1] / "tests" / "data" / "week.json"
# Command, its error, the file that was edited, the reply, a later query, and words of the answer.
FAILURES = [
    ("npm test", "TypeError: Cannot read properties of undefined (reading 'locale')", "src/setup.ts",
     "The root cause was that the provider was missing in tests. I wrapped the render helper in IntlProvider.",
     "Cannot read properties of undefined (reading 'locale')", "IntlProvider"),
    ("pytest tests/api", "E sqlalchemy.exc.TimeoutError: QueuePool limit of size 5 overflow 10 reached", "api/deps.py",
     "Sessions were never closed because the dependency returned early. I changed it to a generator with finally.",
     "TimeoutError: QueuePool limit of size 20 overflow 0 reached", "generator with finally"),
    ("cargo build", "error[E0502]: cannot borrow `self.nodes` as mutable because it is also borrowed", "src/tree.rs",
     "I collect the ids into a Vec first and loop over that.", "E0502 cannot borrow as mutable", "into a Vec"),
    ("go test ./...", "panic: assignment to entry in nil map", "store/cache.go",
     "The constructor skipped the field. NewCache now calls make for it.", "panic assignment to entry in nil map",
     "NewCache"),
    ("npm run build", "Error: error:0308010C:digital envelope routines::unsupported", "package.json",
     "The cause is that the old bundler hashes with MD4. I upgraded it to version 5.",
     "digital envelope routines unsupported", "MD4"),
    ("make image", "exec /app/start: no such file or directory", ".gitattributes",
     "The script had Windows line endings, so the shebang was wrong. I forced LF for scripts.",
     "exec /app/start: no such file or directory", "forced LF"),
    ("mvn verify", "java.lang.OutOfMemoryError: Metaspace", "pom.xml",
     "Surefire reused one fork for every class. I set reuseForks to false.", "why OutOfMemoryError again",
     "reuseForks"),
    ("pnpm e2e", "Error: connect ECONNREFUSED ::1:4000", "e2e/config.ts",
     "Newer runtimes resolve localhost to IPv6 first. I put 127.0.0.1 in the base address.", "ECONNREFUSED",
     "IPv6 first"),
]  # fmt: skip
# The error as the user pasted it, the reply, a later query, and words of the answer.
PASTED = [
    ("UnicodeDecodeError: 'charmap' codec can't decode byte 0x9d in position 412",
     "The problem is that Windows opens files as cp1252 by default. I fixed it by passing an explicit encoding.",
     "UnicodeDecodeError: 'charmap' codec can't decode byte 0x81 in position 7", "cp1252"),
    ("ReferenceError: window is not defined",
     "This happens because the chart renders on the server in Nuxt. I fixed it by wrapping it in ClientOnly.",
     "window is not defined", "ClientOnly"),
]  # fmt: skip
# The prompt, the commands, a later query, and words of the answer.
EXCHANGES = [
    ("Let's use date-fns for all dates, because the bundle is too big.", "npm uninstall moment && npm i date-fns",
     "moment", "date-fns for all dates"),
    ("We decided to use httpx for outgoing calls since we need async.", "uv remove requests && uv add httpx",
     "can I import requests here", "httpx for outgoing"),
    ("Go with Zustand for client state, it needs less boilerplate.", "pnpm remove redux && pnpm add zustand",
     "redux", "Zustand for client"),
    ("From now on use the built-in fetch, never a wrapper.", "npm rm axios", "why no axios", "built-in fetch"),
    ("Switch logging to tracing so that we get spans.", "cargo remove env_logger && cargo add tracing",
     "env_logger", "get spans"),
]  # fmt: skip
OF_THE_WEEK = [
    ("AssertionError: balance 900 != 800", "FOR UPDATE"),
    ("AssertionError: balance 450 != 400", "FOR UPDATE"),
    ("rq", "SKIP LOCKED"),
    ("why did we leave redis", "SKIP LOCKED"),
]
# These ask for something else, and must not suffer.
CONTROLS = [
    ("how do we store money", "integer cents"),
    ("npm test", "npm test"),
    ("cargo build", "cargo build"),
    ("what is left of the CSV export", "streaming"),
    ("retry loop", "retry loop"),
    ("who wanted Redis for sessions", "Redis for sessions"),
]


class _Spooling(Editor):
    """Writes to the spool as the hook would, without a process for each event."""

    def __init__(self, machine: Machine, folder: Path) -> None:
        super().__init__({}, folder)
        self._spool = machine.home.spool

    def send(self, event: str, **fields: object) -> list[Any]:
        names = {"hook_event_name": event, "conversation_id": self.chat, "generation_id": self.generation}
        payload = json.dumps(names | {"workspace_roots": [str(self.roots[0])]} | fields)
        (self._spool / f"{time.time_ns():020d}-1.cursor.{event}").write_bytes(b"\0" + payload.encode())
        time.sleep(0.001)
        return []


def _run(command: str, output: str = "", code: int = 0) -> dict[str, Any]:
    return {"shell": command, "output": output, "exit": code}


def _chats() -> Iterator[list[dict[str, Any]]]:
    for command, error, path, reply, *_ in FAILURES:
        failed = _run(command, error, 1)
        steps = [{"edit": path, "new": "changed"}, _run(command, "ok")]
        yield [{"user": "Is everything green?", "steps": [failed], "reply": "Not yet."},
               {"user": "Please fix that.", "steps": steps, "reply": reply}]  # fmt: skip
        yield [{"user": "Check it on my branch.", "steps": [failed], "reply": "It fails there."}]
    for error, reply, *_ in PASTED:
        yield [{"user": f"I get this:\n{error}", "steps": [{"edit": "app/main", "new": "x"}], "reply": reply},
               {"user": "That works now, thanks."}]  # fmt: skip
    for prompt, command, *_ in EXCHANGES:
        yield [{"user": prompt, "steps": [_run(command)]}]
    week = json.loads(WEEK.read_bytes())
    yield from (chat["turns"] for chat in week if chat["project"] == "code/acme/ledger")


@contextmanager
def _hop(is_on: bool) -> Iterator[None]:
    with patch.object(
        signals, "SIGNALS", [each for each in signals.SIGNALS if is_on or each != signals.one_hop]
    ):
        yield


def quality(machine: Machine, folder: Path, decoys: Path | None) -> None:
    if decoys:
        machine.gitmem("import", *sorted(decoys.glob("*.jsonl")), "--project", folder).check_returncode()
    machine.settle()
    app = App(Store(machine.home))
    for turns in _chats():
        editor = _Spooling(machine, folder)
        for turn in turns:
            editor.turn(**turn)
        app.drain()
    project = app.projects.at(folder)
    assert project
    groups = {
        "errors": [case[-2:] for case in (*FAILURES, *PASTED)],
        "libraries": [case[-2:] for case in EXCHANGES],
        "the week": OF_THE_WEEK,
        "controls": CONTROLS,
    }
    for name, cases in groups.items():
        for is_on in (False, True):
            with _hop(is_on):
                found = [search([app.indexes.of(project.branch)], Query(query)) for query, _ in cases]
            ranks = [
                next((at for at, hit in enumerate(hits, 1) if answer.lower() in hit.text.lower()), 0)
                for hits, (_, answer) in zip(found, cases, strict=True)
            ]
            counts = "  ".join(f"at {k}: {sum(0 < rank <= k for rank in ranks)}" for k in (1, 3, 10))
            print(
                f"{name:<10} {'with' if is_on else 'without':<8} of {len(cases):<3} {counts}  ranks {ranks}"
            )


def speed(machine: Machine, folder: Path, turns: int) -> None:
    fill_with_turns(machine, folder, turns)
    app = App(Store(machine.home))
    project = app.projects.at(folder)
    assert project
    index = app.indexes.of(project.branch)
    print(f"vectors from nothing {seconds(partial(vectors.embed_missing, index)):.1f} s")
    print(f"links from nothing {seconds(partial(index.use, update.for_search)):.1f} s")
    for text in (VOCABULARY[0], VOCABULARY[50], " ".join(VOCABULARY[20:500:40])):
        times: dict[bool, list[float]] = {False: [], True: []}
        for is_on in [False, True] * 15:
            with _hop(is_on):
                times[is_on].append(seconds(partial(search, [index], Query(text))))
        without, with_hop = (1000 * statistics.median(each) for each in times.values())
        print(f"{len(text.split())} words: {without:.0f} ms without, {with_hop:.0f} ms with")
    for which in ("first", "second"):
        print(f"{which} overview {seconds(partial(graph_of, app, project)):.1f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chats", type=Path)
    parser.add_argument("--turns", type=int)
    arguments = parser.parse_args()
    with machine_with_project() as (machine, folder), patch.dict(os.environ, machine.environment):
        if arguments.turns:
            speed(machine, folder, arguments.turns)
        else:
            quality(machine, folder, arguments.chats)


if __name__ == "__main__":
    main()
