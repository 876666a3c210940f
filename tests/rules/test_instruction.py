"""The instruction in the rules, who is given it, and the reminder."""

import json
import os
import re
import time

import pytest

from gitmem import instruction
from gitmem.answers.asking import QUIET_SECONDS, REMINDER, looks_settling
from gitmem.answers.prompt import answer
from gitmem.app import changes
from gitmem.config import Config
from gitmem.distill import closing_lines
from gitmem.editors.rules_file import RULES_PATH, why_reduced
from gitmem.rules.render import render

FULL, SHORT = instruction.wordings(asks_headless=False)
CENTS = "Money is integer cents."
CORRECTION = "No, we use pnpm here."


@pytest.fixture
def rig(rig):
    changes.remember(rig.app, rig.project, CENTS)
    return rig


def added(rig, prompt, editor="cursor", chat="one", **fields):
    """Returns what the prompt hook adds, once the editor has had time to load the rules file."""
    os.utime(rig.cwd / RULES_PATH, (time.time() - 60,) * 2)
    where = {"cwd": str(rig.cwd), "workspace_roots": [str(rig.cwd)], "hook_event_name": "UserPromptSubmit"}
    payload = json.dumps({"session_id": chat, "prompt": prompt} | where | fields).encode()
    reply = json.loads(answer(str(rig.home.path), editor, payload, pytest.fail))
    return reply.get("additional_context") or reply.get("hookSpecificOutput", {}).get("additionalContext", "")


@pytest.mark.parametrize("text", [FULL, SHORT, *instruction.wordings(asks_headless=True), REMINDER])
def test_it_is_brief_and_holds_no_line_if_it_is_repeated(text):
    assert len(re.findall(r"[\w']+", text)) <= 150
    assert closing_lines.parse(text) == closing_lines.parse(text.replace(". ", ".\n")) == []


@pytest.mark.parametrize(
    ("budget", "wording"), [(1500, FULL), (750, FULL), (300, SHORT), (180, SHORT), (100, "")]
)
def test_it_counts_against_the_budget_and_leaves_room_for_memory(rig, budget, wording):
    text = render(rig.store.catalog, rig.project, Config(context_budget=budget)).text
    assert instruction.found_in(text) == wording and CENTS in text and len(text) <= 4 * budget


def test_a_reduced_file_asks_and_the_hook_does_not_ask_again(rig):
    (rig.cwd / "package.json").write_text('{"name": "shop", "version": "1.0.0"}')
    (rig.cwd / ".cursor/rules/.npmignore").write_text("*.bak\n")
    rig.app.write_rules()
    assert why_reduced(rig.cwd) and FULL in rig.rules(rig.cwd) and CENTS not in rig.rules(rig.cwd)
    context = added(rig, "Hello.")
    assert CENTS in context and instruction.OPENING not in context


def test_several_new_projects_ask_once(rig):
    roots = [str(rig.checkout(f"code/{name}")) for name in ("api", "web")]
    assert added(rig, "Hello.", workspace_roots=roots).count(instruction.OPENING) == 1


def test_with_agent_notes_off_the_rules_name_the_tool_and_nothing_reminds(rig):
    rig.ok("config", "set", "agent_notes", "false")
    assert instruction.OPENING not in rig.rules(rig.cwd) and instruction.BY_TOOL in rig.rules(rig.cwd)
    assert added(rig, CORRECTION) == ""


@pytest.mark.parametrize("editor", ["claude", "codex"])
def test_a_headless_run_is_asked_only_if_it_is_learned_from(rig, monkeypatch, editor):
    monkeypatch.setenv("CLAUDE_CODE_ENTRYPOINT", "sdk-cli")
    rollout = rig.folder / "rollout.jsonl"
    rollout.write_text('{"type": "session_meta", "payload": {"source": "exec"}}\n')

    def run(chat):
        return [added(rig, CORRECTION, editor, chat, transcript_path=str(rollout)) for _ in range(2)]

    first, second = run("unasked")
    assert CENTS in first and "`gitmem" not in first and second == ""
    rig.ok("config", "set", "learn_from_headless", "true")
    first, second = run("asked")
    assert instruction.OPENING in first and "unattended" not in first and second == REMINDER


def test_a_correction_is_reminded_of_it_but_not_again_at_once(rig, monkeypatch):
    prompts = ["Add a footer.", CORRECTION, "And never touch the lockfile."]
    assert [added(rig, prompt) for prompt in prompts] == ["", REMINDER, ""]
    assert REMINDER not in added(rig, CORRECTION, "claude", agent_id="helper")
    later = time.time() + QUIET_SECONDS + 5
    monkeypatch.setattr(time, "time", lambda: later)
    assert REMINDER in added(rig, CORRECTION)


@pytest.mark.parametrize(
    ("prompt", "settles"),
    [
        ("ugh. from now on run the linter first", True),
        ("No, use tabs", True),
        ("Use Postgres for the queue because ops won't run Redis.", True),
        ("Please do not use default exports.", True),
        ("Forget that, I was kidding", True),
        ("以后都用中文回复", True),
        ("Use the blue icon.", False),
        ("Never mind, it works.", False),
        ("Don't use the cache for now.", False),
        ("Should we always pin versions?", False),
        ("The job always fails and never logs why.", False),
        ("What is this?\n> Always pass --force.\n```\nNever run as root.\n```", False),
    ],
)
def test_which_prompts_look_like_a_correction_or_decision(prompt, settles):
    assert looks_settling(prompt) == settles


@pytest.mark.slow
def test_through_cursor_s_hooks_a_chat_is_asked_once_and_its_line_reaches_the_next(machine, shop):
    line = "Install packages with pnpm in this repo."
    editor = machine.chat(shop)
    answers = editor.send("sessionStart") + editor.prompt("Add zod.")
    assert json.dumps(answers).count(instruction.OPENING) == 1  # there was no rules file yet
    editor.send("afterAgentResponse", text="Added it with npm.")
    editor.send("stop", status="completed", model="grok-4.7")
    assert editor.prompt(CORRECTION) == [{"continue": True, "additional_context": REMINDER}]
    editor.send("afterAgentResponse", text=f"Reinstalled it.\n\ngitmem rule: {line}")
    editor.send("stop", status="completed", model="grok-4.7")
    machine.settle()
    assert [each["text"] for each in machine.json("list") if each["in_rules"]] == [line]
    assert line in machine.rules(shop) and machine.rules(shop).count(FULL) == 1
    assert "Cursor (grok-4.7) wrote closing lines in 1 of 2 turns" in machine.ok("status")
