"""Purge records, which are committed under .purges/ so that every machine erases the same things."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields

from gitmem.model import digest
from gitmem.store import layout
from gitmem.store.repo import Repo

FOLDER = ".purges"
_HEADING = "This records a purge, so that every machine erases the same. Leave it as it is.\n\n"


@dataclass
class Erasure:
    """One purge's record, or the union of several. It names what was erased by ids and hashes, never by words."""

    memories: set[str] = field(default_factory=set)  # ids
    turns: set[str] = field(default_factory=set)  # keys
    details: set[str] = field(default_factory=set)  # ids and keys that lose only their branch and paths
    lapsed: set[str] = field(default_factory=set)  # ids that no longer held, and must not be learned again
    # These six are hashes.
    chats: set[str] = field(default_factory=set)
    headings: set[str] = field(default_factory=set)  # of a note's title, summary and next step
    files: set[str] = field(default_factory=set)  # of the paths of files that are no records
    messages: set[str] = field(default_factory=set)
    branches: set[str] = field(default_factory=set)
    fingerprints: set[str] = field(default_factory=set)  # of an erased chat's turns, by which a copy is known
    # OBJECT:START:LENGTH. Only a machine that still has the object can read the text there, and look for more.
    places: set[str] = field(default_factory=set)

    def __or__(self, other: "Erasure") -> "Erasure":
        return Erasure(**{name: names | getattr(other, name) for name, names in vars(self).items()})

    def __sub__(self, other: "Erasure") -> "Erasure":
        return Erasure(**{name: names - getattr(other, name) for name, names in vars(self).items()})

    def __bool__(self) -> bool:
        return any(names for kind, names in vars(self).items() if kind != "places")

    @property
    def name(self) -> str:
        """The hash of its content, by which its file is named."""
        return digest(self.render().decode())

    def has_chat(self, chat: str) -> bool:
        return bool(chat) and chat_hash(chat) in self.chats

    def render(self) -> bytes:
        lines = [f"- {kind} {name}\n" for kind, names in vars(self).items() for name in sorted(names)]
        return (_HEADING + "".join(lines)).encode()

    @classmethod
    def parse(cls, data: bytes) -> "Erasure":
        listed = defaultdict(set)
        for line in data.decode("utf-8-sig", errors="replace").splitlines():
            if len(words := line.split()) == 3:
                listed[words[1]].add(words[2])
        return cls(**{known.name: listed[known.name] for known in fields(cls)})


def chat_hash(chat: str) -> str:
    return digest("chat", layout.note_key(chat))


def path_of(name: str) -> str:
    return f"{FOLDER}/{name}.md"


def carried(repo: Repo, commit: str | None) -> dict[str, str]:
    """Return the purges that a commit has been through, as name: blob of the record."""
    return {name.removesuffix(".md"): blob for name, blob in repo.blobs_in(commit, FOLDER).items()}


def known(repo: Repo, commits: Iterable[str]) -> dict[str, Erasure]:
    """Return the purges that any of these commits has been through, by name."""
    found: dict[str, Erasure] = defaultdict(Erasure)
    # Copies of one record can differ: an older gitmem leaves out the lines that it does not know.
    for name, blob in sorted({pair for commit in commits for pair in carried(repo, commit).items()}):
        found[name] |= Erasure.parse(repo.blob(blob))
    return dict(found)


def for_new_branch(repo: Repo, branch: str) -> dict[str, bytes]:
    """Return the records that a project needs if it starts afresh on the branch of one that was purged.

    Without them the new branch would be taken for the old, and erased at the next sync.
    """
    tombstones = repo.heads(f"refs/heads/{layout.TOMBSTONE_PREFIX}").values()
    return {
        path_of(name): erasure.render()
        for name, erasure in of_branch(known(repo, tombstones), branch).items()
    }


def union(erasures: Iterable[Erasure]) -> Erasure:
    total = Erasure()
    for erasure in erasures:
        total |= erasure
    return total


def of_branch(erasures: dict[str, Erasure], branch: str) -> dict[str, Erasure]:
    """Return the purges that erased a whole project on this branch. A branch that has them was started later."""
    return {name: erasure for name, erasure in erasures.items() if digest(branch) in erasure.branches}
