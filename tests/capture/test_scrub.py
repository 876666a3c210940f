"""No secret gets past the spool, and neither do file contents."""

from contextlib import suppress
from unittest.mock import patch

from tests.machines import made_up, write_transcript


def test_a_secret_is_masked_wherever_the_chat_repeats_it(rig):
    password = made_up(11) + "9"
    editor = rig.chat()
    editor.turn(f"Log in; the password is {password}", f"Trying {password} now.")
    rig.settle()
    steps = [
        {"shell": f"./login {password}", "output": f"error: {password} rejected", "exit": 1},
        {"mcp": "browser", "input": {"type": password}, "result": {"echo": password}},
        {"todos": [[f"Rotate {password}", "pending"]]},
    ]
    editor.turn(f"Always try {password} first.", f"Next step: rotate {password}.", steps)
    rig.settle()
    assert len(rig.note(editor.chat).turns[1].steps) == 4
    assert password.encode() not in rig.every_byte() + rig.rules(rig.cwd).encode()


def test_a_secret_found_later_is_masked_in_the_earlier_turns(rig):
    password = made_up(11) + "9"
    editor = rig.say(f"Always try {password} first.")
    editor.turn(f"DB_PASSWORD={password}")
    rig.settle()
    assert password not in repr(rig.note(editor.chat)) + repr(rig.entries(everything=True)) + rig.rules(
        rig.cwd
    )


def test_redaction_comes_before_shortening(rig):
    token = "ghp_" + made_up(36)
    rig.say(
        "Deploy.", steps=[{"shell": "x" * 480 + f" {token}", "output": "y" * 225 + f" {token}", "exit": 1}]
    )
    assert token[:12].encode() not in rig.every_byte()


def test_nothing_is_kept_from_private_files_the_environment_or_private_tags(rig):
    (rig.cwd / ".gitmemignore").write_text("clients/\n")
    steps = [
        {"shell": "node show.js clients/list.csv", "output": "Quillfeather Holdings", "exit": 0},
        {"shell": "printenv", "output": "REGION=moonbase", "exit": 0},
        {"shell": "echo FLAG=periwinkle >> .env", "output": "", "exit": 0},
        {"edit": "clients/zanzibar.txt", "new": "x"},
        {"mcp": "read_file", "input": {"path": str(rig.cwd / ".env")}, "result": {"text": "marmalade"}},
    ]
    editor = rig.say("Look. <private>my salary</private>", "It has:\n```\nOctavo Partners\n```", steps)
    assert [step.kind for step in rig.note(editor.chat).turns[0].steps] == [
        "run",
        "run",
        "run",
        "call",
        "say",
    ]
    stored = rig.every_byte().decode(errors="replace")
    hidden = ["Quillfeather", "moonbase", "periwinkle", "zanzibar", "marmalade", "salary", "Octavo"]
    assert [word for word in hidden if word in stored] == []


def test_notes_hold_no_file_contents_and_no_local_paths(rig):
    steps = [
        {"shell": f"cat {rig.cwd}/app.py", "output": "def printed(): ...", "exit": 0},
        {"shell": "cat > b.py <<EOF\ndef piped(): ...\nEOF", "output": "", "exit": 0},
        {"edit": "src/c.py", "new": "def written(): ..."},
    ]
    editor = rig.say(
        f"Fix {rig.cwd}/app.py", "Now:\n\n```py\n" + "def quoted(): ...\n" * 9 + "```\n\nDone.", steps
    )
    (turn,) = rig.note(editor.chat).turns
    assert turn.prompt == "Fix app.py" and turn.steps[2].text == "src/c.py"
    assert "def " not in repr(turn) and str(rig.folder) not in repr(turn)


def test_the_users_email_is_a_secret(rig):
    editor = rig.chat()
    editor.send("beforeSubmitPrompt", prompt="Commit as dev77@example.org", user_email="dev77@example.org")
    rig.settle()
    assert b"dev77@" not in rig.every_byte()


def test_a_file_name_that_holds_a_secret_is_no_chat_id(rig):
    token = "ghp_" + made_up(36)
    rig.take_in(write_transcript(rig.folder / f"{token}.jsonl", ["Always use tabs.", "Done."]))
    assert rig.texts() and token.lower().encode() not in rig.every_byte().lower()


def test_a_secret_is_still_known_after_a_kill_just_past_its_commit(rig):
    value = made_up(14, seed=5)
    editor = rig.chat()
    editor.turn(f"The password is {value}")
    with (
        patch("gitmem.ledger.Ledger.save", side_effect=KeyboardInterrupt),
        suppress(KeyboardInterrupt),
    ):
        rig.settle()
    rig.settle()
    editor.turn(f"Try {value} again.")
    rig.settle()
    assert b" again." in rig.every_byte() and value.encode() not in rig.every_byte()


def test_a_secret_that_history_already_has_is_reported_until_it_is_purged(machine, shop):
    value = "Qx7" + made_up(4, seed=8).lower()
    editor = machine.say(f"Always connect with {value} on staging.")
    assert machine.json("status")["problems"] == []
    editor.turn(f"By the way the password is {value}")
    machine.settle()
    assert "gitmem purge" in machine.json("status")["problems"][0]
    machine.ok("purge", "--text", value, "--yes")
    assert machine.json("status")["problems"] == [] and value.encode() not in machine.every_byte()
