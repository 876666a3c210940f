"""The types of a search: the `Query` that is asked, and each `Hit` that answers it."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from gitmem.errors import GitmemError
from gitmem.model import RULES_CONFIDENCE

Order = Literal["relevance", "date_desc", "date_asc"]
LONGEST_QUERY = 10_000  # characters; the rest is not read
_ORDERS: dict[str, Order] = {"relevance": "relevance", "newest": "date_desc", "oldest": "date_asc"}


def order_named(given: str) -> Order:
    """Return the order that a user or an agent named."""
    name = given.strip().lower() or "relevance"
    for plain, order in _ORDERS.items():
        if name in (plain, order):
            return order
    raise GitmemError(
        f"There is no order {given[:40]!r}. Give relevance, newest (date_desc) or oldest (date_asc)."
    )


@dataclass(frozen=True)
class Query:
    """Words to search for, with filters, an order and a page."""

    text: str
    kinds: tuple[str, ...] = ()  # of items.ITEM_KINDS; none means all
    since: str = ""  # stored times, both inclusive
    until: str = ""
    file: str = ""  # a path, or its last parts, or a folder
    chat: str = ""
    folder: str = ""  # a workspace: of docs and commits, only those in its checkout
    order: Order = "relevance"
    limit: int = 10
    offset: int = 0
    today: date | None = None  # what "yesterday" counts from, if not from the clock


@dataclass(frozen=True)
class Hit:
    """An item that was found. `gitmem.index.items.Item` explains its fields."""

    id: str
    kind: str
    text: str
    chat: str
    turn: str
    said: str
    status: str  # active, superseded or disputed
    successor: str  # the memory that superseded it
    branch: str
    position: int  # in its chat; negative for a memory
    evidence: str
    doubt: str = ""  # why it is disputed
    confidence: float = 0.0  # of a memory
    score: float = 0.0

    @property
    def unsure(self) -> bool:
        return self.position < 0 and self.confidence < RULES_CONFIDENCE


HIT_COLUMNS = (
    "id, kind, text, chat, turn, said, status, successor, branch, position, evidence, doubt, confidence"
)
