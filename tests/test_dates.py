from datetime import datetime

import pytest

from gitmem import dates
from gitmem.errors import GitmemError
from gitmem.model import stamp


class Wednesday(datetime):
    @classmethod
    def now(cls, tz=None):
        return cls(2026, 6, 10, 15, 20)


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    monkeypatch.setattr(dates, "datetime", Wednesday)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("now", "2026-06-10 15:20"),
        ("Yesterday", "2026-06-09"),
        ("yesterday at 3pm", "2026-06-09 15:00"),
        ("noon yesterday", "2026-06-09 12:00"),
        ("9:30", "2026-06-10 09:30"),
        ("2.days.ago", "2026-06-08 15:20"),
        ("an hour ago", "2026-06-10 14:20"),
        ("1.5 hours ago", "2026-06-10 13:50"),
        ("1 day, 2 hours ago", "2026-06-09 13:20"),
        ("2h", "2026-06-10 13:20"),
        ("three months ago", "2026-03-10 15:20"),
        ("last week", "2026-06-03"),
        ("Monday", "2026-06-08"),
        ("last wednesday", "2026-06-03"),
        ("8 May", "2026-05-08"),
        ("Dec. 1st", "2025-12-01"),
        ("March 2025", "2025-03-01"),
        ("2026/02/03 14:30", "2026-02-03 14:30"),
        ("2026-02-03 14:30 EST", "2026-02-03 14:30-05:00"),
        ("Tue Feb 3 14:30:00 2026 +0100", "2026-02-03 14:30+01:00"),
    ],
)
def test_a_date_in_words(typed, meant):
    assert dates.parse_time(typed, end_of_day=False) == stamp(datetime.fromisoformat(meant))


@pytest.mark.parametrize(("typed", "day"), [("February", "2026-02-28"), ("today", "2026-06-10")])
def test_the_end_of_a_range_takes_in_the_whole_day_or_month(typed, day):
    assert dates.parse_time(typed, end_of_day=True) == stamp(datetime.fromisoformat(f"{day} 23:59:59.999"))


@pytest.mark.parametrize(
    "typed",
    ["", ".", "main", "HEAD~2", "dec0de", "market", "2 days hence", "3/4/2026 9:00", "99999 years ago"],
)
def test_what_is_no_clear_date_is_refused(typed):
    with pytest.raises(GitmemError, match="2026-12-01"):
        dates.parse_time(typed, end_of_day=False)
