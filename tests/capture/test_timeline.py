"""Hooks and transcripts overlap, repeat and arrive out of order."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.capture.steps import add_from_transcript
from gitmem.model import Step
from tests.effort import examples
from tests.machines import DATA, write_transcript

TABS, PNPM = "Always use tabs in Makefiles.", "Use pnpm here, never npm."
RUN = {"shell": "pnpm test", "output": "12 passed", "exit": 0}
SHELL = ("Shell", {"command": "pnpm test"})


def shape(turn):
    return [(step.kind, step.text, step.outcome) for step in turn.steps]


def prompts(rig, editor):
    return [turn.prompt for turn in rig.note(editor.chat).visible_turns]


def give_transcript(rig, editor, *turns):
    editor.transcript = write_transcript(rig.folder / f"{editor.chat}.jsonl", *turns)


@pytest.mark.parametrize("order", ["together", "hooks first", "transcript first"])
def test_hooks_and_transcript_make_one_turn(rig, order):
    editor = rig.chat()
    turn = [PNPM, "I am running the tests.", SHELL, "They pass."]
    file = write_transcript(rig.folder / f"{editor.chat}.jsonl", turn)
    if order == "transcript first":
        rig.take_in(file)
    editor.transcript = file if order == "together" else None
    editor.turn(PNPM, "They pass.", [RUN])
    rig.settle()
    rig.take_in(file)
    (only,) = rig.note(editor.chat).turns
    assert shape(only) == [
        ("say", "I am running the tests.", "unknown"),
        ("run", "pnpm test", "ok"),
        ("say", "They pass.", "unknown"),
    ]
    assert rig.entry("pnpm").strength == 1


def test_a_transcript_alone_has_no_outcomes(rig):
    editor = rig.chat()
    give_transcript(rig, editor, [PNPM, SHELL, "They pass."])
    editor.send("sessionEnd")
    rig.settle()
    assert shape(rig.note(editor.chat).turns[0])[0] == ("run", "pnpm test", "unknown")


def test_tool_events_without_a_prompt_join_their_turn_later(rig):
    editor = rig.chat()
    editor.step(RUN)
    rig.settle()
    give_transcript(rig, editor, [PNPM, SHELL, "They pass."])
    editor.send("sessionEnd")
    rig.settle()
    (turn,) = rig.note(editor.chat).turns
    assert (turn.prompt, shape(turn)[0]) == (PNPM, ("run", "pnpm test", "ok"))


@examples(12)
@given(st.data())
def test_repeats_and_batching_change_nothing(rig, data):
    editor = rig.chat()
    for prompt in (TABS, "yes", "Carry on.", "yes"):
        editor.turn(prompt, "Done.", [RUN, {"edit": "a.py", "new": prompt}, RUN])
    events = list(editor.sent)
    for spooled in rig.home.spool.iterdir():
        spooled.unlink()
    for at, event in enumerate(events):
        editor.run(*event)
        choice = data.draw(st.integers(0, 9))
        if choice == 0:
            rig.settle()
        elif choice < 3:
            editor.run(*events[data.draw(st.integers(0, at))])
    rig.settle()
    turns = rig.note(editor.chat).turns
    assert [turn.prompt for turn in turns] == [TABS, "yes", "Carry on.", "yes"]
    assert {tuple(step.kind for step in turn.steps) for turn in turns} == {("run", "edit", "run", "say")}
    heads = rig.heads()
    for event in events:
        editor.run(*event)
    rig.settle()
    assert rig.heads() == heads


@pytest.mark.parametrize("generations", [True, False])
def test_a_crash_between_the_commit_and_emptying_the_spool_doubles_nothing(rig, tmp_path, generations):
    editor = rig.chat()
    for prompt in ("yes", TABS, "yes"):
        editor.prompt(prompt) if generations else editor.send("beforeSubmitPrompt", prompt=prompt)
        editor.send("afterAgentResponse", text="Done.")
        editor.send("stop", status="completed")
    shutil.copytree(rig.home.spool, tmp_path / "spool")
    rig.settle()
    heads = rig.heads()
    shutil.rmtree(rig.home.state / "chats")
    shutil.copytree(tmp_path / "spool", rig.home.spool, dirs_exist_ok=True)
    rig.settle()
    assert rig.heads() == heads
    assert [turn.reply for turn in rig.note(editor.chat).turns] == ["Done."] * 3


def test_a_reply_that_arrives_after_the_next_prompt_goes_to_its_own_turn(rig):
    editor = rig.chat()
    editor.prompt(TABS)
    first = editor.generation
    editor.turn(PNPM, "Second.")
    editor.send("afterAgentResponse", text="First.", generation_id=first + "-0-a1b2")
    rig.settle()
    assert [turn.reply for turn in rig.note(editor.chat).turns] == ["First.", "Second."]


def test_a_garbled_prompt_gives_way_to_the_transcripts(rig):
    editor = rig.chat()
    editor.turn("Caf?? prices use ???, keep it so.")
    rig.settle()
    give_transcript(rig, editor, ["Café prices use €, keep it so.", "Done."])
    editor.send("sessionEnd")
    rig.settle()
    assert prompts(rig, editor) == ["Café prices use €, keep it so."]


def play(rig, editor, transcript_then, prompt):
    give_transcript(rig, editor, *([earlier, "Done."] for earlier in [*transcript_then, prompt]))
    editor.turn(prompt)
    rig.settle()


def test_an_edited_prompt_withdraws_its_turn_and_those_after(rig):
    editor = rig.chat()
    play(rig, editor, [], TABS)
    play(rig, editor, [TABS], PNPM)
    play(rig, editor, [TABS, PNPM], "Never commit to main.")
    old_copy = shutil.copy(editor.transcript, rig.cwd)
    play(rig, editor, [TABS], "Fix the cart.")
    assert prompts(rig, editor) == [TABS, "Fix the cart."]
    assert rig.texts() == [TABS]
    rig.take_in(rig.cwd / old_copy)
    assert prompts(rig, editor) == [TABS, "Fix the cart."]


def test_an_edited_first_prompt_is_withdrawn(rig):
    editor = rig.chat()
    play(rig, editor, [], PNPM)
    play(rig, editor, [], TABS)
    assert rig.texts() == [TABS]


@pytest.mark.parametrize("kept", [[], ["yes"]])
def test_compaction_withdraws_nothing(rig, kept):
    editor = rig.chat()
    said = [TABS, "yes", PNPM, "yes"]
    for at, prompt in enumerate(said):
        play(rig, editor, said[:at], prompt)
    if not kept:
        editor.send("preCompact")
    play(rig, editor, kept, "Fix the cart.")
    assert prompts(rig, editor) == [*said, "Fix the cart."]
    assert rig.texts() == [TABS, PNPM]


def test_a_lagging_transcript_withdraws_nothing(rig):
    editor = rig.chat()
    play(rig, editor, [], TABS)
    editor.turn(PNPM)
    rig.settle()
    play(rig, editor, [TABS, PNPM], "Fix the cart.")
    assert prompts(rig, editor) == [TABS, PNPM, "Fix the cart."]


def test_todos_are_merged_by_id(rig):
    editor = rig.chat()
    todos = [
        {"id": name, "content": f"Write the {name} page", "status": "pending"} for name in ("cart", "login")
    ]
    update = {"merge": True, "todos": [{"id": "cart", "status": "completed"}]}
    give_transcript(
        rig,
        editor,
        ["Build it.", ("TodoWrite", {"todos": todos})],
        ["Go on.", ("TodoWrite", update), "Stopping."],
    )
    rig.take_in(editor.transcript)
    note = rig.note(editor.chat)
    assert note.turns[1].steps[0].text == "[completed] Write the cart page\n[pending] Write the login page"
    assert "login page" in note.next_step


def test_the_sample_transcripts(machine, shop):
    machine.ok("import", DATA / "cursor-transcripts")
    assert sorted(chat["id"][:4] for chat in machine.json("chats")) == ["1111", "aaaa", "bbbb"]
    first, second = machine.turns("aaaaaaaa")
    assert (first["said"], first["ended"], second["ended"]) == (
        "2026-12-01T08:15:00.000Z",
        "aborted",
        "error",
    )
    assert not any(
        text in machine.every_byte() for text in (b"REDACTED", b"Host-written", b"rounded separately")
    )
    heads = machine.heads()
    machine.ok("import", DATA / "cursor-transcripts")
    assert machine.heads() == heads


def test_import_skips_and_names_damage_and_reads_files_as_saved(machine, shop):
    file = write_transcript(machine.folder / "in" / "Old Chat.JSONL", [TABS, "Done."], [PNPM, "Done."])
    lines = file.read_bytes().splitlines()
    file.write_bytes(b"\xef\xbb\xbf" + b"\r\n\r\n".join([lines[0], b'{"role": "assi', *lines[2:]]))
    (file.parent / "other.jsonl").write_text('{"level": "info"}\n')
    done = machine.gitmem("import", file.parent, cwd=shop)
    assert "1 damaged line (line 3)" in done.stderr and "other.jsonl: it holds no chat" in done.stderr
    assert machine.texts() == [TABS, PNPM] and machine.json("chats")[0]["id"] == "Old Chat"
    assert "There is no" in machine.fails("import", "nowhere.jsonl")


@pytest.mark.parametrize("echoed", [TABS, PNPM])
def test_a_prompt_that_compaction_repeats_is_no_new_turn(rig, echoed):
    editor = rig.say(TABS)
    editor.prompt(PNPM)
    editor.send("preCompact")
    give_transcript(rig, editor, [TABS, "Done."], [PNPM, "Working."], [echoed, "Done."])
    editor.send("stop", status="completed")
    rig.settle()
    assert prompts(rig, editor) == [TABS, PNPM]


def test_each_run_of_a_command_keeps_its_own_output(rig):
    runs = [RUN | {"output": f"Error: {cause}", "exit": 1} for cause in ("first", "second")]
    editor = rig.say("Run it until it passes.", steps=[*runs, RUN])
    steps = [step for step in rig.note(editor.chat).turns[0].steps if step.kind == "run"]
    assert [step.detail for step in steps] == ["Error: first", "Error: second", "12 passed"]


@pytest.mark.parametrize("hooked", ["ok", "failed"])
def test_a_run_that_no_hook_reported_keeps_its_own_outcome(hooked):
    steps = [Step("run", "pnpm test", outcome=hooked)]
    add_from_transcript(steps, [Step("run", "pnpm test", outcome=outcome) for outcome in ("failed", "ok")])
    assert [step.outcome for step in steps] == ["failed", "ok"]


def test_a_prompt_without_text_keeps_its_turn(rig):
    editor = rig.chat()
    editor.turn("", "The screenshot shows a broken layout.")
    editor.turn(TABS, "Noted.")
    rig.settle()
    replies = [turn.reply for turn in rig.note(editor.chat).turns]
    assert replies == ["The screenshot shows a broken layout.", "Noted."]
