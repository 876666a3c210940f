"""The check that agents write closing lines."""

from collections.abc import Iterator

from gitmem.capture import line_counts
from gitmem.capture.line_counts import LineCount
from gitmem.doctor.findings import Installation, Result, ok
from gitmem.text import count


def described(tally: LineCount) -> str:
    """Say how often one model in one editor writes closing lines."""
    who = f"{tally.title} ({tally.model})" if tally.model else tally.title
    if tally.with_lines:
        return f"{who} wrote closing lines in {tally.with_lines:,} of {count(tally.turns, 'turn')}"
    ever = "has never written a" if tally.never_writes else "has not yet written a"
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
        if not tally.never_writes:
            yield ok(f"{described(tally)}.")
        else:
            yield Result(
                "warning",
                f"{described(tally)}, so only what you say plainly is remembered.",
                "Ask it in a new chat what gitmem's rules say about saving memory. If it knows, try another model.",
            )
