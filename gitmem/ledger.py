"""The ledger: what this machine must remember about a chat and cannot put in its note."""

import os
from dataclasses import dataclass, field, fields

from gitmem import state
from gitmem.home import Home
from gitmem.state import DamagedState

_STORED_AS = {"kept_out": "sealed", "prompt_hashes": "stems"}  # other fields are stored under their own names


@dataclass
class Ledger:
    """One chat's bookkeeping. It holds keys and salted hashes, and none of the chat's words."""

    salt: str = field(default_factory=lambda: os.urandom(16).hex())
    secrets: list[str] = field(default_factory=list)  # fingerprints of the values found to be secret so far
    roots: list[str] = field(default_factory=list)  # the folders that the editor had open
    branches: list[str] = field(default_factory=list)  # the memory branches that have a note of the chat
    transcript: str = ""  # the path of the editor's transcript
    order: list[str] = field(default_factory=list)  # every turn's key, whether or not a note has the turn
    kept_out: dict[str, str] = field(default_factory=dict)  # key: generation, of the turns never to be stored
    # The first half of each prompt's key, by the prompt's salted hash.
    prompt_hashes: dict[str, str] = field(default_factory=dict)
    read: dict[str, str] = field(default_factory=dict)  # key: hash of that turn as the transcript had it
    rewound: list[str] = field(default_factory=list)  # such hashes of the rewound turns already dealt with
    compacted: str = ""  # the key of the last turn that compaction may have dropped
    lost: bool = False  # the file was damaged, so the transcript may hold turns and secrets that it kept out

    @classmethod
    def load(cls, home: Home, chat: str, even_if_lost: bool = False) -> "Ledger":
        """Read a chat's ledger, or start one. A damaged one raises DamagedState, unless `even_if_lost`."""
        file = state.LEDGERS.file(chat)
        try:
            stored = file.read(home)
        except DamagedState:
            stored = {"lost": True}
        if stored.get("lost") and not even_if_lost:
            raise DamagedState(
                f"The record of what was kept out of chat {chat} was damaged, so its transcript is not read. "
                f"To read it all the same, delete {file.path(home)}."
            )
        keys = {known.name: _STORED_AS.get(known.name, known.name) for known in fields(cls)}
        return cls(**{name: stored[key] for name, key in keys.items() if key in stored})

    def save(self, home: Home, chat: str) -> None:
        stored = {_STORED_AS.get(name, name): value for name, value in vars(self).items()}
        state.LEDGERS.file(chat).write(home, stored)

    @staticmethod
    def remove(home: Home, chat: str) -> None:
        state.LEDGERS.file(chat).remove(home)
