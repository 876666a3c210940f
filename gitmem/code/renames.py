"""Following git's record of renames, which finds a file even when its name, folder and symbols have all changed."""

from contextlib import suppress
from pathlib import Path

from gitmem.code.work_tree import Unanswered, WorkTree
from gitmem.model import digest
from gitmem.store.json_cache import JsonCache


def current_names(tree: WorkTree, cache: Path) -> dict[str, str]:
    """Returns the path that each renamed file has now, by each that it had before. Empty if git cannot tell."""
    origins: dict[str, set[str]] = {}
    with suppress(Unanswered):
        for old, new in _committed(tree, cache) + tree.staged_renames():
            origins[new] = origins.pop(old, set()) | {old}
    return {old: new for new, olds in origins.items() for old in olds}


def _committed(tree: WorkTree, cache: Path) -> list[list[str]]:
    """Reads the log once for each HEAD."""
    saved = JsonCache(cache, f"renames/{digest(str(tree.checkout.top))}", tree.head)
    renames: list[list[str]] | None = saved.read()
    if renames is None:
        saved.write(renames := tree.committed_renames())
    return renames
