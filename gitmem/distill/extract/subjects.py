"""Tells what a sentence is about: something with a name, a tool, or a way of working."""

from functools import cache
from pathlib import Path

from gitmem import patterns
from gitmem.distill.extract.language import lower
from gitmem.distill.extract.sentences import Sentence

_NAME = patterns.pattern(
    r"`[^`]+`|[a-z][A-Z]|[A-Za-z][_./][A-Za-z]|(?<!\w)--?[a-z]|[A-Z]{2}|\d|(?<=[a-z,] )[A-Z][a-z]"
)
_FOREIGN_WORD = patterns.pattern(r"[A-Za-z]{2}")
# A file's ending is not its subject, and a version is part of no name.
_WORD = patterns.pattern(r"\.[a-z]+|([a-z]\d+[a-z]*|[a-z][a-z+#]*)")
_OBJECT = patterns.pattern(r" `?([a-z][a-z\d+#]*)`?(?![\w/-]|\.\w)(?: ([a-z]+))?")
_LOCATION = patterns.pattern(r"https?://\S+|(?<!\S)@?[\w.~:-]{0,80}(?:[/\\][\w.-]+){2,}")


@cache
def tools() -> frozenset[str]:
    """Return the names of well-known languages, platforms and tools."""
    data = patterns.read_toml(Path(__file__).parent / "tools.toml")
    return frozenset(data["tools"].split())


def names_something(sentence: Sentence) -> bool:
    """Whether it holds an identifier, a path, a number or a proper name."""
    return (_FOREIGN_WORD if sentence.language.script else _NAME).search(sentence.text) is not None


def names_tool(sentence: Sentence) -> bool:
    """Whether it names a well-known tool, outside paths and addresses."""
    text = sentence.text.lower()
    if "/" in text or "\\" in text:
        text = _LOCATION.sub(" ", text)
    return not tools().isdisjoint(_WORD.findall(text))


def swaps_tool(sentence: Sentence) -> bool:
    """Whether it takes up or gives up a tool itself: "drop Redis", but not "drop the Redis key"."""
    language = sentence.language
    for cue in ("swapping", "swapping_in"):
        found = language.cue(cue).match(sentence.words)
        named = found and _OBJECT.match(lower(sentence.text), found.end())
        if named and named[1] in tools() and (not named[2] or language.cue("linking").match(named[2])):
            return True
    return False


def is_lasting(sentence: Sentence) -> bool:
    """Whether it is about tools or ways of working, rather than about one feature."""
    return sentence.has("practice") or names_tool(sentence)
