"""Telling that a file has changed without reading it. The prompt hook imports this."""

import os

# Why a file is watched: it moves with the checked-out commit, it hides files, it is a doc, or it lists docs.
HEAD, IGNORING, DOC, LISTING = "head", "ignoring", "doc", "listing"


def stamp_of(path: str) -> str:
    """Empty for a file that is not there."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_size}-{status.st_ino}"
