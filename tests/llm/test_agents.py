import hashlib
import json
import os
from pathlib import Path

import psutil
import pytest

from gitmem.distill import queue
from gitmem.editors.folder_names import name_of
from gitmem.llm import agent_cli, choice, prompt
from tests.checkouts import put
from tests.machines import made_up, write_transcript
from tests.stand_ins import Agent, add, answer, wait_for

RULE = "Always use pnpm in this repo, never npm."
BETTER = "Use pnpm, never npm, in this repo."
GOOD = answer(add(BETTER, RULE))


@pytest.mark.parametrize(
    ("name", "arguments", "file"),
    [
        ("cursor-agent", ["-p", "--mode", "ask"], (".cursor/cli.json", "Shell(*)")),
        ("claude", ["--tools", "", "--strict-mcp-config"], ("settings.json", "disableAllHooks")),
        ("codex", ["exec", "--sandbox", "read-only"], None),
    ],
)
def test_it_runs_without_tools_in_a_scratch_folder(rig, ask, use_agent, monkeypatch, name, arguments, file):
    agent = use_agent(name)
    agent.will(say=GOOD)
    monkeypatch.setenv(choice.KEY_VARIABLE, made_up(24))
    monkeypatch.setenv("CURSOR_PROJECT_DIR", str(rig.cwd))
    rig.chat().turn(RULE)
    ask()
    (call,) = agent.calls
    assert rig.texts() == [BETTER]
    assert "\0".join(arguments) in "\0".join(call["arguments"])
    assert RULE in call["question"]
    assert Path(call["folder"]).parent == rig.home.path / "scratch"
    assert not Path(call["folder"]).exists()
    assert file is None or file[1] in call["files"][file[0]]
    assert not {choice.KEY_VARIABLE, "CURSOR_PROJECT_DIR"} & set(call["environment"])


@pytest.mark.parametrize(
    ("plan", "told"),
    [
        ({"say": "Not logged in · Please run /login", "exit": 1}, "asks for a login"),
        ({"say": "Press any key to sign in..."}, "asks for a login"),
        ({"complain": "You've hit your usage limit.", "exit": 1}, "rate limit"),
        ({"complain": "error: unknown option '--tools'", "exit": 1}, "Update it"),
        ({"say": GOOD, "exit": 7}, "exit code 7"),
        ({"say": "The user likes pnpm."}, "prose"),
        ({"say": GOOD[:-5]}, "cut short"),
        ({"say": "x" * (2 << 20), "sleep": 40}, "larger than"),
    ],
    ids=range(8),
)
def test_a_failure_stores_nothing(rig, ask, use_agent, plan, told):
    use_agent("claude").will(**plan)
    rig.chat().turn(RULE)
    assert told in ask().failures[0]
    assert rig.texts() == [RULE]
    assert len(queue.waiting(rig.home)) == 1


def test_an_agent_that_is_not_installed_is_named(rig, ask, use_agent):
    use_agent("claude")
    rig.store.configure("ai.agent", "codex")
    rig.chat().turn(RULE)
    assert "codex is not on PATH" in ask().failures[0]


def test_a_gateway_is_not_sent_the_login_in_place_of_its_key(rig, ask, use_agent, temporary_home):
    agent = use_agent("claude")
    gateway = {"ANTHROPIC_BASE_URL": "https://gateway.invalid", "ANTHROPIC_AUTH_TOKEN": made_up(24)}
    put(temporary_home / ".claude" / "settings.json", json.dumps({"env": gateway}))
    rig.chat().turn(RULE)
    assert "ai.agent_billing" in ask().failures[0]
    assert agent.calls == []


def test_cursors_copy_of_the_question_is_deleted_and_no_other_chat(rig, ask, use_agent, temporary_home):
    def records(workspace):
        chats = f"chats/{hashlib.md5(os.fsencode(workspace)).hexdigest()}/id/store.db"
        names = [chats, f"projects/{name_of(workspace)}/agent-transcripts/id.jsonl"]
        return [put(temporary_home / ".cursor" / name, RULE) for name in names]

    use_agent("cursor-agent")
    saved = records(rig.home.path / "scratch" / "model") + records(rig.cwd)
    rig.chat().turn(RULE)
    ask()
    assert [file.exists() for file in saved] == [False, False, True, True]


@pytest.mark.skipif(os.name == "nt", reason="uses symlinks")
@pytest.mark.parametrize("maker", ["cursor-agent", "another"])
def test_a_program_called_agent_is_used_only_if_it_is_cursors(tmp_path, monkeypatch, maker):
    program = put(tmp_path / maker / "versions" / "1" / "run", "")
    program.chmod(0o755)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "agent").symlink_to(program)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert bool(agent_cli.find("cursor-agent")) == (maker == "cursor-agent")


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("hangs", [True, False])
def test_nothing_that_it_started_lives_on(rig, ask, use_agent, hangs):
    if os.name == "nt" and not hangs:
        pytest.skip("Windows has no process group to find orphans by")
    agent = use_agent("codex")
    agent.will(say=GOOD, **({"sleep": 50, "children": [False, True]} if hangs else {"children": [False]}))
    rig.store.configure("ai.timeout", 4 if hangs else 50)
    rig.chat().turn(RULE)
    assert ["timed out" in failure for failure in ask().failures] == [True] * hangs
    alive = [psutil.Process(pid) for pid in agent.calls[0]["pids"] if not has_ended(pid)]
    psutil.wait_procs(alive, timeout=5)
    assert all(has_ended(process.pid) for process in alive)


def test_a_local_project_is_not_sent_to_an_agent(rig, ask, use_agent):
    agent = use_agent("claude")
    rig.store.configure("local_only", [rig.project.branch])
    rig.chat().turn(RULE)
    ask()
    assert (agent.calls, queue.waiting(rig.home)) == ([], [])
    assert "this project is not sent" in rig.ok("status")


@pytest.mark.slow_variants
@pytest.mark.parametrize("environment", ["inherited", "scrubbed"])
def test_its_own_hooks_set_off_nothing(machine, shop, tmp_path, environment):
    agent = Agent(tmp_path / "bin", "cursor-agent")
    agent.will(say=GOOD, hooks=environment)
    machine.environment["PATH"] = agent.path
    machine.ok("init", "--ai", "cursor-agent")
    machine.say(RULE).send("sessionEnd")
    wait_for(lambda: BETTER in machine.rules(shop), machine.log)
    machine.settle()
    machine.ok("distill")
    assert [call["hooks"] for call in agent.calls] == [1]
    assert b"use tabs" not in machine.every_byte()
    assert len(machine.heads().splitlines()) == 2
    assert machine.json("status")["pending"] == 0


def test_the_agents_record_of_the_question_is_not_imported(rig, ask, tmp_path):
    question = f"{prompt.INSTRUCTIONS}\n\n{json.dumps({'turns': [{'user': RULE}]})}"
    heads = rig.heads()
    rig.take_in(write_transcript(tmp_path / "own.jsonl", (question, GOOD)))
    assert (ask().calls, rig.heads()) == (0, heads)
