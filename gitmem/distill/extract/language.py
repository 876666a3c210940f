"""Loads the languages, and tells which one a text is in.

A language is data: each file in languages/ defines the same cues, and en.toml explains them.
"""

import re
from functools import cache
from pathlib import Path
from typing import Any

from gitmem import patterns

_FOLDER = Path(__file__).parent / "languages"
_WORD = patterns.pattern(r"[^\W\d_]+")
_REFERENCE = patterns.pattern(r"<([a-z_]+)>")
_START = patterns.pattern(r"(?<!\[)\^")
_WORD_END = r"(?:(?!\w)|(?<!\w))"
_NOTHING = patterns.pattern(r"(?!)")


class Language:
    """One language's cues, word lists, rewrites and labels.

    `cue(name)` gives a cue's pattern. `finder(name)` gives a faster one for searching, whose text must start with a
    line break.
    """

    def __init__(self, data: dict[str, Any]) -> None:
        self.spaced: bool = data.get("spaced", True)
        self.script = patterns.pattern(data["script"]) if "script" in data else None
        self.outranks: bool = data.get("outranks", False)
        self.common = frozenset(data.get("common", "").split())
        self.typical = self.common | frozenset(data.get("typical", "").split())
        self.filler = self.common | frozenset(data.get("filler", "").split())
        self.synonyms = {word: row.split()[0] for row in data.get("synonyms", []) for word in row.split()}
        self._rewrites: dict[str, list[list[str]]] = data.get("wording", {})
        self._rewriters: dict[str, list[tuple[re.Pattern[str], str]]] = {}
        self.labels: dict[str, str] = data["labels"]
        self._cues: dict[str, str] = data["cues"]
        self.cue_names = frozenset(self._cues)
        # Patterns for lower-case text, compiled on first use since most chats need few.
        self.cue = cache(self._compile)
        self.finder = cache(self._finder)

    def _finder(self, name: str) -> re.Pattern[str]:
        """Build the pattern for searching. It opens with a set, which lets the engine skip to each word."""
        if name not in self._cues:
            return _NOTHING
        source = _START.sub(lambda _: r"(?<=\A\n)", self._source(name))
        return patterns.pattern(rf"\W{source}{_WORD_END}" if self.spaced else source)

    def rewrite(self, name: str, text: str) -> str:
        """Apply a named list of replacements from the language's `wording` table."""
        if name not in self._rewriters:
            rows = self._rewrites.get(name, [])
            self._rewriters[name] = [(patterns.pattern(pattern, re.IGNORECASE), new) for pattern, new in rows]
        for pattern, replacement in self._rewriters[name]:
            text = pattern.sub(replacement, text)
        return text

    def _compile(self, name: str) -> re.Pattern[str]:
        if name not in self._cues:
            return _NOTHING
        source = self._source(name)
        return patterns.pattern(rf"(?<!\w){source}{_WORD_END}" if self.spaced else source)

    def _source(self, name: str) -> str:
        alternatives = "|".join(self._cues[name].strip().splitlines())
        return "(?:" + _REFERENCE.sub(lambda found: self._source(found[1]), alternatives) + ")"


@cache
def languages() -> dict[str, Language]:
    """Return the languages by their codes. English comes first, and so wins ties."""
    files = sorted(_FOLDER.glob("*.toml"), key=lambda file: (file.stem != "en", file.stem))
    return {file.stem: Language(patterns.read_toml(file)) for file in files}


@cache
def english() -> Language:
    return languages()["en"]


@cache
def _spoken_in() -> dict[str, list[Language]]:
    index: dict[str, list[Language]] = {}
    for language in languages().values():
        for word in language.typical if language.script is None else ():
            index.setdefault(word, []).append(language)
    return index


@cache
def _foreign_words() -> frozenset[str]:
    return frozenset(_spoken_in()) - english().typical


def detect(lowered: str, default: Language | None = None) -> Language:
    """Tell a text's language by its script, or else by its commonest words. `default` wins ties."""
    if not lowered.isascii():
        found = [each for each in languages().values() if each.script and each.script.search(lowered)]
        if found and _only_quotes(lowered, found[0]):
            found = []
        if found and default and default.outranks and not found[0].spaced:
            return default
        if found:
            return max(found, key=lambda language: language.outranks)
    votes = {default if default and default.script is None else english(): 0.5}
    index = _spoken_in()
    words = _WORD.findall(lowered)
    if english() in votes and _foreign_words().isdisjoint(words):
        return english()
    for word in words:
        for language in index.get(word, ()):
            votes[language] = votes.get(language, 0) + 1
    most = max(votes.values())
    tied = [language for language, count in votes.items() if count == most]
    # Neighbouring languages share their small words; the one that can read a rule here is meant.
    return next((each for each in tied[1:] if _reads_rule(each, lowered)), tied[0])


def _reads_rule(language: Language, lowered: str) -> bool:
    return any(language.cue(cue).search(lowered) for cue in ("rule", "choice", "prohibition", "decided"))


def _only_quotes(lowered: str, language: Language) -> bool:
    """Whether this is English with a word or two in another script."""
    assert language.script
    common = sum(word in english().common for word in lowered.split())
    return common >= 2 and len(language.script.findall(lowered)) <= 3 * common


def lower(text: str) -> str:
    """Return a text in lower case and at the same length, so that offsets carry over."""
    return text.replace("İ", "I").replace("’", "'").lower()
