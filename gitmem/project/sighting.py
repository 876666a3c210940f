"""Sightings: what a folder's own files say of its repository, read without starting git.

The prompt hook saves one with the event, so that a turn can be placed even if its folder is gone by the time the
worker looks. The hook imports this module, so it keeps to the standard library's lightest parts.
"""

import json
import os

from gitmem import state
from gitmem.project.position import own_git_folder, read, shared_git_folder

CLONE_ID_KEY = "birthmark"  # what stored sightings and checkouts.json call the clone id
_MOST_ROOTS = 50


def record(home: str, event: str, roots: list[str]) -> None:
    """Save a sighting of each folder that the editor has open, under the name that the event has in the spool."""
    found = {root: sight(root) for root in roots[:_MOST_ROOTS] if os.path.isabs(root) and os.path.isdir(root)}
    if found:
        os.makedirs(folder_in(home), 0o700, exist_ok=True)
        with open(os.path.join(folder_in(home), event), "wb") as file:
            file.write(json.dumps(found).encode())


def folder_in(home: str) -> str:
    return state.SIGHTINGS.path_in(home)


def sight(folder: str) -> dict[str, str]:
    """Describe a folder. In a repository, that includes its `top`, shared `git` folder, clone id and `config`."""
    folder = os.path.realpath(folder)
    top = top_of(folder)
    if not top:
        return {"folder": folder}
    git = os.path.realpath(shared_git_folder(own_git_folder(top)))
    found = {"folder": folder, "top": top, "git": git, CLONE_ID_KEY: clone_id(git)}
    if found[CLONE_ID_KEY] and _is_ours(top) and _is_ours(git):  # like git, trust no other user's settings
        found["config"] = _remote_settings(os.fsdecode(read(os.path.join(git, "config"))))
    return found


def top_of(folder: str) -> str:
    """Return the nearest folder with a `.git`, as git would look for it, or "" if there is none."""
    while not is_no_project(folder):  # dotfiles kept in git make home a repository
        git = os.path.join(folder, ".git")
        if os.path.lexists(git) and not _is_stray(git):
            return folder
        if os.path.ismount(folder):
            break
        folder = os.path.dirname(folder)
    return ""


def clone_id(git: str) -> str:
    """Return an id for one clone, which survives a move and differs for a later clone at the same path."""
    written_once = os.path.join(git, "description")
    try:
        return str(os.stat(written_once).st_mtime_ns if os.path.exists(written_once) else os.stat(git).st_ino)
    except OSError:
        return ""


def is_no_project(folder: str) -> bool:
    """Return whether this is the root or the home folder."""
    return folder in (os.path.dirname(folder), os.path.realpath(os.path.expanduser("~")))


def _remote_settings(config: str) -> str:
    """Return the lines of git's config that name remotes or included files, without credentials."""
    kept = []
    for line in map(str.strip, config.lstrip("\ufeff").splitlines()):
        if line.lower().startswith(("[", "url", "path")):
            scheme, is_url, rest = line.partition("://")
            section = line.startswith("[") and not line.lower().startswith(("[remote", "[include"))
            address = rest.rpartition("@")[2].partition("?")[0]
            kept.append("[other]" if section else scheme + is_url + address)
    return "\n".join(kept)


def _is_stray(git: str) -> bool:
    """Return whether a `.git` folder never was a repository, as sandboxes and other tools leave them."""
    try:
        return {"HEAD", "config", "objects"}.isdisjoint(os.listdir(git))
    except OSError:
        return False


def _is_ours(path: str) -> bool:
    return not hasattr(os, "geteuid") or os.stat(path).st_uid == os.geteuid()
