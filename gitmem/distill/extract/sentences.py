"""Splits a message into sentences of prose, leaving out code, logs, quotations and recalled memory."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from gitmem import patterns
from gitmem.distill.extract.language import Language, detect, lower

Form = Literal["plain", "item", "heading", "machine"]

# What people say is at the start and the end of a long message; the middle is pasted or narration.
_HEAD, _TAIL = 5000, 5000
_LONGEST_SENTENCE = 700

# Every alternative may end at the end of the text, so none is ever tried twice.
# It opens with a plain set of characters, which the engine can skip to quickly.
_FOREIGN = patterns.pattern(
    r"""[`~"<\#](?:
        (?<=`)``(`{0,5}).*?(?:```\1|\Z)
      | (?<=~)~~.*?(?:~~~|\Z)
      | (?<=")"{2}.*?(?:"{3}|\Z)
      | (?<=<)gitmem-recall\b.*?(?:</gitmem-recall>|\Z)
      | (?<=^<)(?!user_query)([a-z]{1,20}[_-][a-z_-]{1,30}|think|details|summary|pre|blockquote|document)\b
        .*?(?:</\2>|\Z)
      | (?<=\#)\ Memory\ from\ gitmem.*?(?=^\#\ |\Z)
      | (?<=^")[^"\n]*\n[^"]*(?:"|\Z)
    )""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)
_LINE = patterns.pattern(r"\S[^\n]*")
_MARKER = patterns.pattern(r"(?:[-*+•] +|・|\d{1,2}[.)] +|\d{1,2}、|#{1,6} +)+(?:\[[ xX-]\] +)?")
_MACHINE = patterns.pattern(
    r"""[>|$%{}\[\]<│├└⎿⨯✗✘✖×+]|//|/\*|\#[^ \#]|@@|PS\ \w:|\(\S{1,40}\)\ \S*[>$]|\w+@[\w.-]+[: ]
      | \d+→|\d{2,4}[-/:]\d\d[-/:]\d\d|at\ \S+\ ?\(|at\ \S+:\d|File\ "|E[ ]{2}
      | Traceback|npm\ (?:ERR|WARN|warn|err)
      | [\w.]{0,40}(?:Error|Exception|Warning)(?:\[\w+\])?:
      | (?:error|warning|fatal|hint|usage|panic|remote)(?:\[\w+\])?:
      | (?:ERROR|WARN|WARNING|INFO|DEBUG|FAIL|FAILED|FATAL|DEPRECATION)\b|\S{1,200}\.\w{1,5}:\d+
      | (?:const|let|var)\ \w+\ ?[=:]|(?:def|func|fn|function|class)\ \w+[(:]
      | import\ .{1,80}from\ ['"]|[\w.]+\ ?=\ ?\S+$
    """,
    re.VERBOSE,
)
_NOT_MACHINE = patterns.pattern(r"\[[^\]]{1,80}\]\(|\[(?:secret|private)\]|--?[a-z]")
_RECALLED = patterns.pattern(r"\[[0-9a-f]{8}\]\W{0,3}$")
_LITERAL = patterns.pattern(
    r"""`[^`]{1,300}`|"[^"]{1,600}"|“[^“”]{1,600}”|«[^«»]{1,600}»|「[^「」]{1,300}」|„[^„“]{1,600}“
      | (?<![^\s(])'[^'\s][^']{10,300}'(?!\w)|https?://\S*[^\s.,)]""",
    re.VERBOSE,
)
_LITERAL_MARK = patterns.pattern(r"""[`"“«「„':]""")
_END = patterns.pattern(
    r"[.!?。！？　](?:(?<=[。！？　])"
    r"|(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<![.\s]\.)(?<![:,]\ \d\.)[!?]?[*)]{0,2}(?=\s))"
)


@dataclass(slots=True)
class Sentence:
    """A sentence of a message, with its place there, which can be tested for cues."""

    text: str  # verbatim
    start: int
    line: int  # offset of its line: equal for sentences of one line
    form: Form
    words: str  # lower case, with literals and quotations masked; same length as text
    language: Language
    _rests: dict[str, "Sentence"] | None = field(default=None, init=False, repr=False, compare=False)

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def introduces(self) -> bool:
        """Whether it ends with a colon."""
        return self.text.rstrip("*").endswith((":", "："))

    def has(self, cue: str) -> bool:
        """Whether the cue occurs anywhere in it."""
        return self.language.finder(cue).search("\n" + self.words) is not None

    def opens_with(self, cue: str) -> bool:
        return self.language.cue(cue).match(self.words) is not None

    def part(self, start: int, end: int | None = None) -> "Sentence":
        """Return a slice of it, without the punctuation at the cuts."""
        piece = self.text[start:end]
        start += len(piece) - len(piece.lstrip(" ,;:，、：；—–-!.…*"))
        text = self.text[start:end].rstrip(" ,;，；—–")
        words = self.words[start : start + len(text)]
        return Sentence(text, self.start + start, self.line, self.form, words, self.language)

    def before(self, cue: str) -> "Sentence":
        """Return the part before this cue. That is the whole sentence if the cue opens it or is absent."""
        key = f"before {cue}"
        if not (self._rests and key in self._rests):
            found = self.language.finder(cue).search("\n" + self.words)
            # The finder's match opens one character early where words are spaced.
            end = found.start() - (not self.language.spaced) if found else 0
            self._rests = (self._rests or {}) | {key: self.part(0, end) if end > 0 else self}
        return self._rests[key]

    def without(self, cue: str) -> "Sentence":
        """Return what is left after any run of this cue at its start."""
        if self._rests and cue in self._rests:
            return self._rests[cue]
        rest = self
        for _ in range(6):
            found = self.language.cue(cue).match(rest.words)
            if not found or rest.words[found.end() : found.end() + 1] in ("-", "'", "/"):
                break
            rest = rest.part(found.end())
        self._rests = (self._rests or {}) | {cue: rest}
        return rest


def sentences(message: str, by_agent: bool = False) -> list[Sentence]:
    """Split a message into sentences.

    Lines that no person wrote come back whole, with the form `machine`. In a reply, the language is detected again
    only where the script changes.
    """
    found: list[Sentence] = []
    language = detect(message[:300].lower()) if by_agent else None
    for start, line in _lines(message):
        marker = _MARKER.match(line)
        skip = marker.end() if marker else 0
        # A ticked list in a reply is the agent's to-do list, which claims nothing.
        form = "machine" if by_agent and "]" in line[:skip] else _form(line, skip)
        body = line[skip:]
        words = lower(body)
        if _LITERAL_MARK.search(words):
            words = _LITERAL.sub(lambda literal: "_" * len(literal[0]), words)
        if language is None or not (by_agent and not language.script and words.isascii()):
            language = detect(words[:300] if form != "machine" else "", language)
        whole = Sentence(body, start + skip, start, form, words, language)
        found += [whole] if form == "machine" else _split(whole)
    return found


def _lines(message: str) -> Iterator[tuple[int, str]]:
    text = _FOREIGN.sub(lambda block: "\n" * len(block[0]), message)
    spans = [(0, len(text))]
    if len(text) > _HEAD + _TAIL:
        # Whole lines only: half a line has lost the marks that say what it is.
        tail = text.find("\n", len(text) - _TAIL)
        spans = [(0, _HEAD), (tail if tail >= 0 else len(text), len(text))]
    for start, end in spans:
        for line in _LINE.finditer(text, start, end):
            whole = text[line.start() : line.end() + 1].endswith("\n") or line.end() == len(text)
            yield line.start(), line[0].rstrip() if whole else line[0].rpartition(". ")[0]


def _form(line: str, skip: int) -> Form:
    body = line[skip:]
    if not body or _RECALLED.search(body[-16:]) or "\t" in body or body[-1] in "{};":
        return "machine"
    if _MACHINE.match(body) and not _NOT_MACHINE.match(body):
        return "machine"
    if line.startswith("#") or (
        line.startswith("**") and line.count("**") == 2 and line[-3:].count("*") == 2
    ):
        return "heading"
    return "item" if skip else "plain"


def _split(line: Sentence) -> Iterator[Sentence]:
    ends = [stop.end() for stop in _END.finditer(line.words)]
    if not ends and len(line.text) <= _LONGEST_SENTENCE and line.text[0] != " ":
        yield line
        return
    start = 0
    for end in [*ends, len(line.text)]:
        piece = line.text[start:end]
        text = piece.strip()
        if text and len(text) <= _LONGEST_SENTENCE:
            first = start + len(piece) - len(piece.lstrip())
            words = line.words[first : first + len(text)]
            language = line.language if line.language.spaced else detect(words, line.language)
            yield Sentence(text, line.start + first, line.line, line.form, words, language)
        start = end
