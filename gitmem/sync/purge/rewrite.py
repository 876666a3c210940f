"""Rewriting history without what a purge erased.

The result depends only on the history and the records, and rewriting it again changes nothing. So machines that
rewrite on their own arrive at the same commits, and can then merge as usual. That holds between releases too: a
change to any byte written here, or in `erase`, would keep two machines from agreeing.
"""

import re

from gitmem.model import Memory
from gitmem.store import layout, records
from gitmem.store.erasures import Erasure
from gitmem.store.repo import Repo
from gitmem.sync.purge.erase import erased
from gitmem.sync.purge.locate import message_hash
from gitmem.sync.purge.versions import Version
from gitmem.text import one_line, shorten

Blobs = dict[str, str | None]  # path: blob, or None to delete the path
_FIXED_SUBJECTS = ("merge", "mark", "start", "purge")  # actions whose messages quote no memory


def rewrite(repo: Repo, history: list[Version], erasure: Erasure) -> dict[str, str]:
    """Return each commit's replacement, which is the commit itself if nothing changed. No branch moves."""
    rewriter = _Rewriter(repo, erasure)
    for version in history:
        rewriter.add(version)
    return rewriter.replacements


class _Rewriter:
    """Rewrites commits one by one, parents first.

    Each commit has an *overlay*: for every path in its tree that the purge changes, the files that take its place.
    It is the first parent's overlay, updated for the paths that the commit changed. So each version of a file is
    examined once, however many commits contain it.
    """

    def __init__(self, repo: Repo, erasure: Erasure) -> None:
        self.replacements: dict[str, str] = {}
        self._repo = repo
        self._erasure = erasure
        self._overlays: dict[str, dict[str, Blobs]] = {}  # by commit, then by the path that is replaced
        self._erased: dict[tuple[str, str], Blobs] = {}

    def add(self, version: Version) -> None:
        """Rewrite one commit.

        1. Nothing in its tree, message or ancestry changes: it stays.
        2. Only its tree or its parents change: it keeps its message, people and times.
        3. It changed an erased file, or belongs to an erased chat: it gets a new message.
        4. Its own text was named by the purge: it also loses its author, committer and machine.

        In 2 to 4 any signature is dropped, since it would no longer hold.
        """
        inherited = self._overlays[version.parents[0]] if version.parents else {}
        own = {
            path: blobs
            for path, blob in version.changes.items()
            if blob and (blobs := self._in_place_of(path, blob))
        }
        touched = bool(own) or not inherited.keys().isdisjoint(version.changes)
        overlay = (
            {path: b for path, b in inherited.items() if path not in version.changes} | own
            if touched
            else inherited
        )
        self._overlays[version.commit] = overlay
        raw = self._repo.raw(version.commit)
        described = self._repo.commit(version.commit)
        named = message_hash(raw) in self._erasure.messages
        of_erased_chat = self._erasure.has_chat(described.trailers.get("Chat", ""))
        parents = [self.replacements[parent] for parent in version.parents]
        if not (overlay or touched or named or of_erased_chat or parents != version.parents):
            self.replacements[version.commit] = version.commit
            return
        head, _, message = raw.partition(b"\n\n")
        people = re.findall(rb"(?m)^(?:author|committer) .*", head)
        if named:
            people = [re.sub(rb" .*>", b" gitmem <gitmem@localhost>", line, count=1) for line in people]
        # A message quotes what its commit changed, often cut short, so it cannot be searched for the text.
        if named or of_erased_chat or (touched and described.action not in _FIXED_SUBJECTS):
            dropped = ("Chat", "Machine") if named else ("Chat",) if of_erased_chat else ()
            trailers = {key: value for key, value in described.trailers.items() if key not in dropped}
            message = self._message(version, own, trailers).encode()
        blobs = {path: blob for replaced in overlay.values() for path, blob in replaced.items()}
        tree = self._repo.write_tree(version.commit, blobs)
        lines = [f"tree {tree}".encode(), *(f"parent {parent}".encode() for parent in parents), *people]
        content = b"\n".join([*lines, b"", message])
        self.replacements[version.commit] = self._repo.write_object("commit", content)

    def _in_place_of(self, path: str, blob: str) -> Blobs:
        """Return the files that replace one version of a file, which are none if it stays as it is."""
        if (path, blob) not in self._erased:
            files = erased(self._erasure, path, self._repo.raw(blob))
            self._erased[path, blob] = {
                name: None if content is None else self._repo.write_object("blob", content)
                for name, content in files.items()
            }
        return self._erased[path, blob]

    def _message(self, version: Version, replaced: dict[str, Blobs], trailers: dict[str, str]) -> str:
        """Compose a new message, which names the first memory that the commit still changes."""
        left = {path: blob for path, blob in version.changes.items() if blob and path not in replaced}
        left |= {path: blob for blobs in replaced.values() for path, blob in blobs.items() if blob}
        paths = (path for path in sorted(left) if (layout.key_of(path) or "?")[0] == "memory")
        memories = (records.read(self._repo, {path: left[path]}) for path in paths)
        memory = next((each for each in memories if isinstance(each, Memory) and each.text), None)
        subject = (
            shorten(f"Change {memory.kind}: {one_line(memory.text)}", 100) if memory else "Erased by a purge"
        )
        if "Action" not in trailers:  # made by hand
            return subject + "\n"
        trailers = trailers if memory else trailers | {"Action": "note"}
        kept = (
            f"{key}: {trailers[key]}\n" for key in ("Action", "Chat", "Machine", "Time") if key in trailers
        )
        return f"{subject}\n\n{''.join(kept)}"
