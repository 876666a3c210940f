import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.search.snippets import matches, snippet


@pytest.mark.parametrize(
    ("text", "query", "marked"),
    [
        ("The retries stopped running.", "why did the retry stop", ["retries", "stopped"]),
        ("Call getUserName in C++, not C.", "user c++", ["getUserName", "C++"]),
        ("Un café à Zürich", "cafe zurich", ["café", "Zürich"]),
        ("Храним в базе", "базы", ["базе"]),
        ("使用缓存加速", "缓存 速", ["缓存", "速"]),
    ],
)
def test_matches_are_marked_in_any_form(text, query, marked):
    assert [text[start:end] for start, end, _ in matches(text, query)] == marked


def test_the_snippet_is_where_most_words_are():
    text = "A lock. " + "Nothing here.\n" * 30 + "The row lock fixed it. " + "Nor here. " * 30
    shown = snippet(text, "row lock", 60)
    assert "The row lock fixed it." in shown and shown[0] == shown[-1] == "…"
    assert snippet(text, "absent", 60).startswith("A lock. Nothing here. Nothing")


@given(st.text("ab 缓存\n", max_size=80), st.text("ab 缓存", max_size=5), st.integers(0, 40))
def test_a_snippet_is_one_bounded_line(text, query, length):
    shown = snippet(text, query, length)
    assert len(shown) <= length and "\n" not in shown
