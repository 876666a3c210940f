"""What a power cut or a failing disk leaves behind, mended before a worker or a command does anything else."""

import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

from gitmem import config, health
from gitmem.files import DamagedState, read_state, remove_state, write_atomically
from gitmem.git import ask
from gitmem.home import Home
from gitmem.store import layout, packing
from gitmem.store.repo import SUSPECT, Repo

_REF = re.compile(rb"[0-9a-f]{40}\s*")


def recover(home: Home) -> None:
    """When nothing is wrong, it takes no lock and reads no object."""
    if not home.repository.exists():
        return
    if looks_damaged(home.repository):
        mend_repository(home)
    for name, start_afresh in (("checkouts.json", _start_checkouts_afresh), ("purges.json", _forget_purges)):
        try:
            read_state(home.state / name)
        except DamagedState:
            start_afresh(home)


def looks_damaged(repository: Path) -> bool:
    files = [
        *(entry.path for entry in packing.loose_objects(repository)),
        *map(str, [*repository.glob("objects/pack/pack-*.[ip]*"), repository / "HEAD"]),
    ]
    return (repository / SUSPECT).exists() or any(map(_is_empty, files)) or bool(_garbled_refs(repository))


def mend_repository(home: Home) -> None:
    repository = home.repository
    with home.lock("store"):
        (repository / SUSPECT).touch()  # so that a kill from here on does not hide the damage
        _remove_unreadable(repository)
        repo = Repo(repository)
        garbled = _garbled_refs(repository)
        heads = {name: head for name, head in repo.heads("refs/").items() if name not in garbled}
        if garbled or not _are_whole(repository, "--all"):
            broken = [name for name, head in heads.items() if not _are_whole(repository, head)]
            for name in [*garbled, *broken]:
                _mend_ref(home, repo, name, heads.get(name))
        (repository / SUSPECT).unlink(missing_ok=True)


def _remove_unreadable(repository: Path) -> None:
    """Git takes any file of the right name for the object, and would never write or fetch it again."""
    for entry in packing.loose_objects(repository):
        try:
            zlib.decompress(Path(entry.path).read_bytes())
        except zlib.error:
            _remove(Path(entry.path))
        except FileNotFoundError:  # packed meanwhile
            continue
    for pack in packing.packs(repository):
        index = pack.with_suffix(".idx")
        if _is_empty(str(pack)):
            _remove(index)
            _remove(pack)
        elif _is_empty(str(index)):
            _remove(index)
            ask(repository, "--git-dir=.", "index-pack", str(pack))
    head = repository / "HEAD"
    if not (head.exists() and head.read_bytes().startswith(b"ref: ")):
        head.write_bytes(f"ref: refs/heads/{layout.GLOBAL}\n".encode())


def _mend_ref(home: Home, repo: Repo, name: str, head: str | None) -> None:
    """What is known of a remote is simply dropped: the next fetch then brings back all that the remote has."""
    from gitmem.doctor.salvage import rebuilt_head

    file, branch = repo.path / "refs" / name, name.removeprefix("heads/")
    rebuilt = rebuilt_head(repo, branch, head) if branch != name else None
    for cached in home.cache.rglob("*.db"):  # they follow a head by its diff from one that may be gone
        with suppress(OSError):
            cached.unlink()
    for lock in (file.with_name(file.name + ".lock"), repo.path / "packed-refs.lock"):
        lock.unlink(missing_ok=True)
    if rebuilt:
        write_atomically(file, rebuilt + "\n")  # libgit2 will not replace a ref that it cannot read
    else:
        file.unlink(missing_ok=True)
        if f"refs/{name}" in repo.git.references:
            repo.git.references.delete(f"refs/{name}")
    if branch != name:
        health.tell(
            home,
            branch,
            f"{branch} was damaged on disk, and was rebuilt from all that could be read. Its latest changes may "
            "be missing: `gitmem sync` brings back those that were pushed.",
        )


def _start_checkouts_afresh(home: Home) -> None:
    """Only that file knew which folders a project has had, so a privacy pattern may no longer cover it."""
    with home.lock("store"):
        settings = config.load(home)
        patterns = [*settings.ignore, *settings.local_only, *settings.project_remotes]
        if any(not pattern.startswith(layout.PROJECT_PREFIX) for pattern in patterns):
            branches = [
                name for name in Repo(home.repository).heads() if name.startswith(layout.PROJECT_PREFIX)
            ]
            config.save(home, "local_only", list(dict.fromkeys([*settings.local_only, *branches])))
            health.tell(
                home,
                "checkouts",
                "The record of this machine's checkouts was damaged. Your privacy patterns depend on it, so "
                "every project now stays on this machine. Run `gitmem privacy synced` in those that may be pushed.",
            )
        remove_state(home.state / "checkouts.json")


def _forget_purges(home: Home) -> None:
    health.tell(
        home, "purges", "The record of unfinished purges was damaged. If one was under way, run it again."
    )
    remove_state(home.state / "purges.json")


def _are_whole(repository: Path, revision: str) -> bool:
    return ask(repository, "--git-dir=.", "rev-list", "--objects", "--quiet", revision, "--") is not None


def _garbled_refs(repository: Path) -> list[str]:
    found = []
    for folder, _, names in os.walk(repository / "refs"):
        for name in names:
            with suppress(FileNotFoundError), open(os.path.join(folder, name), "rb") as file:
                content = file.read()
                if not (
                    name.endswith((".lock", ".tmp")) or _REF.fullmatch(content) or content[:5] == b"ref: "
                ):
                    found.append(Path(folder, name).relative_to(repository / "refs").as_posix())
    return found


def _is_empty(path: str) -> bool:
    try:
        return os.stat(path).st_size == 0
    except FileNotFoundError:
        return False


def _remove(file: Path) -> None:
    with suppress(FileNotFoundError):
        file.chmod(0o600)  # Windows does not delete what is read-only
        file.unlink()
