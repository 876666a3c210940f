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


@pytest.mark.parametrize("query", ["?.", "$state", "--force", "what does ?. do"])
def test_signs_are_shown_and_marked_as_they_were_typed(query):
    sign = query if " " not in query else "?."
    text = "The state is set by force. " + "Nothing here. " * 30 + f"Write a{' ' * (sign != '?.')}{sign} b."
    shown = snippet(text, query, 60)
    assert sign in [shown[start:end] for start, end, _ in matches(shown, query)]


def test_prose_loses_its_markdown_but_code_and_what_was_searched_for_do_not():
    text = (
        "## Plan\n- [in_progress] Fix **the** [docs](https://example.com/a)\n```sh\nls `pwd` f(**kwargs)\n```"
    )
    assert snippet(text, "plan", 200, "reply") == "Plan Fix the docs ls pwd f(**kwargs)"
    assert "## Plan" in snippet(text, "plan", 200, "shell")
    assert "[in_progress]" in snippet(text, "in_progress", 200, "reply")
