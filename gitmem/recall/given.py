"""The record of what each chat was given: a file for each chat in state/given/, and a line for each delivery.

It holds ids and sizes, never words, so that forgetting or purging a text leaves no copy here.
"""

import json
import os
import time

from gitmem import state

MOST_CHATS = 2000
MOST_DAYS = 180
MOST_BYTES = 64_000  # of one chat's file


class Delivery:
    """One line of the record: a chat's first prompt, a later hook that gave it something, or a compaction."""

    def __init__(self, line: bytes = b"{}") -> None:
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            fields = {}
        self.time: str = fields.get("time") or time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())
        self.heads: dict[str, str | None] = fields.get("heads", {})
        self.rules: list[str] = fields.get("rules", [])  # the memories in the rules, at a first prompt
        self.recalled: list[str] = fields.get("recalled", [])
        self.characters: int = fields.get("characters", 0)  # all that was added to the prompt
        self.rules_characters: int = fields.get("rules_characters", 0)  # the part of that which was rules
        self.file_characters: int = fields.get("file_characters", 0)  # of rules that the editor loaded itself
        self.reminded: bool = fields.get("reminded", False)  # of closing lines
        self.compacted: bool = fields.get("compacted", False)


def deliveries(home: str, chat: str) -> list[Delivery]:
    """Return a chat's record, oldest first."""
    return [Delivery(line) for line in _lines(_file(home, chat))]


def chats(home: str) -> list[str]:
    """Return the chats that have a record. An id that is not a valid file name comes as its digest."""
    try:
        names = os.listdir(state.GIVEN.path_in(home))
    except FileNotFoundError:
        return []
    return sorted(name.removesuffix(".jsonl") for name in names if name.endswith(".jsonl"))


def record(home: str, chat: str, delivery: Delivery) -> None:
    """Append a line in one write, so that hooks need no lock. A full file keeps its first line and later half."""
    os.makedirs(state.GIVEN.path_in(home), 0o700, exist_ok=True)
    path = _file(home, chat)
    line = json.dumps({name: value for name, value in vars(delivery).items() if value})
    with open(path, "ab", opener=_owner_only) as file:
        file.write(b"\n" + line.encode())  # the leading newline ends any line that was cut short
        size = file.tell()
    if size > MOST_BYTES:
        first, *later = _lines(path)
        temporary = f"{path}.{os.getpid()}"
        with open(temporary, "wb", opener=_owner_only) as file:
            file.write(b"\n".join([first, *later[len(later) // 2 :]]))
        os.replace(temporary, path)


def remove(home: str, chat: str) -> None:
    if os.path.exists(_file(home, chat)):
        os.unlink(_file(home, chat))


def prune(home: str) -> None:
    """Delete the records that are too old, and the oldest when there are too many."""
    try:
        with os.scandir(state.GIVEN.path_in(home)) as entries:
            files = sorted(((entry.stat().st_mtime, entry.path) for entry in entries), reverse=True)
        for rank, (changed, path) in enumerate(files):
            if rank >= MOST_CHATS or time.time() - changed > MOST_DAYS * 86400:
                os.unlink(path)
    except FileNotFoundError:  # nothing yet, or a hook is shortening a record
        pass


def _lines(path: str) -> list[bytes]:
    try:
        with open(path, "rb") as file:
            return [line for line in file.read().split(b"\n") if line.endswith(b"}")]
    except FileNotFoundError:
        return []


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _file(home: str, chat: str) -> str:
    if not (len(chat) <= 64 and chat.isascii() and chat.replace("-", "").replace("_", "").isalnum()):
        import hashlib

        chat = hashlib.sha256(chat.encode(errors="replace")).hexdigest()[:32]
    return os.path.join(state.GIVEN.path_in(home), chat + ".jsonl")
