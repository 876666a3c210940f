"""The part of a hit that shows why it was found."""

import re
import unicodedata
from functools import lru_cache

from gitmem.index.query import LONGEST_QUERY
from gitmem.index.terms import UNSPACED, is_unspaced, terms
from gitmem.search.query_words import meaningful, root
from gitmem.text import one_line, shorten

_WORD = re.compile(f"([{UNSPACED}]+)|(?:[^\\W{UNSPACED}]|[\u0300-\u036f])+(?:\\+\\+|#(?!\\w))?")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ions?|ings?|ated|ates?|ie[sd]|e[sd]?|ly|y|(?<!s)s)$")
_CITATION = re.compile(r"(?i)\[(?:commit [0-9a-f]{10}|[^\n]{0,300}?(?:\.[a-z]{2,8}|readme)(?:#[\w-]*)?)\] ")
_DOUBLED = re.compile(r"(?<=\w\w)(\w)\1$")


def snippet(text: str, query: str, length: int) -> str:
    """A doc or a commit keeps its citation, wherever the match is."""
    citation = match[0] if (match := _CITATION.match(text[: length * 3 // 4])) else ""
    return citation + _best_part(text[len(citation) :], query, length - len(citation))


def _best_part(text: str, query: str, length: int) -> str:
    """One line of at most `length` characters, from where most of the query's words are."""
    text = one_line(text)
    if len(text) <= length or length < 2:
        return text[: max(length, 0)]
    found = matches(text, query)

    def shown_from(start: int) -> int:
        return len({word for begins, ends, word in found if begins >= start and ends < start + length - 2})

    start = max([0, *(_lead_in(text, begins, length) for begins, _, _ in found[:100])], key=shown_from)
    return "…" + shorten(text[start:], length - 1) if start else shorten(text, length)


def matches(text: str, query: str) -> list[tuple[int, int, str]]:
    """Start, end and the query's word, in order and without overlaps."""
    wanted = _wanted(query[:LONGEST_QUERY])
    found: list[tuple[int, int, str]] = []
    for word in _WORD.finditer(text) if wanted else ():
        if not word[1]:
            found += [(*word.span(), stem) for stem in _stems(word[0]) if stem in wanted][:1]
            continue
        for at in range(*word.span()):
            for piece in (text[at : at + 2], text[at]):
                if piece in wanted and is_unspaced(piece):
                    found.append((max(at, found[-1][1] if found else 0), at + len(piece), piece))
                    break
    return found


def _lead_in(text: str, match: int, length: int) -> int:
    """The start of a word a little before the match, or further back if the text ends soon."""
    start = max(min(match - length // 5, len(text) - length + 1), 0)
    return start and (text.find(" ", start - 1, min(match, start + 20)) + 1 or start)


@lru_cache(8)
def _wanted(query: str) -> frozenset[str]:
    return frozenset(map(_stem, meaningful(terms(query))))


@lru_cache(10_000)
def _stems(word: str) -> tuple[str, ...]:
    return tuple(map(_stem, terms(word)))


def _stem(term: str) -> str:
    """Near enough to the index's stemming to show what it matched."""
    if is_unspaced(term):
        return term
    plain = "".join(
        sign for sign in unicodedata.normalize("NFD", root(term)) if not unicodedata.combining(sign)
    )
    return _DOUBLED.sub(r"\1", _ENDING.sub("", plain))
