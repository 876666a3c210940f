"""Each of the tests that a sentence must pass, with the reason that it gives."""

import ast
from pathlib import Path

import pytest

from gitmem.distill import extract
from gitmem.distill.extract import find, trust
from gitmem.distill.extract.language import languages
from tests.distill.extract.chats import chat, rules, said


@pytest.mark.parametrize(
    ("prompt", "reason"),
    [
        ("fyi the ingest boxes are stuck on Python 3.8", trust.NOT_PLAIN),
        ("we should just use attrs lol", trust.NOT_MEANT),
        ("Fix this ticket\n\nAlways use the acme mirror.", trust.PASTED),
        ("Always use the other mirror.", trust.NOT_ALONE),
        ("Add a footer. Don't use inline styles.", trust.ONE_TASK),
    ],
)
def test_an_unsure_lead_names_the_test_that_it_failed(prompt: str, reason: str) -> None:
    assert [(found.reason, found.confidence < 0.7) for found in said(prompt)] == [(reason, True)]


@pytest.mark.parametrize(
    ("prompt", "text"),
    [
        ("and remember this: sync = rebase onto their tag", "sync = rebase onto their tag."),
        ("Please remember this - the VPN is down today", "The VPN is down today."),
        ("Deploys go out on Tuesdays. Remember this.", "Deploys go out on Tuesdays."),
        ("Remember this:\nthe staging data is wiped nightly", "The staging data is wiped nightly."),
        ("记住：发布只能在周二", "发布只能在周二。"),
        ("Запомни это: релизы по вторникам", "Релизы по вторникам."),
        ("Recuerda esto: los despliegues son los martes", "Los despliegues son los martes."),
        ("Merk dir das: Deployments sind dienstags", "Deployments sind dienstags."),
        ("Retiens ça : les déploiements sont le mardi", "Les déploiements sont le mardi."),
        ("Lembre-se disso: os deploys são às terças", "Os deploys são às terças."),
        ("覚えておいて：デプロイは火曜日です", "デプロイは火曜日です。"),
    ],
)
def test_remember_this_is_trusted_without_its_lead_in(prompt: str, text: str) -> None:
    assert [(found.text, found.confidence) for found in said(prompt)] == [(text, 1.0)]


@pytest.mark.parametrize("later", ["no im kidding", "that was a joke", "era broma", "шучу", "开玩笑的"])
def test_what_turns_out_to_be_a_joke_is_dropped(later: str) -> None:
    assert find(chat(("Always use jQuery.", "Really?"), (later, "Fine."))) == []


@pytest.mark.parametrize("later", ["I'm not kidding", "are you kidding me", "lol ok, now add a footer"])
def test_other_talk_of_jokes_takes_nothing_back(later: str) -> None:
    assert find(chat(("Always use jQuery.", "Really?"), (later, "Fine.")))[0].confidence >= 0.7


def test_only_what_follows_a_second_thought_counts() -> None:
    assert [found.text for found in said("Always use yarn. No wait, always use pnpm.")] == [
        "Always use pnpm."
    ]


def test_a_rule_takes_in_its_reason_but_no_order() -> None:
    assert [found.text for found in rules("Lint it. Never edit schema.py. It is generated.")] == [
        "Never edit schema.py. It is generated."
    ]


@pytest.mark.parametrize(
    "error", ["Objects are not allowed as a React child", "Never call setState in render"]
)
def test_what_the_agent_takes_for_an_error_is_no_rule(error: str) -> None:
    found = find(chat((error, "This error means that the component renders too early.")))
    assert [each for each in found if each.confidence >= 0.7] == []


def test_a_closing_line_is_not_the_agents_prose() -> None:
    line = "gitmem fix: The root cause is that the Docker image has no `tzdata` package."
    assert find(chat(("the build fails", f"Done.\n\n{line}"))) == []


def test_every_cue_that_the_rules_name_exists() -> None:
    """A cue that no language defines never matches, so a slip in its name would go unseen."""
    readers = {"has", "opens_with", "without", "before", "cue", "finder", "user_says", "reply_has"}
    trees = [ast.parse(file.read_bytes()) for file in Path(extract.__file__).parent.glob("*.py")]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call) and node.args]
    named = {
        getattr(call.args[0], "value", None) for call in calls if getattr(call.func, "attr", "") in readers
    }
    defined = {name for language in languages().values() for name in language.cue_names}
    assert len(named) > 50 and {name for name in named if isinstance(name, str)} <= defined


def test_a_bare_order_that_starts_a_piece_of_work_belongs_to_it() -> None:
    work = "I moved the export to a named one and updated its importers. " * 8
    assert rules("Don't use default exports.")
    assert find(chat(("Don't use default exports.", work)))[0].reason == trust.ONE_TASK


def test_words_on_where_a_rule_holds_are_no_rule_by_themselves() -> None:
    assert [found.text for found in said("No emoji. thats for all my repos")] == [
        "No emoji. thats for all my repos."
    ]
    assert not said("too long\nfor all my repos")


def test_the_agents_question_and_its_answer_cast_no_doubt_on_the_rules_around_them() -> None:
    prompt = "add a queue. Always store money as cents.\n\n> Which broker?\n\nRabbitMQ\n\nUse pnpm here, never npm."
    assert [found.reason for found in said(prompt)] == ["", ""]
