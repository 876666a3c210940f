"""Reading where a checkout stands from git's own files, since the prompt hook cannot afford to start git."""

import os
from binascii import crc32

_MOST_LOG_BYTES = 1 << 16


def own_git_folder(folder: str) -> str:
    """Return the git folder that has this worktree's HEAD, or "" outside git."""
    while not os.path.exists(git := os.path.join(folder, ".git")):
        if folder == os.path.dirname(folder):
            return ""
        folder = os.path.dirname(folder)
    if os.path.isfile(git):
        return os.path.join(folder, os.fsdecode(read(git)).removeprefix("gitdir:").strip())
    return git


def shared_git_folder(own: str) -> str:
    """Return the git folder that all of a repository's worktrees share."""
    shared = os.fsdecode(read(os.path.join(own, "commondir"))).strip()
    return os.path.join(own, shared) if shared else own


def position(folder: str) -> list[int]:
    """Return a hash of the code branch, a hash of its commit, and the length of HEAD's log. Outside git, nothing."""
    own = own_git_folder(folder)
    if not own:
        return []
    head, shared = read(os.path.join(own, "HEAD")), shared_git_folder(own)
    named = os.fsdecode(head).removeprefix("ref:").strip()
    tables = [os.path.join(git, "reftable", "tables.list") for git in (own, shared)]
    commit = read(os.path.join(shared, named)) or b"".join(map(read, tables))
    log = os.path.join(own, "logs", "HEAD")
    return [crc32(head), crc32(commit), os.path.getsize(log) if os.path.isfile(log) else 0]


def has_moved(folder: str, earlier: list[int]) -> bool:
    """Return whether a switch, merge, pull, rebase or reset came after `earlier`. A commit changes no file."""
    now = position(folder)
    if now == earlier or not now or not earlier:
        return now != earlier
    if now[0] != earlier[0] or not 0 < now[2] - earlier[2] <= _MOST_LOG_BYTES:
        return True
    since = read(os.path.join(own_git_folder(folder), "logs", "HEAD"), earlier[2])
    return not all(b"\tcommit: " in line or b"\tcommit (amend)" in line for line in since.splitlines())


def read(path: str, start: int = 0) -> bytes:
    """Return a file's bytes from `start` on, or none if it cannot be read."""
    try:
        with open(path, "rb") as file:
            if start:
                file.seek(start)
            return file.read()
    except (OSError, ValueError):
        return b""
