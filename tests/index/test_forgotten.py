"""Forgetting a memory hides its sentence, and leaves the rest of its turn."""

import pytest

from gitmem.app import changes, chat_notes, undo
from gitmem.app.search import SearchRequest, search
from gitmem.index.forgotten import Struck, without
from gitmem.model import Note, Step, Turn

RULE = "Always use the plinthor queue for export jobs."
TASK = "Why does the footer overlap the cookie banner?"
ANSWER = "The footer is fixed to the viewport, so it covers the banner."


def found(rig, words):
    return "\n".join(hit.text for hit in search(rig.app, rig.project, SearchRequest(words, limit=50)))


def test_the_rest_of_the_turn_is_still_found_and_a_revert_brings_the_sentence_back(rig):
    reply = f"Understood, batches go that way.\n\n{ANSWER} Plinthor is set up.\n\ngitmem rule: {RULE}"
    editor = rig.say(f"{RULE} {TASK}", reply, [{"shell": "plinthor init", "output": "ready", "exit": 0}])
    rig.say("Sum up.", "We always use the plinthor queue for export jobs. The logo is mauve.")
    (change,) = changes.forget(rig.app, rig.project, [rig.entry("plinthor").id])

    for rebuild in (lambda: None, rig.app.indexes.of(rig.project.branch).discard):
        rebuild()
        editor.turn("Thanks.")
        rig.settle()
        offered = found(rig, "plinthor export batches footer logo")
        assert "linthor" not in offered and "batches" not in offered
        assert TASK in offered and ANSWER in offered and "The logo is mauve." in offered
    headings = [*chat_notes.chats(rig.app, rig.project), chat_notes.note(rig.app, rig.project, editor.chat)]
    assert all(each.title and "linthor" not in each.title + each.summary for each in headings)

    undo.revert_commits(rig.app, rig.project, [change.commits[0].commit.id])
    assert f"{RULE} {TASK}" in found(rig, "footer") and "We always use the plinthor" in found(rig, "logo")


def test_a_forgotten_closing_line_takes_the_proposal_that_the_user_chose(rig):
    editor = rig.chat()
    editor.turn("Where should sessions live?", f"{ANSWER} Either in Postgres, or in Valkey, which is faster.")
    editor.turn("the second one i guess", "Valkey it is.\n\ngitmem decision: Sessions are stored in Valkey.")
    rig.settle()
    assert "Sessions are stored in Valkey." in rig.rules(rig.cwd)
    changes.forget(rig.app, rig.project, [rig.entry("Sessions are stored").id])
    offered = found(rig, "valkey sessions footer")
    assert "Valkey" not in offered + rig.rules(rig.cwd) and ANSWER in offered


def test_a_forgotten_fix_is_not_worked_out_again_from_its_runs():
    work = [Step("run", "make", outcome="failed"), Step("edit", "a.c"), Step("run", "make", outcome="ok")]
    cause = "The header lacked its guard."
    note = Note("chat", turns=[Turn("key", "Fix it.", [*work, Step("say", f"{cause} {ANSWER}")])])
    (turn,) = without(note, [Struck("chat", "key", cause, "id", "lesson", cause)]).turns
    assert turn.steps == [Step("say", ANSWER)]


@pytest.mark.parametrize(
    ("text", "quote", "prompt", "reply", "left"),
    [
        (  # the quote runs on, and the task shares a word with the statement
            "Never cache invoices.",
            "never cache invoices. also add a logo",
            "never cache invoices. also add a logo. Where are invoices printed?",
            "Caching is off.\nInvoices are printed by the night job.",
            "also add a logo. Where are invoices printed?|Invoices are printed by the night job.",
        ),
        (  # the agent translated it
            "Write commit messages in English.",
            "提交信息一律用英文。",
            "提交信息一律用英文。页脚为什么重叠？",
            "提交信息会用英文。页脚是固定定位。\n\n**gitmem:** Write commit messages in English. No exceptions.",
            "页脚为什么重叠？|页脚是固定定位。",
        ),
        ("No emoji.", "No emoji.", "No emoji.", "Got it, plain text.", "|"),
        ("No emoji.", "", "Keep the log sober.", "I will.", "|"),  # nothing says which sentence it was
    ],
)
def test_which_sentences_go(text, quote, prompt, reply, left):
    note = Note("chat", title=prompt, turns=[Turn("key", prompt, [Step("say", reply)])])
    shown = without(note, [Struck("chat", "key", text, "id", "preference", quote)])
    assert f"{shown.turns[0].prompt}|{shown.turns[0].reply}" == left
    assert (shown.title != prompt or not quote) and note.turns[0].prompt == prompt


def test_open_work_on_a_forgotten_memorys_subject_stays(rig):
    step = "Add a dashboard for the plinthor backlog and its retries."
    editor = rig.say(RULE, f"Understood.\n\ngitmem rule: {RULE}")
    editor.turn(f"{step} Not today, though.", f"Later, then.\n\ngitmem next: {step}")
    rig.settle()
    changes.forget(rig.app, rig.project, [rig.entry("Always use the plinthor").id])
    assert [chat.next_step for chat in chat_notes.chats(rig.app, rig.project)] == [step]
