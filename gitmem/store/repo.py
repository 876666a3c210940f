"""The bare memory repository: files in, commits out, with no work tree."""

import os
import re
import shutil
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from gitmem.errors import FormatError, GitmemError
from gitmem.model import stamp
from gitmem.text import one_line, printable


@contextmanager
def _without_certificates() -> Iterator[None]:
    """Importing pygit2 parses every certificate on the system. Real git does all our fetching and pushing."""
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
    import pygit2 as pygit2
    from pygit2.enums import FileMode, RepositoryOpenFlag, SortMode

SUSPECT = "gitmem-suspect"  # a file in the repository: the next run must look for damage
MAX_FILE_BYTES = 64 << 20
MAX_DEPTH = 8
_FILE_MODES = (FileMode.BLOB, FileMode.BLOB_EXECUTABLE)
_TREE_ENTRY = re.compile(rb"(?s)[^\0]+\0.{20}")

Changes = Mapping[str, bytes | None]


class Unusable(GitmemError):
    """The repository could not be read or written."""


UNREADABLE = (KeyError, pygit2.GitError, Unusable)


@dataclass(frozen=True)
class Commit:
    id: str
    parents: list[str]
    time: str
    author: str
    subject: str
    trailers: dict[str, str]

    @property
    def parent(self) -> str | None:
        return self.parents[0] if self.parents else None

    @property
    def action(self) -> str:
        """The operation that made it; empty when a person made it with git."""
        return self.trailers.get("Action", "")


class Repo:
    def __init__(self, path: Path) -> None:
        _isolate_libgit2()
        self.path = path
        self.flush: Callable[[list[Path]], None] | None = None  # in place of libgit2, for a commit's files
        self._written: list[Path] = []
        self.reopen()

    def reopen(self) -> None:
        """libgit2 remembers objects, even once they have been pruned."""
        path = self.path
        try:
            self.git = pygit2.Repository(str(path), RepositoryOpenFlag.NO_SEARCH | RepositoryOpenFlag.BARE)
        except pygit2.GitError as error:
            raise GitmemError(f"{path} is damaged ({error}). Move it away and run `gitmem init`.") from None

    @classmethod
    def create(cls, path: Path) -> "Repo":
        _isolate_libgit2()
        aside = path.with_suffix(".new")
        shutil.rmtree(aside, ignore_errors=True)
        made = pygit2.init_repository(str(aside), bare=True, initial_head="main")
        made.config["core.fsync"] = "objects,reference,pack-metadata"  # git does not flush what it fetches
        made.free()
        aside.rename(path)
        return cls(path)

    def heads(self, prefix: str = "refs/heads/") -> dict[str, str]:
        return {
            ref.name.removeprefix(prefix): str(ref.target)
            for ref in self.git.references.iterator()
            if ref.name.startswith(prefix) and isinstance(ref.target, pygit2.Oid)
        }

    def head(self, branch: str) -> str | None:
        with self._noting_damage():
            ref = self.git.references.get(f"refs/heads/{branch}")
        return str(ref.target) if ref else None

    def check_heads(self) -> None:
        """Raises Unusable unless each head's top folders can be read, as nearly every operation needs."""
        with self._noting_damage():
            for head in self.heads().values():
                for entry in self._tree(head) or ():
                    if entry.type_str == "tree":
                        self.git.odb.read(entry.id)

    def move(self, branch: str, old: str | None, new: str) -> None:
        """Publish `new`, but only if the branch is still at `old`. The caller holds the store's lock."""
        name = f"refs/heads/{branch}"
        (self.path / f"{name}.lock").unlink(missing_ok=True)  # only a killed process can have left it
        with self._noting_damage(), self.git.transaction() as transaction:
            transaction.lock_ref(name)
            if self.head(branch) != old:
                raise GitmemError(f"{branch} changed meanwhile, and nothing was written. Try again.")
            transaction.set_target(name, new)

    def read(self, commit: str | None, path: str) -> bytes | None:
        blob = self.blob_at(commit, path)
        return self.blob(blob) if blob else None

    def blob_at(self, commit: str | None, path: str) -> str | None:
        with self._noting_damage():
            tree = self._tree(commit)
            if tree is None or path not in tree:
                return None
            entry = tree[path]
        return str(entry.id) if entry.filemode in _FILE_MODES else None

    def parents(self, commit: str) -> list[str]:
        return [str(parent) for parent in self.git[commit].peel(pygit2.Commit).parent_ids]

    def blob(self, blob: str) -> bytes:
        with self._noting_damage():
            if self.git.odb.read_header(blob)[1] > MAX_FILE_BYTES:
                raise FormatError(f"it is larger than {MAX_FILE_BYTES >> 20} MB")
            return self.git.odb.read(blob)[1]

    def diff(self, old: str | None, new: str | None) -> Iterator[tuple[str, str | None, str | None]]:
        """Path, old blob and new blob of each plain file that differs. Equal folders are not entered."""
        with self._noting_damage():
            yield from _diff(self._tree(old), self._tree(new), "")

    def patch(self, old: str | None, new: str | None) -> str:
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
        """A commit of `changes` on the first parent's files. No branch moves."""
        signature = pygit2.Signature("gitmem", "gitmem@localhost")
        with self._noting_damage(), self._flushing():
            changed = self._changed_tree(self._tree(parents[0]) if parents else None, changes)
            tree = changed or self._stored(self.git.TreeBuilder().write)
            return str(
                self._stored(self.git.create_commit, None, signature, signature, message, tree, list(parents))
            )

    def commit(self, revision: str) -> Commit:
        return _describe(self.git.revparse_single(revision).peel(pygit2.Commit))

    def history(self, head: str | None, since: str | None = None) -> Iterator[Commit]:
        """Newest first, and lazily: libgit2's sorted walks read the whole history before the first answer."""
        with self._noting_damage():
            yield from self._history(head, since)

    def _history(self, head: str | None, since: str | None) -> Iterator[Commit]:
        if head and since:
            walker = self.git.walk(head, SortMode.TOPOLOGICAL | SortMode.TIME)
            walker.hide(since)
            yield from map(_describe, walker)
        elif head:
            frontier, seen = [self.commit(head)], {head}
            while frontier:
                newest = max(frontier, key=lambda commit: commit.time)
                frontier.remove(newest)
                yield newest
                frontier += [self.commit(parent) for parent in newest.parents if parent not in seen]
                seen.update(newest.parents)

    def merge_base(self, one: str | None, other: str | None) -> str | None:
        with self._noting_damage():
            base = self.git.merge_base(one, other) if one and other else None
        return str(base) if base else None

    def contains(self, head: str | None, commit: str) -> bool:
        with self._noting_damage():
            return head is not None and (head == commit or self.git.descendant_of(head, commit))

    @contextmanager
    def _noting_damage(self) -> Iterator[None]:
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
        self._written.clear()
        pygit2.settings.enable_fsync_gitdir(self.flush is None)
        try:
            yield
        finally:
            pygit2.settings.enable_fsync_gitdir(True)
        if self.flush:
            self.flush(self._written)

    def _stored(self, write: Callable[..., pygit2.Oid], *what: object) -> pygit2.Oid:
        """libgit2 does not write an object whose file exists, even if a power cut has left nothing in it."""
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
        return self.git[commit].peel(pygit2.Tree) if commit else None

    def _changed_tree(self, tree: pygit2.Tree | None, changes: Changes) -> pygit2.Oid | None:
        builder = self.git.TreeBuilder() if tree is None else self.git.TreeBuilder(tree)
        folders: dict[str, dict[str, bytes | None]] = defaultdict(dict)
        for path, content in changes.items():
            name, _, rest = path.partition("/")
            if rest:
                folders[name][rest] = content
            elif content is not None:
                builder.insert(name, self._stored(self.git.create_blob, content), FileMode.BLOB)
            elif builder.get(name) is not None:
                builder.remove(name)
        for name, inner in folders.items():
            entry = tree[name] if tree is not None and name in tree else None
            if changed := self._changed_tree(entry if isinstance(entry, pygit2.Tree) else None, inner):
                builder.insert(name, changed, FileMode.TREE)
            elif isinstance(entry, pygit2.Tree):
                builder.remove(name)
        return self._stored(builder.write) if len(builder) else None


def note_damage(repository: Path) -> None:
    """Have the next worker or command check the repository, and mend it."""
    with suppress(OSError):
        (repository / SUSPECT).touch()


def blob_id(content: bytes) -> str:
    return str(pygit2.hash(content))


def message(subject: str, action: str, *, body: Sequence[str] = (), chat: str = "") -> str:
    """Every part is put on one line, so that stored text cannot pose as a trailer."""
    import platform

    trailers = {"Action": action, "Chat": chat, "Machine": platform.node(), "Time": stamp()}
    parts = [
        one_line(subject),
        "\n".join(f"- {one_line(line)}" for line in body),
        "\n".join(f"{key}: {one_line(value)}" for key, value in trailers.items() if value),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _isolate_libgit2() -> None:
    """The user's git settings have no say here, and a commit is on disk before the spool lets go."""
    pygit2.settings.enable_fsync_gitdir(True)
    pygit2.settings.cache_max_size(32 << 20)
    for level in ("SYSTEM", "XDG", "GLOBAL"):
        pygit2.settings.search_path[pygit2.enums.ConfigLevel[level]] = os.devnull


def _describe(commit: pygit2.Commit) -> Commit:
    text = printable(commit.raw_message.decode(errors="replace")).strip()
    last_paragraph = text.rpartition("\n\n")[2].splitlines() if "\n\n" in text else []
    trailers = {key: value for key, _, value in (line.partition(": ") for line in last_paragraph)}
    time = stamp(datetime.fromtimestamp(min(max(commit.commit_time, 86_400), 2**33)))
    if trailers.get("Time", "")[:16] == time[:16]:  # git's own clock has no fractions of a second
        time = trailers["Time"]
    author = trailers.get("Machine") or printable(commit.author.raw_name.decode(errors="replace"))
    parents = [str(parent) for parent in commit.parent_ids]
    return Commit(str(commit.id), parents, time, author, text.partition("\n")[0], trailers)


def _differing(*trees: pygit2.Tree | None) -> list[dict[bytes, pygit2.Object]]:
    """Each one's entries that the other lacks. A month may hold thousands, so they are compared as bytes."""
    listed = [_TREE_ENTRY.findall(tree.read_raw()) if tree is not None else [] for tree in trees]
    odd = set(listed[0]).symmetric_difference(listed[1])
    entries = (
        [found for found, raw in zip(tree or (), raws, strict=True) if raw in odd]
        if len(odd) > 8
        else [tree[raws.index(raw)] for raw in odd if tree is not None and raw in raws]
        for tree, raws in zip(trees, listed, strict=True)
    )
    return [{entry.raw_name or b"": entry for entry in side} for side in entries]


def _is_plain(name: str) -> bool:
    odd = name.rstrip(". ").lower() in ("", ".git", "git~1") or any(mark in name for mark in "/\\\ufffd")
    return name.isprintable() and not odd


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
