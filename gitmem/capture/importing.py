"""Taking in transcripts of past chats."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from gitmem.capture.chat import Chat, chat_id
from gitmem.capture.ledger import Ledger
from gitmem.distill.chat import Distilled
from gitmem.errors import FormatError, GitmemError
from gitmem.hosts.cursor import transcript
from gitmem.model import stamp
from gitmem.project.projects import Project, Projects
from gitmem.text import count


@dataclass
class Imported:
    chats: int = 0
    distilled: list[Distilled] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def transcripts_in(paths: list[Path]) -> list[Path]:
    """Oldest first. A subagent's prompts are not the user's words, so its transcript is left out."""
    found: list[Path] = []
    for path in paths:
        if not path.exists():
            raise GitmemError(f"There is no {path}. Give a Cursor transcript (.jsonl) or a folder of them.")
        inside = (file for file in path.rglob("*") if file.suffix.lower() == ".jsonl" and file.is_file())
        found += inside if path.is_dir() else [path]
    chats = {file for file in found if file.parent.name != "subagents"}
    if not chats:
        raise GitmemError(f"There is no Cursor transcript (.jsonl) in {', '.join(map(str, paths))}.")
    return sorted(chats, key=lambda file: (file.stat().st_mtime, file))


def import_file(projects: Projects, project: Project, file: Path, outcome: Imported) -> None:
    try:
        read = transcript.read(file)
        if not read.turns:
            raise FormatError("it holds no Cursor chat")
    except (FormatError, OSError) as fault:
        outcome.skipped.append(f"{file}: {getattr(fault, 'strerror', None) or fault}")
        return
    if damaged := read.damaged_lines:
        shown = ", ".join(map(str, damaged[:5])) + (", …" if damaged[5:] else "")
        outcome.skipped.append(f"{file}: {count(len(damaged), 'damaged line')} (line {shown})")
    name = chat_id(read.chat)
    with projects.store.lock():  # one chat at a time, so that live chats are not kept waiting
        chat = Chat(projects, name, read.host, Ledger.load(projects.store.home, name), [project])
        chat.add_transcript(read.turns, stamp(datetime.fromtimestamp(file.stat().st_mtime)))
        outcome.distilled += chat.commit()
    outcome.chats += 1
