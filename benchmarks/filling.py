"""A store with many turns in it, written as commits without the cost of capture, and a client to search it."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.rig import VOCABULARY, sentence
from gitmem.app.core import App
from gitmem.demo.machine import Machine
from gitmem.model import Note, Step, Turn, stamp
from gitmem.store.store import Store

TURNS_PER_CHAT = 20
_START = datetime(2026, 1, 1, tzinfo=UTC)


def invented_chats(turns: int) -> Iterator[Note]:
    """The same for the same count. Each turn is a prompt and a reply; some add a command or an edit."""
    rng = random.Random(turns)
    for first in range(0, turns, TURNS_PER_CHAT):
        note = Note(f"filled-{first // TURNS_PER_CHAT}", "cursor", title=sentence(rng, 6))
        for number in range(first, min(first + TURNS_PER_CHAT, turns)):
            path = "src/{}/{}.py".format(*rng.choices(VOCABULARY[:60], k=2))
            steps = [Step("edit", path)] if number % 10 == 3 else []
            steps += [Step("run", f"pytest {path}", sentence(rng, 8), "ok")] if number % 10 == 7 else []
            steps.append(Step("say", f"{sentence(rng, 15)} {sentence(rng, 15)}"))
            said = stamp(_START + timedelta(days=360) * (number / turns))
            note.turns.append(Turn(f"{number:08x}-1", sentence(rng, 15), steps, said, "completed"))
        yield note


def fill_with_turns(machine: Machine, folder: Path, turns: int) -> None:
    """Afterwards the folder is a workspace, with its rules file and its index current."""
    app = App(Store(machine.home))
    project = app.projects.at(folder)
    assert project
    project = app.open_for_writing(project)
    with app.changing():
        draft = project.draft(app.store)
        for note in invented_chats(turns):
            draft.put(note)
        draft.commit("Fill", "distill")
    app.indexes.of(project.branch).close()


@contextmanager
def mcp_tools(machine: Machine, command: list[str], mode: str = "auto") -> Iterator[Callable[..., Any]]:
    """Calls the tools of a server, through the SDK's client over stdio."""
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters

    server = StdioServerParameters(
        command=command[0], args=command[1:], env=machine.environment, cwd=machine.folder
    )
    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(Client(server, mode=mode)) as client,
    ):

        def call(tool: str, **arguments: object) -> Any:
            result = portal.call(client.call_tool, tool, arguments)
            if result.is_error:
                raise RuntimeError(f"{tool} failed: {result.content}")
            return result

        yield call


@contextmanager
def mcp_search(machine: Machine) -> Iterator[Callable[[Path, str, int], list[dict[str, Any]]]]:
    with mcp_tools(machine, [sys.executable, "-P", "-m", "gitmem", "mcp"]) as call:
        yield lambda project, text, limit: call(
            "memory_search", query=text, project=str(project), limit=limit
        ).structured_content["results"]
