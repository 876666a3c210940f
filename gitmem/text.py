"""Small operations on text that storing and showing share. To match texts by subject, use `gitmem.terms`."""

import codecs
import re
import unicodedata
from itertools import pairwise

from gitmem.patterns import pattern

_TERMINAL_CODES = pattern(r"\x1b(?:\[[0-?]{0,40}[ -/]{0,4}[@-~]|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))")
_UNPRINTABLE = pattern(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]"
)
_LINE_BREAK = pattern("\r\n?|[\u2028\u2029]")
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
_WORD = pattern(f"([{_UNSPACED}]+)|([^\\W_{_UNSPACED}]+)")
# What `gitmem team agents-md` keeps in a file such as AGENTS.md.
TEAM_BLOCK_START, TEAM_BLOCK_END = "<!-- gitmem:start", "<!-- gitmem:end -->"
TEAM_BLOCK = pattern(f"(?s){TEAM_BLOCK_START}(?:(?!{TEAM_BLOCK_START}).)*?{TEAM_BLOCK_END}")

# What the agent could take for gitmem's or its editor's own words: a tag, a closing line, or another memory's id.
_TAG = pattern(r"(?i)[<＜﹤](?=\s?[/\\]?\s?(?:gitmem|system|[a-z]{1,30}[-_][\w-]{1,40}[\s>]))")
_CLOSING_LINE = pattern(
    r"(?i)\b(gitmem[*_`]{0,3} ?\(?(?:[a-z]{1,10}(?:[ _-][a-z]{1,5})?)?\)?[*_`]{0,3}) ?[:：]"
)
_ID_IN_BRACKETS = pattern(r"\[(t?[0-9a-f]{7,12})\]")
_JOINERS = "\u200c\u200d"  # invisible too, but several scripts need them


def decode(data: bytes, errors: str = "replace") -> str:
    """Return the text of a file that a person saved: UTF-8, or UTF-16 as Windows PowerShell's `>` writes it."""
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", errors)


def printable(text: str) -> str:
    """Remove whatever a terminal would obey or UTF-8 cannot encode, and make every line break a newline."""
    return _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", _TERMINAL_CODES.sub("", text)))


def visible(text: str) -> str:
    """Drop the characters that a model reads and a reviewer cannot see."""
    if text.isascii():
        return text
    return "".join(
        each
        for each in text
        if each in _JOINERS
        or each.isspace()
        or (each.isprintable() and not "\U000e0100" <= each <= "\U000e01ef")
    )


def one_line(text: str) -> str:
    return " ".join(text.split())


def as_rule_text(text: str) -> str:
    """Escape text for the rules, where @path would attach that file, and a comment or heading alter the rest."""
    text = re.sub(r"(`[^`]*`)|(?<![\w`])(@[\w./~-]*\w)", lambda match: match[1] or f"`{match[2]}`", text)
    return text.replace("<!--", "<\\!--").lstrip("# ")


def sanitized(text: str) -> str:
    """Return a text as one line of visible characters, in which nothing passes for a tag, closing line or id."""
    text = visible(one_line(printable(text)))
    text = _CLOSING_LINE.sub(r"\1 –", _TAG.sub("‹", text))
    return _ID_IN_BRACKETS.sub(r"(\1)", text).lstrip("#> ")


def without_team_block(text: str) -> str:
    """Leave out the copy of the team's rules in a doc, since those reach the agent only as team memory."""
    return TEAM_BLOCK.sub(lambda found: "\n" * found[0].count("\n"), text) if TEAM_BLOCK_END in text else text


def shorten(text: str, limit: int) -> str:
    """Cut a text to at most `limit` characters, between words if it can, and end it with an ellipsis."""
    if len(text) <= limit:
        return text
    kept = text[: limit - 1]
    space = kept.rfind(" ")
    return (kept[:space] if space > limit * 0.6 else kept).rstrip() + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun, such as "1 chat" or "1,200 chats"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def words(text: str) -> list[str]:
    """Return a text's exact wording: its lower-case words, or pairs of characters in scripts without spaces.

    The ids of stored memories and links are hashes of this, so its result must never change.
    """
    found: list[str] = []
    for unspaced, word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        if word:
            found.append(word)
        else:
            found.extend(unspaced[at : at + 2] for at in range(max(len(unspaced) - 1, 1)))
    return found


def wording(text: str) -> str:
    """Return `words` as one text, which is the same whatever the case, spacing and punctuation."""
    return " ".join(words(text))


def overlaps(one: str, other: str) -> bool:
    """Whether two texts are largely the same passage: most word pairs of the shorter are in the longer."""
    shorter, longer = sorted((words(one), words(other)), key=len)
    if len(shorter) < 2:
        return bool(shorter) and shorter == longer
    pairs = set(pairwise(shorter))
    return len(pairs.intersection(pairwise(longer))) >= 0.6 * len(pairs)


def slug(text: str, limit: int) -> str:
    """Return a short form of a text that is safe in a file or branch name on every system."""
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    joined = "-".join(re.findall("[a-z0-9]+", plain))
    return joined if len(joined) <= limit else joined[: limit + 1].rsplit("-", 1)[0][:limit]
