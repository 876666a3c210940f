"""History without what was erased.

The result depends only on the history and the records, and rewriting it again changes nothing. So machines that
rewrite apart arrive at the same commits, and can then merge as usual.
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

Blobs = dict[str, str | None]
_FIXED_SUBJECTS = ("merge", "mark", "start", "purge")


def rewrite(repo: Repo, history: list[Version], erasure: Erasure) -> dict[str, str]:
    """Each commit's replacement, which is itself where nothing changed. No branch moves."""
    rewriter = _Rewriter(repo, erasure)
    for version in history:
        rewriter.add(version)
    return rewriter.replacements


class _Rewriter:
    def __init__(self, repo: Repo, erasure: Erasure) -> None:
        self.replacements: dict[str, str] = {}
        self._repo = repo
        self._erasure = erasure
        self._overlays: dict[str, dict[str, Blobs]] = {}  # by commit, then by the path that is replaced
        self._erased: dict[tuple[str, str], Blobs] = {}

    def add(self, version: Version) -> None:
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
        if (path, blob) not in self._erased:
            files = erased(self._erasure, path, self._repo.raw(blob))
            self._erased[path, blob] = {
                name: None if content is None else self._repo.write_object("blob", content)
                for name, content in files.items()
            }
        return self._erased[path, blob]

    def _message(self, version: Version, replaced: dict[str, Blobs], trailers: dict[str, str]) -> str:
        """It tells of the first memory that the commit still changes."""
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
