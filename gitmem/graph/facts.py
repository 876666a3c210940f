"""The graph's building blocks: entities, and the items of the index that name or link them."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from gitmem.model import digest
from gitmem.signatures import stable_words
from gitmem.text import one_line, shorten

LinkType = Literal["uses", "depends_on", "implements", "fixes", "causes", "supersedes"]
Role = Literal["", "adopted", "dropped"]
LONGEST_NAME, LONGEST_ERROR = 400, 160
_SIDE_FILE = re.compile(
    r"""(?ix) (?:^|/)(?:tests?|specs?|__tests__|docs?|changelog\.d|changes|\.changeset)/ | (?:^|/)test_
      | [._](?:test|spec)\. | \.(?:mdx?|rst|adoc|lock|snap)$ | -lock\.(?:json|yaml)$ | (?:^|/)go\.sum$
      | (?:^|/)(?:changelog|changes|history|news|authors|contributors|readme|license)(?:\.txt)?$"""
)
_ALIASES = {
    "postgresql": "postgres",
    "mongo": "mongodb",
    "k8s": "kubernetes",
    "nodejs": "node",
    "node-js": "node",
    "next-js": "nextjs",
    "vue-js": "vue",
    "tailwindcss": "tailwind",
    "pwsh": "powershell",
    "python3": "python",
    "pip3": "pip",
    "pytorch": "torch",
    "sklearn": "scikit-learn",
    "mvn": "maven",
}


class Row(NamedTuple):
    """A memory or passage, as the index's view `offered` has it."""

    number: int
    id: str
    kind: str
    text: str
    chat: str
    turn: str
    paths: str
    confidence: float
    evidence: str
    status: str
    successor: str
    branch: str


class Entity(NamedTuple):
    """A thing in the graph. Its id is its family and a key, as in `file:app/auth.py`."""

    id: str
    kind: str
    name: str


PROJECT = Entity("project:", "project", "")


@dataclass
class Facts:
    """What one chat, memory or manifest adds to the graph. Items go by their numbers, and a manifest by None."""

    mentions: set[tuple[Entity, Role, int | None]] = field(default_factory=set)
    links: set[tuple[str, LinkType, str, int | None]] = field(default_factory=set)

    def mention(self, entity: Entity, item: Row | None, role: Role = "") -> None:
        self.mentions.add((entity, role, item and item.number))

    def link(self, start: Entity, type: LinkType, end: Entity, *sources: Row | None) -> None:
        self.links.update((start.id, type, end.id, item and item.number) for item in sources)


@lru_cache(maxsize=1 << 15)
def key_of(name: str) -> str:
    """Return the one spelling under which a technology is kept."""
    key = re.sub(r"[-_.]+", "-", name.lower())
    return _ALIASES.get(key, key)


def technology(name: str, kind: str = "technology") -> Entity:
    """Return the entity for a library, tool or technology. Those of one name are one entity."""
    return Entity(f"technology:{key_of(name)}", kind, name)


def file(path: str) -> Entity:
    return Entity(f"file:{path}", "file", path)


def symbol(path: str, name: str) -> Entity:
    return Entity(f"symbol:{path}:{name}", "symbol", f"{path}:{name}")


def memory(item: Row) -> Entity:
    is_fix = item.kind == "lesson" and item.evidence != "failed"
    return Entity(f"memory:{item.id}", "solution" if is_fix else item.kind, label(item.text))


def error(line: str) -> Entity | None:
    """Return the entity for an error message, which is the same whatever its numbers and folders."""
    name = label(line, LONGEST_ERROR)
    return Entity(f"error:{digest(*stable_words(name)[:16])}", "error", name) if name else None


def is_side_file(path: str) -> bool:
    """Whether a file only goes along with a change, as tests, docs, changelogs and lock files do."""
    return _SIDE_FILE.search(path) is not None


def label(text: str, limit: int = LONGEST_NAME) -> str:
    """Return a text as an entity's name."""
    return shorten(one_line(text), limit)
