"""What every tool's memory is turned into, and the account of what became of it."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from gitmem.editors.events import Activity
from gitmem.model import Evidence, Kind, Speaker
from gitmem.redact import redact
from gitmem.text import count, one_line, printable

Ask = Callable[[str, list[str]], str | None]
CURATED, UNSURE = 0.8, 0.5


@dataclass(frozen=True)
class Origin:
    """A project as the other tool knew it."""

    name: str
    folder: str = ""  # perhaps of another machine
    workspace: str = ""  # a folder with its separators turned into hyphens
    one_of: tuple["Origin", ...] = ()  # the folders of this name, where nothing says which is meant
    loose: bool = False  # a file that names no project, and so is meant for the current one

    @property
    def label(self) -> str:
        return self.folder or self.workspace or self.name


@dataclass
class Statement:
    origin: Origin | None  # None is global memory
    kind: Kind
    text: str
    said: str
    speaker: Speaker = "agent"
    confidence: float = CURATED
    evidence: Evidence = ""
    personal: bool = False
    chat: str = ""  # that the tool copied it from


@dataclass
class PastChat:
    """Its turns are raw, and less than the whole chat."""

    origin: Origin
    chat: str
    turns: list[Activity]


@dataclass
class Found:
    tool: str
    chats: list[PastChat] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


@dataclass
class Taken:
    lines: list[str]
    figures: dict[str, Any]


class Tally:
    def __init__(self, tool: str, dry_run: bool) -> None:
        self.remarks: list[str] = []
        self.skipped: list[str] = []
        self.known = 0
        self._tool = tool
        self._dry_run = dry_run
        self._counts: dict[tuple[str, str], Counter[str]] = {}

    def add(self, branch: str, name: str, **numbers: int) -> None:
        if any(numbers.values()):
            self._counts.setdefault((branch, name), Counter()).update(numbers)

    def taken(self) -> Taken:
        verb = "Would import" if self._dry_run else "Imported"
        names = Counter(name for _, name in self._counts)
        lines, projects = [], []
        for (branch, name), counts in self._counts.items():
            parts = [
                counts["chats"] and count(counts["chats"], "chat"),
                counts["memories"] and count(counts["memories"], "memory", "memories"),
                counts["merged"] and f"{count(counts['merged'], 'addition')} to what was known",
            ]
            shown = branch if names[name] > 1 else name
            lines.append(f"{verb} from {self._tool} into {shown}: {', '.join(p for p in parts if p)}.")
            projects.append({"project": name, "branch": branch} | _figures(counts))
        lines = lines or [f"Nothing new from {self._tool}."]
        if self.known:
            lines.append(f"Left as they were, being known or undone already: {count(self.known, 'item')}.")
        skipped = [one_line(redact(printable(line))) for line in self.skipped]
        lines = [one_line(redact(printable(line))) for line in lines + self.remarks]
        figures = {"source": self._tool, "dry_run": self._dry_run, "known": self.known, "skipped": skipped}
        total = _figures(sum(self._counts.values(), Counter()))
        return Taken(
            lines + [f"Skipped {line}." for line in skipped], figures | total | {"projects": projects}
        )


def _figures(counts: Counter[str]) -> dict[str, Any]:
    return {name: counts[name] for name in ("chats", "memories", "merged")}
