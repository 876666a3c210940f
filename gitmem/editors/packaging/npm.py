"""Predicts `npm pack`, which reads `.npmignore` or else `.gitignore` in each folder, and never info/exclude."""

import os
from collections.abc import Iterator
from pathlib import Path

from gitmem.editors.json_values import object_in
from gitmem.editors.packaging.candidate import Candidate, Exposure, globs, lines, read, verdict


def exposures(candidate: Candidate) -> Iterator[Exposure]:
    manifest = candidate.root / "package.json"
    nearest, line = _ignore_file(candidate.file.parent), f"/{candidate.file.name}"
    if line in (patterns := lines(nearest)) and not any("!" in pattern for pattern in patterns):
        return  # the usual case, settled without compiling any pattern
    listed = object_in(read(manifest).removeprefix("\ufeff")).get("files")
    if not _is_ignored(candidate, at_root=listed is None) and _may_be_listed(candidate, listed):
        yield Exposure("npm", f"add the line `{line}` to {nearest}")


def _ignore_file(folder: Path) -> Path:
    return folder / (".npmignore" if os.path.isfile(folder / ".npmignore") else ".gitignore")


def _is_ignored(candidate: Candidate, at_root: bool) -> bool:
    """Whether the nearest ignore file that has a say ignores it. The list `files` replaces the root's."""
    for folder in candidate.file.parents:
        if folder == candidate.root and not at_root:
            break
        found = verdict(lines(_ignore_file(folder)), candidate.file.relative_to(folder).as_posix())
        if found is not None or folder == candidate.root:
            return bool(found)
    return False


def _may_be_listed(candidate: Candidate, listed: object) -> bool:
    """Whether package.json's `files` may cover it."""
    if not isinstance(listed, list):
        return True
    top = candidate.path.partition("/")[0].lower()
    starts = (glob.lstrip("/").removeprefix("./").partition("/")[0].lower() for glob in globs(listed))
    return any(
        start in (top, ".", "") or any(sign in start for sign in "*?[{(\\")
        for start in starts
        if not start.startswith("!")
    )
