"""Whether npm, a Python build or a container image would publish a file that git ignores. In doubt, it would."""

from pathlib import Path

from gitmem.editors.packaging import docker, npm, python
from gitmem.editors.packaging.candidate import Candidate, Exposure

__all__ = ["Exposure", "exposures"]


def exposures(workspace: Path, relative: str) -> list[Exposure]:
    """Any folder above may be a package's root: packers walk into nested repositories too."""
    folder = workspace.resolve()
    no_packages = (Path.home().resolve(), Path(folder.anchor))
    found: list[Exposure] = []
    for root in (folder, *folder.parents):
        if root in no_packages:
            break
        candidate = Candidate(root, folder, relative)
        found += [*npm.exposures(candidate), *python.exposures(candidate), *docker.exposures(candidate)]
    return list(dict.fromkeys(found))
