from datetime import date

import pytest

from gitmem.search.periods import named_in

TODAY = date(2026, 6, 10)  # a Wednesday


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("2026-05-08", "2026-05-08", "2026-05-08"),
        ("8th of May, 2023", "2023-05-08", "2023-05-08"),
        ("May 8,2023", "2023-05-08", "2023-05-08"),
        ("Feb 2024", "2024-02-01", "2024-02-29"),
        ("in March", "2026-03-01", "2026-03-31"),
        ("last week of April 2025", "2025-04-23", "2025-04-30"),
        ("winter 2024", "2024-12-01", "2025-02-28"),
        ("in 2022", "2022-01-01", "2022-12-31"),
        ("between May 3 and May 20", "2026-05-03", "2026-05-20"),
        ("yesterday", "2026-06-09", "2026-06-09"),
        ("three days ago", "2026-06-07", "2026-06-07"),
        ("last week", "2026-06-01", "2026-06-07"),
        ("last month", "2026-05-01", "2026-05-31"),
        ("last 2 weeks", "2026-05-27", "2026-06-10"),
        ("on Friday", "2026-06-05", "2026-06-05"),
        ("since Monday", "2026-06-08", "2026-06-10"),
    ],
)
def test_named_days(words, first, last):
    named = named_in(f"what broke {words}?", TODAY)
    assert (str(named.periods[-1].first), str(named.periods[-1].last)) == (first, last)
    assert named.rest.replace(" and", "") == "what broke ?"


@pytest.mark.parametrize(
    "text",
    ["it may fail", "port 2022", "2026-13-45", "db/2026-05-08_add.sql", "today.py", "the march of time"],
)
def test_what_only_looks_like_a_date(text):
    assert named_in(text, TODAY) == ([], [], text)
