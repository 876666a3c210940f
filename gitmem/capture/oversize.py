"""Cutting an oversized event down before it is parsed, since parsing takes many times its size in memory.

A note keeps only the ends of a long text anyway. No cut splits a secret or opens a private block.
"""

import re

LARGE_EVENT = 1 << 20
LARGEST_EVENT = 4 << 20  # after cutting
_END = 100_000  # bytes kept at each end of a long string
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
# A line break, as JSON spells it once or, in JSON within JSON, twice.
_BREAK = re.compile(rb"(?<!\\)(\\\\?n)")
_SENTENCE_END = re.compile(rb"(?<=[a-z]{3})(\. )(?=[A-Z][a-z])")
_BLOCK = re.compile(rb"(?i)(?:<|\\u003c) ?(/)? ?private\b|-----(?:BEGIN|(END)) ")
_NAMES_SECRET = re.compile(rb"(?:passw|secret|token|key|auth)\w{0,20}[\\\"' ]{0,5}[:=]|://[^\s/@]{1,200}@")
_LONGEST_LINE = 2_000


def cut(payload: bytes) -> bytes:
    """Returns the same JSON with the middle of each long string left out."""
    parts, done = [], 0
    while (start := payload.find(b'"', done)) >= 0 and (string := _STRING.match(payload, start)):
        is_long = string.end() - start > 4 * _END
        parts += [payload[done:start], b'"%b"' % _ends(string[0][1:-1]) if is_long else string[0]]
        done = string.end()
        if len(parts) > LARGE_EVENT:  # it is large by the number of its strings
            return payload
    return b"".join([*parts, payload[done:]])


def _ends(text: bytes) -> bytes:
    """Returns a long string's two ends, and between them only the lines that may set a secret."""
    blocks = _blocks(text)
    head = _boundaries(text, 0, _END, blocks)[-1:]
    # An indented line belongs to something above it, which may be what marks it as secret.
    tail = [
        at for at in _boundaries(text, len(text) - _END, len(text), blocks) if text[at.end() :][:1] != b" "
    ]
    newline = next((at[1] for at in (*head, *tail) if at.re is _BREAK), rb"\n")
    start, end = head[0].end() if head else 0, tail[0].end() if tail else len(text)
    middle = _secret_lines(text, start, end, blocks)
    gap = b"[%d bytes left out]" % (end - start)
    return text[:start] + newline.join([*middle, gap, text[end:]])


def _blocks(text: bytes) -> list[range]:
    """Finds `<private>` blocks and PEM keys. One that is left open runs to the end."""
    found, start, depth = [], 0, 0
    for delimiter in _BLOCK.finditer(text):
        if not (delimiter[1] or delimiter[2]):
            start, depth = start if depth else delimiter.start(), depth + 1
        elif depth and not (depth := depth - 1):
            found.append(range(start, delimiter.end()))
    if depth:
        found.append(range(start, len(text)))
    return found if len(found) < 100 else [range(found[0].start, found[-1].stop)]


def _boundaries(text: bytes, start: int, end: int, blocks: list[range]) -> list[re.Match[bytes]]:
    """Finds where a cut is safe: at line breaks, or else at the ends of sentences, outside all blocks."""
    found = list(_BREAK.finditer(text, start, end)) or list(_SENTENCE_END.finditer(text, start, end))
    return [at for at in found if not any(at.start() in block for block in blocks)]


def _secret_lines(text: bytes, start: int, end: int, blocks: list[range]) -> list[bytes]:
    """Finds the lines in the middle that may set a secret, so that it is masked where the chat repeats it."""
    lines: dict[bytes, None] = {}
    room, lowered = _END, text.lower()
    while room > 0 and (named := _NAMES_SECRET.search(lowered, start, end)):
        before = _boundaries(text, max(named.start() - _LONGEST_LINE, 0), named.start(), blocks)
        after = _BREAK.search(text, named.end(), min(named.end() + _LONGEST_LINE, end))
        start, room = after.end() if after else named.end() + _LONGEST_LINE, room - 100
        if before and after and not any(b.start < after.end() and before[-1].end() < b.stop for b in blocks):
            line = text[before[-1].end() : after.start()]
            lines[line], room = None, room - len(line)
    return list(lines)
