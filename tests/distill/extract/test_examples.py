"""Lists of invented prompts, one a line, in all the languages."""

import pytest

from tests.distill.extract.chats import examples, rules, said


@pytest.mark.parametrize("prompt", examples("plain"))
def test_a_plain_statement_reaches_the_projects_rules(prompt: str) -> None:
    assert {finding.scope for finding in rules(prompt)} == {"project"}


@pytest.mark.parametrize("prompt", examples("passing"))
def test_a_task_or_a_complaint_is_no_memory(prompt: str) -> None:
    assert said(prompt) == []


@pytest.mark.parametrize("prompt", examples("one_task"))
def test_what_is_meant_for_one_task_stays_out_of_the_rules(prompt: str) -> None:
    assert rules(prompt) == []


@pytest.mark.parametrize("prompt", examples("global"))
def test_what_is_said_of_all_the_users_work_is_global(prompt: str) -> None:
    assert [finding.scope for finding in rules(prompt)] == ["global"]


@pytest.mark.parametrize("prompt", examples("not_global"))
def test_other_talk_of_projects_is_not(prompt: str) -> None:
    assert "global" not in {finding.scope for finding in said(prompt)}


def test_who_the_user_is_leaves_out_what_they_work_on() -> None:
    found = said("I'm a developer at Initech working on the Hooli merger.")
    assert [(f.text, f.quote) for f in found if f.scope == "global"] == [
        ("I'm a developer.", "I'm a developer")
    ]


@pytest.mark.parametrize("prompt", examples("leads"))
def test_what_may_last_but_fails_a_test_is_kept_as_unsure_with_the_reason(prompt: str) -> None:
    assert said(prompt)
    assert all(finding.confidence < 0.7 and finding.reason for finding in said(prompt))


@pytest.mark.parametrize("prompt", examples("untrusted"))
def test_jokes_pastes_passing_limits_and_fragments_are_never_trusted(prompt: str) -> None:
    assert rules(prompt.replace("\\n", "\n")) == []
