"""The bodies of private keys: whole, cut at either end, escaped, quoted or numbered line by line."""

import re
from collections.abc import Iterator

from gitmem.patterns import pattern
from gitmem.redact.text import Span, Text

_MARKER = pattern(
    r"(BEGIN|END) [A-Z0-9 ]{0,30}(?:PRIVATE|SECRET|Static) (?:KEY|key)(?: BLOCK| V1)? ?-*"
    r"|(Private-Lines): [0-9]+"
)
# What can stand between two lines of a body: breaks, escapes, quotes, diff signs and line numbers.
_GAP = r"""(?:[\s"'`,>|#*:→-]|\\{1,4}[nr"]?|\+(?=\s)|[0-9]{1,5}(?=[\s|:→]))"""
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment|Private-MAC):[^\n\\]{0,100}"
_LINE = pattern(rf"(?:{_HEADER}|{_GAP}){{0,200}}+((?:[A-Za-z0-9+/=]|\\/)++)")
_LINE_END = pattern(r"""\r?\n|\\|["'`]|$|\s{0,9}-----|\.\.\.|…""")
_LINE_BEFORE = pattern(
    r"""(?:[\s"'`,>|#*:→-]|[nr]?\\{1,4}|\+(?=\s)|(?<=[|:→\t])[0-9]{1,5}(?=\s)){0,200}+((?:/\\|(?![nr]\\)[A-Za-z0-9+/=])++)"""
)
_FULL_LINE = 16


def find(text: Text) -> Iterator[Span]:
    if not any(cue in text.raw for cue in ("PRIVATE KEY", "SECRET KEY", "Static key", "Private-Lines")):
        return
    done = 0
    for marker in _MARKER.finditer(text.raw):
        if marker[1] == "END":
            body = _body_before(text.raw, min(done, marker.start()), marker.start())
        else:
            body = _body_after(text.raw, marker.end())
        if body:
            yield body
        done = max(marker.end(), body[1] if body else 0)


def _body_after(text: str, position: int) -> Span | None:
    lines: list[Span] = []
    while (line := _LINE.match(text, position)) and line[1] not in ("END", "BEGIN"):
        is_short = len(line[1]) < _FULL_LINE
        if is_short and not (_LINE_END.match(text, line.end()) and _is_last_line(line, first=not lines)):
            break
        lines.append(line.span(1))
        position = line.end()
        if is_short and not text.startswith(("\n=", "\r\n="), position):  # PGP ends with a checksum
            break
    return (lines[0][0], lines[-1][1]) if lines else None


def _is_last_line(line: re.Match[str], *, first: bool) -> bool:
    """A short run belongs to the key unless it reads as a word."""
    word = line[1]
    if line.string[line.end() : line.end() + 20].lstrip("\\nr \r\n").startswith("-----END"):
        return True
    return not (word.isalpha() and (word.islower() or word.istitle())) and (not first or len(word) >= 8)


def _body_before(text: str, floor: int, end: int) -> Span | None:
    """Read backwards, for a key whose beginning was cut off."""
    backwards, position = text[floor:end][::-1], 0
    lines: list[Span] = []
    while (line := _LINE_BEFORE.match(backwards, position)) and (not lines or len(line[1]) >= _FULL_LINE):
        lines.append(line.span(1))
        position = line.end()
    if not lines or lines[-1][1] - lines[0][0] < _FULL_LINE:
        return None
    if line and line.end() == len(backwards) and not floor and text[len(line[1])] in "\r\n\\":
        lines.append(line.span(1))
    return end - lines[-1][1], end - lines[0][0]
