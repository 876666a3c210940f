"""Noticing and mending what a power cut or a failing disk leaves behind, before a worker or a command does its work."""

import os
import re
from contextlib import suppress
from pathlib import Path

from gitmem import config, health, state
from gitmem.files import write_atomically
from gitmem.git import ask_bare
from gitmem.home import Home
from gitmem.store import layout, packing
from gitmem.store.repo import SUSPECT, Repo

_LOST = "lost.txt"
_MOST_NAMED = 3
_REF = re.compile(rb"[0-9a-f]{40}\s*")


def recover(home: Home) -> None:
    """Mend the repository, and the state that guards privacy. When nothing is wrong it takes no lock and reads no
    object.
    """
    if not home.repository.exists():
        return
    if looks_damaged(home.repository):
        mend_repository(home)
    for file, start_afresh in ((state.CHECKOUTS, _start_checkouts_afresh), (state.PURGES, _forget_purges)):
        try:
            file.read(home)
        except state.DamagedState:
            start_afresh(home)


def looks_damaged(repository: Path) -> bool:
    """Return whether there is a sign of damage that is cheap to see, such as an empty object file."""
    indexes = [pack.with_suffix(".idx") for pack in packing.packs(repository)]
    files = [
        *(entry.path for entry in packing.loose_objects(repository)),
        *map(str, [*repository.glob("objects/pack/pack-*.[ip]*"), repository / "HEAD"]),
    ]
    return (
        (repository / SUSPECT).exists()
        or any(map(_is_empty, files))
        or not all(map(Path.exists, indexes))
        or bool(_garbled_refs(repository))
    )


def mend_if_damaged(home: Home) -> None:
    """Check every object, and mend any damage. It is for a command that is about to read them all."""
    from gitmem.store.damaged_objects import has_damage

    repository = home.repository
    if repository.exists() and (has_damage(repository) or not _are_whole(repository, "--all")):
        mend_repository(home)


def mend_repository(home: Home) -> None:
    """Drop the damaged objects, then rebuild each branch that misses any. It can be repeated after a kill."""
    from gitmem.store.damaged_objects import replace_damaged

    repository = home.repository
    with home.lock("store"), home.lock("pack"):
        (repository / SUSPECT).touch()  # so that a kill from here on does not hide the damage
        head = repository / "HEAD"
        if not (head.exists() and head.read_bytes().startswith(b"ref: ")):
            head.write_bytes(f"ref: refs/heads/{layout.GLOBAL}\n".encode())
        replace_damaged(repository)
        repo = Repo(repository)
        garbled = _garbled_refs(repository)
        heads = {name: head for name, head in repo.heads("refs/").items() if name not in garbled}
        if garbled or not _are_whole(repository, "--all"):
            broken = [name for name, head in heads.items() if not _are_whole(repository, head)]
            for name in [*garbled, *broken]:
                _mend_ref(home, repo, name, heads)
            # Caches follow a head by its diff from an earlier one, which may be gone.
            for cached in home.cache.rglob("*.db"):
                with suppress(OSError):
                    cached.unlink()
        (repository / SUSPECT).unlink(missing_ok=True)


def lost_files(repo: Repo, branches: list[str]) -> list[str]:
    """Return the files and folders of these branches that damage has cost, and that have not come back since."""
    try:
        lines = (repo.path / packing.DAMAGED / _LOST).read_text(encoding="utf-8").splitlines()
    except FileNotFoundError:
        return []
    lost = (line.partition(" ")[::2] for line in dict.fromkeys(lines))
    return [
        f"{path} on {branch}"
        for branch, path in lost
        if branch in branches and not repo.blob_at(repo.head(branch), path)
    ]


def _mend_ref(home: Home, repo: Repo, name: str, heads: dict[str, str]) -> None:
    """Rebuild a branch. A copy of a remote's branch is simply dropped, since the next fetch brings it back."""
    from gitmem.repair.salvage import Rebuilt, rebuild

    file, branch, rebuilt = repo.path / "refs" / name, name.removeprefix("heads/"), Rebuilt(None, [])
    if branch != name:
        head = heads.get(name)
        is_pushed = any(commit == head for other, commit in heads.items() if not other.startswith("heads/"))
        rebuilt = rebuild(repo, branch, head, home.cache / "catalog.db", is_pushed)
        _report_loss(home, branch, rebuilt.lost)
    for lock in (file.with_name(file.name + ".lock"), repo.path / "packed-refs.lock"):
        lock.unlink(missing_ok=True)
    if rebuilt.head:
        write_atomically(file, rebuilt.head + "\n")  # libgit2 will not replace a ref that it cannot read
    else:
        file.unlink(missing_ok=True)
        repo.delete_ref(f"refs/{name}")


def _report_loss(home: Home, branch: str, lost: list[str]) -> None:
    report = (
        f"{branch} was damaged on disk, and was rebuilt from all that could be read. "
        "`gitmem sync` brings back what was pushed."
    )
    if lost:
        listing = home.repository / packing.DAMAGED / _LOST
        listing.parent.mkdir(exist_ok=True)
        with listing.open("a", encoding="utf-8") as file:
            file.writelines(f"{branch} {path}\n" for path in lost)
        more = f" and {len(lost) - _MOST_NAMED:,} more, listed in {listing}" if lost[_MOST_NAMED:] else ""
        report += f" Not readable: {', '.join(lost[:_MOST_NAMED])}{more}."
    else:
        report += " Some of its history is missing."
    health.tell(home, branch, report)


def _start_checkouts_afresh(home: Home) -> None:
    """Drop the damaged record of checkouts, and keep every project local if privacy depended on it.

    Only that file knew which folders a project has had, so a privacy pattern may no longer cover the project.
    """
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
        state.CHECKOUTS.remove(home)


def _forget_purges(home: Home) -> None:
    health.tell(
        home, "purges", "The record of unfinished purges was damaged. If one was under way, run it again."
    )
    state.PURGES.remove(home)


def _are_whole(repository: Path, revision: str) -> bool:
    return ask_bare(repository, "rev-list", "--objects", "--quiet", revision, "--") is not None


def _garbled_refs(repository: Path) -> list[str]:
    """Return the refs whose files hold neither an object's id nor another ref's name."""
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
