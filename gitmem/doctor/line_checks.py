"""The check that agents write closing lines."""

from collections.abc import Iterator

from gitmem.capture import line_counts
from gitmem.capture.line_counts import LineCount
from gitmem.doctor.findings import Installation, Result, ok
from gitmem.editors import registry
from gitmem.text import count

ENOUGH_TURNS = 20  # most turns need no line, so fewer than this say nothing


def described(tally: LineCount) -> str:
    """Say how often one model in one editor writes closing lines."""
    editor = registry.EDITORS[tally.editor].title if tally.editor in registry.EDITORS else tally.editor
    who = f"{editor} ({tally.model})" if tally.model else editor
    if tally.with_lines:
        return f"{who} wrote closing lines in {tally.with_lines:,} of {count(tally.turns, 'turn')}"
    ever = "has never written a" if tally.turns >= ENOUGH_TURNS else "has not yet written a"
    return f"{who} {ever} closing line in {count(tally.turns, 'turn')}"


def closing_lines(here: Installation) -> Iterator[Result]:
    """A model that writes none is a warning and no problem, since nothing is broken that gitmem could mend."""
    if not here.app.config.agent_notes:
        yield Result("skipped", "The agent is not asked for closing lines, since agent_notes is off.")
        return
    counts = line_counts.counts(here.home)
    if not counts:
        yield ok("No turn has ended yet that could have had a closing line.")
    for tally in counts:
        if tally.with_lines or tally.turns < ENOUGH_TURNS:
            yield ok(f"{described(tally)}.")
        else:
            yield Result(
                "warning",
                f"{described(tally)}, so only what you say plainly is remembered.",
                "Ask it in a new chat what gitmem's rules say about saving memory. If it knows, try another model.",
            )
