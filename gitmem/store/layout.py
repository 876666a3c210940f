"""The names of the store's branches and files.

A *record* is a memory or a chat's note. Its `Key` can be told from a path alone, so that a diff says which records
changed without any file being parsed.
"""

import re
from functools import lru_cache
from typing import Literal

from gitmem.constants import TEAM as TEAM
from gitmem.constants import TEAM_ID as TEAM_ID
from gitmem.model import Kind, Memory, Note, PartialNote, Undone, digest, stamp
from gitmem.text import slug

GLOBAL = "main"  # the branch for global memory
UNFILED = "unfiled"  # the branch for chats with no project; never pushed
PROJECT_PREFIX = "project/"
TOMBSTONE_PREFIX = "erased/"  # a purged project's branch is gone, so its record has a branch of its own
ENCRYPTED_BRANCH = "gitmem-encrypted"  # the one branch of an encrypted remote
SEAL = "seal.age"  # the file on it that vouches for all the others
FORMAT_FILE = "FORMAT.md"
PROJECT_FILE = "project.md"
UNDONE = "undone/"  # what no longer holds is moved under this folder
LATE = ".late/"  # changes on their way to a memory that has moved; see gitmem.sync.moves
TEAM_CHOICES = ".team/"  # what the user trusts and has muted; see gitmem.team.choices

FOLDERS: dict[Kind, str] = {
    "preference": "preferences",
    "decision": "decisions",
    "lesson": "lessons",
    "fact": "facts",
    "next": "next",
    "remark": "remarks",
}
_NOT_MEMORY = ("format", "project", "license", "licence", "contributing", "changelog", "security")
_MOST_CLONES = 1000
_PART = re.compile(r"(?i)(.*)\.earlier/(\d{1,6})\.md")

Key = tuple[Literal["memory", "note"], str]  # with a memory's id, or a chat's `note_key`


def is_memory_branch(branch: str) -> bool:
    """Return whether sync carries this branch. Others on a remote were made by a person or a host."""
    return branch == GLOBAL or re.fullmatch(r"(?:project|erased)/[a-z0-9-]{1,80}", branch) is not None


@lru_cache(maxsize=256)  # every entry is asked, several times
def scope_of(branch: str) -> str:
    return "global" if branch == GLOBAL else TEAM if is_team(branch) else "project"


def team_branch(top: str) -> str:
    """Return the name under which the catalog lists the team memory of the checkout with this top folder."""
    return f"{TEAM}/{digest(top)}"


def is_team(branch: str) -> bool:
    """Return whether this name stands for team memory: a checkout's in the catalog, or any in an index."""
    return branch.partition("/")[0] == TEAM


def project_branch(name: str, alias: str, number: int = 0) -> str:
    """Return the name for a new project's branch. A `number` tells apart successive clones of one template."""
    return f"{PROJECT_PREFIX}{slug(name, 40) or 'project'}-{_branch_hash(alias, number)}"


def is_named_after(branch: str, alias: str) -> bool:
    """Return whether `project_branch` may have made this branch's name from this alias."""
    return branch.rpartition("-")[2] in _branch_hashes(alias)


def _branch_hash(alias: str, number: int) -> str:
    return digest(f"{alias} {number}" if number else alias, length=8)


@lru_cache(maxsize=64)
def _branch_hashes(alias: str) -> set[str]:
    return {_branch_hash(alias, number) for number in range(_MOST_CLONES)}


def key_of(path: str) -> Key | None:
    """Return the key of the record that a file belongs to, or None for any other file, such as a README."""
    live = live_path(main_file(path)).lower()
    folder, _, name = live.rpartition("/")
    stem = name.removesuffix(".md")
    if stem == name or stem == "readme" or live.startswith(".") or (not folder and stem in _NOT_MEMORY):
        return None
    if live.startswith("chats/"):
        return "note", re.sub(r"^\d{4}-\d\d-\d\d-", "", stem)
    named = re.search(r"(?:^|-)([0-9a-f]{12})$", stem)
    return "memory", named[1] if named else digest(live)  # a file that a person named has no id in its name


def parts_folder(note_path: str) -> str:
    """Return the folder, beside a long chat's note, that holds its earlier turns in numbered parts."""
    return f"{note_path[: -len('.md')]}.earlier"


def part_path(note_path: str, number: int) -> str:
    return f"{parts_folder(note_path)}/{number:04}.md"


def part_number(path: str) -> int:
    """Return which part of a long chat's note this file is, counting from 1, or 0 for any other file."""
    match = _PART.fullmatch(path) if live_path(path).lower().startswith("chats/") else None
    return int(match[2]) if match else 0


def main_file(path: str) -> str:
    """Return the path of the note that a part belongs to. Any other path is returned as it is."""
    return f"{path.rpartition('/')[0][: -len('.earlier')]}.md" if part_number(path) else path


def reading_order(path: str) -> tuple[bool, int, str]:
    """Return a sort key that puts a note's parts first, by number, and its main file last."""
    return not part_number(path), part_number(path), path


def note_key(chat: str) -> str:
    """Return a chat's id in a form that is safe in a file name, and still unique."""
    plain = slug(chat, 64)
    return chat if plain == chat else f"{plain[:48].rstrip('-') or 'chat'}-{digest(chat, length=8)}"


def live_path(path: str) -> str:
    """Return a path without any leading undone/."""
    return path[len(UNDONE) :] if path.lower().startswith(UNDONE) else path


def stored_path(record: Memory | Note) -> str:
    """Return where a record belongs now. What no longer holds goes under undone/, so the rest reads as true."""
    if isinstance(record, Memory):
        return UNDONE + record.path if record.undone else record.path
    if isinstance(record, PartialNote):  # the turns that were not read may still stand
        return record.path
    deleted = (record.turns or not record.title) and all(
        turn.hidden == Undone.DELETED for turn in record.turns
    )
    return UNDONE + record.path if deleted else record.path


def new_path(record: Memory | Note) -> str:
    """Return the path for a record that has none yet."""
    if isinstance(record, Note):
        day = (record.started or stamp())[:10]
        return f"chats/{day[:7]}/{day}-{note_key(record.chat)}.md"
    name = "-".join(filter(None, (slug(record.text, 40), record.id)))
    return f"{FOLDERS[record.kind]}/{(record.last_said or stamp())[:7]}/{name}.md"


def with_id(path: str, memory_id: str) -> str:
    """Return the path with a memory's id added to the file's name."""
    return f"{path[: -len('.md')]}-{memory_id}.md"


def kind_of_folder(path: str) -> Kind:
    return kind_named_by(path) or "fact"


def kind_named_by(path: str) -> Kind | None:
    """Return the kind of memory that a path's top folder is named for, if any."""
    top = live_path(path).lower().partition("/")[0]
    return next((kind for kind, folder in FOLDERS.items() if top in (kind, folder)), None)
