"""What counts as the user's words."""

import pytest

from gitmem.capture.alignment import merge_transcript
from gitmem.capture.timeline import Timeline
from gitmem.editors.events import Activity, Transcript, answer_to
from gitmem.ledger import Ledger
from gitmem.model import Step, stamp
from gitmem.transfer.chats.run import import_transcript
from tests.machines import made_up, objects, write_transcript

TABS, PNPM = "Always use tabs in Makefiles.", "Use pnpm here, never npm."


def take(rig, *turns):
    project = rig.app.open_for_writing(rig.project)
    transcript = Transcript("chat", "claude", list(turns), is_append_only=True)
    import_transcript(rig.app.projects, [project], transcript, stamp())
    return rig.note("chat").turns


@pytest.mark.parametrize("author", ["user", "headless", "program"])
@pytest.mark.parametrize("setting", [False, True])
def test_a_programs_prompt_is_stored_but_teaches_nothing(rig, author, setting):
    rig.store.configure("learn_from_headless", setting)
    (turn,) = take(rig, Activity(TABS, [Step("say", "I will always use tabs in Makefiles.")], author=author))
    is_users = author == "user" or (author == "headless" and setting)
    assert (turn.prompt, turn.brief) == ((TABS, "") if is_users else ("", TABS))
    assert rig.texts() == [TABS] * is_users
    assert turn.reply and len(rig.json("chats")) == 1


def test_words_said_while_the_agent_works_join_the_turn_once(rig):
    take(rig, Activity("Add a date picker.", interjections=[PNPM]))
    (turn,) = take(rig, Activity("Add a date picker.", [Step("say", "Added.")], interjections=[PNPM, "Red"]))
    assert turn.prompt == f"Add a date picker.\n\n{PNPM}\n\nRed"
    assert rig.texts() == [PNPM]


def test_a_turn_dated_in_the_future_is_dated_now(rig):
    (turn,) = take(rig, Activity(TABS, said="2099-01-01T00:00:00.000Z"))
    assert turn.said <= stamp()


def test_a_password_given_as_an_answer_is_in_no_key_and_no_later_memory(rig):
    passwords = ["Maple7" + made_up(8, seed) for seed in (1, 2)]
    asked = Activity("Connect to staging.", [Step("say", "What is the database password?")])
    answer = take(rig, asked, Activity(passwords[0]))[1]
    guess = Timeline("chat", [], Ledger(), set())
    merge_transcript(guess, Transcript("chat", "claude", [Activity(passwords[1])]))
    assert answer.key == guess.turns[0].key
    rig.ok("remember", f"Staging rejects {passwords[0]} since Monday")
    assert passwords[0].encode() not in objects(rig.home.repository)


def test_a_password_given_to_the_agents_question_is_masked_where_the_agent_repeats_it(rig):
    password = made_up(12)
    answers = [answer_to("What is the database password?", password), answer_to("Which broker?", "Redis")]
    (turn,) = take(rig, Activity("Connect.", [Step("say", f"I tried {password}.")], interjections=answers))
    assert "Redis" in turn.prompt and password.encode() not in objects(rig.home.repository)


@pytest.mark.parametrize(
    ("run", "is_users"),
    [("headless", False), ("with a tool", False), ("interactive", True), ("editor", True)],
)
def test_the_prompt_of_cursor_agent_p_is_not_the_users(rig, run, is_users):
    rule, editor = "Always use tabs in Makefiles.", rig.chat()
    editor.transcript = write_transcript(rig.folder / "chat.jsonl", (rule, "Done."))
    sender = {"cursor_version": "3.32.24" if run == "editor" else "2026.09.28-64d2043"}
    if run == "interactive":
        editor.send("beforeSubmitPrompt", prompt=rule, **sender)
    if run == "with a tool":
        editor.send("afterShellExecution", command="make", output="", **sender)
    rig.settle()
    editor.send("sessionEnd", **sender)
    rig.settle()
    assert [turn.request for turn in rig.note(editor.chat).turns] == [rule]
    assert rig.texts() == ([rule] if is_users else [])
