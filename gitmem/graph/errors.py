"""The line that names an error, in a form that is the same each time it occurs."""

import re

from gitmem.graph.facts import Entity, label
from gitmem.model import digest

LONGEST_ERROR = 160
_TYPED = re.compile(
    r"\b[A-Z]\w{0,60}(?:Error|Exception)(?: \[\w+\])?: \S.*"
    r"|\b(?:error(?: TS\d+|\[\w+\])|fatal|FATAL|panic|ERR_[A-Z_]+): ? \S.*"
    r"|^(?:Error|error|ERROR): +\S.*"
)
_COMPLAINT = re.compile(
    r"error|exception|fatal|panic|not found|denied|cannot|can't|could not|unable|refused|no such|timed out"
    r"|undefined|invalid|fail|\bERR[!_]",
    re.IGNORECASE,
)
# These say that something failed, but not what.
_SAYS_NOTHING = re.compile(
    r"\b\d+ (?:tests? )?(?:failed|failing|errors?|problems?)\b|exit(?:ed with)? (?:code|status)|ELIFECYCLE"
    r"|complete log|^Traceback|\*\*\* \[|(?:build|command|compilation|tests?) fail(?:ed|ure)\W*$",
    re.IGNORECASE,
)
_VARYING = re.compile(r"0x[0-9a-f]+|\b[0-9a-f]{7,}\b|(?<![a-z\d])\d+|(?:[a-z]:)?(?:[/\\][\w.@-]+)+[/\\]")


def pasted_in(prompt: str) -> Entity | None:
    """Prose speaks of errors too, so only a line in the form that a program prints counts."""
    return _typed(_lines(prompt)) if ": " in prompt else None


def printed_in(output: str) -> Entity | None:
    """By a command that failed."""
    lines = _lines(output)
    complaints = (line for line in lines if _COMPLAINT.search(line) and not _SAYS_NOTHING.search(line))
    return _typed(lines) or next(filter(None, map(error, complaints)), None)


def error(text: str) -> Entity | None:
    name = label(text.strip(" `\"'"), LONGEST_ERROR) if text.startswith("`") else label(text, LONGEST_ERROR)
    key = _VARYING.sub("#", name.lower())
    is_telling = len(re.findall(r"[^\W\d]{2,}", key)) >= 2 or not key.isascii()
    return Entity(f"error:{digest(key)}", "error", name) if is_telling else None


def _lines(text: str) -> list[str]:
    return [line[:400].strip().removeprefix("E ").strip() for line in text.split("\n")]


def _typed(lines: list[str]) -> Entity | None:
    for line in lines:
        match = _TYPED.search(line)
        if match and not _SAYS_NOTHING.search(match[0]):
            opening = line[: match.start()][-1:]
            quoted = match[0].partition(opening)[0] if opening in ("`", '"') else match[0]
            if found := error(quoted):
                return found
    return None
