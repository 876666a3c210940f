"""Runs the commands that an editor would run, in the way that it would."""

import os
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem import health
from gitmem.demo.editor import Editor
from gitmem.editors.launch import HookCommand
from gitmem.editors.rules_file import RULES_PATH
from gitmem.errors import GitmemError
from gitmem.git import ask, inherited_variables
from gitmem.home import Home
from gitmem.state import WORK_MARKERS
from gitmem.store import layout
from gitmem.store.store import Store

TIMEOUT_SECONDS = 45
_SAID = "Always use pnpm in this project, never npm."


class _TrialEditor(Editor):
    def __init__(self, commands: Mapping[str, str], workspace: Path) -> None:
        dropped = [*inherited_variables(), "GITMEM_DISTILLING", "CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR"]
        super().__init__(
            {name: value for name, value in os.environ.items() if name not in dropped}, workspace
        )
        self._commands = commands

    def commands(self, event: str, tool: str = "") -> list[str]:
        return [self._commands[event]]


def why_unable_to_load(python: str) -> str:
    """Why this Python cannot run the worker, or empty if it can."""
    command = [python, "-E", "-P", "-c", "import gitmem.worker, gitmem.capture.drain"]
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=TIMEOUT_SECONDS)
    except OSError as error:
        return f"cannot be started: {error.strerror}"
    except subprocess.TimeoutExpired:
        return "does not answer"
    return f"cannot load gitmem: {_last_line(done.stderr)}" if done.returncode else ""


def chat_through(commands: Mapping[str, HookCommand]) -> str:
    """Plays one turn through the hooks, and returns what went wrong, if anything.

    The hooks are given a throwaway store, so memory keeps no trace of it.
    """
    with tempfile.TemporaryDirectory(prefix="gitmem-doctor-", ignore_cleanup_errors=True) as scratch:
        home, workspace = Home(Path(scratch, "store").resolve()), Path(scratch, "trial").resolve()
        workspace.mkdir()
        ask(workspace, "init")  # else it would belong to any repository around it
        Store.create(home).start_global_branch()
        editor = _TrialEditor(
            {event: hook.with_store(home.path) for event, hook in commands.items()}, workspace
        )
        try:
            editor.turn(_SAID, steps=[{"shell": "pnpm install", "output": "Done", "exit": 0}])
        except subprocess.CalledProcessError as failed:
            return f"a hook exited with {failed.returncode}: {_last_line(failed.stderr)}"
        except (subprocess.TimeoutExpired, ValueError):
            return "a hook gave no valid answer"
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while any(marker.exists(home) for marker in WORK_MARKERS) and time.monotonic() < deadline:
            time.sleep(0.05)
        with suppress(FileNotFoundError):
            if "pnpm" in (workspace / RULES_PATH).read_text(encoding="utf-8"):
                return ""
        return next((found.message for found in health.problems(home)), "the worker wrote no rules file")


def search_through(server: Mapping[str, Any]) -> int:
    """Asks the MCP server for a search, and returns the number of its tools.

    Only global memory and unfiled chats are searched, which needs no project.
    """
    import anyio
    from mcp import Client, StdioServerParameters, stdio_client

    parameters = StdioServerParameters(
        command=server["command"], args=server["args"], env=server.get("env"), cwd=Path.home()
    )

    async def talk() -> tuple[int, Any]:
        with anyio.fail_after(TIMEOUT_SECONDS):
            async with Client(stdio_client(parameters, errors), mode="legacy") as client:
                tools = (await client.list_tools()).tools
                question = {"query": "doctor", "project": layout.UNFILED}
                return len(tools), await client.call_tool("memory_search", question)

    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            tools, result = anyio.run(talk)
        except Exception as error:  # the SDK's come in groups, and say less than the server's last words
            errors.seek(0)
            raise GitmemError(_last_line(errors.read()) or getattr(error, "strerror", "no answer")) from None
    if result.is_error:
        raise GitmemError(result.content[0].text)
    return tools


def _last_line(output: str | bytes) -> str:
    text = output.decode(errors="replace") if isinstance(output, bytes) else output
    return text.strip().rpartition("\n")[2].rstrip(".")
