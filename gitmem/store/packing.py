"""Packing the repository, to keep it small and quick.

Real git does it, and deletes an object only once a pack on disk holds it. Nothing is pruned, so a commit that is
being written is safe, and the store's lock is not needed. Refs stay loose: there are only two for each project, and
packing them would have to hold up capture.
"""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.git import ask_bare
from gitmem.store.repo import note_damage

DAMAGED = "damaged"  # a folder in the repository: copies of damaged packs, and the list of what was lost
MOST_LOOSE = 1000
MOST_PACKS = 20
ABANDONED_SECONDS = 3600
_SETTINGS = ("pack.threads=1", "pack.windowMemory=64m", "repack.writeBitmaps=false")


def loose_objects(repository: Path) -> Iterator[os.DirEntry[str]]:
    for folder in _listed(repository / "objects"):
        if len(folder.name) == 2:
            yield from (entry for entry in _listed(folder.path) if len(entry.name) == 38)


def packs(repository: Path) -> list[Path]:
    return list(repository.glob("objects/pack/pack-*.pack"))


def is_due(repository: Path) -> bool:
    return len(packs(repository)) > MOST_PACKS or sum(1 for _ in loose_objects(repository)) > MOST_LOOSE


def pack(repository: Path) -> None:
    """Pack the loose objects and, if that is not enough, everything. The caller holds the lock `pack`."""
    _repack(repository)
    if is_due(repository):  # many packs, or many objects that no branch reaches
        _repack(repository, "-a", "--keep-unreachable")


def remove_leftovers(repository: Path) -> None:
    """Delete the temporary files of a write, a fetch or a repack that was killed."""
    patterns = ("tmp_*", "??/tmp_*", "pack/tmp_*", "pack/.tmp-*", "pack/*.keep")
    for file in [file for pattern in patterns for file in repository.glob(f"objects/{pattern}")]:
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > ABANDONED_SECONDS:
                file.unlink()


def _repack(repository: Path, *options: str) -> None:
    copied = [*map(Path, loose_objects(repository)), *(packs(repository) if options else [])]
    if shutil.disk_usage(repository).free < 2 * sum(file.stat().st_size for file in copied):
        raise GitmemError(f"There is too little room to pack {repository}. Free some space on that disk.")
    settings = [part for setting in _SETTINGS for part in ("-c", setting)]
    if ask_bare(repository, *settings, "repack", "-d", "-n", "-q", *options) is None:
        note_damage(repository)
        raise GitmemError(f"{repository} could not be packed. Run `gitmem doctor --fix`.")


def _listed(folder: Path | str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (FileNotFoundError, NotADirectoryError):  # packing removes the folders that it empties
        return []
