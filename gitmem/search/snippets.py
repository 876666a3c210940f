"""The part of a hit that shows why it was found."""

from gitmem.text import one_line, shorten


def snippet(text: str, query: str, length: int) -> str:
    """One line of at most `length` characters."""
    return shorten(one_line(text), length)


def matches(text: str, query: str) -> list[tuple[int, int, str]]:
    return []
