"""The types that every other tool's memory is translated to."""

from dataclasses import dataclass, field

from gitmem.editors.events import Activity
from gitmem.model import Evidence, Kind, Speaker
from gitmem.transfer.project_match import Origin

# The confidence of what a person or an agent wrote down on purpose, and of a tool's own guess.
CURATED, UNSURE = 0.8, 0.5


@dataclass
class Statement:
    """One line of memory that a tool or a person wrote down."""

    origin: Origin | None  # None is global memory
    kind: Kind
    text: str
    said: str
    speaker: Speaker = "agent"
    confidence: float = CURATED
    evidence: Evidence = ""
    personal: bool = False
    chat: str = ""  # the chat that the tool copied it from


@dataclass
class ToolChat:
    """A chat as a tool kept it. Its turns are not yet redacted, and are less than the whole chat."""

    origin: Origin
    chat: str
    turns: list[Activity]


@dataclass
class ToolMemory:
    """All that was read from one path, with a description of each part that could not be."""

    tool: str
    chats: list[ToolChat] = field(default_factory=list)
    statements: list[Statement] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
