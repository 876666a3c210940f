"""Computes the geometry of a column chart. Widths are percentages, so that it stretches and its text does not."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import count

TOP, BASE = 10, 170
MOST_COLUMNS, FEWEST_COLUMNS, MOST_LABELS = 36, 6, 6


@dataclass(frozen=True)
class Segment:
    """One part of a stacked column."""

    name: str
    value: int
    y: float
    height: float


@dataclass(frozen=True)
class Column:
    """The column of one month or day."""

    label: str
    is_labelled: bool
    middle: float
    parts: list[Segment]


@dataclass(frozen=True)
class Chart:
    """A chart's columns, and the ticks of its axis."""

    columns: list[Column]
    width: float  # of a column
    ticks: list[tuple[int, float]]  # value and height


def columns(values: Mapping[str, Mapping[str, int] | int]) -> Chart:
    """Lay out months (2026-12) or days (2026-12-01), each with a number or its parts. Gaps in time stay gaps."""
    stacks = {key: {"": value} if isinstance(value, int) else value for key, value in values.items()}
    periods = _periods(min(stacks), max(stacks))
    most = max(sum(stacks.get(key, {}).values()) for key, _ in periods)
    step = next(step for power in count() for digit in (1, 2, 5) if (step := digit * 10**power) * 4 >= most)
    top = max(-(-most // step), 1) * step
    scale, slot, every = (BASE - TOP) / top, 100 / len(periods), -(-len(periods) // MOST_LABELS)
    drawn = []
    for at, (key, label) in enumerate(periods):
        parts, y = [], float(BASE)
        for name, value in stacks.get(key, {}).items():
            y -= value * scale
            parts += [Segment(name, value, round(y, 1), round(value * scale, 1))] if value else []
        is_labelled = (len(periods) - 1 - at) % every == every // 2
        drawn.append(Column(label, is_labelled, round((at + 0.5) * slot, 2), parts))
    ticks = [(value, round(BASE - value * scale, 1)) for value in range(0, top + 1, step)]
    return Chart(drawn, round(slot * 0.6, 2), ticks)


def _periods(first: str, last: str) -> list[tuple[str, str]]:
    """List the key and the label of each month or day to draw, ending with `last`."""
    is_month = len(last) == len("2026-12")
    day, periods = date.fromisoformat(f"{last}-01"[:10]), []
    for at in range(MOST_COLUMNS):
        key = day.isoformat()[: len(last)]
        if key < first and at >= FEWEST_COLUMNS:
            break
        periods.append((key, f"{day:%b ’%y}" if is_month else f"{day.day} {day:%b}"))
        day = (day.replace(day=1) if is_month else day) - timedelta(days=1)
    return periods[::-1]
