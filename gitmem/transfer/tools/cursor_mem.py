"""Reads the SQLite database and the JSON export of the tool cursor-mem."""

import json
import os
import re
import shutil
import sqlite3
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from gitmem.editors.events import Activity
from gitmem.editors.json_values import list_in, object_in, text_in
from gitmem.errors import FormatError, GitmemError
from gitmem.model import Step
from gitmem.redact.registry import Registry
from gitmem.text import count, one_line
from gitmem.transfer.project_match import Origin
from gitmem.transfer.tools import source_files
from gitmem.transfer.tools.found import ToolChat, ToolMemory

TOOL = "cursor-mem"
DATABASE = "cursor-mem.db"
_NO_PROJECT = "default"
_SQLITE = "SQLite format 3"
_CUT_PROMPT = 490  # it keeps 500 characters
_TRAILER = re.compile(r"(?:\n\.\.\. \(\d+ more lines\))?(?:\n\([\d.]+ms\))?\Z")

Row = dict[str, Any]


def recognises(path: Path) -> bool:
    """Whether a path is its database, the folder that holds that, or its export."""
    file = path / DATABASE if path.is_dir() else path
    opening = source_files.opening_of(file)
    if not opening.startswith(_SQLITE):
        is_empty_export = opening.strip() == "[]" and TOOL in file.name
        return is_empty_export or bool(re.match(r'\s*\[\s*\{\s*"(?:session|observations)"\s*:', opening))
    if file.name == DATABASE:  # its tables may still be in the write-ahead log alone
        return True
    try:
        with closing(_read_only(file)) as db:
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
    except sqlite3.Error:
        return False
    return {"sessions", "observations"} <= tables or (not tables and _log_of(file).exists())


def read(path: Path, secrets: Registry) -> ToolMemory:
    """Reads its sessions as raw chats. Capture redacts those, so `secrets` is not needed."""
    file = path / DATABASE if path.is_dir() else path
    is_database = source_files.opening_of(file).startswith(_SQLITE)
    found, unreadable = ToolMemory(TOOL), 0
    for session, observations in _from_database(file.resolve()) if is_database else _from_export(file):
        if not text_in(session, "id"):
            unreadable += 1
        elif turns := _turns(session, observations, source_files.time_of(file)):
            found.chats.append(ToolChat(_origin(session, turns), session["id"], turns))
    if unreadable:
        found.faults.append(f"{count(unreadable, 'session')} with no id, where {TOOL} mixes unrelated events")
    _share_folders(found.chats)
    return found


def _from_export(file: Path) -> Iterator[tuple[Row, list[Row]]]:
    for entry in map(object_in, list_in(source_files.json_of(file))):
        yield object_in(entry.get("session")), [object_in(row) for row in list_in(entry.get("observations"))]


def _from_database(file: Path) -> Iterator[tuple[Row, list[Row]]]:
    try:
        with _snapshot(file) as db:
            db.row_factory = sqlite3.Row
            db.text_factory = lambda data: data.decode(errors="replace")
            for session in db.execute("SELECT * FROM sessions"):
                rows = db.execute(
                    "SELECT * FROM observations WHERE session_id = ? ORDER BY id", [session["id"]]
                )
                yield dict(session), [dict(row) for row in rows]
    except (sqlite3.Error, IndexError) as fault:
        raise FormatError(f"it is damaged, or is no {TOOL} database ({fault})") from None


@contextmanager
def _snapshot(file: Path) -> Iterator[sqlite3.Connection]:
    """Opens a database without changing its folder.

    Even a read-only connection writes beside a database that has a write-ahead log, so such a one is copied.
    """
    parts = [file, _log_of(file)]
    if not parts[1].exists():
        with closing(_read_only(file)) as db:
            yield db
        return
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(5):
            before = [(part.stat().st_mtime_ns, part.stat().st_size) for part in parts]
            for part in parts:
                shutil.copyfile(part, Path(folder, part.name))
            if before == [(part.stat().st_mtime_ns, part.stat().st_size) for part in parts]:
                with closing(sqlite3.connect(Path(folder, file.name))) as db:
                    yield db
                return
    raise GitmemError(f"{file} keeps changing. Run `cursor-mem stop`, then import it again.")


def _read_only(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.absolute().as_uri()}?mode=ro&immutable=1", uri=True)


def _log_of(file: Path) -> Path:
    return file.with_name(f"{file.name}-wal")


def _turns(session: Row, observations: list[Row], undated: str) -> list[Activity]:
    """Rebuilds a session's turns from its observations, which are prompts and tool calls in order."""
    turns: list[Activity] = []
    started = source_files.time_in(session.get("created_at"), utc=True) or undated
    latest = text_in(session, "user_prompt")  # the only one that is kept whole
    for row in observations:
        said = source_files.time_in(row.get("created_at"), utc=True) or started
        content = text_in(row, "content", "title")
        if row.get("type") == "prompt" and content.strip():
            whole = len(content) >= _CUT_PROMPT and one_line(latest).startswith(content[:-3].rstrip())
            turns.append(
                Activity(latest if whole or one_line(latest) == content else _uncut(content), said=said)
            )
        elif step := _step(row, content):
            turns = turns or [Activity(said=said)]
            turns[-1].steps.append(step)
    if latest.strip() and not any(turn.prompt for turn in turns):
        turns = [Activity(latest, turns[0].steps if turns else [], said=started)]
    return turns


def _step(row: Row, content: str) -> Step | None:
    """Translates an observation of a tool call. No exit code was stored, so no outcome is claimed."""
    content = _TRAILER.sub("", content)
    if row.get("type") == "shell" and content:
        command, _, output = content.removeprefix("$ ").partition("\n")
        title = text_in(row, "title").removesuffix("...")
        while output and len(one_line(command)) < len(one_line(title)) <= 120:  # a command of several lines
            line, _, output = output.partition("\n")
            command += f"\n{line}"
        return Step("run", command, output)
    if row.get("type") == "mcp":
        lines = [_uncut(line, 0) for line in content.split("\n") if not line.startswith("Tool:")]
        return Step("call", text_in(row, "tool_name", "title"), "\n".join(lines))
    files = _files(row) if row.get("type") == "file_edit" else []
    return Step("edit", files[0]) if files else None


def _uncut(text: str, least: int = _CUT_PROMPT) -> str:
    """Drops the word that a shortening went through, since half of a key would not be recognised as one."""
    return text.rpartition(" ")[0] + " …" if text.endswith("...") and len(text) >= least else text


def _files(row: Row) -> list[str]:
    files = row.get("files")
    try:
        listed = json.loads(files) if isinstance(files, str) else files
    except (ValueError, RecursionError):
        return []
    return [file for file in list_in(listed) if isinstance(file, str) and "\0" not in file]


def _origin(session: Row, turns: list[Activity]) -> Origin:
    """Returns a session's project. It stores only a name, so the folder is inferred from the edited files."""
    name = text_in(session, "project") or _NO_PROJECT
    edited = dict.fromkeys(step.text for turn in turns for step in turn.steps if step.kind == "edit")
    folders = Counter(filter(None, (_folder(name, path) for path in edited)))
    folder = folders.most_common(1)[0][0] if folders else ""
    return Origin(folder.rpartition("/")[2] or name, folder)


def _folder(name: str, path: str) -> str:
    """Returns the workspace of that name above an edited file.

    A package is often named after its repository, so a checkout is preferred, and otherwise the outermost folder.
    """
    parts = path.replace("\\", "/").split("/")[:-1]
    if not re.match(r"[/\\]|[A-Za-z]:", path):
        return ""
    above = ["/".join(parts[:end]) for end in range(2, min(len(parts), 60) + 1)]
    named = [folder for folder in above if name in (_NO_PROJECT, folder.rpartition("/")[2])]
    named = [folder for folder in named if not re.fullmatch(r"(?i)(?:[a-z]:)?/(?:home|users)/[^/]+", folder)]
    checkouts = [f for f in named if not f.startswith("//") and os.path.exists(os.path.join(f, ".git"))]
    return next(iter(checkouts[-1:] or ([] if name == _NO_PROJECT else named)), "")


def _share_folders(chats: list[ToolChat]) -> None:
    """Gives a chat that edited nothing the folder, or the possible folders, of the chats with its name."""
    folders: dict[str, dict[Origin, None]] = defaultdict(dict)
    for chat in chats:
        if chat.origin.folder:
            folders[chat.origin.name][chat.origin] = None
    for chat in chats:
        if not chat.origin.folder and (known := tuple(folders[chat.origin.name])):
            chat.origin = replace(chat.origin, one_of=known) if known[1:] else known[0]
