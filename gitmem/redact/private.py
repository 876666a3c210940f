"""Finds the text that the user put in <private> tags, and the parts of it that the agent might repeat."""

import re
from collections.abc import Iterator

from gitmem.patterns import pattern
from gitmem.redact import values
from gitmem.redact.text import Span
from gitmem.redact.words import ORDINARY

_TAG = pattern(r"<[ ]?(/?)[ ]?private(?:\s[^<>]{0,200})?>", re.I)
_WORD = pattern(r"[\w!#$%&*+./:?@\\^~-]+", re.A)
_NAME = pattern(r"(?<=[a-z,:] )(?:[A-Z][a-z]+(?: [A-Z][a-z]+){1,3}|[A-Z][A-Za-z]{6,})\b")
_NUMBER = pattern(r"[0-9]{1,6}(?:[ ,.-][0-9]{2,6}){1,5}")


def blocks(text: str) -> Iterator[Span]:
    """The outermost blocks, with their tags. One left open runs to the end."""
    start = depth = 0
    for tag in _TAG.finditer(text):
        if not tag[1]:
            start = start if depth else tag.start()
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                yield start, tag.end()
    if depth:
        yield start, len(text)


def body_of(block: str) -> str:
    """A block without its tags."""
    return _TAG.sub("\n", block)


def identifying_parts(body: str) -> Iterator[str]:
    """What would give the block away if the agent repeated it: its lines, names, numbers and odd words."""
    return filter(_is_identifying, set(_parts(body)))


def _parts(body: str) -> Iterator[str]:
    yield from (line.strip(" \t.") for line in body.splitlines() if len(line) <= 200)
    yield from (number for number in _NUMBER.findall(body) if len(number) >= 7)
    for name in _NAME.findall(body):
        yield name
        yield from (word for word in name.split() if len(word) >= 7)
    for word in _WORD.findall(body):
        word = word.strip(".:!?*")
        if re.search(r"[0-9@]|\w[._/]\w+[._/-]\w|\w-\w+-\w|[A-Z]-[A-Z]", word[:400]) or values.is_random(
            word
        ):
            yield word


def _is_identifying(part: str) -> bool:
    if len(part) < 6 or part.lower() in ORDINARY or values.is_placeholder(part):
        return False
    if part.isalpha():
        return not values.is_vocabulary(part) and (len(part) >= 7 or not part.isascii())
    return values.is_distinctive(part) or (len(part) >= 7 and bool(_NUMBER.fullmatch(part)))
