"""Reads the closing lines with which an agent saves memory. Nothing in them is believed yet: `gate` judges them.

    gitmem decision: Refunds round half down. [for billing/refunds.py] [replaces 1a2b3c4d]
    gitmem drop: 1a2b3c4d
    gitmem next: none

docs/memory.md has the whole grammar.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from typing import TYPE_CHECKING, Literal

from gitmem.model import Turn
from gitmem.patterns import pattern
from gitmem.text import one_line, wording, words

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Label = Literal["", "rule", "decision", "fact", "fix", "dead end", "drop", "next"]

MOST_IN_A_TURN = 5
_LONGEST = 2000
_COPIED_WITHIN = 6  # turns
_LABELS: dict[str, Label] = {
    "": "",
    "note": "",
    "rule": "rule",
    "preference": "rule",
    "decision": "decision",
    "fact": "fact",
    "fix": "fix",
    "lesson": "fix",
    "deadend": "dead end",
    "drop": "drop",
    "next": "next",
    "nextstep": "next",
    "nextsteps": "next",
}
_LABEL = r"note|rule|preference|decision|fact|fix|lesson|dead[ _-]?end|drop|next(?:[ _-]steps?)?"
_OPTION = r"""[\[［【]\ ?(?P<name>for|replaces|everywhere|until)\b[:：]?
              (?P<value>(?:[^\[\]］】]|\[{1,2}[^\[\]]{0,80}\]{1,2}){0,600})[\]］】]"""
_LINE = pattern(
    rf"""(?P<margin>(?:[\s>]|[-*+•]\s|\d{{1,2}}[.)]\s){{0,16}})
         (?P<opened>[*_`"'“「]{{0,4}})gitmem
         (?P<head>[*_`]{{0,3}}\ ?\(?(?P<label>{_LABEL})?\)?)
         (?P<options>(?:\ ?\[[^\[\]]{{1,200}}\]){{0,4}})
         (?P<closed>[*_`]{{0,3}})\ ?[:：](?P<rest>.*)""",
    re.VERBOSE | re.IGNORECASE,
)
_LATE_LABEL = pattern(rf"[(\[*]{{0,2}}({_LABEL})(?:[)\]][:：]?|\*{{0,2}}[:：]\*{{0,2}})\s*", re.IGNORECASE)
_FIRST_OPTION = pattern(rf"^\s*`?{_OPTION}`?(?!\()", re.VERBOSE | re.IGNORECASE)
_LAST_OPTION = pattern(
    rf"(?<![a-z0-9])[*_`]{{0,2}}{_OPTION}[*_`]{{0,2}}[\s.,。]*$", re.VERBOSE | re.IGNORECASE
)
_CLOSERS = str.maketrans("“「", "”」")
_NOTHING = pattern(
    r"(?i)\W*(?:none|n/?a|nothing(?: (?:new|left|to \w+))?|no (?:notes?|lines?)|done|无|無|なし|)\W*|<[^<>]*>\W*"
)
_ID = pattern(r"(?i)\bt?[0-9a-f]{6,12}\b")  # a team memory's begins with t
_NAMES_GITMEM = pattern("(?i)gitmem")
_LEFT_OUT = pattern(r"\[… [\d,]+ characters left out …\]$")
_FENCE = pattern(r"\s{0,8}(?:```|~~~)")
# Text that the user does not see, or that gitmem itself gave the agent.
_NOT_SAID = pattern(r"(?ims)^ {0,3}<(?:!--.*?(?:-->|\Z)|(gitmem-recall|pre|code)\b.*?(?:</\1>|\Z))")


@dataclass(frozen=True)
class ClosingLine:
    """One line, taken apart."""

    label: Label  # the word after `gitmem`
    text: str  # without the brackets; empty for `next: none`
    paths: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()  # ids or opening words; for `drop`, of what is dropped
    everywhere: bool = False
    until: str = ""  # a date, as 2027-09-30

    @property
    def is_statement(self) -> bool:
        return self.label not in ("drop", "next")


def in_turn(turn: Turn, earlier: Sequence[Turn] = ()) -> list[ClosingLine]:
    """Return the lines that count in a turn: the first five, and then its last word on the next step.

    A line that the agent only copied from a prompt or a tool, in this turn or an `earlier` one, is not its own.
    """
    written = [line for step in turn.steps if step.kind == "say" for line in parse(step.text)]
    if not written or turn.is_tidying:
        return []
    pasted, printed = _received([*earlier, turn])
    own = [line for line in written if not _is_copy(line, pasted, printed)]
    distinct = {(line.is_statement, line.text): line for line in own if line.label != "next"}
    return [*distinct.values()][:MOST_IN_A_TURN] + [line for line in own if line.label == "next"][-1:]


def at_turn(turns: Sequence[Turn], at: int) -> list[ClosingLine]:
    """Return the lines that count in one of a chat's turns, given those just before it."""
    return in_turn(turns[at], turns[max(at - _COPIED_WITHIN, 0) : at])


def parse(reply: str) -> list[ClosingLine]:
    """Return all the lines in one reply."""
    lines = (_read(match) for _, match in _matches(reply))
    return [line for line in lines if line.text or line.label == "next"]


def without_lines(reply: str) -> str:
    """Return a reply's prose: all of it but its closing lines."""
    numbers = {number for number, _ in _matches(reply)}
    if not numbers:
        return reply
    return "\n".join(row for number, row in enumerate(_rows(reply)) if number not in numbers).strip()


def prose_only(turn: Turn) -> Turn:
    """Return a turn whose replies lack their closing lines. It is the same object if they had none."""
    steps = [
        replace(step, text=without_lines(step.text))
        if step.kind == "say" and _NAMES_GITMEM.search(step.text)
        else step
        for step in turn.steps
    ]
    return turn if steps == turn.steps else replace(turn, steps=[step for step in steps if step.text])


def targets(text: str) -> tuple[str, ...]:
    """Return the ids that `drop` or `replaces` names, or else the opening words that it gives."""
    ids = _ID.findall(text)
    if ids and set(words(_ID.sub("", text))) <= {"and", "id"}:
        return tuple(found.lower() for found in ids)
    first = _ID.match(text.lstrip("[`#"))
    if first and len(first[0]) >= 8 and not first[0].isalpha():  # a reason follows it
        return (first[0].lower(),)
    opening = _unwrapped(text).rstrip(" .…")
    return (opening,) if opening else ()


def _rows(text: str) -> list[str]:
    return re.split(r"\r\n?|\n", text)


def _matches(reply: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield the rows of a reply that are closing lines, with their numbers."""
    if not _NAMES_GITMEM.search(reply):
        return
    rows = _rows(_NOT_SAID.sub(lambda hidden: re.sub(r"[^\r\n]", "", hidden[0]), reply))
    found = {number: match for number, row in enumerate(rows) if (match := _match(row))}
    if not found:
        return
    code = _code_rows(rows)
    last_prose = max((at for at, row in enumerate(rows) if at not in found and words(row[:200])), default=-1)
    is_introduced = False
    for number, row in enumerate(rows):
        if match := found.get(number):
            # A quotation that is announced and then discussed is somebody else's.
            is_cited = ">" in match["margin"] and is_introduced and number < last_prose
            if number not in code and not is_cited:
                yield number, match
        elif row.strip() and not row.lstrip().startswith(">"):
            is_introduced = row.rstrip(" *").endswith((":", "："))


def _match(row: str) -> re.Match[str] | None:
    return _LINE.match(row.rstrip()) if len(row) <= _LONGEST else None


def _code_rows(rows: list[str]) -> set[int]:
    """Return the numbers of the rows in code blocks."""
    rows = list(rows)
    # Where the middle of a long reply was left out, either end may have lost one fence of a pair.
    for cut in [at for at, row in enumerate(rows) if _LEFT_OUT.match(row)][:1]:
        odd = [sum(bool(_FENCE.match(row)) for row in part) % 2 for part in (rows[:cut], rows[cut:])]
        if odd[0] != odd[1]:
            rows[cut] = "```"
    if not any(_FENCE.match(row.lstrip(">-* ")) or row.startswith(("    ", "\t")) for row in rows):
        return set()
    blocks = (
        token.map for token in _parser().parse("\n".join(rows)) if token.type in ("fence", "code_block")
    )
    return {number for block in blocks if block for number in range(*block)}


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).disable("inline")


def _read(match: re.Match[str]) -> ClosingLine:
    text, options = _without_options(_without_emphasis(match))
    options += _without_options(match["options"])[1]
    label = match["label"] or ""
    if not label and (late := _LATE_LABEL.match(text)):
        label, text = late[1], text[late.end() :]
    line = ClosingLine(_LABELS["".join(words(label))], "" if _NOTHING.fullmatch(text) else _unwrapped(text))
    if line.label == "drop":
        return replace(line, replaces=targets(line.text))
    for name, value in options:
        if name == "everywhere":
            line = replace(line, everywhere=True)
        elif name == "replaces":
            line = replace(line, replaces=line.replaces + targets(value))
        elif name == "for":
            line = replace(line, paths=line.paths + _paths(value))
        elif day := _date(value):
            line = replace(line, until=day)
        elif line.text and value:  # a limit that is no date is still part of what was said
            line = replace(line, text=f"{line.text.rstrip('.')} (until {value}).")
    return line


def _without_emphasis(match: re.Match[str]) -> str:
    """Return what follows the colon, less the marks that close those before `gitmem`."""
    rest = match["rest"]
    for mark in reversed(match["opened"].translate(_CLOSERS)):
        if mark in match["head"] + match["closed"]:
            continue
        if rest.startswith(mark):
            rest = rest[1:]
        elif mark in rest:
            before, _, after = rest.rpartition(mark)
            rest = before + after
    return one_line(rest)


def _without_options(text: str) -> tuple[str, list[tuple[str, str]]]:
    options: list[tuple[str, str]] = []
    while found := _LAST_OPTION.search(text) or _FIRST_OPTION.search(text):
        options.insert(0, (found["name"].lower(), found["value"].strip()))
        text = (text[: found.start()] + text[found.end() :]).strip()
    return text, options


def _unwrapped(text: str) -> str:
    """Remove quotation marks or emphasis that enclose the whole of a text."""
    for opening in ("**", "*", "_", '"', "'", "“", "「"):
        closing = opening.translate(_CLOSERS)
        inner = text[len(opening) : -len(closing)]
        if text.startswith(opening) and text.endswith(closing) and closing not in inner:
            return inner.strip()
    return text


def _paths(text: str) -> tuple[str, ...]:
    found: list[str] = []
    for listed in re.split(r"[,;，、]| and ", text):
        names = [name.strip("`\"'") for name in listed.split()]
        found += names if all(re.search(r"[./\\]", name) for name in names) else [" ".join(names)]
    return tuple(filter(None, found))


def _date(text: str) -> str:
    try:
        return date.fromisoformat(text.strip("`").replace("/", "-")).isoformat()
    except ValueError:
        return ""


def _received(turns: Sequence[Turn]) -> tuple[set[str], str]:
    """Return the wording of the lines in these turns' prompts, and of all tool output that names gitmem."""
    prompts = (turn.request for turn in turns if _NAMES_GITMEM.search(turn.request))
    rows = (_match(row) for prompt in prompts for row in _rows(prompt))
    outputs = (step.detail for turn in turns for step in turn.steps if _NAMES_GITMEM.search(step.detail))
    return {wording(_read(row).text) for row in rows if row}, "\n".join(map(wording, outputs))


def _is_copy(line: ClosingLine, pasted: set[str], printed: str) -> bool:
    said = wording(line.text)
    as_printed = wording(f"gitmem {line.label} {line.text}")[:80]  # output is stored cut short
    return bool(said) and (said in pasted or as_printed in printed)
