"""Picks the part of a hit that shows why it was found, and the places in it to highlight."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby

from gitmem.index.query import LONGEST_QUERY
from gitmem.terms import WORD, is_unspaced, stem, terms, tokens, without_stop_words
from gitmem.text import one_line, shorten

_CITATION = re.compile(r"(?i)\[(?:commit [0-9a-f]{10}|[^\n]{0,300}?(?:\.[a-z]{2,8}|readme)(?:#[\w-]*)?)\] ")
_PROSE = ("chat", "prompt", "reply", "doc")
# Signs that belong to a name, as in `$state`, `--force` and `C++`, or that stand alone, as `?.` does.
_LITERAL = re.compile(
    r"""(?<![^\s`"'(])(?:[$@\#%&*~:.<-]{1,2}[^\W\d](?:[\w.-]*\w)?|[^\W\d]\w*(?:\+\+|\#|\(\)|\[\])
    |(?!\.\.\.|--\s)[!-&*+./:-@^|~-]{2,3}(?![^\s`"')]))""",
    re.VERBOSE,
)
_MARKDOWN = re.compile(
    r"""^[ \t]*(?:```.*|[-|: *_=]{3,}$|\#{1,6}\ |[*>]\ )
    |^[ \t]*(?:[-*+]\ )?\[(?:in_progress|pending|completed|cancelled|[ x])\][ ]
    |\*\*(?=[^\s*\d]|\d\.\ )([^*\n]{1,300})(?<![\s(,])\*\*
    |(?<![\w\]])!?\[([^][\n]{1,200})\]\([^()\s]{1,500}\)|`([^`\n]{1,300})`""",
    re.VERBOSE | re.MULTILINE,
)


def snippet(text: str, query: str, length: int, kind: str = "") -> str:
    """Return one line of at most `length` characters. A doc or a commit keeps its citation at the front.

    If the hit's `kind` is prose, its Markdown is taken off, unless that is what was searched for.
    """
    citation = match[0] if (match := _CITATION.match(text[: length * 3 // 4])) else ""
    text = text[len(citation) :]
    if kind in _PROSE:
        bare = _MARKDOWN.sub(
            lambda found: (found[1] or found[2] or "").replace("`", "") or found[3] or "", text
        )
        text = bare if len(set(_terms_in(bare, query))) >= len(set(_terms_in(text, query))) else text
    return citation + _best_part(text, query, length - len(citation))


@lru_cache(8)
def literals(query: str) -> dict[str, re.Pattern[str]]:
    """Return the parts of a query that have signs which the index drops, each with a pattern that finds it."""
    query = one_line(query[:LONGEST_QUERY])
    found = _LITERAL.findall(query)[:8] if tokens(query) else filter(None, [query])
    return {each: re.compile(re.escape(each) + r"\b" * each[-1].isalnum(), re.IGNORECASE) for each in found}


def matches(text: str, query: str) -> list[tuple[int, int, str]]:
    """Return the start, end and term of each place that matches the query, in order and without overlaps."""
    exact = [
        (*place.span(), each) for each, finder in literals(query).items() for place in finder.finditer(text)
    ]
    found: list[tuple[int, int, str]] = []
    for place in sorted([*exact, *_words(text, query)], key=lambda place: (place[0], -place[1])):
        found += [] if found and place[0] < found[-1][1] else [place]
    return found


def _terms_in(text: str, query: str) -> Iterator[str]:
    return (term for _, _, term in matches(text, query))


def _words(text: str, query: str) -> list[tuple[int, int, str]]:
    wanted = _terms_of_query(query[:LONGEST_QUERY])
    found: list[tuple[int, int, str]] = []
    for start, end in _runs(text) if wanted else ():
        if not is_unspaced(text[start]):
            found += [(start, end, term) for term in terms(text[start:end]) if term in wanted][:1]
            continue
        for at in range(start, end):
            if piece := next((each for each in (text[at : at + 2], text[at]) if each in wanted), ""):
                found.append((max(at, found[-1][1] if found else 0), at + len(piece), piece))
    return found


def _runs(text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each word, cut where it changes to or from a script without spaces."""
    for word in WORD.finditer(text):
        start = word.start()
        for run in [word[0]] if word[0].isascii() else (list(g) for _, g in groupby(word[0], is_unspaced)):
            yield start, start + len(run)
            start += len(run)


def _best_part(text: str, query: str, length: int) -> str:
    """Cut the text to the part that shows most of the query's words."""
    text = one_line(text)
    if len(text) <= length or length < 2:
        return text[: max(length, 0)]
    exact = literals(query)
    found = sorted(matches(text, query), key=lambda place: place[2] not in exact)

    def shown_from(start: int) -> int:
        shown = {term for begins, ends, term in found if begins >= start and ends < start + length - 2}
        return len(shown) + len(shown & exact.keys())

    start = max([0, *(_lead_in(text, begins, length) for begins, _, _ in found[:100])], key=shown_from)
    return "…" + shorten(text[start:], length - 1) if start else shorten(text, length)


def _lead_in(text: str, match: int, length: int) -> int:
    """Return the start of a word a little before the match, or further back if the text ends soon."""
    start = max(min(match - length // 5, len(text) - length + 1), 0)
    return start and (text.find(" ", start - 1, min(match, start + 20)) + 1 or start)


@lru_cache(8)
def _terms_of_query(query: str) -> frozenset[str]:
    return frozenset(map(stem, without_stop_words(tokens(query))))
