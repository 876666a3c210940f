"""Cursor's `ChatDatabase`, the file `state.vscdb`.

It is huge and holds login tokens, so it is read in place and by key. Cursor calls a chat a composer, and a message
a bubble.
"""

import json
import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from gitmem.editors.cursor.transcript import author_of, users_words
from gitmem.editors.events import Activity, ListedChat, Transcript
from gitmem.editors.json_values import list_in, object_in, parse_object, text_in
from gitmem.editors.payload import local_path
from gitmem.editors.tool_calls import add_call, runs_in_background
from gitmem.errors import FormatError
from gitmem.model import Step, digest, stamp

_MAGIC = b"SQLite format 3\0"
_USES_WAL = b"\x02"
_USER, _AGENT = 1, 2


def stored() -> list[Path]:
    if sys.platform == "darwin":
        settings = Path.home() / "Library" / "Application Support"
    elif sys.platform == "win32":
        settings = Path(os.environ.get("APPDATA") or Path.home() / "AppData" / "Roaming")
    else:
        settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    file = settings / "Cursor" / "User" / "globalStorage" / "state.vscdb"
    return [file] if os.path.isfile(file) else []


def recognises(path: Path) -> bool:
    if not _header(path).startswith(_MAGIC):
        return False
    with _opened(path) as db:
        return _has_table(db, "cursorDiskKV")


def chats(path: Path) -> tuple[list[ListedChat], list[str]]:
    """Returns the chats that have messages, and the ids of those that are damaged."""
    by_workspace, by_chat = _older_folders(path.parent.parent / "workspaceStorage")
    listed, damaged = [], []
    with _opened(path) as db:
        for key, value in _under(db, "composerData"):
            chat = key.partition(":")[2]
            try:
                data = parse_object(value or "{}")
                order = _order(db, chat, data)
            except FormatError:
                damaged.append(chat)
                continue
            if not order:
                continue
            row = _listing_of(db, chat)
            data = object_in(row.get("value")) | data
            workspace = object_in(data.get("workspaceIdentifier"))
            folder = (
                _folder(workspace.get("uri"))
                or by_workspace.get(text_in(row, "workspaceId") or text_in(workspace, "id"))
                or by_chat.get(chat, "")
            )
            started, updated = _time(data.get("createdAt")), _time(data.get("lastUpdatedAt"))
            delegated = bool(row.get("isSubagent") or data.get("isSubagent") or data.get("subagentInfo"))
            version = digest(value, str(len(order)))
            listed.append(
                ListedChat(chat, version, folder, started or updated, updated or started, delegated)
            )
    return listed, damaged


def read(path: Path, chat: str) -> Transcript:
    """Reads one chat. Its `damaged_lines` are the numbers of the messages that could not be read."""
    transcript = Transcript(chat, "cursor", [])
    with _opened(path) as db:
        data = parse_object(_value(db, f"composerData:{chat}"))
        said = _time(data.get("createdAt"))
        for number, bubble in enumerate(map(object_in, _order(db, chat, data)), 1):
            if value := _value(db, f"bubbleId:{chat}:{text_in(bubble, 'bubbleId')}"):
                try:
                    bubble = bubble | parse_object(value)
                except FormatError:
                    transcript.damaged_lines.append(number)
                    continue
            sent = bubble.get("createdAt") or object_in(bubble.get("timingInfo")).get("clientRpcSendTime")
            said = _time(sent) or said
            if bubble.get("type") == _USER and (prompt := users_words(text_in(bubble, "text"))):
                if not bubble.get("isSimulatedMsg"):
                    transcript.turns.append(Activity(prompt, said=said, author=author_of(prompt)))
            elif bubble.get("type") == _AGENT and transcript.turns:
                _add_work(transcript.turns[-1], bubble)
    return transcript


def _add_work(turn: Activity, bubble: dict[str, Any]) -> None:
    if (text := text_in(bubble, "text").strip()) and not bubble.get("isThought"):
        turn.steps.append(Step("say", text))
    call = object_in(bubble.get("toolFormerData"))
    arguments = object_in(call.get("params")) | object_in(call.get("rawArgs"))
    if path := text_in(arguments, "relativeWorkspacePath", "targetFile"):
        arguments.setdefault("path", path)
    name = text_in(call, "name")
    step = add_call(turn, "edit" if name in ("edit_file_v2", "delete_file") else name, arguments)
    if step and step.kind == "run":
        result = object_in(call.get("result"))
        step.detail = text_in(result, "output")
        code = result.get("exitCodeV2", result.get("exitCode"))
        if result.get("rejected") or call.get("status") == "cancelled":
            step.outcome = "interrupted"
        elif type(code) is int and (
            code or not (runs_in_background(arguments) or runs_in_background(result))
        ):
            step.outcome, step.exit_code = "failed" if code else "ok", code


def _order(db: sqlite3.Connection, chat: str, data: dict[str, Any]) -> list[Any]:
    """Returns a chat's message headers in order or, in the oldest layout, the messages themselves."""
    try:
        chunks = [json.loads(chunk, strict=False) for _, chunk in _under(db, f"composerConvHeaders:{chat}")]
    except (ValueError, RecursionError):
        raise FormatError("the order of its messages is damaged") from None
    return (
        [header for chunk in chunks for header in list_in(chunk)]
        or list_in(data.get("fullConversationHeadersOnly"))
        or list_in(data.get("conversation"))
    )


def _listing_of(db: sqlite3.Connection, chat: str) -> dict[str, Any]:
    """Returns a chat's row in the table of headers, which only newer versions have."""
    if not _has_table(db, "composerHeaders"):
        return {}
    found = db.execute("SELECT * FROM composerHeaders WHERE composerId = ?", (chat,))
    return dict(zip((column[0] for column in found.description), found.fetchone() or (), strict=False))


def _older_folders(storage: Path) -> tuple[dict[str, str], dict[str, str]]:
    """Reads the per-workspace files, for the folder of each workspace id and of each chat that only one lists."""
    by_workspace: dict[str, str] = {}
    by_chat: dict[str, str] = {}
    for file in storage.glob("*/workspace.json"):
        with suppress(OSError, FormatError):  # its chats are then reported as naming no folder
            folder = _folder(parse_object(file.read_text("utf-8-sig", "replace")).get("folder"))
            by_workspace[file.parent.name] = folder
            with _opened(file.with_name("state.vscdb")) as db:
                listing = object_in(_value(db, "composer.composerData", "ItemTable"))
            for chat in (
                text_in(object_in(one), "composerId") for one in list_in(listing.get("allComposers"))
            ):
                by_chat[chat] = folder if by_chat.get(chat, folder) == folder else ""
    return by_workspace, by_chat


def _folder(uri: object) -> str:
    """Converts a URI to a folder. One on another machine keeps its scheme, so that it is not taken for local."""
    if isinstance(uri, dict):
        path, scheme = local_path(text_in(uri, "fsPath", "path")), text_in(uri, "scheme")
    elif isinstance(uri, str):
        try:
            parts = urlsplit(uri)
        except ValueError:
            return ""
        path, scheme = local_path(unquote(parts.path)), parts.scheme
        path = f"//{parts.netloc}{path}" if parts.netloc and scheme == "file" else path
    else:
        return ""
    return path if scheme in ("", "file") else f"{scheme}:{path}"


def _time(value: object) -> str:
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str):
            return stamp(datetime.fromisoformat(value))
        if isinstance(value, int | float) and value > 1e12:
            return stamp(datetime.fromtimestamp(value / 1000, UTC))
    return ""


def _under(db: sqlite3.Connection, prefix: str) -> Iterator[tuple[str, str]]:
    """Yields the rows whose keys have a prefix. A range uses the index, where LIKE would read the whole table."""
    columns = "key, coalesce(CAST(value AS TEXT), '')"
    query = f"SELECT {columns} FROM cursorDiskKV WHERE key > ? AND key < ? ORDER BY key"
    return db.execute(query, (f"{prefix}:", f"{prefix};"))


def _value(db: sqlite3.Connection, key: str, table: str = "cursorDiskKV") -> str:
    plain = key.encode(errors="replace").decode()
    row = db.execute(f"SELECT CAST(value AS TEXT) FROM {table} WHERE key = ?", (plain,)).fetchone()
    return str(row[0] or "") if row else ""


def _has_table(db: sqlite3.Connection, name: str) -> bool:
    return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (name,)).fetchone())


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(20)


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Opens the database without writing beside it.

    With the editor closed there is no write-ahead log, and even a read-only connection would leave one behind.
    """
    path = path.resolve()
    is_closed = _header(path)[18:19] == _USES_WAL and not os.path.exists(f"{path}-wal")
    address = f"{path.as_uri()}?mode=ro{'&immutable=1' if is_closed else ''}"
    try:
        with closing(sqlite3.connect(address, uri=True, timeout=10)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            yield db
    except sqlite3.Error as error:
        raise FormatError(f"the database cannot be read ({error})") from None
