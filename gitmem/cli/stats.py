"""The command `stats`."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import Annotated

import typer

from gitmem.app.stats import RecalledMemory, gather
from gitmem.cli.common import JsonOption, ProjectOption, open_app, refuse_together
from gitmem.cli.output import page, paint, print_json
from gitmem.cli.status import health_lines
from gitmem.doctor.status import status
from gitmem.text import count, shorten

BAR_WIDTH = 30
MOST_ROWS = 12


def stats(
    everywhere: Annotated[bool, typer.Option("--all-projects", help="Count every project's memory.")] = False,
    project: ProjectOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show how memory grew, and how much of it agents were given.

    Example: gitmem stats --all-projects
    """
    refuse_together({"--project": project, "--all-projects": everywhere})
    app = open_app()
    meant = None if everywhere else app.find_project(project)
    found, health = gather(app, meant), status(app, meant)
    if as_json:
        return print_json(asdict(found) | {"health": asdict(health)})
    months = [(month, sum(kinds.values()), _kinds(kinds)) for month, kinds in found.by_month.items()]
    given = f"Tokens given on this machine: {found.tokens_injected:,}, to {count(found.chats_given, 'chat')}"
    sections = {
        f"Memories: {_kinds(found.memories) or 'none yet'}": _bars(months[-MOST_ROWS:]),
        "Chats per project": _bars((name, chats, "") for name, chats in found.chats_per_project[:MOST_ROWS]),
        given: _bars([(day, tokens, "") for day, tokens in found.tokens_by_day.items()][-MOST_ROWS:]),
        "Tokens by moment": _bars((moment, tokens, "") for moment, tokens in found.tokens_by_moment.items()),
        "Most used outside the rules": [f"{_line(item)} {_moments(item)}" for item in found.most_used],
        "Most recalled": [f"{item.chats:>4} × {_line(item)}" for item in found.most_recalled],
        f"Never recalled: {found.never_recalled_count:,}": [_line(item) for item in found.never_recalled],
        "Health": health_lines(app, health),
    }
    lines = []
    for at, (title, rows) in enumerate(sections.items()):
        lines += [paint(title, "bold"), *(f"  {row}" for row in rows), ""] if rows or not at else []
    return page(lines[:-1])


def _kinds(counts: dict[str, int]) -> str:
    return ", ".join(count(number, kind) for kind, number in counts.items() if number)


def _moments(item: RecalledMemory) -> str:
    return paint(", ".join(f"{chats} × {moment}" for moment, chats in item.moments.items()), "dim")


def _line(item: RecalledMemory) -> str:
    return f"{paint(item.id[:8], 'yellow')} {shorten(item.text, 80)}"


def _bars(rows: Iterable[tuple[str, int, str]]) -> list[str]:
    """Render rows of label, value and remark as a bar chart."""
    rows = [(shorten(label, 24), value, remark) for label, value, remark in rows]
    width, most = max((len(row[0]) for row in rows), default=0), max((row[1] for row in rows), default=0) or 1
    lines = []
    for label, value, remark in rows:
        bar = paint("█" * math.ceil(value * BAR_WIDTH / most), "cyan")
        lines.append(f"{label:<{width}} {bar} {value:,}{remark and '  ' + paint(remark, 'dim')}")
    return lines
