"""Keeps a file that gitmem generates in a workspace out of the user's code repository."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gitmem.errors import GitmemError
from gitmem.git import ask


@dataclass(frozen=True)
class _InRepository:
    """Where a file stands in its repository, and that repository's info/exclude."""

    folder: Path  # The nearest one above the file that exists, so that git can run there.
    from_folder: str
    from_top: str
    exclude: Path


class GeneratedFile:
    """A file in a workspace that must show neither in `git status` nor in a package.

    It is hidden through info/exclude and through a .gitignore beside it, since `npm pack` reads only the latter.
    Make one for each operation, since it remembers what git said.
    """

    def __init__(self, workspace: Path, relative: str) -> None:
        self.workspace = workspace
        self.path = workspace / relative
        self._steps = [workspace / step for step in (Path(relative), *Path(relative).parents[:-1])]
        self._gitignore = self.path.with_name(".gitignore")
        self._in_our_gitignore = ["/.gitignore", *patterns(self.path.name)]
        self._in_their_gitignore = patterns(self.path.name)[:1]

    def link(self) -> Path | None:
        """Returns the symlink, if any, between the workspace and the file."""
        return next((step for step in reversed(self._steps) if _is_link(step)), None)

    def is_tracked(self, name: str | None = None) -> bool:
        """Whether git tracks the file, or its sibling of that name. One that was deleted from disk counts."""
        if not (place := self._place):
            return False
        wanted = Path(place.from_folder).with_name(name or self.path.name).as_posix()
        # On a disk that ignores case, another spelling is the same file.
        listed = ask(place.folder, "ls-files", "--", f":(literal,icase){wanted}")
        if listed is None:
            raise _unreadable(place.folder)
        return bool(listed)

    def is_surely_hidden(self) -> bool:
        """Whether our own .gitignore hides it. That outranks every other rule, so git need not be asked."""
        return _has_block(self._gitignore, self._in_our_gitignore)

    def hide(self) -> bool:
        """Adds the ignore lines, before the file is written. Returns False if a `!` rule still shows it."""
        # One at a time, so that a workspace deleted meanwhile does not come back.
        for folder in reversed(self._steps[1:]):
            folder.mkdir(exist_ok=True)
        if (place := self._place) and not _is_link(place.exclude):
            with suppress(OSError):  # With a read-only .git, the .gitignore may still do.
                add(place.exclude, patterns(place.from_top))
        if self._may_edit_gitignore():
            ours = self.is_surely_hidden() or _is_our_file(self._gitignore)
            add(self._gitignore, self._in_our_gitignore if ours else self._in_their_gitignore)
        return self._is_ignored()

    def unhide(self) -> bool:
        """Removes the ignore lines, and returns whether there were any."""
        self.remove_leftovers()  # they are about to lose their cover
        removed = False
        if self._may_edit_gitignore():
            removed |= remove(self._gitignore, self._in_our_gitignore)
            removed |= remove(self._gitignore, self._in_their_gitignore)
        if (place := self._place) and not _is_link(place.exclude) and not _another_worktree_has(place):
            removed |= remove(place.exclude, patterns(place.from_top))
        return removed

    def remove_leftovers(self) -> None:
        """Deletes the temporary files that a killed write has left."""
        for leftover in self.path.parent.glob(_temporary(self.path.name, "*")):
            leftover.unlink(missing_ok=True)

    def remove_empty_folders(self) -> None:
        for folder in self._steps[1:]:
            # An empty folder may stand for a submodule that is not checked out.
            if folder.is_dir() and not any(folder.iterdir()) and not _is_submodule(folder):
                with suppress(OSError):
                    folder.rmdir()

    def _may_edit_gitignore(self) -> bool:
        return not _is_link(self._gitignore) and not self.is_tracked(self._gitignore.name)

    def _is_ignored(self) -> bool:
        if not (place := self._place):
            return True
        names = [place.from_folder, _temporary(place.from_folder, "0")]
        return all(ask(place.folder, "check-ignore", "-q", "--", f"./{name}") is not None for name in names)

    @cached_property
    def _place(self) -> _InRepository | None:
        # Asked from as far down as possible, since `.cursor` may be a repository of its own.
        folder = next(above for above in self.path.parents if above.is_dir())
        # The first answer keeps a leading space in the prefix from being stripped.
        answer = ask(folder, "rev-parse", "--is-inside-work-tree", "--show-prefix")
        if answer is None and _looks_like_checkout(folder):
            raise _unreadable(folder)
        inside, _, prefix = (answer or "").partition("\n")
        if inside != "true":
            return None
        exclude = ask(folder, "rev-parse", "--git-path", "info/exclude")
        if exclude is None:
            raise _unreadable(folder)
        relative = self.path.relative_to(folder).as_posix()
        return _InRepository(
            folder, relative, prefix + relative, Path(os.path.normpath(folder.resolve() / exclude))
        )


def patterns(relative: str) -> list[str]:
    """Returns the ignore patterns for a file and for the temporary file that `write_atomically` puts beside it."""
    escaped = "/" + _escaped(relative)
    return [escaped, _temporary(escaped, "*")]


def _is_link(path: Path) -> bool:
    # The second test finds Windows junctions, which are not symlinks.
    return path.is_symlink() or (os.name == "nt" and path.resolve() != path.parent.resolve() / path.name)


@contextmanager
def explaining_disk_errors(path: Path) -> Iterator[None]:
    """Turns an OSError into an error that names the path and the next step."""
    try:
        yield
    except OSError as error:
        raise GitmemError(
            f"{path} cannot be changed ({error.strerror}). Make {path.parent} a folder that you can write to."
        ) from None


def _temporary(path: str, middle: str) -> str:
    folder, slash, name = path.rpartition("/")
    return f"{folder}{slash}.{name}.{middle}.tmp"


def _another_worktree_has(place: _InRepository) -> bool:
    """Whether another worktree has the file too, and so needs the lines in the shared info/exclude."""
    ours = (place.folder / place.from_folder).resolve()
    listed = ask(place.exclude.parent.parent, "worktree", "list", "--porcelain") or ""
    tops = [line.removeprefix("worktree ") for line in listed.split("\n") if line.startswith("worktree ")]
    # For a submodule, that list names the git folder in place of the main worktree.
    if main := ask(place.exclude.parent.parent, "config", "core.worktree"):
        tops.append(str(place.exclude.parent.parent / main))
    copies = (Path(top, place.from_top) for top in tops)
    return any(copy.is_file() and copy.resolve() != ours for copy in copies)


def _is_submodule(folder: Path) -> bool:
    entry = ask(folder.parent, "ls-files", "--stage", "--", f":(literal){folder.name}")
    return (entry or "").startswith("160000")


def _looks_like_checkout(folder: Path) -> bool:
    gits = (above / ".git" for above in (folder.resolve(), *folder.resolve().parents))
    return any(os.path.isfile(git) or os.path.isfile(git / "HEAD") for git in gits)


def _unreadable(folder: Path) -> GitmemError:
    return GitmemError(
        f"git cannot read the repository at {folder}, so gitmem cannot keep its files out of it. "
        "Run `git status` there and fix what it reports."
    )


# The rest of this file edits ignore files. Our lines go in as a block under this heading, which tells them
# from the same lines written by the user.
_HEADING = b"# Added by gitmem; `gitmem uninstall` takes it back."


def _escaped(path: str) -> str:
    """Returns the ignore pattern that matches this path and no other."""
    escaped = re.sub(r"[\\*?\[]", r"\\\g<0>", path)
    return re.sub(r"[\r\n]", "?", escaped)  # A pattern cannot hold a line break.


def _has_block(file: Path, patterns: Sequence[str]) -> bool:
    return file.is_file() and _find(patterns, file.read_bytes()) is not None


def _is_our_file(file: Path) -> bool:
    """Whether gitmem made an ignore file, or would."""
    return not file.exists() or file.read_bytes().startswith(_HEADING)


def add(file: Path, patterns: Sequence[str]) -> None:
    """Appends a block of patterns to an ignore file, unless it is there."""
    if _has_block(file, patterns):
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    # The line break ends an unfinished last line, and its absence tells `remove` that the file is ours.
    lead = b"\n" if file.exists() else b""
    with file.open("ab") as opened:
        opened.write(lead + b"\n".join(_lines(patterns)) + b"\n")


def remove(file: Path, patterns: Sequence[str]) -> bool:
    """Restores an ignore file's bytes from before `add`, and returns whether the block was there."""
    if not _has_block(file, patterns):
        return False
    content = file.read_bytes()
    made_by_us = content.startswith(_HEADING)
    while found := _find(patterns, content):
        before, after = content[: found.start()], content[found.end() :]
        would_join = before and after and not before.endswith(b"\n") and not after.startswith(b"\n")
        content = before + (b"\n" if would_join else b"") + after
    if made_by_us and content.startswith(b"\n" + _HEADING):  # another block of ours is now the first
        content = content[1:]
    if made_by_us and not content:
        file.unlink()
    else:
        file.write_bytes(content)
    return True


def _lines(patterns: Sequence[str]) -> list[bytes]:
    return [_HEADING, *map(os.fsencode, patterns)]


def _find(patterns: Sequence[str], content: bytes) -> re.Match[bytes] | None:
    block = rb"\r?\n".join(map(re.escape, _lines(patterns)))
    return re.search(rb"(?:\A|\n)" + block + rb"(?:\r?\n|\Z)", content)
