"""Anchors as they are stored: the files and symbols that a turn changed or a memory is about.

Nothing here reads a checkout. `gitmem.code` makes anchors, and judges them against one.
"""

import re
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

from gitmem.model import Memory, Source, Turn
from gitmem.text import one_line, printable

_TEST_COMMAND = (
    r"(?:^|[;&|(] *)(?:\w+=\S* +|(?:timeout \S+|time|env|npx|bunx|(?:uv|poetry|pdm|pipenv|hatch) run"
    r"|(?:bundle|pnpm) exec|\S*python[\d.]* -m) +)*(?:\S*/)?"
    r"(?:pytest|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|node --test|(?:npm|pnpm|yarn|bun|deno|go"
    r"|cargo|make|just|mvnw?|gradlew?|dotnet|swift|mix|rake|rails|bazel|playwright|\S*python[\d.]* manage\.py)"
    r"(?: +[^\s;&|]+){0,4}? +(?:test|nextest|vitest|jest))s?(?![\w./-])"
)
_ABOUT_REMOVING = (
    r"(?i)\b(?:remov(?:e|ed|ing|al)|delet(?:e|ed|ing|ion)|drop(?:ped|ping)?|retir(?:e|ed|ing)|deprecat\w+"
    r"|replac(?:e|ed|ing)|renam(?:e|ed|ing)|(?:migrat|switch|mov)\w* (?:away|from|off)|inlin(?:e|ed|ing)|obsolete"
    r"|no longer|get rid|got rid|rip\w* out|phas\w+ out|go(?:es|ing)? away|gone|dead code|unused|legacy code"
    r"|bring\w* .{0,60}back|re-?(?:introduce|add|create)|entfern\w+|\w*lösch\w+|supprim\w+|elimin\w+|borra\w+"
    r"|remov[ie]\w*[dr]\w*|удал\w+)\b|删除|移除|削除|廃止|삭제|제거"
)


class Anchor(NamedTuple):
    """A file, or a symbol in it. Its *marks* are short hashes, each of three neighbouring tokens of the code."""

    path: str
    symbol: str = ""
    # `new` if the turn made it; `unseen` if the checkout did not have it afterwards; `about` if the memory is
    # given at this file, but holds without it.
    state: str = ""
    marks: str = ""  # a sample of its content, to know it under another name
    names: str = ""  # a file's most distinctive symbols, to find it again
    added: str = ""  # marks that the turn's change brought
    removed: str = ""  # and those that it took away


def anchors_in(record: Turn | Source) -> list[Anchor]:
    """Return the anchors of a turn or a source, skipping any that were mangled by hand."""
    return [
        Anchor(*(one_line(printable(str(item.get(name) or ""))) for name in Anchor._fields))
        for item in record.code
        if isinstance(item, dict) and item.get("path")
    ]


def store_anchors(record: Turn | Source, anchors: Iterable[Anchor]) -> None:
    """Add anchors to a record, each replacing any for the same symbol. Unknown fields are kept."""
    items: list[Any] = list(record.code)
    for anchor in anchors:
        fields = {name: value for name, value in anchor._asdict().items() if value}
        at = next((at for at, item in enumerate(items) if _is_for(item, anchor)), None)
        if at is None:
            items.append(fields)
        else:
            items[at] = fields | {
                name: value for name, value in items[at].items() if name not in anchor._fields
            }
    record.code = items


def mask_anchors(record: Turn | Source, masked: Callable[[str], str]) -> bool:
    """Drop the anchors that name a secret which was found only later. Return whether there were any."""
    before = record.code
    record.code = [item for item in before if masked(str(item)) == str(item)]
    return record.code != before


def symbols_of(turn: Turn) -> dict[str, list[str]]:
    """Return every file that a turn edited, with the symbols that changed in it, as `Class.method`."""
    return _by_path([step.text for step in turn.steps if step.kind == "edit"], anchors_in(turn))


def tests_of(turn: Turn) -> Literal["passed", "failed", ""]:
    """Return how a turn's tests ended, by each command's last run. A run before a later edit does not count."""
    outcomes: dict[str, str] = {}
    for step in turn.steps:
        if step.kind == "edit" and not step.text.lower().endswith((".md", ".rst")):
            outcomes.clear()
        elif step.kind == "run" and step.outcome in ("ok", "failed") and runs_tests(step.text):
            hidden_by_pipe = re.search(r"\b[1-9]\d* (?:failed|failing)\b|^FAIL", step.detail, re.MULTILINE)
            outcomes[step.text] = "failed" if hidden_by_pipe else step.outcome
    if not outcomes:
        return ""
    return "failed" if "failed" in outcomes.values() else "passed"


def runs_tests(command: str) -> bool:
    return re.search(_TEST_COMMAND, one_line(command[:500].replace("\n", ";"))) is not None


def anchors_of(memory: Memory) -> dict[str, list[str]]:
    """Return every file that a memory's standing sources cite, with the symbols that it is anchored to there."""
    sources = memory.standing_sources
    paths = [path for source in sources for path in source.paths]
    return _by_path(paths, [anchor for source in sources for anchor in anchors_in(source)])


def files_of(memory: Memory) -> tuple[list[str], list[str]]:
    """Return the paths that a memory was saved for, and those that it is only presumed to be about."""
    stated: list[str] = []
    presumed: list[str] = []
    for source in memory.standing_sources:
        # A distiller gives a source all that its turn edited. That is a lesson's fix, and says little of the rest.
        stated += source.paths if not source.chat or source.found_by in ("line", "tool") else []
        edited = source.paths if memory.kind == "lesson" else []
        presumed += [anchor.path for anchor in anchors_in(source)] or edited
    return list(dict.fromkeys(stated)), list(dict.fromkeys(presumed))


def depends_on(memory: Memory) -> list[tuple[str, Anchor]]:
    """Return the anchors without which a memory does not apply, each with the code branch it was made on.

    In doubt there are none, and the memory applies in every checkout: hiding a true memory is the worse error.
    """
    by_source = [
        (source.branch, [anchor for anchor in anchors_in(source) if anchor.state != "about"])
        for source in memory.standing_sources
    ]
    if memory.undone or not by_source or not all(anchors for _, anchors in by_source):
        return []
    if memory.kind in ("preference", "next") or memory.pinned or outlasts_its_code(memory):
        return []
    return list(dict.fromkeys((branch, anchor) for branch, anchors in by_source for anchor in anchors))


def outlasts_its_code(memory: Memory) -> bool:
    """A dead end, or "we removed X", is most useful exactly where that code is gone."""
    return memory.evidence == "failed" or re.search(_ABOUT_REMOVING, memory.text) is not None


def _by_path(paths: list[str], anchors: list[Anchor]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {path: [] for path in paths}
    for anchor in anchors:
        symbols = found.setdefault(anchor.path, [])
        if anchor.symbol and anchor.symbol not in symbols:
            symbols.append(anchor.symbol)
    return found


def _is_for(item: Any, anchor: Anchor) -> bool:
    return isinstance(item, dict) and (item.get("path"), item.get("symbol", "")) == anchor[:2]
