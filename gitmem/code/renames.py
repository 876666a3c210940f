"""Following git's record of renames, which finds a file even when its name, folder and symbols have all changed."""

import json
from contextlib import suppress
from pathlib import Path

from gitmem.code.work_tree import Unanswered, WorkTree
from gitmem.files import write_atomically
from gitmem.model import digest


def current_names(tree: WorkTree, cache: Path) -> dict[str, str]:
    """Returns the path that each renamed file has now, by each that it had before. Empty if git cannot tell."""
    origins: dict[str, set[str]] = {}
    with suppress(Unanswered):
        for old, new in _committed(tree, cache) + tree.staged_renames():
            origins[new] = origins.pop(old, set()) | {old}
    return {old: new for new, olds in origins.items() for old in olds}


def _committed(tree: WorkTree, cache: Path) -> list[list[str]]:
    """Reads the log once for each HEAD. The cached list follows a checksum of it and of that HEAD."""
    file = cache / "renames" / digest(str(tree.checkout.top))
    with suppress(OSError, ValueError):
        checksum, _, text = file.read_text(encoding="utf-8").partition(" ")
        if checksum == digest(tree.head, text):
            saved: list[list[str]] = json.loads(text)
            return saved
    renames = tree.committed_renames()
    with suppress(OSError):
        cache.mkdir(0o700, exist_ok=True)
        text = json.dumps(renames)
        write_atomically(file, f"{digest(tree.head, text)} {text}")
    return renames
