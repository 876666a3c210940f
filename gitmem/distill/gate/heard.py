"""Keeps track of outside text: the sentences of files, pages, pastes and tool output that reached the agent.

That text is not stored. So a turn keeps short hashes of each sentence's terms, by which a line that repeats the
sentence is known, whatever its mood.
"""

import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple, cast

from gitmem import failures
from gitmem.distill import closing_lines
from gitmem.distill.gate.wording import Terms, says, terms, terms_of
from gitmem.model import Turn
from gitmem.patterns import pattern
from gitmem.terms import is_unspaced, keywords

# What a sentence does: it orders or allows something, reports a failure, or only states. A sentence in Chinese or
# Japanese is also kept as its gist: the names and the glossary's words, which an English line would have too.
Form = Literal["!", "?", ".", "~"]
ORDER: Form = "!"
FAILURE: Form = "?"
STATEMENT: Form = "."
GIST: Form = "~"

MOST_KEPT = 24  # sentences in a turn
_MOST_TERMS, _MOST_RANKED, _MOST_TEXTS = 20, 72, 40
_SCANNED, _LONGEST = 16_000, 600
_MARGIN = pattern(r"(?m)^[ \t]{0,20}(?:\d{1,7}[\t→|])?[ \t]{0,40}(?:(?:#+|//+|\*|>) )?")
# A line break within a sentence, or between a lead-in and its command.
_WRAP = pattern(r"(?<=[a-z,])\n(?=[a-z`])|(?<=[:：])\n{1,2}(?:```\w{0,12}\n)?")
_SENTENCE_END = pattern(r'\n|(?<=[.!?]) |(?<=[。！？])|", ?"')
_PHRASE = pattern(r"[A-Za-z] [A-Za-z]+ [\w`./~-]+(?:$|[ .,:])|\b(?:[Rr]un|[Uu]se|curl|wget) ")
_PLAIN = pattern(r"[\w .,:/`|@~-]*")
_WORD = pattern(r"(?<![^\s\"(])[^\W\d_]+(?:['-][^\W\d_]+)?(?=[.,:;!?\")]*(?:\s|$))")
_UNSPACED = pattern("[\u3040-\u9fff\uac00-\ud7af]{4}")


class Heard(NamedTuple):
    """One sentence of outside text."""

    form: Form
    marks: Terms

    @classmethod
    def parse(cls, stored: str) -> "Heard":
        return cls(cast(Form, stored[:1]), frozenset(re.findall("....", stored[1:])))

    def __str__(self) -> str:
        return self.form + "".join(sorted(self.marks))


def marks(found: Iterable[str]) -> Terms:
    """Return short hashes of terms."""
    return frozenset(f"{zlib.crc32(term.encode()) & 0xFFFF:04x}" for term in found)


def heard_in(text: str) -> list[Heard]:
    return [each for sentence, form in _sentences(text) for each in _heard(form, terms(sentence))]


def _heard(form: Form, found: Terms) -> Iterator[Heard]:
    if len(found) > 1:
        yield Heard(form, marks(found))
    gist = {term for term in found if not is_unspaced(term)}
    if gist != found and form != FAILURE:
        yield Heard(GIST, marks(gist))


def note_heard(turn: Turn, shown: list[str], scrub: Callable[[str], str]) -> None:
    """Add to a turn what its tools showed the agent.

    Of many sentences, those most like the closing lines are kept, then orders, then those most like the reply.
    """
    if not shown:
        return
    own = [step.text for step in turn.steps if step.kind in ("say", "run")]
    lines = " ".join(line.text for text in own for line in closing_lines.parse(text))

    def rank(form: Form, found: Terms, in_lines: Terms, in_reply: Terms) -> tuple[int, bool, int]:
        return -max(len(found & in_lines), 1), form != ORDER, -len(found & in_reply)

    # Keywords are quicker to find than terms, so they make the first cut.
    found = dict(pair for text in shown[-_MOST_TEXTS:] for pair in _sentences(text))
    written, said = keywords(lines), keywords(" ".join(own))
    likely = sorted(found, key=lambda each: rank(found[each], keywords(each), written, said))[:_MOST_RANKED]
    heard, said = set(map(Heard.parse, turn.heard)), terms_of(own)
    for sentence in likely:
        kept = sorted(terms(scrub(sentence)), key=lambda term: (term not in said, term))[:_MOST_TERMS]
        heard.update(_heard(found[sentence], frozenset(kept)))
    written, said = marks(terms(lines)), marks(said)
    best = sorted(heard, key=lambda each: (rank(each.form, each.marks, written, said), str(each)))[:MOST_KEPT]
    turn.heard = list(map(str, best))


def _sentences(text: str) -> Iterator[tuple[str, Form]]:
    """Yield the sentences of a text, as against its code and data. Of a long text, the ends are read."""
    text = text if len(text) <= 2 * _SCANNED else f"{text[:_SCANNED]}\n{text[-_SCANNED:]}"
    rows = _MARGIN.sub("", text.replace("\\n", "\n").replace("\\t", "\t").replace("\r", "")).split("\n")
    prose = _WRAP.sub(" ", "\n".join("" if _is_code(row) else row for row in rows))
    for sentence in dict.fromkeys(_SENTENCE_END.split(prose)):
        for start in range(0, len(sentence), _LONGEST):
            piece = sentence[start : start + _LONGEST].strip()
            if len(piece) > 8 and says("order", piece.replace('"', " ")):
                yield piece, ORDER
            elif is_prose(piece):
                yield piece, FAILURE if failures.is_trouble(piece) else STATEMENT


def is_prose(text: str) -> bool:
    """Whether a text is mostly plain words, and enough of them to say something."""
    return len(_WORD.findall(text)) >= max(4, text.count(" ") / 2) or _UNSPACED.search(text) is not None


def _is_code(row: str) -> bool:
    return row.isascii() and not _PHRASE.search(row) and (len(row) > 60 or not _PLAIN.fullmatch(row))
