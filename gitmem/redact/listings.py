"""Takes what private files hold out of output that covers many files: diffs, searches, `head a b`."""

import re
from collections.abc import Callable, Iterator

from gitmem.patterns import pattern
from gitmem.redact.text import PRIVATE

IsPrivate = Callable[[str], bool]

_COLOUR = pattern(r"\x1b\[[0-9;]*[mK]")
_DIFF = pattern(r'diff (?:--git "?\w/(.+?)"? "?\w/(.+?)"?|--git (\S+) (\S+)|--cc (.+)|-\S+ .*?(\S+) (\S+))')
_DIFF_SIDE = pattern(r'(?:---|\+\+\+) "?(?:[ab]/)?([^\t"]+)"?(?:\t.*)?')
_DIFF_BODY = pattern(r"[-+ @\\]|$|index |(?:new|old|deleted) (?:file )?mode|similarity|rename |copy ")
_BANNER = pattern(r"==> (.+) <==")
_NUMBERED = pattern(r"\s*[0-9]+[:-]|--$")
_SEPARATOR = pattern(r"[:\0-]")
_LONGEST_PATH = 400


def without_private_lines(output: str, is_private: IsPrivate) -> str:
    """Each run of dropped lines leaves one mark."""
    lines = output.split("\n")
    plain = [_COLOUR.sub("", line).rstrip("\r")[:_LONGEST_PATH] for line in lines]
    verdicts = zip(*(rule(plain, is_private) for rule in (_in_diff, _under_banner, _in_search)), strict=True)
    kept: list[str] = []
    for line, hidden in zip(lines, verdicts, strict=True):
        if not any(hidden) or (not line and kept[-1:] != [PRIVATE]):
            kept.append(line)
        elif kept[-1:] != [PRIVATE]:
            kept.append(PRIVATE)
    return "\n".join(kept)


def _in_diff(lines: list[str], is_private: IsPrivate) -> Iterator[bool]:
    hidden = announced = False
    for line, following in zip(lines, [*lines[1:], ""], strict=True):
        if header := _DIFF.fullmatch(line):
            hidden = announced = any(map(is_private, filter(None, header.groups())))
        elif line.startswith("--- ") and following.startswith("+++ "):
            sides = filter(None, map(_DIFF_SIDE.fullmatch, (line, following)))
            hidden = announced or any(is_private(side[1]) for side in sides)
        elif not announced and not _DIFF_BODY.match(line):
            hidden = False
        elif line.startswith("commit "):
            hidden = announced = False
        yield hidden


def _under_banner(lines: list[str], is_private: IsPrivate) -> Iterator[bool]:
    hidden = False
    for line in lines:
        if banner := _BANNER.fullmatch(line):
            hidden = is_private(banner[1])
        yield hidden


def _in_search(lines: list[str], is_private: IsPrivate) -> Iterator[bool]:
    """`path:12:text`, `path-12-text`, `rev:path:text`, or numbered lines under a path."""
    heading = ""
    for line in lines:
        if _NUMBERED.match(line) and heading:
            yield is_private(heading)
        else:
            heading = line.strip()
            yield any(map(is_private, _leading_paths(line)))


def _leading_paths(line: str) -> Iterator[str]:
    line = line.lstrip("> ")
    revision = line.find(":") + 1
    for separator, _ in zip(_SEPARATOR.finditer(line), range(8), strict=False):
        path = line[: separator.start()]
        if separator[0] == "-" and not re.search(r"[./]", path):
            continue  # more likely a hyphen
        for candidate in {path, path[revision:]}:
            if candidate and not re.search(r"[=\"(]|^\s| .* .* ", candidate):
                yield candidate
