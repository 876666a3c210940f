"""Rewrites Claude Code's and Codex's samples in tests/data from real runs.

usage: .venv/bin/python -m tests.real_editors.record

Paths and ids are replaced with fixed ones, and rows that hold the editors' own instructions are left out. Two samples
are written by hand and stay: Cursor running Claude Code's hook, and the rollout of Codex 0.146.
"""

import json
import re
import shlex
import tempfile
from pathlib import Path

from tests.machines import DATA, UserMachine
from tests.real_editors import shop
from tests.real_editors.harness import real_editors
from tests.real_editors.scripted_model import Call

PROMPT = "Use pnpm here, never npm. Fix the failing cart test."
CHAT, TURN = "11111111-1111-4111-8111-111111111111", "22222222-2222-4222-8222-222222222222"
_COMMON_EVENTS = ["SessionStart", "UserPromptSubmit", "PostToolUse", "PreCompact", "Stop", "SessionEnd"]
_HOOKS = {
    "claude": (
        ".claude/settings.json",
        [*_COMMON_EVENTS, "PostToolUseFailure", "PostCompact", "SubagentStop"],
    ),
    "codex": (".codex/hooks.json", _COMMON_EVENTS),
}
_TRANSCRIPTS = {"claude": f"{CHAT}.jsonl", "codex": f"rollout-2026-12-01T09-15-00-{CHAT}.jsonl"}
_LONGEST_TEXT = 400  # no text of the scripted chat is longer, so any that is must be the editor's


def play_claude(editors, machine):
    """Returns the transcript as it stood after the first turn."""
    with editors.claude_in_terminal(machine) as claude:
        claude.say(PROMPT, *shop.claude_fixes_it(machine.cwd), shop.REPLY)
        (file,) = machine.folder.glob(".claude/projects/*/*.jsonl")
        claude.screen.wait_until(lambda: "turn_duration" in file.read_text(), "the transcript")
        first_turn = file.read_text()
        background = Call("Bash", {"command": "sh -c 'sleep 3'", "run_in_background": True})
        claude.say("Run the slow tests.", background, "Started.", "They have ended.")
        claude.model.script("A summary.")
        claude.screen.submit("/compact")
        claude.screen.wait_for("Compacted")
    return first_turn


def play_codex(editors, machine):
    with editors.codex_in_terminal(machine) as codex:
        codex.say(PROMPT, *shop.codex_fixes_it(), shop.REPLY)
        (file,) = machine.folder.glob(".codex/sessions/*/*/*/*")
        first_turn = file.read_text()
        codex.model.script("A summary.")
        codex.screen.submit("/compact")
        codex.screen.wait_for("Context compacted")
    return first_turn


def log_hooks(machine, editor):
    """Registers a hook that appends each payload to the file that this returns."""
    log, (settings, events) = machine.folder / "payloads.jsonl", _HOOKS[editor]
    hook = {"type": "command", "command": f"{{ cat; echo; }} >> {shlex.quote(str(log))}"}
    (machine.folder / settings).write_text(
        json.dumps({"hooks": {event: [{"hooks": [hook]}] for event in events}})
    )
    return log


def sample_name(payload):
    """Returns the name that a payload is saved under, or None for one that is not wanted."""
    event = payload["hook_event_name"]
    if event == "PostToolUse" and "1 passed" not in json.dumps(payload["tool_response"]):
        return f"{event}-failed" if "AssertionError" in json.dumps(payload["tool_response"]) else None
    if payload.get("source") == "compact":
        return f"{event}-compact"
    return f"{event}-task-notification" if "<task-notification>" in payload.get("prompt", "") else event


def is_conversation(row):
    if row["type"] == "response_item":
        return row["payload"].get("role") != "developer"
    return row["type"] in ("user", "assistant", "system", "session_meta", "event_msg")


def without_long_texts(value):
    if isinstance(value, dict):
        return {name: without_long_texts(inner) for name, inner in value.items()}
    if isinstance(value, list):
        return [without_long_texts(inner) for inner in value]
    return "(left out)" if isinstance(value, str) and len(value) > _LONGEST_TEXT else value


def record(editors, editor, play, folder):
    machine = UserMachine(folder)
    editors.install_on(machine)
    machine.cwd = machine.checkout("shop_api")
    shop.add_check(machine.cwd)
    log = log_hooks(machine, editor)
    transcript = play(editors, machine)
    payloads = [json.loads(line) for line in log.read_text().splitlines() if line]
    first = next(payload for payload in payloads if payload.get("prompt") == PROMPT)

    def as_line(value):
        text = json.dumps(value, ensure_ascii=False).replace(str(machine.folder), "/home/dev")
        text = text.replace(re.sub(r"[^A-Za-z0-9]", "-", str(machine.folder)), "-home-dev")
        text = text.replace(first["session_id"], CHAT).replace(
            first.get("prompt_id") or first["turn_id"], TURN
        )
        return re.sub(r"/[^\"<>]*/claude-\d+/", "/scratch/", text) + "\n"

    for payload in reversed(payloads):  # so that the first of each kind is the one that stays
        if name := sample_name(payload):
            (DATA / f"{editor}-payloads/{name}.json").write_text(as_line(payload))
    rows = filter(is_conversation, map(json.loads, transcript.splitlines()))
    lines = map(as_line, map(without_long_texts, rows))
    (DATA / f"{editor}-transcripts" / _TRANSCRIPTS[editor]).write_text("".join(lines))


if __name__ == "__main__":
    with real_editors() as editors, tempfile.TemporaryDirectory() as scratch:
        record(editors, "claude", play_claude, Path(scratch, "claude"))
        record(editors, "codex", play_codex, Path(scratch, "codex"))
