"""Looks for other memory tools, which would give the agent a second memory that may disagree."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gitmem.doctor.findings import Installation, Result, ok, problem
from gitmem.editors.json_values import object_in, texts_in
from gitmem.editors.settings.jsonc import Settings
from gitmem.errors import GitmemError


class _Rival(NamedTuple):
    """Another memory tool, and the signs that it is installed."""

    name: str
    command: str  # a pattern for what runs it
    files: tuple[str, ...]  # under .cursor
    variable: str
    data: str
    removal: str


_RIVALS = (
    _Rival(
        "cursor-mem",
        r"(?<![\w-])cursor_mem\.|(?:^|[/\\])cursor-mem(?:\.exe)?(?:\s|$)",
        ("rules/cursor-mem.mdc",),
        "CURSOR_MEM_DATA_DIR",
        "~/.cursor-mem",
        "run `cursor-mem uninstall` (with --global if it was installed so) and delete its rules file",
    ),
    _Rival(
        "cursor-agent-memory",
        r"(?:^|[/\\])(?:cursor-)?agent-memory(?:[/\\]|-[\w-]{1,40}\.(?:sh|py))",
        ("plugins/local/agent-memory", "skills/agent-memory"),
        "MEMORY_HOME",
        "~/.cursor/agent-memory",
        "remove those",
    ),
)


def other_tools(here: Installation) -> Iterator[Result]:
    """Reports each such tool. There is no fix, since gitmem changes nothing of another tool's."""
    folders = dict.fromkeys(top / ".cursor" for top in (Path.home(), here.workspace) if top)
    traces = {rival: [trace for folder in folders for trace in _traces(rival, folder)] for rival in _RIVALS}
    if not any(traces.values()):
        yield ok("No other memory tool is installed.")
    for rival, found in traces.items():
        if found:
            data = f"${rival.variable}" if os.environ.get(rival.variable) else rival.data
            yield problem(
                f"{rival.name} is still installed, so the agent has two memories: {', '.join(found)}.",
                f"Bring its memory over with `gitmem import {data}`, then {rival.removal}.",
            )


def _traces(rival: _Rival, folder: Path) -> Iterator[str]:
    for file, key, what in (("hooks.json", "hooks", "hooks"), ("mcp.json", "mcpServers", "an MCP server")):
        try:
            entries = object_in(Settings(folder / file).get([key]))
        except (GitmemError, OSError):  # the checks of gitmem's own entries report that
            continue
        if any(re.search(rival.command, text) for text in texts_in(entries)) or rival.name in entries:
            yield f"{what} in {folder / file}"
    yield from (str(folder / file) for file in rival.files if (folder / file).exists())
