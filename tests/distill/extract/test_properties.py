import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gitmem.distill.extract import REACH, find, finishes, relate, summarize
from gitmem.distill.extract.language import english, languages
from gitmem.model import MAX_STATEMENT, Turn
from tests.distill.extract.chats import chat, edit, run
from tests.distill.extract.test_lessons import ANSWER, GUESS, PROBLEM
from tests.distill.extract.test_statements import PASSING, PLAIN

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)

MARKS = [
    "\n",
    "\r\n",
    "```",
    '"',
    "- ",
    "# ",
    "İ",
    ":",
    "in all my projects",
    "Next step:",
    "option A",
    "yes",
]
TALK = [PROBLEM, GUESS, ANSWER, "still broken", "that worked"]
pieces = (
    st.sampled_from(PLAIN + PASSING) | st.sampled_from(MARKS) | st.sampled_from(TALK) | st.text(max_size=12)
)
texts = st.lists(pieces, max_size=5).map(" ".join)
steps = texts | st.sampled_from([edit(), run("make", 0), run("make", 1), run("make", None)])
chats = st.lists(st.tuples(texts, st.lists(steps, max_size=4)), max_size=2 * REACH + 4).map(
    lambda turns: chat(*((prompt, *done) for prompt, done in turns))
)


@quick
@given(chats)
def test_findings_are_short_distinct_and_quoted_verbatim(turns: list[Turn]) -> None:
    findings = find(turns)
    by_key = {turn.key: turn for turn in turns}
    assert len({(found.turn, found.quote) for found in findings}) == len(findings)
    for found in findings:
        turn = by_key[found.turn]
        assert found.quote in (turn.prompt if found.speaker == "user" else turn.reply)
        assert 0 < len(found.quote) <= 500
        assert 0 < len(found.text) <= MAX_STATEMENT
    assert len(summarize(turns).title) <= 80


@quick
@given(chats, st.integers(0, 2 * REACH + 3))
def test_a_turns_findings_depend_only_on_its_window(turns: list[Turn], index: int) -> None:
    window = turns[max(0, index - REACH) : index + REACH + 1]
    assert [f for f in find(window) if f.turn == f"t{index}"] == [
        f for f in find(turns) if f.turn == f"t{index}"
    ]


@quick
@given(texts, texts, chats)
def test_any_text_can_be_compared(one: str, other: str, turns: list[Turn]) -> None:
    assert relate(one, one) == "same"
    assert relate(one, other) in ("same", "reverses", "unrelated")
    assert not finishes("", turns)
    assert not finishes(one, [])


@pytest.mark.parametrize("code", languages())
def test_a_language_file_is_well_formed(code: str) -> None:
    language = languages()[code]
    assert language.labels.keys() == english().labels.keys()
    assert language.cue_names <= english().cue_names | {"particle", "reason_first", "negates_backward"}
    for name in language.cue_names:
        assert not language.cue(name).match(""), name
    for name in ("rewrites", "orders", "promises", "comparisons", "accounts", "plans"):
        assert language.rewrite(name, "") == ""
