"""Only positive evidence that the user went back withdraws a turn."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.editors.events import Activity, Transcript
from gitmem.model import Step, stamp
from gitmem.transfer.chats.run import import_transcript
from tests.effort import examples
from tests.machines import write_transcript

TABS, PNPM = "Always use tabs in Makefiles.", "Use pnpm here, never npm."


@examples(18)
@given(st.integers(0, 5), st.sampled_from(["cut", "lost", "garbled"]), st.booleans())
def test_no_damaged_or_missing_line_withdraws_a_turn(rig, line, damage, same_replies):
    editor, said = rig.chat(), []
    for prompt in (TABS, "Look at the orders page.", PNPM, "Show the cart."):
        said.append([prompt, "Understood." if same_replies else f"Reply {len(said)} in {editor.chat}."])
        editor.transcript = write_transcript(rig.folder / f"{editor.chat}.jsonl", *said)
        if len(said) == 4:
            lines = editor.transcript.read_text().splitlines(keepends=True)
            lines[line] = {"cut": lines[line][:40] + "\n", "lost": "", "garbled": "\0" * 50 + "\n"}[damage]
            editor.transcript.write_text("".join(lines))
        editor.turn(*said[-1])
        rig.settle()
    assert [turn.prompt for turn in rig.note(editor.chat).visible_turns] == [prompt for prompt, _ in said]


def test_a_whole_turn_missing_from_the_middle_is_no_rewind(rig):
    editor, said = (
        rig.chat(),
        [[prompt, "Done."] for prompt in ("Look around.", TABS, "Go on.", "Show the cart.")],
    )
    for entries in (said[:3], [said[0], *said[2:]]):
        editor.transcript = write_transcript(rig.folder / "chat.jsonl", *entries)
        editor.turn(*entries[-1])
        rig.settle()
    assert rig.texts() == [TABS]


def take(rig, turns, rewound=()):
    def activities(prompts):
        return [Activity(prompt, [Step("say", f"Done with {prompt[:9]}")]) for prompt in prompts]

    transcript = Transcript(
        "chat", "codex", activities(turns), rewound=activities(rewound), is_append_only=True
    )
    project = rig.app.open_for_writing(rig.project)
    import_transcript(rig.app.projects, [project], transcript, stamp())


@pytest.mark.parametrize("before", [[], ["Look around."]], ids=["first prompt", "later prompt"])
def test_an_append_only_transcript_withdraws_only_what_it_says_was_rewound(rig, before):
    take(rig, [*before, TABS, PNPM])
    take(rig, [*before, "Show the cart."])
    assert rig.texts() == [TABS, PNPM]
    take(rig, [*before, "Show the cart."], rewound=[TABS, PNPM])
    assert rig.texts() == []
    take(rig, [*before, TABS, PNPM])  # an old copy of the file
    assert rig.texts() == []
    take(rig, [*before, "Show the cart.", PNPM], rewound=[TABS, PNPM])
    assert rig.texts() == [PNPM]


@pytest.mark.parametrize("left", [[], [["Look around.", "Done."], [TABS]]], ids=["emptied", "cut in a turn"])
def test_going_on_after_a_transcript_was_cut_is_no_rewind(rig, left):
    editor, said = rig.chat(), [[prompt, "Done."] for prompt in ("Look around.", TABS, PNPM)]
    for entries in (said[:1], said[:2], said, [*left, ["Show the cart.", "Done."]]):
        editor.transcript = write_transcript(rig.folder / "chat.jsonl", *entries)
        editor.turn(*entries[-1])
        rig.settle()
    assert sorted(rig.texts()) == [TABS, PNPM]
