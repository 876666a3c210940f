"""The hand-off as Markdown. It is read by its visible words alone, since people edit it and copy it from web pages."""

import re
from dataclasses import dataclass, field

from gitmem.patterns import pattern

# The headings, by the names that `--json` has for them.
SECTIONS = {
    "goal": "Goal",
    "decisions": "Decisions",
    "dead_ends": "Tried and failed",
    "notes": "Worth knowing",
    "verified": "Verified",
    "next": "Next",
}
_IF_EMPTY = {
    "goal": "Not stated.",
    "verified": "No test, build or check is on record as passing after the last edit.",
    "next": "No step is on record.",
}
_FOOTER = "Written by `gitmem handoff`. To take the work over, save this text and run `gitmem import FILE`."
_NAMES = {heading.lower(): name for name, heading in SECTIONS.items()} | {
    "next steps": "next",
    "dead ends": "dead_ends",
}

_SPAN = r"(?<!`)`[^`]+`(?!`)"
# A mention would notify someone, and "fixes #12" in a pull request would close that issue.
_MARKUP = pattern(
    rf"({_SPAN})|((?:(?<![A-Za-z0-9])@\w[\w/-]*|#\d+\b)(?:@\w[\w/-]*)*)"
    r"|[\\`*\[\]<>&~|$]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]"
)
_ESCAPE = pattern(rf"\\([!-/:-@\[-`{{-~])|({_SPAN})")
_COMMENT = pattern(r"(?s)(\\.|`[^`\n]+`)|<!--.*?(?:-->|\Z)")
_TITLE = pattern(r"(?i)(?:#{1,6} |h\d\. )?[*_]*hand-?off[*_]*(?:$|:[*_]* ?`?([^\s`*]*))")
_ORIGIN = pattern(
    r"(?i)[*_]*repository:? `?([^\s`,]+)`?, commit `?(\w*)`?"
    r"(?:, (\d{4}-\d\d-\d\d) (\d\d:\d\d:\d\d) UTC)?"
)
_END = pattern(r"(?i)[*_]*written by `?gitmem handoff")
_HEADING = pattern(r"(#{1,6}) |</?details|(?:[-*_] ?){3,}$")
_LAYOUT = pattern(r"(?:```|~~~)\w*$|[-=]+$")
_ITEM = pattern(r"(?:[-*+•]|\d{1,2}[.)])(?: |$)(?:\[([ xX])\] )?")


@dataclass
class Handoff:
    """A code branch's state. Each section is a list of plain statements."""

    repository: str = ""  # its remote, as `host/path`, or else its first commit
    branch: str = ""  # empty when HEAD is detached
    commit: str = ""
    written: str = ""  # as 2027-01-31T09:30:00, in UTC
    sections: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in SECTIONS})


def render(handoff: Handoff) -> str:
    parts = [
        f"## Hand-off: {_code(handoff.branch)}" if handoff.branch else "## Hand-off",
        f"Repository {_code(handoff.repository or 'unknown')}, commit {_code(handoff.commit or 'none')}, "
        f"{handoff.written.replace('T', ' ')} UTC.",
    ]
    for name, heading in SECTIONS.items():
        marker = "" if name == "goal" else "- "
        body = "\n".join(marker + _escaped(text) for text in handoff.sections[name]) or _IF_EMPTY.get(name)
        parts += [f"### {heading}", body] if body else []
    return "\n\n".join([*parts, f"_{_FOOTER}_"])


def parse(text: str) -> Handoff | None:
    """Return the latest hand-off in a text, such as a pull request's description, or None if it has none."""
    visible = _COMMENT.sub(lambda found: found[1] or "", text)
    lines = [" ".join(line.lstrip("> \t").split()) for line in visible.splitlines()]
    starts = [
        at for at, line in enumerate(lines) if _TITLE.match(line) and lines[at - 2 : at] != ["### Goal", ""]
    ]
    found = [_read(lines[start:end]) for start, end in zip(starts, [*starts[1:], len(lines)], strict=False)]
    return max(filter(None, reversed(found)), key=lambda handoff: handoff.written, default=None)


def _read(lines: list[str]) -> Handoff | None:
    """Read from a title on. Notes that are only headed "Hand-off" lack its origin, footer and headings."""
    title = _TITLE.match(lines[0])
    origin = next(filter(None, map(_ORIGIN.match, lines)), None)
    end = next((at for at, line in enumerate(lines) if _END.match(line)), None)
    if not title or not (origin or end or {"### Goal", "### Verified", "### Next"} <= set(lines)):
        return None
    handoff = Handoff(branch=title[1] or "")
    if origin:
        handoff.repository, handoff.commit = origin[1].lower(), origin[2].lower()
        handoff.written = f"{origin[3]}T{origin[4]}" if origin[3] else ""
    bodies: dict[str, list[str]] = {}
    body: list[str] = []
    for line in lines[1:end]:
        if name := _NAMES.get(re.sub(r"^h\d\.", "", line).strip("#*_: ").lower()):
            body = bodies.setdefault(name, [])
        elif _HEADING.match(line) and (body or not _LAYOUT.match(line)):  # not a heading's underline
            if bodies and end is None:
                break  # the rest is the description's own
            body = []
        elif not _LAYOUT.match(line):
            body.append(line)
    for name, body in bodies.items():
        handoff.sections[name] = [text for text in _items(body, name) if text != _IF_EMPTY.get(name)]
    return handoff


def _items(lines: list[str], section: str) -> list[str]:
    """Return a section's statements, but for those that were ticked or struck out.

    A list that was copied from a page has lost its markers, and then each line is an item.
    """
    is_wrapped = section == "goal" or any(map(_ITEM.match, lines))
    items: list[list[str]] = []
    for before, line in zip(["", *lines], lines, strict=False):
        if marker := _ITEM.match(line):
            items.append(["~~" if marker[1] in ("x", "X") else "", line[marker.end() :]])
        elif line and before and is_wrapped:
            items[-1].append(line)
        elif line:
            items.append([line])
    texts = (" ".join(item).strip() for item in items)
    return [_ESCAPE.sub(lambda m: m[1] or m[2], text) for text in texts if text and not text.startswith("~~")]


def _code(name: str) -> str:
    return f"`{name.replace('`', '')}`"


def _escaped(text: str) -> str:
    """Escape a line, so that GitHub shows it as it is. Only its code spans keep their meaning."""

    def escape(found: re.Match[str]) -> str:
        if not (found[1] or found[2]):
            return f"\\{found[0]}"
        # Two spans that touch would be read as one run of backticks.
        gap = " " if found.start() in ends or text[found.start() - 1 : found.start()] == "`" else ""
        ends.add(found.end())
        return gap + (found[1] or f"`{found[2]}`") + (" " if text.startswith("`", found.end()) else "")

    ends: set[int] = set()
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", _MARKUP.sub(escape, text))
