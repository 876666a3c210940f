"""Parses a model's answers to a batch. They are closing lines, with a turn's label in place of `gitmem`."""

import re
from dataclasses import dataclass, replace

from gitmem.distill import closing_lines
from gitmem.distill.closing_lines import ClosingLine
from gitmem.errors import GitmemError
from gitmem.model import MAX_STATEMENT
from gitmem.text import count, printable, shorten
from gitmem.tidy.batch import Shown

MOST_CHARACTERS = 50_000
_MOST_FAULTS_NAMED = 5
_MARGIN = r"(?:[\s>*+•`-]|\d{1,3}[.)]\s){0,9}"
_TURN = re.compile(rf"{_MARGIN}(?:gitmem\W{{1,3}})?\[?(T\d{{1,5}})\b[\]*`]{{0,3}}\s?(.*)", re.IGNORECASE)
_BARE = re.compile(
    rf"{_MARGIN}(?:gitmem )?((?:drop|keep|rule|decision|fact|fix|dead end)\**\s?[:：].*)", re.IGNORECASE
)
_NONE = re.compile(r"\W*none\W*", re.IGNORECASE)
_FENCE = re.compile(r"\s*```\w*\s*")


class BadAnswers(GitmemError):
    """The answers cannot be used as they are, so none of them was stored."""


@dataclass(frozen=True)
class Answer:
    """One line. The ids in it are whole, and were in the batch."""

    turn: str  # its label, if one was given
    line: ClosingLine
    kept: tuple[str, ...] = ()  # for `keep`, the ids of the memories that stay
    drops_rest: bool = False


def parse(text: str, shown: Shown, with_prose: bool = False) -> list[Answer]:
    """Return all the answers, or raise BadAnswers. `with_prose` passes over lines that do not begin like one."""
    if len(text) > MOST_CHARACTERS:
        raise BadAnswers(f"The answers are longer than {MOST_CHARACTERS:,} characters. Write fewer.")
    rows = [(at, row) for at, row in enumerate(printable(text).split("\n"), 1) if row.strip()]
    rows = [(at, row) for at, row in rows if not _FENCE.fullmatch(row)]
    if with_prose:
        rows = [(at, row) for at, row in rows if has_answer(row)]
    if not rows:
        raise BadAnswers("There is no answer. If nothing is worth keeping or dropping, answer `none`.")
    answers, faults = [], []
    for at, row in rows:
        try:
            answers += [] if _NONE.fullmatch(row) else _read(row, shown)
        except BadAnswers as fault:
            faults.append(f"Line {at} {fault}.")  # not quoted, as a model may have written anything
    if faults:
        more = len(faults) - _MOST_FAULTS_NAMED
        raise BadAnswers(
            " ".join(faults[:_MOST_FAULTS_NAMED] + [f"{count(more, 'more line')} too."] * (more > 0))
        )
    return answers


def has_answer(text: str) -> bool:
    """Whether any line of a text begins like an answer."""
    return any(_TURN.match(row) or _BARE.match(row) or _NONE.fullmatch(row) for row in text.split("\n"))


def _read(row: str, shown: Shown) -> list[Answer]:
    """Return the answer on one line, or none if it says `none`."""
    if labelled := _TURN.match(row):
        turn, rest = labelled[1].upper(), labelled[2]
    elif bare := _BARE.match(row):
        turn, rest = "", bare[1]
    else:
        raise BadAnswers("is not of the form `T4 rule: ...`, `drop: ID` or `keep: ID [replaces ID]`")
    if turn and turn not in shown.turns:
        raise BadAnswers(f"names {turn}, which is not in this batch")
    is_code_span = row.removesuffix(rest).count("`") % 2
    rest, keeps = re.subn(
        r"(?i)^keep\**\s?[:：]", ":", rest.rstrip().removesuffix("`") if is_code_span else rest
    )
    lines = closing_lines.parse(f"gitmem {rest}")
    if not lines and _NONE.fullmatch(re.split("[:：]", rest)[-1]):
        return []
    if not lines:
        raise BadAnswers("needs rule, decision, fact, fix, dead end or drop, then a colon and its text")
    if lines[0].label == "next" and not (turn and shown.turns[turn][0] in shown.steps):
        raise BadAnswers("must begin with a turn that shows a next step, as in `T4 next: none`")
    if lines[0].label == "drop" and [name.lower() for name in lines[0].replaces] == ["rest"]:
        return [Answer("", lines[0], drops_rest=True)]
    line = replace(lines[0], replaces=tuple(_whole_id(name, shown) for name in lines[0].replaces))
    if keeps:
        return [_keep(line, shown)]
    if line.is_statement and not turn:
        raise BadAnswers("must begin with the turn that supports it, as in `T4 rule: ...`")
    if line.label != "drop" and len(line.text) > MAX_STATEMENT:
        raise BadAnswers(f"is longer than {MAX_STATEMENT} characters")
    return [Answer(turn, line)]


def _keep(line: ClosingLine, shown: Shown) -> Answer:
    kept = tuple(_whole_id(name, shown) for name in closing_lines.targets(line.text))
    if line.replaces and (
        len(kept) != 1 or any({*kept, old} not in map(set, shown.pairs) for old in line.replaces)
    ):
        raise BadAnswers("must keep one memory of a pair, and replace the other")
    return Answer("", line, kept)


def _whole_id(name: str, shown: Shown) -> str:
    if not re.fullmatch("[0-9a-f]{6,12}", name):
        raise BadAnswers("must name memories by their ids")
    found = [whole for whole in shown.memories if whole.startswith(name)]
    if len(found) != 1:
        raise BadAnswers(f"names {shorten(name, 12)}, which is not in this batch")
    return found[0]
