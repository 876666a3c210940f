"""Splits long lists into pages."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Page:
    """Where one page stands in its list."""

    number: int
    size: int
    has_more: bool
    total: int | None = None  # where counting is cheap

    @property
    def skipped(self) -> int:
        return (self.number - 1) * self.size

    @property
    def last(self) -> int | None:
        return None if self.total is None else max(-(-self.total // self.size), 1)


def page_of(items: Sequence[T], number: int, size: int) -> tuple[list[T], Page]:
    """Return one page of a list. A number past the end gives the last page, as after its only memory is forgotten."""
    number = max(min(number, -(-len(items) // size)), 1)
    page = Page(number, size, number * size < len(items), len(items))
    return list(items[page.skipped : page.skipped + size]), page


def page_of_stream(items: Iterable[T], number: int, size: int) -> tuple[list[T], Page]:
    """Return one page of items that are too costly to count."""
    found = list(islice(items, (number - 1) * size, number * size + 1))
    return found[:size], Page(number, size, len(found) > size)
