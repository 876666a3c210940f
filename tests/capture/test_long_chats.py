"""A long chat's note is several files, of which one more turn rewrites only the last."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gitmem.model import Note, Step, Turn
from gitmem.store import records
from gitmem.store.store import Draft
from tests.effort import examples
from tests.machines import made_up, objects, write_transcript

TABS, PNPM = "Always use tabs in Makefiles.", "Use pnpm here, never npm."


def filler(first, last):
    return [[f"Look at part {at}.", f"Part {at} reads well. " * 60] for at in range(first, last)]


def go_on(rig, editor, said):
    """The last of `said` is a new turn, reported by hooks and by the transcript."""
    editor.transcript = write_transcript(rig.folder / f"{editor.chat}.jsonl", *said)
    editor.turn(*said[-1])
    rig.settle()


def changed_files(rig):
    listed = rig.git(rig.home.repository, "show", "--format=", "--name-only", rig.project.branch)
    return [path for path in listed.split() if path.startswith("chats/")]


@pytest.fixture
def long_chat(rig):
    editor, said = rig.chat(), [[TABS, "Done."], *filler(0, 120)]
    go_on(rig, editor, said)
    return editor, said


def test_one_more_turn_rewrites_one_small_file_and_loses_nothing(rig, long_chat):
    editor, said = long_chat
    title, started = rig.note(editor.chat).title, rig.note(editor.chat).started
    for turn in [["yes", "Done."], *filler(120, 135), ["yes", "Done."], ["Look at part 3.", "Again."]]:
        said.append(turn)
        go_on(rig, editor, said)
        sizes = [
            len(rig.store.repo.read(rig.store.repo.head(rig.project.branch), path))
            for path in changed_files(rig)
        ]
        assert 1 <= len(sizes) <= 2 and sum(sizes) < 40_000
    note = rig.note(editor.chat)
    assert [[turn.prompt, turn.reply] for turn in note.visible_turns] == [
        [asked, told.strip()] for asked, told in said
    ]
    assert (note.title, note.started, rig.texts()) == (title, started, [TABS])
    positions = rig.app.indexes.of(rig.project.branch).use(
        lambda db: db.execute(
            "SELECT position, text FROM items WHERE position > 0 ORDER BY position"
        ).fetchall()
    )
    assert [at for at, _ in positions] == list(range(1, len(positions) + 1))
    assert [text for _, text in positions if text.startswith("Look")] == [
        asked for asked, _ in said if asked.startswith("Look")
    ]
    heads = rig.heads()
    rig.take_in(editor.transcript)
    assert rig.heads() == heads


def test_a_rewind_far_back_and_a_late_secret_reach_the_early_parts(rig):
    editor, value = rig.chat(), "Maple7" + made_up(8)
    said = [[f"The label is {value} for now.", "Done."], *filler(0, 40), [PNPM, "Done."], *filler(40, 120)]
    go_on(rig, editor, said)
    go_on(rig, editor, [*said, [f"Set DB_PASSWORD={value} in the shell.", "Done."]])
    assert value not in repr(rig.note(editor.chat)) and len(rig.note(editor.chat).turns) == 123
    go_on(rig, editor, [*said[:30], ["Fix the cart.", "Done."]])
    assert len(rig.note(editor.chat).visible_turns) == 31 and rig.texts() == []


@pytest.mark.slow
def test_two_machines_change_one_long_chat(pair):
    one, other = pair
    said = [[PNPM, "Done."], ["The gateway is called quibnar.", "Done."], *filler(0, 60)]
    one.ok("import", write_transcript(one.folder / "long.jsonl", *said), "--project", one.cwd)
    one.ok("sync")
    other.ok("sync")
    assert "pnpm" in other.json("chats")[0]["title"]
    other.ok("config", "unset", "remote")
    other.ok(
        "import",
        write_transcript(other.folder / "long.jsonl", *said, *filler(60, 90)),
        "--project",
        other.cwd,
    )
    one.ok("purge", one.json("list")[0]["id"], "--yes")
    other.ok("init", "--remote", one.json("config")["remote"])
    one.ok("sync")
    for machine in pair:
        assert [turn["prompt"] for turn in machine.turns("long")][1:] == [
            t[0] for t in said[1:] + filler(60, 90)
        ]
        assert b"pnpm" not in objects(machine.home.repository).lower()
        assert machine.json("chats")[0]["title"]
    one.ok("verify")


@examples(20)
@given(st.lists(st.integers(1, 20_000), max_size=12), st.integers(0, 12), st.integers(1, 20_000))
def test_a_note_reads_back_whole_whatever_part_of_it_was_rewritten(rig, sizes, latest, added):
    def turn(at, size):
        return Turn(
            f"t-{at}", f"Prompt {at}", [Step("say", "x" * size)], said=f"2026-12-01T10:{at:02}:00.000Z"
        )

    def stored(note):
        draft = Draft(rig.store, "main")
        draft.put(note)
        draft.commit("Note", "note")
        return rig.store.catalog.note("main", "chat")

    whole = Note("chat", title="Title", turns=[turn(at, size) for at, size in enumerate([9000] * 30 + sizes)])
    assert stored(whole) == whole
    partial = rig.store.catalog.note("main", "chat", latest + 1)
    assert partial.turns[-latest - 1 :] == whole.turns[-latest - 1 :]
    for note in (whole, partial):
        note.turns.append(turn(59, added))
    assert stored(partial) == whole
    assert rig.store.catalog.files("main", ("note", "chat")).keys() == records.files_of(whole).keys()


@pytest.mark.parametrize("file", ["main", "part"])
def test_a_file_deleted_by_hand_deletes_its_turns(rig, long_chat, file):
    editor, said = long_chat
    clone = rig.folder / "clone"
    rig.git(rig.folder, "clone", "--branch", rig.project.branch, rig.home.repository, clone)
    next(clone.glob("chats/*/*.md" if file == "main" else "chats/*/*/0002.md")).unlink()
    rig.git(clone, "commit", "--all", "--message", "Delete")
    rig.git(clone, "push")
    rig.settle()
    rig.take_in(editor.transcript)
    note = rig.note(editor.chat)
    assert len(note.turns) == len(said)
    assert len(note.visible_turns) == 0 if file == "main" else 100 < len(note.visible_turns) < len(said)


def test_a_rewind_to_long_before_the_end_of_an_append_only_transcript(rig):
    transcript, prompts = rig.folder / "long.jsonl", [TABS, PNPM, *(asked for asked, _ in filler(0, 150))]

    def add_turn(number, prompt, after):
        asked = {"type": "user", "uuid": f"u{number}", "parentUuid": after, "message": {"content": prompt}}
        told = {
            "type": "assistant",
            "uuid": f"a{number}",
            "parentUuid": f"u{number}",
            "message": {"content": "Ok"},
        }
        with transcript.open("a") as file:
            file.writelines(json.dumps(row | {"sessionId": "long"}) + "\n" for row in (asked, told))

    def stop(number):
        payload = {"hook_event_name": "Stop", "session_id": "long", "transcript_path": str(transcript)}
        spooled = rig.home.spool / f"{time.time_ns():020d}-{number}.claude.stop"
        spooled.write_bytes(b"\0" + json.dumps(payload | {"cwd": str(rig.cwd)}).encode())
        rig.settle()

    for number, prompt in enumerate(prompts):
        add_turn(number, prompt, f"a{number - 1}" if number else None)
        if number >= 150:
            stop(number)
    assert len(rig.note("long").visible_turns) == 152
    add_turn(152, "Fix the cart.", "a0")
    stop(152)
    assert [turn.prompt for turn in rig.note("long").visible_turns] == [TABS, "Fix the cart."]
