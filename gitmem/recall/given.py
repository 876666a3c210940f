"""What each chat was given: a file per chat in state/given/, a line per occasion. Ids and figures, never words."""

import os
import time

from gitmem import quick_json

MOST_CHATS = 2000
MOST_DAYS = 180
MOST_BYTES = 64_000


class Occasion:
    """A chat's first prompt, a later one that was given something, or a compaction."""

    def __init__(self, line: bytes = b"") -> None:
        fields = quick_json.read_object(line) if line else {}
        self.time: str = fields.get("time") or time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime())
        self.heads: dict[str, str | None] = fields.get("heads", {})
        self.rules: list[str] = fields.get("rules", [])  # the memories in the rules, at a first prompt
        self.recalled: list[str] = fields.get("recalled", [])
        self.characters: int = fields.get("characters", 0)  # all that was added to the prompt
        self.rules_characters: int = fields.get("rules_characters", 0)  # the part of that which was rules
        self.file_characters: int = fields.get("file_characters", 0)  # of rules that the editor loaded itself
        self.compacted: bool = fields.get("compacted", False)


def occasions(home: str, chat: str) -> list[Occasion]:
    """Oldest first."""
    return [Occasion(line) for line in _lines(_file(home, chat))]


def chats(home: str) -> list[str]:
    """Those with a record. An id that is no file name comes as its digest, which `occasions` accepts."""
    try:
        names = os.listdir(_folder(home))
    except FileNotFoundError:
        return []
    return sorted(name.removesuffix(".jsonl") for name in names if name.endswith(".jsonl"))


def record(home: str, chat: str, occasion: Occasion) -> None:
    """One appending write, so that hooks need no lock. The leading newline ends a line that was cut short."""
    if not os.path.isdir(_folder(home)):
        os.makedirs(_folder(home), 0o700, exist_ok=True)
    path = _file(home, chat)
    line = quick_json.written({name: value for name, value in vars(occasion).items() if value})
    with open(path, "ab", opener=_owner_only) as file:
        file.write(b"\n" + line.encode())
        size = file.tell()
    if size > MOST_BYTES:
        first, *later = _lines(path)
        aside = f"{path}.{os.getpid()}"
        with open(aside, "wb", opener=_owner_only) as file:
            file.write(b"\n".join([first, *later[len(later) // 2 :]]))
        os.replace(aside, path)


def remove(home: str, chat: str) -> None:
    if os.path.exists(_file(home, chat)):
        os.unlink(_file(home, chat))


def prune(home: str) -> None:
    try:
        with os.scandir(_folder(home)) as entries:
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


def _folder(home: str) -> str:
    return os.path.join(home, "state", "given")


def _file(home: str, chat: str) -> str:
    if not (len(chat) <= 64 and chat.isascii() and chat.replace("-", "").replace("_", "").isalnum()):
        import hashlib

        chat = hashlib.sha256(chat.encode(errors="replace")).hexdigest()[:32]
    return os.path.join(_folder(home), chat + ".jsonl")
