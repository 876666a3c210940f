"""Which file holds what. A record's identity can be told from its path alone."""

import re
from typing import Literal

from gitmem.model import Kind, Memory, Note, digest, stamp
from gitmem.text import slug

GLOBAL = "main"
UNFILED = "unfiled"
PROJECT_PREFIX = "project/"
TOMBSTONE_PREFIX = "erased/"  # a purged project's branch is gone, so its record has a branch of its own
FORMAT_FILE = "FORMAT.md"
PROJECT_FILE = "project.md"
UNDONE = "undone/"
LATE = ".late/"

FOLDERS: dict[Kind, str] = {
    "preference": "preferences",
    "decision": "decisions",
    "lesson": "lessons",
    "fact": "facts",
    "next": "next",
}
_NOT_MEMORY = ("format", "project", "license", "licence", "contributing", "changelog", "security")

Key = tuple[Literal["memory", "note"], str]


def is_memory_branch(branch: str) -> bool:
    return branch == GLOBAL or re.fullmatch(r"(?:project|erased)/[a-z0-9-]{1,80}", branch) is not None


def key_of(path: str) -> Key | None:
    """None for a file that is no record, such as a README."""
    live = live_path(path).lower()
    folder, _, name = live.rpartition("/")
    stem = name.removesuffix(".md")
    if stem == name or stem == "readme" or live.startswith(".") or (not folder and stem in _NOT_MEMORY):
        return None
    if live.startswith("chats/"):
        return "note", re.sub(r"^\d{4}-\d\d-\d\d-", "", stem)
    named = re.search(r"(?:^|-)([0-9a-f]{12})$", stem)
    return "memory", named[1] if named else digest(live)


def note_key(chat: str) -> str:
    plain = slug(chat, 64)
    return chat if plain == chat else f"{plain[:48].rstrip('-') or 'chat'}-{digest(chat, length=8)}"


def live_path(path: str) -> str:
    return path[len(UNDONE) :] if path.lower().startswith(UNDONE) else path


def stored_path(record: Memory | Note) -> str:
    """What no longer holds moves under undone/, so that the other folders can be read as true."""
    if isinstance(record, Memory):
        return UNDONE + record.path if record.undone else record.path
    deleted = (record.turns or not record.title) and all(turn.hidden == "deleted" for turn in record.turns)
    return UNDONE + record.path if deleted else record.path


def new_path(record: Memory | Note) -> str:
    if isinstance(record, Note):
        day = (record.started or stamp())[:10]
        return f"chats/{day[:7]}/{day}-{note_key(record.chat)}.md"
    name = "-".join(filter(None, (slug(record.text, 40), record.id)))
    return f"{FOLDERS[record.kind]}/{(record.last_said or stamp())[:7]}/{name}.md"


def with_id(path: str, memory_id: str) -> str:
    return f"{path[: -len('.md')]}-{memory_id}.md"


def kind_of_folder(path: str) -> Kind:
    return kind_named_by(path) or "fact"


def kind_named_by(path: str) -> Kind | None:
    top = live_path(path).lower().partition("/")[0]
    return next((kind for kind, folder in FOLDERS.items() if top in (kind, folder)), None)
