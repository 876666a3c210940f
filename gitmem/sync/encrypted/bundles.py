"""Making and unpacking git bundles, with real git."""

import os
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.git import ask_bare
from gitmem.store.repo import Repo

_FEWEST_IN_A_PACK = 100  # as when git fetches


@contextmanager
def workbench(folder: Path, memory: Path) -> Iterator[Path]:
    """Make a temporary repository that sees the store's objects, and adds nothing to them."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    try:
        bench = folder / "bench.git"
        Repo.create(bench).close()
        (bench / "objects" / "info" / "alternates").write_bytes(os.fsencode(memory / "objects") + b"\n")
        yield bench
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def make(bench: Path, heads: Mapping[str, str], without: Collection[str]) -> bytes:
    """Return a bundle of `heads` without the history of `without`. It is empty if that leaves nothing."""
    refs = {f"refs/heads/{branch}": head for branch, head in heads.items()}
    (bench / "packed-refs").write_bytes("".join(f"{head} {ref}\n" for ref, head in refs.items()).encode())
    revisions = [*refs, *(f"^{commit}" for commit in present(bench, without))]
    file = bench / "new.bundle"
    if refs and ask_bare(bench, "bundle", "create", "-q", file.name, "--stdin", lines=revisions) is not None:
        return file.read_bytes()
    if refs and ask_bare(bench, "rev-list", "-n", "1", "--stdin", lines=revisions) != "":
        raise GitmemError("git could not bundle memory. Free some space, or run `gitmem doctor --fix`.")
    return b""


def unpack(repository: Path, bundle: bytes) -> None:
    """Add a bundle's objects to a repository. Call `are_whole` to learn whether that worked."""
    if pack := bundle.partition(b"\n\n")[2]:
        few = int.from_bytes(pack[8:12]) < _FEWEST_IN_A_PACK
        command = ("unpack-objects", "-q") if few else ("index-pack", "--stdin", "--fix-thin")
        ask_bare(repository, *command, given=pack)


def present(repository: Path, commits: Collection[str]) -> set[str]:
    """Return those of the commits that the repository has."""
    listed = ask_bare(repository, "cat-file", "--batch-check", lines=commits) if commits else ""
    return {line.split()[0] for line in (listed or "").splitlines() if " commit " in line}


def are_whole(repository: Path, commits: Collection[str], trusted: Collection[str]) -> bool:
    """Return whether the repository has every object behind `commits`. `trusted` ones are not checked."""
    revisions = [*commits, *(f"^{commit}" for commit in trusted)]
    return (
        not commits
        or ask_bare(repository, "rev-list", "--objects", "--quiet", "--stdin", lines=revisions) == ""
    )
