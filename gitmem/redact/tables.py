"""Cells of Markdown, SQL and CSV tables whose column or row is named as a secret."""

from collections.abc import Iterator

from gitmem.patterns import pattern
from gitmem.redact import values
from gitmem.redact.names import Holds, holds
from gitmem.redact.text import Span, Text

_LONGEST_ROW = 2000
_LONGEST_HEADING = 30
_CUE = pattern(r"pass|pwd?\b|secret|token|key|credential")
_SEPARATORS = "|\t,;"
_WRAPPING = " \t`*\"'"
_RULE = pattern(r"[\s|+:=-]+")
_HEADING = pattern(r"[\w -]*")


def find(text: Text) -> Iterator[Span]:
    position = 0
    while cue := _CUE.search(text.lower, position):
        start = max(text.raw.rfind("\n", position, cue.start()) + 1, position)
        end = _end_of_line(text.raw, cue.start())
        position = end + 1
        separator = next((mark for mark in _SEPARATORS if mark in text.raw[start:end]), "")
        if not separator or end - start > _LONGEST_ROW:
            continue
        cells = _cells(text.raw, start, end, separator)
        words = [text.raw[left:right] for left, right in cells]
        named = {at: _holds(word) for at, word in enumerate(words) if _holds(word) >= Holds.TOKEN}
        if separator == "|":
            yield from (
                cells[at + 1] for at in named if _is_secret("".join(words[at + 1 : at + 2]), Holds.TOKEN)
            )
        # Arguments over several lines are indented or end in a comma; a CSV heading does neither.
        is_code = separator in ",;" and (text.raw[start].isspace() or not words[-1])
        if named and not is_code and all(map(_HEADING.fullmatch, words)):
            for row in _rows(text.raw, position, separator, len(cells)):
                yield from (
                    row[at]
                    for at, kind in named.items()
                    if _is_secret(text.raw[row[at][0] : row[at][1]], kind)
                )


def _holds(heading: str) -> Holds:
    is_name = len(heading) <= _LONGEST_HEADING and heading.count(" ") < 3 and _HEADING.fullmatch(heading)
    return holds(heading.replace(" ", "_")) if is_name else Holds.NOTHING


def _rows(raw: str, start: int, separator: str, width: int) -> Iterator[list[Span]]:
    """Up to a line of another shape, or another heading, which then reads its own rows."""
    while start < len(raw):
        end = _end_of_line(raw, start)
        if not _RULE.fullmatch(raw, start, end):
            cells = _cells(raw, start, end, separator) if end - start <= _LONGEST_ROW else []
            words = [raw[left:right] for left, right in cells]
            if len(cells) != width or (
                all(map(_HEADING.fullmatch, words)) and max(map(_holds, words)) >= Holds.TOKEN
            ):
                return
            yield cells
        start = end + 1


def _end_of_line(raw: str, at: int) -> int:
    end = raw.find("\n", at)
    return len(raw) if end < 0 else end


def _cells(raw: str, start: int, end: int, separator: str) -> list[Span]:
    cells = []
    for cell in raw[start:end].split(separator):
        left = start + len(cell) - len(cell.lstrip(_WRAPPING))
        cells.append((left, left + len(cell.strip(_WRAPPING))))
        start += len(cell) + 1
    return cells


def _is_secret(value: str, kind: Holds) -> bool:
    if " " in value or any(
        check(value) for check in (values.is_stand_in, values.is_code, values.is_path, values.is_term)
    ):
        return False
    if kind == Holds.PASSWORD:
        return values.is_password_like(value) or values.is_generated(value) or values.is_odd(value)
    return values.is_generated(value) or values.is_random(value)
