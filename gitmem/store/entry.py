"""A memory as the catalog lists it."""

from typing import NamedTuple

from gitmem.model import (
    AGENT_CONFIDENCE,
    RULES_CONFIDENCE,
)
from gitmem.store import layout


class Entry(NamedTuple):
    """A memory's row in the catalog, with its derived status. It has all that lists and rankings need."""

    branch: str
    path: str
    id: str
    kind: str
    text: str
    by: str
    confidence: float
    evidence: str
    pinned: bool
    reviewed: bool
    said: str
    strength: int  # the number of turns that said it
    chat: str
    until: str  # the last day on which it holds, or empty
    status: str  # active, disputed, expired, superseded or forgotten; for the team's, see team_catalog.Mark
    doubt: str = ""  # if it is disputed, the reason in words, to be shown wherever it is
    files: tuple[str, ...] = ()  # the files and folders that it was saved for
    code_files: tuple[str, ...] = ()  # the files that it is anchored to, or that its turn edited
    against: tuple[str, ...] = ()  # if it is disputed, the ids of the remarks and the rival memories

    @property
    def scope(self) -> str:
        return layout.scope_of(self.branch)

    @property
    def unsure(self) -> bool:
        """Whether it is too doubtful for the rules file."""
        return self.confidence < RULES_CONFIDENCE and not self.pinned

    @property
    def agents_own(self) -> bool:
        """Whether the agent saved it, and the user has not since said it or vouched for it."""
        return self.by == "agent" and self.confidence <= AGENT_CONFIDENCE and not self.pinned

    @property
    def holds(self) -> bool:
        return self.status in ("active", "disputed")
