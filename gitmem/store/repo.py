"""A bare git repository, read and written through pygit2 with no work tree.

Objects are named by hexadecimal strings, so that pygit2's types stay inside the store.
"""

import os
import re
import shutil
import socket
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from gitmem.errors import FormatError, GitmemError
from gitmem.model import stamp, stamp_at
from gitmem.text import one_line, printable


@contextmanager
def _without_certificates() -> Iterator[None]:
    """Hide the system's TLS certificates, which pygit2 would parse on import. Only real git uses the network."""
    nothing = {"SSL_CERT_FILE": os.devnull, "SSL_CERT_DIR": os.path.dirname(__file__)}
    before = {name: os.environ[name] for name in nothing if name in os.environ}
    os.environ.update(nothing)
    try:
        yield
    finally:
        for name in nothing:
            del os.environ[name]
        os.environ.update(before)


with _without_certificates():
    import pygit2
    from pygit2.enums import FileMode, ObjectType, RepositoryOpenFlag, SortMode

SUSPECT = "gitmem-suspect"  # a file in the repository: the next run must look for damage
MAX_FILE_BYTES = 64 << 20
MAX_DEPTH = 8  # folders nested deeper than this are not read
_FILE_MODES = (FileMode.BLOB, FileMode.BLOB_EXECUTABLE)
_TREE_ENTRY = re.compile(rb"(?s)[^\0]+\0.{20}")

Changes = Mapping[str, bytes | None]  # path: its new content, or None to delete it
GitError = pygit2.GitError


class Unusable(GitmemError):
    """The repository could not be read or written."""


UNREADABLE = (KeyError, GitError, Unusable)  # what reading a missing or damaged object may raise


class TreeEntry(NamedTuple):
    """One name in a git tree."""

    name: str
    id: str
    kind: str  # "tree", "blob", "link" or, for a submodule, "commit"


@dataclass(frozen=True)
class Commit:
    """A commit's metadata, safe to print. Its author is the machine that made it, if gitmem did."""

    id: str
    parents: list[str]
    time: str
    author: str
    subject: str
    trailers: dict[str, str]
    committer: str = ""

    @property
    def parent(self) -> str | None:
        return self.parents[0] if self.parents else None

    @property
    def action(self) -> str:
        """The operation that made it; empty when a person made it with git."""
        return self.trailers.get("Action", "")


class Repo:
    """An open bare repository. Writing a commit and moving a branch to it are separate steps."""

    def __init__(self, path: Path) -> None:
        _isolate_libgit2()
        self.path = path
        # If set, this gets a commit's new object files to flush to disk, and libgit2 does not flush each one.
        self.flush: Callable[[list[Path]], None] | None = None
        self._written: list[Path] = []
        self.reopen()

    def reopen(self) -> None:
        """Open the repository afresh, since libgit2 remembers objects even after they have been pruned."""
        path = self.path
        try:
            self._git = pygit2.Repository(str(path), RepositoryOpenFlag.NO_SEARCH | RepositoryOpenFlag.BARE)
        except pygit2.GitError as error:
            raise GitmemError(f"{path} is damaged ({error}). Move it away and run `gitmem init`.") from None

    def close(self) -> None:
        """Release the open files, which Windows would not let anyone delete."""
        self._git.free()

    @classmethod
    def create(cls, path: Path) -> "Repo":
        """Make an empty repository. It is built under another name, so that a kill leaves no half of one."""
        _isolate_libgit2()
        unfinished = path.with_suffix(".new")
        shutil.rmtree(unfinished, ignore_errors=True)
        made = pygit2.init_repository(str(unfinished), bare=True, initial_head="main")
        made.config["core.fsync"] = "objects,reference,pack-metadata"  # git does not flush what it fetches
        made.free()
        unfinished.rename(path)
        return cls(path)

    def heads(self, prefix: str = "refs/heads/") -> dict[str, str]:
        """Return the target of each ref under `prefix`, by the rest of its name."""
        return {
            ref.name.removeprefix(prefix): str(ref.target)
            for ref in self._git.references.iterator()
            if ref.name.startswith(prefix) and isinstance(ref.target, pygit2.Oid)
        }

    def head(self, branch: str) -> str | None:
        with self._noting_damage():
            ref = self._git.references.get(f"refs/heads/{branch}")
        return str(ref.target) if ref else None

    def check_heads(self) -> None:
        """Raise Unusable unless each head's top folders can be read, as nearly every operation needs."""
        with self._noting_damage():
            for head in self.heads().values():
                for entry in self._tree(head) or ():
                    if entry.type_str == "tree":
                        self._git.odb.read(entry.id)

    def move(self, branch: str, old: str | None, new: str) -> None:
        """Move a branch to `new`, but only if it is still at `old`. The caller holds the store's lock."""
        name = f"refs/heads/{branch}"
        (self.path / f"{name}.lock").unlink(missing_ok=True)  # only a killed process can have left it
        with self._noting_damage(), self._git.transaction() as transaction:
            transaction.lock_ref(name)
            if self.head(branch) != old:
                raise GitmemError(f"{branch} changed meanwhile, and nothing was written. Try again.")
            transaction.set_target(name, new)

    def set_ref(self, name: str, target: str) -> None:
        """Point a ref, given by its full name, at `target`. For a memory branch, use `move`."""
        self._git.references.create(name, target, force=True)

    def delete_ref(self, name: str) -> None:
        if name in self._git.references:
            self._git.references.delete(name)

    def remove_stale_locks(self, prefix: str) -> None:
        """Delete what a killed git left of its locks on these refs. The caller's lock rules out a live one."""
        for stale in [*(self.path / prefix).rglob("*.lock"), self.path / "packed-refs.lock"]:
            stale.unlink(missing_ok=True)

    def read(self, commit: str | None, path: str) -> bytes | None:
        blob = self.blob_at(commit, path)
        return self.blob(blob) if blob else None

    def blob_at(self, commit: str | None, path: str) -> str | None:
        """Return the id of the plain file at `path`, or None if there is none."""
        with self._noting_damage():
            tree = self._tree(commit)
            if tree is None or path not in tree:
                return None
            entry = tree[path]
        return str(entry.id) if entry.filemode in _FILE_MODES else None

    def blobs_in(self, commit: str | None, folder: str) -> dict[str, str]:
        """Return the id of each file directly inside `folder`, by its name."""
        tree = self._tree(commit)
        found = tree[folder] if tree is not None and folder in tree else None
        entries = found if isinstance(found, pygit2.Tree) else ()
        return {_name_of(entry): str(entry.id) for entry in entries if isinstance(entry, pygit2.Blob)}

    def entry_kind(self, commit: str, path: str) -> str:
        """Return "tree", "blob" (for a link too), "commit" (a submodule), or "" where there is nothing."""
        tree = self._git[commit].peel(pygit2.Tree)
        return tree[path].type_str if path in tree else ""

    def parents(self, commit: str) -> list[str]:
        return [str(parent) for parent in self._git[commit].peel(pygit2.Commit).parent_ids]

    def blob(self, blob: str) -> bytes:
        """Return a file's content, or raise FormatError if it is too large to be memory."""
        with self._noting_damage():
            if self._git.odb.read_header(blob)[1] > MAX_FILE_BYTES:
                raise FormatError(f"it is larger than {MAX_FILE_BYTES >> 20} MB")
            return self._git.odb.read(blob)[1]

    def diff(self, old: str | None, new: str | None) -> Iterator[tuple[str, str | None, str | None]]:
        """Yield path, old blob and new blob for each plain file that differs. Equal folders are not entered."""
        with self._noting_damage():
            yield from _diff(self._tree(old), self._tree(new), "")

    def patch(self, old: str | None, new: str | None) -> str:
        """Return the difference between two commits as a unified diff."""
        before, after = self._tree(old), self._tree(new)
        if before is not None and after is not None:
            diff = before.diff_to_tree(after)
        elif (only := after if before is None else before) is not None:
            diff = only.diff_to_tree(swap=before is None)
        else:
            return ""
        diff.find_similar()
        return printable(diff.patch or "")

    def write(self, parents: Sequence[str], changes: Changes, message: str) -> str:
        """Write a commit that applies `changes` to the first parent's files. No branch moves."""
        for path, content in changes.items():
            if content is not None and ("\0" in path or any(map(_is_reserved, path.split("/")))):
                raise FormatError(f"git cannot hold a file called {printable(path)}. Give it another name.")
        signature = pygit2.Signature("gitmem", "gitmem@localhost")
        with self._noting_damage(), self._flushing():
            blobs = {
                path: None if content is None else self.write_object("blob", content)
                for path, content in changes.items()
            }
            tree = self.write_tree(parents[0] if parents else None, blobs)
            return str(
                self._stored(
                    self._git.create_commit, None, signature, signature, message, tree, list(parents)
                )
            )

    def commit(self, revision: str) -> Commit:
        return _describe(self._git.revparse_single(revision).peel(pygit2.Commit))

    def history(self, head: str | None, since: str | None = None) -> Iterator[Commit]:
        """Yield the commits that `head` has and `since` lacks, newest first."""
        with self._noting_damage():
            yield from self._history(head, since)

    def _history(self, head: str | None, since: str | None) -> Iterator[Commit]:
        if head and since:
            walker = self._git.walk(head, SortMode.TOPOLOGICAL | SortMode.TIME)
            walker.hide(since)
            yield from map(_describe, walker)
        elif head:  # by hand, since libgit2's sorted walk reads all history before its first answer
            frontier, seen = [self.commit(head)], {head}
            while frontier:
                newest = max(frontier, key=lambda commit: commit.time)
                frontier.remove(newest)
                yield newest
                frontier += [self.commit(parent) for parent in newest.parents if parent not in seen]
                seen.update(newest.parents)

    def merge_base(self, one: str | None, other: str | None) -> str | None:
        with self._noting_damage():
            base = self._git.merge_base(one, other) if one and other else None
        return str(base) if base else None

    def contains(self, head: str | None, commit: str) -> bool:
        """Return whether `commit` is `head` or one of its ancestors."""
        with self._noting_damage():
            return head is not None and (head == commit or self._git.descendant_of(head, commit))

    # Raw objects, for purging, repair and encryption. A missing one raises KeyError, and is not taken for damage.

    def has(self, object_id: str) -> bool:
        return object_id in self._git

    def object_ids(self) -> Iterator[str]:
        return map(str, self._git.odb)

    def kind(self, object_id: str) -> str:
        """Return "commit", "tree", "blob" or "tag"."""
        return ObjectType(self._git.odb.read_header(object_id)[0]).name.lower()

    def size(self, object_id: str) -> int:
        return int(self._git.odb.read_header(object_id)[1])

    def raw(self, object_id: str) -> bytes:
        """Return an object's bytes, however large it is."""
        return self._git.odb.read(object_id)[1]

    def root_tree(self, commit: str) -> str:
        return str(self._git[commit].peel(pygit2.Commit).tree_id)

    def entries(self, tree: str) -> list[TreeEntry] | None:
        """List a tree, or return None if that object is missing or is no tree."""
        if not isinstance(found := self._git.get(tree), pygit2.Tree):
            return None
        return [
            TreeEntry(
                _name_of(entry),
                str(entry.id),
                "link" if entry.filemode == FileMode.LINK else entry.type_str,
            )
            for entry in found
        ]

    def write_object(self, kind: str, content: bytes) -> str:
        return str(self._stored(self._git.odb.write, ObjectType[kind.upper()], content))

    def write_tree(self, commit: str | None, blobs: Mapping[str, str | None]) -> str:
        """Write the tree of `commit` with these paths pointed at these blobs. None deletes a path."""
        return self._changed_tree(self._tree(commit), blobs) or self.write_object("tree", b"")

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
        """Turn libgit2's errors into Unusable, and have the next run check the repository."""
        try:
            yield
        except (KeyError, pygit2.GitError) as error:
            note_damage(self.path)
            raise Unusable(
                f"{self.path} could not be used: {error}. If the disk is full, free some space. "
                "Try again; if it still fails, run `gitmem doctor --fix`."
            ) from None

    @contextmanager
    def _flushing(self) -> Iterator[None]:
        """Hand the objects written in the block to `flush`, if that is set."""
        self._written.clear()
        pygit2.settings.enable_fsync_gitdir(self.flush is None)
        try:
            yield
        finally:
            pygit2.settings.enable_fsync_gitdir(True)
        if self.flush:
            self.flush(self._written)

    def _stored(self, write: Callable[..., pygit2.Oid], *what: object) -> pygit2.Oid:
        """Write an object, and check that its file is sound.

        libgit2 skips an object whose file exists, even if a power cut has left nothing in that file.
        """
        try:
            written = write(*what)
        except (OSError, KeyError, pygit2.GitError):  # packing may have just removed the object's folder
            written = write(*what)
        file = self.path / "objects" / str(written)[:2] / str(written)[2:]
        self._written += [file] if self.flush else []
        try:
            zlib.decompress(file.read_bytes())
        except FileNotFoundError:  # it is in a pack
            pass
        except zlib.error:
            file.chmod(0o600)
            file.unlink()
            write(*what)
        return written

    def _tree(self, commit: str | None) -> pygit2.Tree | None:
        return self._git[commit].peel(pygit2.Tree) if commit else None

    def _changed_tree(self, tree: pygit2.Tree | None, blobs: Mapping[str, str | None]) -> str | None:
        """Write a changed copy of `tree`, or return None if nothing is left in it.

        The bytes are put together here because libgit2's builder refuses odd names, and a purge must reach any
        name that someone has pushed.
        """
        entries = {entry.raw_name or b"": (entry.filemode, entry.id.raw) for entry in tree or ()}
        folders: dict[bytes, dict[str, str | None]] = defaultdict(dict)
        for path, blob in blobs.items():
            name, _, rest = os.fsencode(path).partition(b"/")
            if rest:
                folders[name][os.fsdecode(rest)] = blob
            elif blob:
                entries[name] = (FileMode.BLOB, bytes.fromhex(blob))
            else:
                entries.pop(name, None)
        for name, inner in folders.items():
            was_folder = name in entries and entries[name][0] == FileMode.TREE
            old = self._git[entries.pop(name)[1].hex()].peel(pygit2.Tree) if was_folder else None
            if new := self._changed_tree(old, inner):
                entries[name] = (FileMode.TREE, bytes.fromhex(new))
        # Git sorts a folder as if its name ended in a slash.
        ordered = sorted(entries, key=lambda name: name + b"/" if entries[name][0] == FileMode.TREE else name)
        content = b"".join(b"%o %s\0%s" % (entries[name][0], name, entries[name][1]) for name in ordered)
        return self.write_object("tree", content) if entries else None


def note_damage(repository: Path) -> None:
    """Have the next worker or command check the repository, and mend it."""
    with suppress(OSError):
        (repository / SUSPECT).touch()


def blob_id(content: bytes) -> str:
    """Return the id that a file with this content has in git."""
    return str(pygit2.hash(content))


def message(subject: str, action: str, *, body: Sequence[str] = (), chat: str = "") -> str:
    """Compose a commit message. Each part is put on one line, so that stored text cannot pose as a trailer."""
    trailers = {"Action": action, "Chat": chat, "Machine": socket.gethostname(), "Time": stamp()}
    parts = [
        one_line(subject),
        "\n".join(f"- {one_line(line)}" for line in body),
        "\n".join(f"{key}: {one_line(value)}" for key, value in trailers.items() if value),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _isolate_libgit2() -> None:
    """Make libgit2 ignore the user's git settings, and flush a commit before its events leave the spool."""
    pygit2.settings.enable_fsync_gitdir(True)
    pygit2.settings.cache_max_size(32 << 20)
    for level in ("SYSTEM", "XDG", "GLOBAL"):
        pygit2.settings.search_path[pygit2.enums.ConfigLevel[level]] = os.devnull


def _describe(commit: pygit2.Commit) -> Commit:
    text = printable(commit.raw_message.decode(errors="replace")).strip()
    last_paragraph = text.rpartition("\n\n")[2].splitlines() if "\n\n" in text else []
    trailers = {key: value for key, _, value in (line.partition(": ") for line in last_paragraph)}
    time = stamp_at(min(max(commit.commit_time, 86_400), 2**33))
    if trailers.get("Time", "")[:16] == time[:16]:  # git's own clock has no fractions of a second
        time = trailers["Time"]
    author = trailers.get("Machine") or printable(commit.author.raw_name.decode(errors="replace"))
    parents = [str(parent) for parent in commit.parent_ids]
    committer = printable(commit.committer.raw_name.decode(errors="replace"))
    return Commit(str(commit.id), parents, time, author, text.partition("\n")[0], trailers, committer)


def _differing(*trees: pygit2.Tree | None) -> list[dict[bytes, pygit2.Object]]:
    """Return each tree's entries that the other lacks. A folder may hold thousands, so bytes are compared."""
    listed = [_TREE_ENTRY.findall(tree.read_raw()) if tree is not None else [] for tree in trees]
    odd = set(listed[0]).symmetric_difference(listed[1])
    entries = (
        [found for found, raw in zip(tree or (), raws, strict=True) if raw in odd]
        if len(odd) > 8
        else [tree[raws.index(raw)] for raw in odd if tree is not None and raw in raws]
        for tree, raws in zip(trees, listed, strict=True)
    )
    return [{entry.raw_name or b"": entry for entry in side} for side in entries]


def _name_of(entry: pygit2.Object) -> str:
    return (entry.raw_name or b"").decode(errors="replace")


def _is_reserved(name: str) -> bool:
    """Return whether git would refuse to check this name out, on any system."""
    return name.rstrip(". ").lower() in ("", ".git", "git~1")


def _is_plain(name: str) -> bool:
    return name.isprintable() and not _is_reserved(name) and set(name).isdisjoint("/\\\ufffd")


def _diff(
    old: pygit2.Tree | None, new: pygit2.Tree | None, folder: str
) -> Iterator[tuple[str, str | None, str | None]]:
    before, after = _differing(old, new)
    for raw_name in sorted(before.keys() | after.keys()):
        was, now = before.get(raw_name), after.get(raw_name)
        if was is not None and now is not None and was.id == now.id and was.filemode == now.filemode:
            continue
        if not _is_plain(name := raw_name.decode(errors="replace")):
            continue
        trees = [entry if isinstance(entry, pygit2.Tree) else None for entry in (was, now)]
        if any(tree is not None for tree in trees) and folder.count("/") < MAX_DEPTH:
            yield from _diff(trees[0], trees[1], f"{folder}{name}/")
        blobs = [str(e.id) if e is not None and e.filemode in _FILE_MODES else None for e in (was, now)]
        if blobs[0] != blobs[1]:
            yield folder + name, blobs[0], blobs[1]
