"""Finding damaged object files and packs, and replacing them with the objects that can still be read.

Git takes any file of the right name for the object, and would never write or fetch it again. After this module
has run, every object is either sound or absent.
"""

import hashlib
import os
import shutil
import zlib
from contextlib import suppress
from pathlib import Path

import pygit2

from gitmem.errors import GitmemError
from gitmem.git import ask_bare
from gitmem.store import packing

_CHECKSUM_BYTES = 20
_OBJECT_COUNT = slice(1028, 1032)  # in an index, the last number of the fan-out table


def has_damage(repository: Path) -> bool:
    """Return whether any object file or pack fails its checksum. It reads them all."""
    files = [*repository.glob("objects/pack/pack-*.idx"), *packing.packs(repository)]
    loose = packing.loose_objects(repository)
    return not (all(map(_has_checksum, files)) and all(_is_sound(Path(entry.path)) for entry in loose))


def replace_damaged(repository: Path) -> None:
    """Remove or replace every damaged file. It can be repeated. The caller holds the locks `store` and `pack`."""
    for file in [Path(entry.path) for entry in packing.loose_objects(repository)]:
        if not _is_sound(file):
            _remove(file)
    for pack in packing.packs(repository):
        index = pack.with_suffix(".idx")
        if not _has_checksum(pack):
            _save_from(repository, pack)
            _remove(pack)
        elif not _has_checksum(index):
            _remove(index)
            if ask_bare(repository, "index-pack", str(pack)) is None:
                raise GitmemError(
                    f"{pack} could not be indexed. Free some space, then run `gitmem doctor --fix`."
                )
    for file in list(repository.glob("objects/pack/pack-*")):
        if not file.with_suffix(".pack").exists():
            _remove(file)


def _save_from(repository: Path, pack: Path) -> None:
    """Save the readable objects of a damaged pack. A copy is kept, for anyone who can get more out of it."""
    scratch = repository / packing.DAMAGED / pack.stem
    pygit2.init_repository(str(scratch), bare=True).free()
    copy, index = scratch / "objects/pack" / pack.name, pack.with_suffix(".idx")
    shutil.copyfile(pack, copy)
    if _has_checksum(index):
        shutil.copyfile(index, copy.with_suffix(".idx"))
        listed = index.read_bytes()
        with copy.open("r+b") as file:  # git opens no pack whose two ends disagree with its index
            file.write(b"PACK\0\0\0\2" + listed[_OBJECT_COUNT])
            file.seek(0, os.SEEK_END)
            file.write(listed[-2 * _CHECKSUM_BYTES : -_CHECKSUM_BYTES])
    else:  # it fails at the damage, having unpacked what comes before
        ask_bare(scratch, "unpack-objects", "-q", "-r", given=copy.read_bytes())
    for saved in _pack_readable(scratch):
        # Under a name of its own, since it is named like the damaged pack if it has the same objects.
        target = repository / "objects/pack" / f"pack-{os.urandom(20).hex()}.pack"
        saved.replace(target)
        saved.with_suffix(".idx").replace(target.with_suffix(".idx"))


def _pack_readable(repository: Path) -> list[Path]:
    """Pack each object whose content matches its id. Unlike git, libgit2 goes on after one that does not."""
    opened = pygit2.Repository(str(repository))
    builder = pygit2.PackBuilder(opened)
    for name in opened.odb:
        with suppress(KeyError, ValueError, OSError, MemoryError, pygit2.GitError):
            opened.odb.read(name)
            builder.add(name)
    if len(builder):
        builder.write(str(repository))
    return list(repository.glob("pack-*.pack"))


def _is_sound(loose: Path) -> bool:
    try:
        inflater = zlib.decompressobj()
        content = inflater.decompress(loose.read_bytes())
    except FileNotFoundError:  # packed meanwhile
        return True
    except zlib.error:
        return False
    is_whole = inflater.eof and not inflater.unused_data
    return is_whole and hashlib.sha1(content).hexdigest() == loose.parent.name + loose.name


def _has_checksum(file: Path) -> bool:
    """Return whether a pack or an index ends, as it must, with the SHA-1 of all that comes before."""
    with suppress(FileNotFoundError), file.open("rb") as opened:
        left, total = file.stat().st_size - _CHECKSUM_BYTES, hashlib.sha1()
        while left > 0 and (chunk := opened.read(min(left, 1 << 20))):
            total.update(chunk)
            left -= len(chunk)
        return opened.read() == total.digest()
    return False


def _remove(file: Path) -> None:
    with suppress(FileNotFoundError):
        file.chmod(0o600)  # Windows does not delete what is read-only
        file.unlink()
