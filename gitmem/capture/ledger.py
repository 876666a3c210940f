"""What this machine must know about a chat and cannot put in its note. It holds no words of the chat."""

import os
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from gitmem.editors.events import Activity
from gitmem.files import DamagedState, read_state, remove_state, write_state
from gitmem.home import Home
from gitmem.model import digest


@dataclass
class Ledger:
    salt: str = field(default_factory=lambda: os.urandom(16).hex())
    secrets: list[str] = field(default_factory=list)  # fingerprints of the values found secret so far
    roots: list[str] = field(default_factory=list)
    branches: list[str] = field(default_factory=list)  # those that have a note of it
    transcript: str = ""
    order: list[str] = field(default_factory=list)  # the turns' keys, in whichever note, or in none
    sealed: dict[str, str] = field(default_factory=dict)  # key: generation, of turns made while paused
    stems: dict[str, str] = field(default_factory=dict)  # digest of a transcript's prompt: its key's stem
    read: dict[str, str] = field(default_factory=dict)  # key: digest of that turn as the transcript had it
    rewound: list[str] = field(default_factory=list)  # such digests of the rewound turns already dealt with
    compacted: str = ""  # the key of the last turn that compaction may have dropped
    lost: bool = False  # it was damaged, so the transcript may hold turns and secrets that it kept out

    @classmethod
    def load(cls, home: Home, chat: str, even_if_lost: bool = False) -> "Ledger":
        try:
            state = read_state(_path(home, chat))
        except DamagedState:
            state = {"lost": True}
        if state.get("lost") and not even_if_lost:
            raise DamagedState(
                f"The record of what was kept out of chat {chat} was damaged, so its transcript is not read. "
                f"To read it all the same, delete {_path(home, chat)}."
            )
        return cls(**{known.name: state[known.name] for known in fields(cls) if known.name in state})

    @staticmethod
    def remove(home: Home, chat: str) -> None:
        remove_state(_path(home, chat))

    def digest_of(self, turn: Activity) -> str:
        """Changes whenever the transcript has more to say of this turn."""
        content = (part for step in turn.steps for part in (step.kind, step.text))
        return digest(self.salt, turn.prompt, *content, *turn.interjections)

    def save(self, home: Home, chat: str) -> None:
        write_state(_path(home, chat), asdict(self))


def _path(home: Home, chat: str) -> Path:
    return home.state / "chats" / f"{digest(chat, length=20)}.json"
