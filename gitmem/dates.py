"""Reads the dates that people give to options such as `--since`, and shows stored times in local time."""

import re
from datetime import date, datetime, timedelta

from gitmem.errors import GitmemError
from gitmem.model import stamp
from gitmem.patterns import pattern

NUMBER_WORDS = (
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
)
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")

_LONGEST = 60
_COUNTS = {"this": 0, "a": 1, "an": 1, "last": 1} | {word: at + 1 for at, word in enumerate(NUMBER_WORDS)}
_DAYS_AGO = {"tomorrow": -1, "today": 0, "yesterday": 1, "day before yesterday": 2}
_UNITS = {
    "seconds": "seconds?|secs?|s",
    "minutes": "minutes?|mins?|m",
    "hours": "hours?|hrs?|h",
    "days": "days?|d",
    "weeks": "weeks?|wks?|w",
    "months": "months?|mos?",
    "years": "years?|yrs?|y",
}
# Hours from UTC. dateutil knows only UTC and the local zone by name.
_ZONES = {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4}
_ZONES |= {"UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9}

_AMBIGUOUS = pattern(r"\d\d?[/.-]\d\d?(?:$|[/.-]\d{2,4}\b)")
_AMOUNT = pattern(
    rf"(?P<count>\d+(?:\.\d+)?|(?:{'|'.join(_COUNTS)}) ) ?"
    rf"(?:{'|'.join(f'(?P<{unit}>{names})' for unit, names in _UNITS.items())})(?![a-z]),? ?(?:and )?"
)
_NAMED_DAY = pattern(
    rf"\b(?:(?P<relative>{'|'.join(_DAYS_AGO)})|(?:last |on )?(?P<weekday>{'|'.join(WEEKDAYS)}|"
    rf"{'|'.join(day[:3] for day in WEEKDAYS)}))\b"
)
_CALENDAR = pattern(rf"(?<![a-z])(?:{'|'.join(MONTHS)})|\d{{4}}[/.-]\d")
_CLOCK = pattern(r"\d:\d|\dt\d|\d ?[ap]m\b")
_EXACT = pattern(r"ago|now|^[\d.]+ ?(?:[hms]|hours?|hrs?|mins?|minutes?|secs?|seconds?)$|hour$")


def parse_time(text: str, *, end_of_day: bool) -> str:
    """The stored form of a typed time. A day with no hour means its start, or its end; with no zone it is local."""
    text = text.strip()
    if _AMBIGUOUS.match(text):
        raise GitmemError(f"{text} could be day first or month first. Write it as 2026-12-01.")
    # git also accepts 2.days.ago
    words = " ".join(re.sub(r"(?<!\d)\.|\.(?!\d)", " ", text.lower()).split())
    words = words.replace("noon", "12:00").replace("midnight", "0:00")
    try:
        moment: datetime | None = datetime.fromisoformat(text)
    except ValueError:
        moment = _in_words(words, end_of_day)
    if moment is None or not 1971 < moment.year < 9000:
        raise GitmemError(f"{text!r} is not a date. Try 2026-12-01, '2026-12-01 14:30' or '2 days ago'.")
    if not (_CLOCK.search(words) or _EXACT.search(words)):
        moment = _midnight(moment) + (timedelta(days=1, milliseconds=-1) if end_of_day else timedelta())
    elif end_of_day and not moment.microsecond:
        moment += timedelta(milliseconds=999)
    return stamp(moment)


def parse_last_day(text: str) -> str:
    """The stored form of a day that was typed for `--until`. The word `never` gives none."""
    if text.strip().lower() in ("never", "none", ""):
        return ""
    try:
        return date.fromisoformat(text.strip()).isoformat()
    except ValueError:
        raise GitmemError(f"{text!r} is not a day. Write it as 2027-09-30, or give `never`.") from None


def local(time: str, form: str = "%Y-%m-%d %H:%M") -> str:
    """A stored time in this machine's zone, or empty if it is unknown."""
    return datetime.fromisoformat(time).astimezone().strftime(form) if time > "1971" else ""


def _in_words(text: str, end_of_day: bool) -> datetime | None:
    if len(text) > _LONGEST or re.fullmatch("[0-9a-f]*", text):  # hex is a commit, not a date
        return None
    now = datetime.now()
    try:
        if _CALENDAR.search(text):
            return _in_calendar(text, now, end_of_day)
        day, rest = _relative(text, now)
        if not rest:
            return day
        return _parsed(rest, _midnight(day)) if _CLOCK.search(rest) else None
    except (ValueError, OverflowError):
        return None


def _relative(text: str, now: datetime) -> tuple[datetime, str]:
    """The moment that "yesterday", "Monday" or "2 days ago" means, and the rest of the text, such as an hour."""
    from dateutil.relativedelta import relativedelta

    if named := _NAMED_DAY.search(text):
        if named["relative"]:
            days = _DAYS_AGO[named["relative"]]
        else:
            weekday = [day[:3] for day in WEEKDAYS].index(named["weekday"][:3])
            days = (now.weekday() - weekday) % 7 or 7
        return now - timedelta(days), text.replace(named[0], "", 1).strip()
    while amount := _AMOUNT.match(text):
        count = amount["count"].strip()
        step = {str(amount.lastgroup): _COUNTS[count] if count in _COUNTS else float(count)}
        now -= relativedelta(**step)  # type: ignore[arg-type]
        text = text[amount.end() :].removeprefix("ago").strip()
    return now, text.removeprefix("now")


def _in_calendar(text: str, now: datetime, end_of_day: bool) -> datetime:
    """A month with no day means its first day, or its last. With no year, it is the latest that has begun."""
    start = _parsed(text, datetime(now.year, 1, 1))
    year = now.year - (start.date() > now.date())
    return _parsed(text, datetime(year, 1, 31 if end_of_day else 1))


def _parsed(text: str, default: datetime) -> datetime:
    from dateutil import parser

    return parser.parse(text.upper(), default=default, tzinfos=_zone_offset)


def _zone_offset(name: str | None, seconds: int | None) -> int | None:
    if name and seconds is None and name not in _ZONES:
        raise ValueError(f"unknown zone {name}")
    return _ZONES[name] * 3600 if name and seconds is None else seconds


def _midnight(moment: datetime) -> datetime:
    return moment.replace(hour=0, minute=0, second=0, microsecond=0)
