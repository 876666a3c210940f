"""Dates as people type them."""

import re
from datetime import datetime, timedelta

from gitmem.errors import GitmemError
from gitmem.model import stamp


def parse_time(text: str, *, end_of_day: bool) -> str:
    """A stored time. A day with no hour means its start, or its end; a time with no zone is local."""
    text = text.strip()
    if re.match(r"\d\d?[/.-]\d\d?(?:[/.-]\d{2,4})?$", text):
        raise GitmemError(f"{text} could be day first or month first. Write it as 2026-12-01.")
    try:
        moment: datetime | None = datetime.fromisoformat(text)
    except ValueError:
        moment = _in_words(text)
    if moment is None or not 1971 < moment.year < 9000:
        raise GitmemError(f"{text!r} is not a date. Try 2026-12-01, '2026-12-01 14:30' or '2 days ago'.")
    if not re.search(r"\d:\d|T\d|ago|now|[ap]m\b", text):
        moment = moment.replace(hour=0, minute=0, second=0, microsecond=0)
        moment += timedelta(days=1, milliseconds=-1) if end_of_day else timedelta()
    elif end_of_day and not moment.microsecond:
        moment += timedelta(milliseconds=999)
    return stamp(moment)


def local(time: str, form: str = "%Y-%m-%d %H:%M") -> str:
    return datetime.fromisoformat(time).astimezone().strftime(form) if time > "1971" else ""


def _in_words(text: str) -> datetime | None:
    if len(text) > 60 or re.fullmatch("[0-9a-f]+", text):
        return None
    import dateparser

    # git also accepts 2.days.ago
    return dateparser.parse(text.replace(".", " "), languages=["en"], settings={"PREFER_DATES_FROM": "past"})
