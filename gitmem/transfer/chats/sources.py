"""The files that hold chats, and what each says of them."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gitmem.capture import importing
from gitmem.capture.chat import chat_id
from gitmem.editors import markdown_export, registry
from gitmem.editors.cursor import database, folder_names
from gitmem.editors.cursor.transcript import WithTasks
from gitmem.editors.events import Transcript
from gitmem.editors.rows import start_of
from gitmem.errors import FormatError
from gitmem.model import digest
from gitmem.redact import redact
from gitmem.text import one_line, printable
from gitmem.transfer.tools import cursor_mem

# The order in which several accounts of one chat are read: the fullest first.
DATABASE, TRANSCRIPT, EXPORT = range(3)
_NOT_ENTERED = (".git", "node_modules")
_MEANT_AS_CHATS = (".jsonl", ".zst", ".vscdb")


@dataclass
class Account:
    """One file's account of one chat, without the chat's words."""

    chat: str
    kind: int
    version: str
    started: str
    updated: str
    folder: str = ""
    folder_name: str = ""  # Cursor's lossy name for the folder
    is_subagent: bool = False
    opening: str = ""  # digest of its first prompt
    delegated: list[str] = field(default_factory=list)  # digests of the prompts that it gave to subagents


def on_this_machine() -> list[Path]:
    """Exports are not looked for: those in a repository may be a teammate's."""
    transcripts = (file for name in registry.names() for file in registry.part(name, "transcript").stored())
    return [*database.stored(), *sorted(set(transcripts))]


def files_in(folder: Path) -> Iterator[Path]:
    for above, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _NOT_ENTERED)
        yield from (Path(above, name) for name in sorted(files) if os.path.isfile(Path(above, name)))


def is_meant_as_chat(file: Path) -> bool:
    """Whether it is worth a word when it turns out to hold none."""
    return file.suffix.lower() in _MEANT_AS_CHATS


def signature(file: Path) -> str:
    """Changes when the file does. A database's latest writes are in its WAL."""
    states = [file.stat()]
    with suppress(OSError):
        states.append(os.stat(f"{file}-wal"))
    return " ".join(f"{state.st_size}@{state.st_mtime_ns}" for state in states)


def accounts_in(file: Path) -> tuple[list[Account], list[str]]:
    """And what in it is damaged."""
    if not file.is_file():
        raise FormatError("it is not a file")
    if file.name == cursor_mem.DATABASE:  # asking whether it is an editor's would write beside it
        raise importing.NoChat
    written = importing.time_of(file)
    if database.recognises(file):
        listed, damaged = database.chats(file)
        return [
            Account(
                *(one.chat, DATABASE, one.version, one.started or written, one.updated or written),
                folder=one.folder,
                is_subagent=one.is_subagent,
            )
            for one in listed
        ], [f"chat {chat_id(chat)} is damaged" for chat in damaged]
    start = start_of(file)
    version, read = signature(file), importing.reader_for(start)(file)
    damage = [importing.damage_in(read)] if read.damaged_lines else []
    if not read.turns:
        return [], damage
    times = [turn.said for turn in read.turns if turn.said] or [written]
    kind = EXPORT if markdown_export.recognises(start) else TRANSCRIPT
    account = Account(chat_id(read.chat), kind, version, min(times), max(times), read.folder)
    account.folder_name = folder_names.name_above(file)
    account.is_subagent = read.is_subagent
    account.opening = _mark(read.turns[0].prompt)
    account.delegated = list(map(_mark, read.tasks)) if isinstance(read, WithTasks) else []
    return [account], damage


def read(file: Path, account: Account) -> Transcript:
    try:
        return database.read(file, account.chat) if account.kind == DATABASE else importing.read(file)
    except OSError as error:  # unlike one from the store, it ends nothing
        raise FormatError(error.strerror or str(error)) from None


def _mark(prompt: str) -> str:
    """From the redacted prompt, or it would confirm a guess at a password."""
    return digest(one_line(redact(printable(prompt))))
