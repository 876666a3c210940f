"""Stamps, which show that a file has changed without reading it. The prompt hook imports this."""

import os

# The roles of watched files: it changes with the checked-out commit, is an ignore file, is a doc, or lists docs.
HEAD, IGNORING, DOC, LISTING = "head", "ignoring", "doc", "listing"


def stamp_of(path: str) -> str:
    """Return a file's times, size and inode as one string, which is empty if there is no such file."""
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return ""
    return f"{status.st_mtime_ns}-{status.st_ctime_ns}-{status.st_size}-{status.st_ino}"
