"""What the graph is made of: entities, and the items that name or link them."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from gitmem.text import one_line, shorten

LinkType = Literal["uses", "depends_on", "implements", "fixes", "causes", "supersedes"]
Role = Literal["", "adopted", "dropped"]
LONGEST_NAME = 400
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


class Item(NamedTuple):
    """A row of the view `offered`."""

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
    id: str
    kind: str
    name: str


PROJECT = Entity("project:", "project", "")


@dataclass
class Facts:
    """Of one chat, memory or manifest. Items go by their numbers; None stands for the manifest itself."""

    mentions: set[tuple[Entity, Role, int | None]] = field(default_factory=set)
    links: set[tuple[str, LinkType, str, int | None]] = field(default_factory=set)

    def mention(self, entity: Entity, item: Item | None, role: Role = "") -> None:
        self.mentions.add((entity, role, item and item.number))

    def link(self, start: Entity, type: LinkType, end: Entity, *sources: Item | None) -> None:
        self.links.update((start.id, type, end.id, item and item.number) for item in sources)


@lru_cache(maxsize=1 << 15)
def key_of(name: str) -> str:
    key = re.sub(r"[-_.]+", "-", name.lower())
    return _ALIASES.get(key, key)


def technology(name: str, kind: str = "technology") -> Entity:
    """A library, a tool and a technology of one name are one entity."""
    return Entity(f"technology:{key_of(name)}", kind, name)


def file(path: str) -> Entity:
    return Entity(f"file:{path}", "file", path)


def symbol(path: str, name: str) -> Entity:
    return Entity(f"symbol:{path}:{name}", "symbol", f"{path}:{name}")


def memory(item: Item) -> Entity:
    is_fix = item.kind == "lesson" and item.evidence != "failed"
    return Entity(f"memory:{item.id}", "solution" if is_fix else item.kind, label(item.text))


def label(text: str, limit: int = LONGEST_NAME) -> str:
    return shorten(one_line(text), limit)
