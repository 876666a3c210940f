"""Predicts whether npm, a Python build or a container image would publish a file that git ignores.

In doubt, the answer is that it would.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from gitmem.editors.packaging.candidate import Candidate, Exposure, container_files

__all__ = ["Exposure", "exposures"]


def exposures(workspace: Path, relative: str) -> list[Exposure]:
    """Lists the ways in which a workspace's file would be published.

    Any folder above it may be a package's root, since packers walk into nested repositories too.
    """
    folder = workspace.resolve()
    no_packages = (Path.home().resolve(), Path(folder.anchor))
    found: list[Exposure] = []
    for root in (folder, *folder.parents):
        if root in no_packages:
            break
        found += _exposures_from(Candidate(root, folder, relative))
    return list(dict.fromkeys(found))


def _exposures_from(candidate: Candidate) -> Iterator[Exposure]:
    """Asks the packers that have settings in the root. This runs every turn, so the others are not even imported."""
    if os.path.isfile(candidate.root / "package.json"):
        from gitmem.editors.packaging import npm

        yield from npm.exposures(candidate)
    if any(os.path.isfile(candidate.root / name) for name in ("pyproject.toml", "setup.py", "MANIFEST.in")):
        from gitmem.editors.packaging import python

        yield from python.exposures(candidate)
    if files := list(container_files(candidate)):
        from gitmem.editors.packaging import docker

        yield from docker.exposures(candidate, files)
