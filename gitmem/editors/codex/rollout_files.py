"""Finds the files that hold one Codex chat.

A chat begins in `rollout-TIME-CHAT.jsonl`. Each rewind leaves that file as it is, and goes on in a new one named
`rollout-TIME-CHAT_PART.jsonl`, in the folder of that day. Parts have ids that sort by time.
"""

import os
import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

_NAME = re.compile(r"rollout-.*-([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:_([\w-]+))?\.jsonl(?:\.zst)?")
_DAYS = "[0-9][0-9][0-9][0-9]/[0-9][0-9]/[0-9][0-9]"


def chat_of(path: Path) -> str:
    """Returns the id of the chat that a file's name gives."""
    name = _NAME.fullmatch(path.name)
    return name[1] if name else path.name.partition(".")[0][-36:]


def parts_of(path: Path) -> list[Path]:
    """Returns all files of the chat that this file belongs to, oldest first."""
    name = _NAME.fullmatch(path.name)
    if not name:
        return [path]
    own, folders = name[2] or "", [path.parent]
    if path.parent.match(_DAYS):
        folders = [day for day in path.parents[3].glob(_DAYS) if own or day >= path.parent]
    parts: dict[str, Path] = {}
    for folder in filter(Path.is_dir, folders):
        parts |= _listing(folder, folder.stat().st_mtime_ns).get(name[1], {})
    return [file for _, file in sorted((parts | {own: path}).items())]


@lru_cache(maxsize=4096)
def _listing(folder: Path, changed: int) -> dict[str, dict[str, Path]]:
    """Lists each chat's files by part. `changed` is only the cache's key, since an import asks once per chat."""
    chats: dict[str, dict[str, Path]] = defaultdict(dict)
    for name in filter(None, map(_NAME.fullmatch, sorted(os.listdir(folder)))):
        chats[name[1]].setdefault(name[2] or "", folder / name[0])
    return chats
