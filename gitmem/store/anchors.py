"""What turns and memories store about code. Nothing here reads a checkout."""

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


class Anchor(NamedTuple):
    """A file, or a symbol in it. A mark is a short hash of three neighbouring tokens."""

    path: str
    symbol: str = ""
    state: str = ""  # `new` if the turn made it; `unseen` if the checkout did not have it afterwards
    marks: str = ""  # a sample of its content, to know it under another name
    names: str = ""  # a file's most telling symbols, to find it again
    added: str = ""  # marks that the turn's change brought
    removed: str = ""  # and those that it took away


def anchors_in(record: Turn | Source) -> list[Anchor]:
    """What was mangled by hand is passed over."""
    return [
        Anchor(*(one_line(printable(str(item.get(name) or ""))) for name in Anchor._fields))
        for item in record.code
        if isinstance(item, dict) and item.get("path")
    ]


def store_anchors(record: Turn | Source, anchors: Iterable[Anchor]) -> None:
    """An anchor takes the place of the one for the same symbol. Fields of a later release stay."""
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
    """Drop those that name a secret which was found only later. True if there were any."""
    before = record.code
    record.code = [item for item in before if masked(str(item)) == str(item)]
    return record.code != before


def symbols_of(turn: Turn) -> dict[str, list[str]]:
    """Every file that the turn edited, with the symbols that changed in it, as `Class.method`."""
    return _by_path([step.text for step in turn.steps if step.kind == "edit"], anchors_in(turn))


def tests_of(turn: Turn) -> Literal["passed", "failed", ""]:
    """By each test command's last run. A run that an edit followed says nothing of the result."""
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
    """Every file that its standing sources cite, with the symbols that it is anchored to there."""
    sources = memory.standing_sources
    paths = [path for source in sources for path in source.paths]
    return _by_path(paths, [anchor for source in sources for anchor in anchors_in(source)])


def _by_path(paths: list[str], anchors: list[Anchor]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {path: [] for path in paths}
    for anchor in anchors:
        symbols = found.setdefault(anchor.path, [])
        if anchor.symbol and anchor.symbol not in symbols:
            symbols.append(anchor.symbol)
    return found


def _is_for(item: Any, anchor: Anchor) -> bool:
    return isinstance(item, dict) and (item.get("path"), item.get("symbol", "")) == anchor[:2]
