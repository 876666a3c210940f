"""Purging a remote's other refs: tags, pull requests, and branches that a person or a web editor made.

Sync does not carry them, but they keep old history alive. They go through the same rewrite as the memory branches.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from gitmem import health
from gitmem.errors import GitmemError
from gitmem.model import digest
from gitmem.project.remote_url import without_credentials
from gitmem.store import erasures, layout
from gitmem.store.branch_files import read_project
from gitmem.store.erasures import Erasure
from gitmem.store.purges import PurgeProgress, known_purges
from gitmem.store.store import Store
from gitmem.sync.git_command import GitCommand, GitResult
from gitmem.sync.purge import locate
from gitmem.sync.purge.propagate import further_purges
from gitmem.sync.purge.rewrite import rewrite
from gitmem.sync.purge.versions import versions
from gitmem.sync.transport import prune_if_folder

_AT_ONCE = 100  # refs in one command line


class SideRefs:
    """The refs of one remote that sync does not carry."""

    def __init__(self, store: Store, url: str, interactive: bool = False) -> None:
        self.shown = without_credentials(url)
        self._store, self._repo, self._url = store, store.repo, url
        self._command = GitCommand(store.config.sync_timeout, interactive)
        self._copies = f"refs/side/{digest(self.shown, length=8)}/"
        self._encrypted: str | None = None  # the head of the encrypted branch

    @contextmanager
    def fetched(self) -> Iterator[dict[str, str]]:
        """Fetch them for the length of the block, so that a purge's plan covers them. Yields name: object."""
        try:
            with self._store.home.lock("sync"):
                names = self._names()
                # Under numbers, since a name may hold the text, and some systems cannot tell names by their case.
                refspecs = [f"+{name}:{self._copies}copy/{at}" for at, name in enumerate(names)]
                for start in range(0, len(refspecs), _AT_ONCE):
                    some = refspecs[start : start + _AT_ONCE]
                    self._checked(self._command.fetch(self._repo.path, self._url, some))
            yield {names[int(at)]: target for at, target in self._repo.heads(f"{self._copies}copy/").items()}
        finally:
            self._drop_copies()

    def labelled(self, refs: dict[str, str], texts: Collection[str]) -> list[str]:
        """Return the refs that have one of the texts outside any commit: in a name, a tag or a tagged file."""
        return [name for name, target in refs.items() if _has(texts, name.encode(), *self._labels(target))]

    def erase(self, texts: Collection[str] = ()) -> list[str]:
        """Rewrite them on the remote, and return those that still hold what was erased. `texts` are `plain`."""
        with self._store.home.lock("sync"), self.fetched() as refs:
            with self._store.lock():
                wanted = self._rewritten(refs, texts) if refs else {}
            changed = {name: new for name, new in wanted.items() if new != refs[name]}
            named = [name for name in refs if _has(texts, name.encode())]
            stuck = [name for name, new in changed.items() if new is None]
            stuck += self._push({name: new for name, new in changed.items() if new is not None}, refs)
            with self._store.lock():
                progress = PurgeProgress.load(self._store.home)
                progress.unswept |= bool(changed or named)  # the fetch has brought the text back here
                progress.refused[digest(self._url)] = sorted(set(stuck) - set(named))
                progress.save(self._store.home)
        health.clear(self._store.home, f"purge {digest(self._url)}")
        return sorted({*stuck, *named})

    def _names(self) -> list[str]:
        self._drop_copies()
        listed = self._checked(self._command.run(self._repo.path, "ls-remote", "--symref", "--", self._url))
        refs = {name: target for target, name in re.findall(r"(?m)^(\w+)\t(refs/[^\s^]+)$", listed)}
        self._encrypted = refs.pop(f"refs/heads/{layout.ENCRYPTED_BRANCH}", None)
        links = re.findall(r"(?m)^ref: \S+\t(\S+)$", listed)
        return [name for name in refs if name not in links and not self._is_synced(name)]

    def _is_synced(self, name: str) -> bool:
        branch = name.removeprefix("refs/heads/")
        is_carried = branch != layout.GLOBAL or self._url == self._store.config.remote
        return layout.is_memory_branch(branch) and is_carried and not self._encrypted

    def _rewritten(self, refs: dict[str, str], texts: Collection[str]) -> dict[str, str | None]:
        """Return what each ref must become: "" to delete it, and None if it cannot be cleaned."""
        known = known_purges(self._store)
        history = versions(self._repo, refs.values())
        erasure = erasures.union((known | further_purges(self._store, known, history)).values())
        texts = {*texts, *locate.texts_at(self._repo, erasure.places)}
        commits = rewrite(self._repo, history, erasure)

        def replacement(target: str) -> str | None:
            kind, raw = self._repo.kind(target), self._repo.raw(target)
            if kind == "commit":
                if self._repo.blob_at(target, layout.SEAL) and target != self._encrypted:
                    return None  # an earlier state of the encrypted archive
                return "" if self._is_of_erased_project(target, known) else commits[target]
            if kind != "tag":
                return None if _has(texts, *self._labels(target)) else target
            head, _, message = raw.partition(b"\n\n")
            old = head.split()[1].decode()
            if not (new := replacement(old)):
                return new
            if new == old and not _has(texts, raw):
                return target
            # A signature would no longer hold.
            message = b"Erased by a purge\n" if _has(texts, message) else message.partition(b"-----BEGIN ")[0]
            return self._repo.write_object(kind, head.replace(old.encode(), new.encode()) + b"\n\n" + message)

        return {name: replacement(target) for name, target in refs.items()}

    def _is_of_erased_project(self, commit: str, known: dict[str, Erasure]) -> bool:
        project = read_project(self._repo, commit)
        branches = (
            [layout.project_branch(project.name, alias) for alias in project.aliases] if project else []
        )
        applied = erasures.carried(self._repo, commit).keys()
        return any(erasures.of_branch(known, branch).keys() - applied for branch in branches)

    def _labels(self, target: str) -> Iterator[bytes]:
        """Yield the content of each tag, tree and file that `target` leads to without passing a commit."""
        kind = self._repo.kind(target)
        if kind != "commit":
            yield self._repo.raw(target)
        if kind == "tag":
            yield from self._labels(self._repo.raw(target).split()[1].decode())  # it begins "object ID"
        for entry in self._repo.entries(target) or ():
            yield from self._labels(entry.id) if entry.kind != "commit" else ()

    def _push(self, wanted: dict[str, str], seen: dict[str, str]) -> list[str]:
        """Push each ref on its own, so that one refusal stops no other. Return those that were refused."""
        refused = []
        for name, target in wanted.items():
            result = self._command.push(self._repo.path, self._url, {name: target}, {name: seen[name]})
            if not result.ok and not result.refused:
                raise GitmemError(f"Could not push {', '.join(wanted)} to {self.shown}: {result.complaint}.")
            refused += [] if result.ok else [name]
        if len(refused) < len(wanted):
            prune_if_folder(self._url)
        return refused

    def _checked(self, result: GitResult) -> str:
        if not result.ok:
            raise GitmemError(
                f"Could not read the other branches and tags of {self.shown}: {result.complaint}."
            )
        return result.output

    def _drop_copies(self) -> None:
        for name in self._repo.heads(self._copies):
            self._repo.delete_ref(self._copies + name)


def _has(texts: Collection[str], *written: bytes) -> bool:
    return any(text in searched for searched in map(locate.plain, written) for text in texts)
