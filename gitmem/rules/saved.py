"""What the worker saves about a workspace's rules, so that a hook can use them without opening the store.

The worker writes a copy of the rules and a fingerprint of the workspace. A hook trusts the copy only while the
fingerprint still matches. Hooks import this module, so it uses the standard library alone.
"""

import os
from binascii import crc32

from gitmem.project.position import own_git_folder, read, shared_git_folder

ELSEWHERE = "its code is not in this checkout"  # why a memory is withheld from both the rules and recall
TEAM_HEADING = "The team's conventions, from this repository, as in an AGENTS.md. The user's own come first"


def in_doubt(reason: str) -> str:
    """What follows a disputed memory wherever an agent is given it. With no reason, nothing."""
    return f" (Disputed: {reason})" if reason else ""


def without_memories(rules: str, ids: list[str]) -> str:
    """The rules less the lines of these memories, and less any heading that has no line left under it."""
    endings = {f"[{name[:8]}]" for name in ids}
    kept = "\n".join(line for line in rules.split("\n") if line[-10:] not in endings)
    text, *sections = kept.split("\n## ")
    for section in sections:
        body = section.partition("\n\n")[2]
        text += body if body[:1] in ("", "\n") else f"\n## {section}"
    return text


def rules_copy(home: str, name: str) -> str:
    """The path of a saved copy of the rules, whose `name` is the digest of its text."""
    return os.path.join(home, "cache", "rules", name)


def fingerprint(home: str, folder: str) -> str:
    """A checksum of all that decides a folder's project and privacy: the settings, repository and remotes."""
    parts = [read(os.path.join(home, "config.toml"))]
    if git := _git_folder(folder):
        # Git writes `description` once, so its time tells a new clone from an old one at the same path.
        description = os.path.join(git, "description")
        created = os.stat(description).st_mtime_ns if os.path.exists(description) else os.stat(git).st_ino
        remotes = [line for line in read(os.path.join(git, "config")).split(b"\n") if b"url" in line.lower()]
        parts += [os.fsencode(git), b"%d" % created, b"".join(remotes)]
    return "-".join(f"{crc32(part):x}" for part in parts)


def _git_folder(folder: str) -> str:
    own = own_git_folder(folder)
    git = own and shared_git_folder(own)
    return os.path.normcase(git) if os.path.isdir(git) else ""
