"""Finds the days that a query names, in English or in digits: "on 8 May", "last week", "2026-12-01"."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from gitmem.dates import MONTHS, NUMBER_WORDS, WEEKDAYS

_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_COUNTS = {"a": 1, "a couple of": 2, "a few": 3, "few": 3}
_COUNTS |= {word: at + 1 for at, word in enumerate(NUMBER_WORDS)}
_UNIT_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_PARTS_OF_MONTH = {
    "first week": (1, 7),
    "second week": (8, 14),
    "third week": (15, 21),
    "last week": (23, 31),
    **dict.fromkeys(("early", "beginning", "start"), (1, 10)),
    **dict.fromkeys(("mid", "middle"), (10, 20)),
    **dict.fromkeys(("late", "end"), (21, 31)),
}
_YEARS_BACK = 12  # for a date with no year

_MONTH = (
    "(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_AND_YEAR = rf"(?:(?:, ?| of | ){_YEAR})"
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_UNIT = f"(?P<unit>{'|'.join(_UNIT_DAYS)})"
_LEAD = r"(?<![\w/.-])(?:(?P<lead>since|between|before|until|after) (?:the )?)?"


class Period(NamedTuple):
    """A range of days, both ends included."""

    first: date
    last: date
    slack: float  # in days; things are often told a while after they happened


class Named(NamedTuple):
    """The periods in a query, and the query without them."""

    periods: list[Period]
    phrases: list[str]  # the words that named them
    rest: str


Fields = dict[str, str]


def named_in(text: str, today: date) -> Named:
    """Each form in `_FORMS` is tried in turn, and what it matches is blanked so that no later form reads it."""
    found: list[tuple[int, str, str, list[Period]]] = []
    for pattern, read in _FORMS:
        for match in re.finditer(rf"(?i){_LEAD}(?:{pattern})(?![\w/]|[.-]\w)", text):
            fields = {name: value.lower() for name, value in match.groupdict().items() if value}
            with suppress(ValueError, KeyError, OverflowError):  # it only looked like a date
                if periods := read(fields, today):
                    found.append((match.start(), fields.get("lead", ""), match[0], periods))
                    text = text[: match.start()] + " " * len(match[0]) + text[match.end() :]
    found.sort()
    periods = [_widened(period, lead, today) for _, lead, _, named in found for period in named]
    if len(found) == 2 and found[0][1] == "between":
        ends = found[1][3]
        periods += [
            start._replace(last=end.last)
            for start in found[0][3]
            for end in ends
            if 0 < (end.last - start.first).days < 366
        ]
    return Named(periods, [phrase for _, _, phrase, _ in found], " ".join(text.split()))


def _widened(period: Period, lead: str, today: date) -> Period:
    """Applies the word before a date, such as "since" or "before"."""
    if lead == "since" and (today - period.first).days < 366:
        return period._replace(last=today)
    if lead in ("before", "until"):
        return period._replace(first=period.first - timedelta(7))
    return period._replace(last=period.last + timedelta(7)) if lead in ("after", "since") else period


def _months(year: int, month: int, count: int, slack: float = 7) -> Period:
    """The period of `count` whole months. `month` may lie outside 1 to 12."""
    first, after = (date(year + at // 12, at % 12 + 1, 1) for at in (month - 1, month - 1 + count))
    return Period(first, after - timedelta(1), slack)


def _calendar(fields: Fields, today: date) -> list[Period]:
    """A day, month, season or year. With no year, there is a period for each recent one."""
    years = [int(fields["year"])] if "year" in fields else range(today.year - _YEARS_BACK, today.year + 1)
    if "season" in fields:
        return [_months(year, _SEASONS[fields["season"]], 3) for year in years]
    if "month" not in fields:
        return [_months(year, 1, 12) for year in years]
    month = int(fields["month"]) if fields["month"].isdigit() else MONTHS.index(fields["month"][:3]) + 1
    day = int(fields.get("day", 0))
    first, last = (day, day) if day else _PARTS_OF_MONTH.get(fields.get("part", ""), (1, 31))
    wholes = [_months(year, month, 1) for year in years if 1 <= month <= 12]
    return [
        Period(whole.first.replace(day=first), whole.last.replace(day=min(last, whole.last.day)), whole.slack)
        for whole in wholes
        if first <= whole.last.day
    ]


def _days_back(today: date, most: int, least: int) -> list[Period]:
    return [Period(today - timedelta(most), today - timedelta(least), 0.5 + (most - least) / 10)]


def _counted(fields: Fields) -> int:
    count = fields.get("count", "1")
    return (_COUNTS.get(count) or int(count)) * _UNIT_DAYS[fields["unit"]]


def _ago(fields: Fields, today: date) -> list[Period]:
    vagueness = _UNIT_DAYS[fields["unit"]] * (3 if "few" in fields["count"] else 1) // 2
    return _days_back(today, _counted(fields) + vagueness, _counted(fields) - vagueness)


def _this_or_last(fields: Fields, today: date) -> list[Period]:
    back = int(fields["which"] == "last")
    if fields["unit"] == "week":
        monday = today.weekday() + 7 * back
        return _days_back(today, monday, monday - 6)
    if fields["unit"] == "month":
        return [_months(today.year, today.month - back, 1, slack=3)]
    return [_months(today.year - back, 1, 12)]


def _weekday(fields: Fields, today: date) -> list[Period]:
    back = (today.weekday() - WEEKDAYS.index(fields["weekday"]) - 1) % 7 + 1
    return _days_back(today, back, back)


_FORMS: list[tuple[str, Callable[[Fields, date], list[Period]]]] = [
    (rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)", _calendar),
    (rf"{_YEAR}-(?P<month>\d\d)", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH}{_AND_YEAR}?", _calendar),
    (rf"{_MONTH}\.? {_DAY}{_AND_YEAR}?", _calendar),
    (rf"(?P<part>{'|'.join(_PARTS_OF_MONTH)})(?: of |[ -]){_MONTH}{_AND_YEAR}?", _calendar),
    (rf"{_MONTH}{_AND_YEAR}", _calendar),
    (rf"(?(lead)|(?:in|of|during|last|this|from) ){_MONTH}", _calendar),
    (rf"(?P<season>{'|'.join(_SEASONS)}){_AND_YEAR}", _calendar),
    (rf"(?(lead)|(?:in|of|during|from) ){_YEAR}", _calendar),
    ("day before yesterday", lambda _, today: _days_back(today, 2, 2)),
    ("yesterday|last night", lambda _, today: _days_back(today, 1, 1)),
    ("today|tonight|this (?:morning|afternoon|evening)", lambda _, today: _days_back(today, 0, 0)),
    (rf"{_COUNT} {_UNIT}s? ago", _ago),
    (
        rf"(?:past|last(?! (?:day|week|month|year))) (?:{_COUNT} )?{_UNIT}s?",
        lambda it, today: _days_back(today, _counted(it), 0),
    ),
    ("(?P<which>this|last) (?P<unit>week|month|year)", _this_or_last),
    (rf"(?(lead)|(?:on|last) )(?P<weekday>{'|'.join(WEEKDAYS)})", _weekday),
]
