"""The figures on which editors and models write closing lines."""

from gitmem.capture import line_counts
from gitmem.capture.line_counts import ENOUGH_TURNS
from gitmem.doctor.findings import Installation
from gitmem.doctor.line_checks import closing_lines
from tests.machines import write_transcript

LINE = "Right.\n\ngitmem rule: Install packages with pnpm in this repo."


def play(editor, prompt, reply, model, status="completed"):
    editor.prompt(prompt)
    editor.send("afterAgentResponse", text=reply)
    editor.send("stop", status=status, model=model)


def figures(rig):
    return [(each.editor, each.model, each.turns, each.with_lines) for each in line_counts.counts(rig.home)]


def test_each_finished_turn_counts_once_for_its_model(rig):
    editor = rig.chat()
    play(editor, "Use pnpm here.", LINE, "keen")
    play(editor, "Add a footer.", "Added.", "keen")
    play(editor, "Show the syntax.", "```\ngitmem: An example.\n```", "mute")
    play(editor, "Add a header.", "Adding", "mute", "aborted")
    rig.settle()
    for event, payload in list(editor.sent):
        editor.run(event, payload)
    rig.settle()
    rig.take_in(write_transcript(rig.folder / "old.jsonl", ("Add a logo.", "Added.")))
    assert figures(rig) == [("cursor", "keen", 2, 1), ("cursor", "mute", 1, 0)]
    for command in ("status", "stats"):
        assert "Cursor (keen) wrote closing lines in 1 of 2 turns" in rig.ok(command)


def test_doctor_warns_of_a_model_that_never_writes_one(rig):
    editor = rig.chat()
    play(editor, "Use pnpm here.", LINE, "keen")
    for number in range(ENOUGH_TURNS):
        play(editor, f"Add page {number}.", "Added.", "mute")
    rig.settle()
    silent, writing = closing_lines(Installation.of(rig.app, rig.project))
    assert (silent.state, writing.state) == ("warning", "ok")
    assert f"Cursor (mute) has never written a closing line in {ENOUGH_TURNS} turns" in silent.message


def test_an_agent_that_is_not_asked_is_not_counted(rig):
    rig.home.config.write_text("agent_notes = false\n")
    rig.say("Add a footer.")
    assert figures(rig) == [] and rig.json("status")["closing_lines"] is None
