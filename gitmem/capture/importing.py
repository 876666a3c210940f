"""Taking in the transcript of one past chat."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from gitmem.capture import pause
from gitmem.capture.chat import Chat, chat_id
from gitmem.distill.chat import Distilled
from gitmem.editors import markdown_export, registry
from gitmem.editors.events import Transcript
from gitmem.editors.rows import start_of
from gitmem.errors import FormatError
from gitmem.ledger import Ledger
from gitmem.model import stamp
from gitmem.project.projects import Project, Projects
from gitmem.text import count


class NoChat(FormatError):
    def __init__(self) -> None:
        super().__init__("it holds no chat")


@dataclass
class Imported:
    chats: int = 0
    distilled: list[Distilled] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def reader_for(start: str) -> Callable[[Path], Transcript]:
    """Exports come first, since one may quote a transcript."""
    for module in (markdown_export, *(registry.part(name, "transcript") for name in registry.names())):
        if module.recognises(start):
            reader: Callable[[Path], Transcript] = module.read
            return reader
    raise NoChat


def read(file: Path) -> Transcript:
    return reader_for(start_of(file))(file)


def time_of(file: Path) -> str:
    return stamp(datetime.fromtimestamp(min(max(file.stat().st_mtime, 0), 2**33), UTC))


def take(
    projects: Projects,
    roots: list[Project],
    transcript: Transcript,
    written: str,
    outcome: Imported,
    *,
    is_copy: bool = False,
    roaming: bool = False,
) -> list[str]:
    """The branches that have a note of it. A copy is any account of a chat but the editor's own transcript."""
    name, home = chat_id(transcript.chat), projects.store.home
    times = [turn.said for turn in transcript.turns if turn.said]
    nearest = times[0] if times else ""
    for turn in transcript.turns:
        nearest = turn.said = turn.said or nearest
    with projects.store.lock():  # one chat at a time, so that live chats are not kept waiting
        ledger = Ledger.load(home, name)
        if not times and not ledger.order and any(a <= written <= b for a, b in pause.intervals(home)):
            raise FormatError("it was written while capture was paused")
        chat = Chat(projects, name, transcript.host, ledger, roots, roaming)
        chat.add_transcript(transcript, written, as_of=max(times, default=written) if is_copy else "")
        outcome.distilled += chat.commit()
    return ledger.branches


def damage_in(transcript: Transcript, unit: str = "line") -> str:
    damaged = transcript.damaged_lines
    shown = ", ".join(map(str, damaged[:5])) + (", …" if damaged[5:] else "")
    return f"{count(len(damaged), f'damaged {unit}')} ({unit} {shown})"


def fault_in(file: Path, fault: Exception) -> str:
    return f"{file}: {getattr(fault, 'strerror', None) or fault}"
