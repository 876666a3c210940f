"""What every tool's memory is turned into, and the account of what became of it."""

from collections.abc import Callable
from dataclasses import dataclass, field

from gitmem.editors.events import Activity
from gitmem.model import Evidence, Kind, Speaker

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
