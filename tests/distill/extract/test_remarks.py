"""What has no cue word, and is kept for its place in the chat."""

import pytest

from gitmem.distill.extract import find
from tests.distill.extract.chats import chat, said


def texts(*turns: tuple[str, ...]) -> list[str]:
    return [found.text for found in find(chat(*turns))]


def test_a_remark_counts_when_the_agent_changes_course() -> None:
    remark = "cancelled bookings stay in the table with status=cancelled, we need them for the stats"
    assert texts((remark, "I'll change the delete into a status update.")) == [remark.capitalize() + "."]
    assert texts((remark, "Let me investigate where they go.")) == []


def test_the_agents_promise_is_a_lead_in_the_form_of_a_rule() -> None:
    reply = "You're right, I'm sorry. I won't commit unless you ask."
    (found,) = find(chat(("did I ask you to commit?", reply)))
    assert (found.text, found.confidence < 0.7) == ("Do not commit unless the user asks.", True)


def test_thinking_aloud_settles_nothing() -> None:
    musing = "I was just poking around the parser. I wonder if the API should return lists instead of tuples."
    found = find(chat((musing, "Yeah, the issue is that `parse_all` builds tuples because of Python 2.")))
    assert all(each.confidence < 0.7 for each in found)


@pytest.mark.parametrize(
    "prompt", ["Always use @types/node and 2**10 byte pages in src/**/*.ts.", "Always write logs in 中文。"]
)
def test_a_plain_rule_keeps_every_character(prompt: str) -> None:
    assert [found.text for found in said(prompt)] == [prompt]


def test_edited_prose_after_a_hasty_line_is_a_paste() -> None:
    manual = "Uploads are resumable. Always use the chunked endpoint when a file is larger than 5 MB."
    assert said(manual) != []
    assert said(f"did you see this\n{manual}") == []


def test_a_rule_after_a_hasty_line_is_still_the_users() -> None:
    rule = "Always use the chunked endpoint when a file is larger than 5 MB or comes from a phone."
    assert [found.text for found in said(f"ok thanks\n{rule}")] == [rule]
