"""Claude Code and Codex, through the hooks that `init` registers with them."""

import json
import shutil
import tomllib

import pytest
import zstandard

from gitmem.editors import registry
from tests.machines import DATA

CHAT = "11111111-1111-4111-8111-111111111111"
PNPM = "Use pnpm here, never npm."
SETTINGS = {"claude": ".claude/settings.json", "codex": ".codex/hooks.json"}
PAYLOADS = sorted(file for editor in SETTINGS for file in (DATA / f"{editor}-payloads").iterdir())


@pytest.fixture
def machine(new_machine):
    machine = new_machine("first home")
    for editor in SETTINGS:
        (machine.folder / f".{editor}").mkdir()
    assert "/hooks in Codex" in machine.ok("init")
    return machine


def send(machine, editor, sample, **changes):
    """What the registered hooks answered."""
    text = (DATA / f"{editor}-payloads" / f"{sample}.json").read_text()
    payload = json.loads(text.replace('"/home/dev/shop_api', json.dumps(str(machine.cwd))[:-1])) | changes
    groups = json.loads((machine.folder / SETTINGS[editor]).read_bytes())["hooks"].get(
        sample.partition("-")[0], []
    )
    runner = machine.chat(machine.cwd)
    commands = [hook["command"] for group in groups for hook in group["hooks"]]
    return [json.loads(runner.run(command, json.dumps(payload).encode()).stdout) for command in commands]


def context(replies):
    return "".join(reply.get("hookSpecificOutput", {}).get("additionalContext", "") for reply in replies)


def test_every_sample_payload_is_taken_and_answered_in_the_hosts_own_form(machine, shop):
    for file in PAYLOADS:
        for reply in send(machine, file.parent.name.partition("-")[0], file.stem):
            assert set(reply) <= {"hookSpecificOutput"}, file
    machine.ok("distill")
    status = machine.json("status")
    assert (status["pending"], status["set_aside"], status["problems"]) == (0, 0, [])
    assert machine.texts() == [PNPM] and b"task-id" not in machine.every_byte()


@pytest.mark.parametrize(("teacher", "pupil"), [("claude", "codex"), ("codex", "claude")])
def test_what_one_editor_learns_the_others_know(machine, shop, teacher, pupil):
    (shop / "src").mkdir()
    for sample in ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop", "SessionEnd"):
        send(machine, teacher, sample, cwd=str(shop / "src"))
    machine.settle()
    (turn,) = machine.turns(CHAT)
    outcome = "ok" if teacher == "claude" else "unknown"
    assert [(step["kind"], step["outcome"]) for step in turn["steps"]] == [
        ("run", outcome),
        ("say", "unknown"),
    ]
    assert not list(shop.rglob(".cursor"))
    machine.chat(shop).send("workspaceOpen")
    machine.settle()
    assert PNPM in machine.rules(shop)

    assert PNPM in context(send(machine, pupil, "SessionStart", session_id="next"))
    asked = context(send(machine, pupil, "UserPromptSubmit", session_id="next", prompt="Hello"))
    assert PNPM not in asked
    assert PNPM in context(send(machine, pupil, "SessionStart", session_id="next", source="compact"))
    assert PNPM in context(send(machine, pupil, "UserPromptSubmit", session_id="unannounced", prompt="Hello"))


def test_the_rules_fit_codexs_limit_in_any_script(machine, shop):
    machine.ok("config", "set", "context_budget", "20000")
    for number in range(4):
        machine.remember(f"第{number}号" + "仓库的规则很长" * 80)
        machine.remember(f"Port {number} " + "is reserved, " * 45)
    told = context(send(machine, "codex", "SessionStart"))
    assert 2000 < len(told.encode()) <= 9000


def test_an_event_counts_once_when_cursor_runs_claudes_hooks_too(machine, shop):
    payload = json.loads((DATA / "claude-payloads" / "UserPromptSubmit-run-by-cursor.json").read_bytes())
    editor = machine.chat(shop, CHAT)
    editor.send("beforeSubmitPrompt", **payload | {"workspace_roots": [str(shop)]})
    assert send(machine, "claude", "UserPromptSubmit-run-by-cursor") == [{}]
    editor.send("stop", status="completed")
    machine.settle()
    assert len(machine.turns(CHAT)) == 1 and machine.json("show", CHAT)["host"] == "cursor"


@pytest.mark.parametrize("editor", SETTINGS)
def test_hooks_and_transcript_make_one_turn(machine, shop, editor):
    file = shutil.copy(next((DATA / f"{editor}-transcripts").glob(f"*{CHAT}.jsonl")), machine.folder)
    failure = "PostToolUseFailure" if editor == "claude" else "PostToolUse-failed"
    for sample in ("UserPromptSubmit", failure, "PostToolUse", "Stop"):
        send(machine, editor, sample, transcript_path=str(file))
    machine.settle()
    (turn,) = machine.turns(CHAT)
    runs = [(step["outcome"], step["exit_code"]) for step in turn["steps"] if step["kind"] == "run"]
    assert runs == [("failed", 3), ("ok", 0)]


@pytest.mark.parametrize(
    ("name_ends", "steps"),
    [
        ("1111", [("run", "failed"), ("edit", "unknown"), ("run", "ok"), ("say", "unknown")]),
        ("bbbb", [("edit", "unknown"), ("run", "unknown"), ("say", "unknown")]),
    ],
)
def test_both_kinds_of_rollout_are_read_plain_or_compressed(name_ends, steps, tmp_path):
    (file,) = (DATA / "codex-transcripts").glob(f"*{name_ends}.jsonl")
    reader = registry.EDITORS["codex"].transcripts
    packed = tmp_path / f"{file.name}.zst"
    packed.write_bytes(zstandard.compress(file.read_bytes()))
    read = reader.read(packed)
    assert read == reader.read(file) and read.chat == file.stem[-36:] and read.folder == "/home/dev/shop_api"
    (turn,) = read.turns
    assert turn.prompt.startswith(PNPM) and [(step.kind, step.outcome) for step in turn.steps] == steps


@pytest.mark.slow
def test_installing_keeps_the_users_settings_and_uninstalling_restores_them(new_machine):
    machine = new_machine("set in its ways")
    theirs = {
        ".claude/settings.json": b'{"model": "x", "hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}}',
        ".claude.json": b'{\n  "numStartups": 3\n}\n',
        ".codex/config.toml": b'# mine\r\nmodel = "x"\r\n\r\n[mcp_servers.db]\r\ncommand = "db"\r\n',
    }
    for name, content in theirs.items():
        (machine.folder / name).parent.mkdir(exist_ok=True)
        (machine.folder / name).write_bytes(content)
    machine.ok("init")
    installed = {name: (machine.folder / name).read_bytes() for name in theirs}
    assert (
        "Registered" not in machine.ok("install") and "Codex has the hooks" in machine.gitmem("doctor").stdout
    )
    assert installed == {name: (machine.folder / name).read_bytes() for name in theirs}
    servers = tomllib.loads(installed[".codex/config.toml"].decode())["mcp_servers"]
    assert servers["gitmem"]["env"] == {"GITMEM_HOME": str(machine.home.path)} and "db" in servers
    machine.ok("uninstall")
    assert {name: (machine.folder / name).read_bytes() for name in theirs} == theirs
    assert not (machine.folder / ".codex" / "hooks.json").exists()


def test_doctor_notices_hooks_from_before_an_update_and_status_finds_them_working(machine, shop):
    for file in [*SETTINGS.values(), ".cursor/hooks.json"]:
        settings = json.loads((machine.folder / file).read_text().replace("Read|Write|Delete", "Read|Delete"))
        for event in ("PreToolUse", "SubagentStart"):
            settings["hooks"].pop(event, None)
        (machine.folder / file).write_text(json.dumps(settings))
    assert machine.json("status")["problems"] == []
    findings = machine.json("doctor", "--fix")["findings"]
    endings = [found["message"].rpartition(": ")[2] for found in findings if found["state"] == "fixed"]
    assert endings == ["they pass over Write.", *["they lack SubagentStart and PreToolUse."] * 2]
