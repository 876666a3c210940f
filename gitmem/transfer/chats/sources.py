"""Finds the files that hold past chats, and reads them with the editors' readers."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from gitmem.capture.chat import chat_id
from gitmem.editors import markdown_export
from gitmem.editors.events import Transcript
from gitmem.editors.protocol import ChatDatabase, TranscriptFormat
from gitmem.editors.registry import EDITORS
from gitmem.editors.rows import start_of
from gitmem.errors import FormatError
from gitmem.model import digest, stamp_at
from gitmem.redact import redact
from gitmem.text import count, one_line, printable
from gitmem.transfer.tools import cursor_mem

# The kinds of file, in the order in which several copies of one chat are read: the fullest first.
DATABASE, TRANSCRIPT, EXPORT = range(3)
_DATABASES = [editor.database for editor in EDITORS.values() if editor.database]
# Exports come first, since one may quote a transcript.
_FORMATS: list[TranscriptFormat] = [markdown_export, *(editor.transcripts for editor in EDITORS.values())]
_SKIPPED_FOLDERS = (".git", "node_modules")
_CHAT_SUFFIXES = (".jsonl", ".zst", ".vscdb")


class NoChat(FormatError):
    """A file is in none of the formats that hold chats."""

    def __init__(self) -> None:
        super().__init__("it holds no chat")


@dataclass
class Account:
    """What one file says of one chat, without the chat's words. Several files may hold the same chat."""

    chat: str
    kind: int  # DATABASE, TRANSCRIPT or EXPORT
    version: str  # changes when the chat does
    started: str
    updated: str
    folder: str = ""
    folder_name: str = ""  # see `editors.folder_names`
    is_subagent: bool = False
    is_fork: bool = False
    opening: str = ""  # digest of its first prompt
    delegated: list[str] = field(default_factory=list)  # digests of the prompts that it gave to subagents


def on_this_machine() -> list[Path]:
    """Lists the editors' own files. Exports are not looked for: those in a repository may be a teammate's."""
    transcripts = {file for editor in EDITORS.values() for file in editor.transcripts.stored()}
    return [*(file for database in _DATABASES for file in database.stored()), *sorted(transcripts)]


def files_in(folder: Path) -> Iterator[Path]:
    """Yields the files in a folder and below it, in a fixed order."""
    for above, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if name not in _SKIPPED_FOLDERS)
        yield from (Path(above, name) for name in sorted(files) if os.path.isfile(Path(above, name)))


def is_meant_as_chat(file: Path) -> bool:
    """Whether a file's name promises a chat, so that the user should be told if it holds none."""
    return file.suffix.lower() in _CHAT_SUFFIXES


def signature(file: Path) -> str:
    """Returns a value that changes when the file does. A database's latest writes are in its write-ahead log."""
    states = [file.stat()]
    with suppress(OSError):
        states.append(os.stat(f"{file}-wal"))
    return " ".join(f"{state.st_size}@{state.st_mtime_ns}" for state in states)


def time_of(file: Path) -> str:
    """Returns when a file was last written, which stands in for the times that it lacks."""
    return stamp_at(min(max(file.stat().st_mtime, 0), 2**33))


def accounts_in(file: Path) -> tuple[list[Account], list[str]]:
    """Returns the chats in a file, and a description of each damaged part."""
    if not file.is_file():
        raise FormatError("it is not a file")
    if file.name == cursor_mem.DATABASE:  # asking whether it is an editor's would write beside it
        raise NoChat
    written = time_of(file)
    if database := _database_of(file):
        listed, damaged = database.chats(file)
        accounts = [
            Account(
                *(one.chat, DATABASE, one.version, one.started or written, one.updated or written),
                folder=one.folder,
                is_subagent=one.is_subagent,
            )
            for one in listed
        ]
        return accounts, [f"chat {chat_id(chat)} is damaged" for chat in damaged]
    version, file_format = signature(file), _format_of(file)
    transcript = file_format.read(file)
    damage = [damage_in(transcript)] if transcript.damaged_lines else []
    if not transcript.turns:
        return [], damage
    times = [turn.said for turn in transcript.turns if turn.said] or [written]
    account = Account(
        chat=chat_id(transcript.chat),
        kind=EXPORT if file_format is _FORMATS[0] else TRANSCRIPT,
        version=version,
        started=min(times),
        updated=max(times),
        folder=transcript.folder,
        folder_name=transcript.folder_name,
        is_subagent=transcript.is_subagent,
        is_fork=bool(transcript.forked_from or transcript.has_copied_turns),
        opening=_prompt_digest(transcript.turns[0].prompt),
        delegated=list(map(_prompt_digest, transcript.delegated)),
    )
    return [account], damage


def read_file(file: Path) -> Transcript:
    """Reads a file that holds one chat, whichever format it is in."""
    return _format_of(file).read(file)


def read(file: Path, account: Account) -> Transcript:
    """Reads the chat that an account describes."""
    try:
        database = _database_of(file) if account.kind == DATABASE else None
        return database.read(file, account.chat) if database else read_file(file)
    except OSError as error:  # this spoils one chat, while an OSError from the store ends the import
        raise FormatError(error.strerror or str(error)) from None


def damage_in(transcript: Transcript, unit: str = "line") -> str:
    """Says which parts of a transcript could not be read."""
    damaged = transcript.damaged_lines
    shown = ", ".join(map(str, damaged[:5])) + (", …" if damaged[5:] else "")
    return f"{count(len(damaged), f'damaged {unit}')} ({unit} {shown})"


def _database_of(file: Path) -> ChatDatabase | None:
    return next((database for database in _DATABASES if database.recognises(file)), None)


def _format_of(file: Path) -> TranscriptFormat:
    start = start_of(file)
    for file_format in _FORMATS:
        if file_format.recognises(start):
            return file_format
    raise NoChat


def _prompt_digest(prompt: str) -> str:
    """Hashes a prompt after redacting it, or the hash could confirm a guess at a password."""
    return digest(one_line(redact(printable(prompt))))
