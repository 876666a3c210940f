"""Tidy through a real MCP client, and through the command with a stand-in model."""

import json
import re

import pytest

from gitmem.app import tidy
from gitmem.errors import GitmemError
from gitmem.llm import context
from tests.machines import write_transcript
from tests.mcp_client import connected
from tests.stand_ins import Agent, Endpoint

ASIDE = "ugh, the payment gateway has a rate limit of ten calls a second, can you look?"
FACT = "The payment gateway has a rate limit of ten calls a second."


@pytest.fixture
def imported(machine, shop, tmp_path):
    return machine.ok(
        "import", write_transcript(tmp_path / "old.jsonl", (ASIDE, "Looking.")), "--project", shop
    )


@pytest.fixture
def endpoint(machine):
    endpoint = Endpoint()
    settings = f'[ai]\nenabled = true\nbase_url = "{endpoint.url}"\nmodel = "stand-in"\n'
    endpoint.turn_on = lambda: machine.home.config.write_text(settings)
    yield endpoint
    endpoint.close()


def test_an_agent_tidies_across_a_restart_of_the_server(machine, shop, imported):
    assert "tidy my memory" in imported
    with connected(machine, [shop]) as agent:
        assert "tidy my memory" in agent.tools()["memory_tidy"].description.lower()
        first = agent.ok("tidy")
    batch = re.search(r'batch="(\w+)"', first)[1]
    assert first.index("T4 rule:") < first.index(ASIDE)
    with connected(machine, [shop]) as agent:
        assert "no such batch" in agent.fails("tidy", answers="none")
        assert "no such batch" in agent.fails("tidy", batch="../../config", answers="none")
        assert "There is no answer" in agent.fails("tidy", batch=batch)
        machine.ok("pause")
        assert "paused" in agent.fails("tidy", batch=batch, answers="none")
        machine.ok("resume")
        last = agent.ok("tidy", batch=batch, answers=[f"T1 fact: {FACT}"])
    assert "1 saved" in last and "Nothing is left" in last and FACT in machine.rules(shop)


def test_the_command_says_what_it_will_send_and_sends_only_when_told(machine, shop, imported, endpoint):
    assert "tidy my memory" in machine.fails("tidy")
    endpoint.turn_on()
    replies = ["T9 fact: Wrong.", f"<think>T9: hm</think>Here you are:\nT1 fact: {FACT}"]
    endpoint.reply = lambda data: replies.pop(0)
    assert "--yes" in machine.fails("tidy")
    planned = machine.json("tidy", "--dry-run")
    assert (planned["chats"], planned["calls"], endpoint.heard) == (1, 1, [])

    told = machine.ok("tidy", "--yes")
    assert told.index(f"{planned['characters']:,} characters") < told.index(f"+ {FACT}")
    first, second = (json.loads(heard.body)["messages"] for heard in endpoint.heard)
    assert sum(len(message["content"]) for message in first) == planned["characters"]
    assert "names T9" in second[0]["content"] and FACT in machine.rules(shop)
    assert "Nothing is left" in machine.ok("tidy") and machine.json("status")["model"]["calls_today"] == 2


def test_a_small_model_gets_small_batches_and_a_bad_answer_loses_nothing(rig, tidying):
    endpoint = Endpoint()
    tidying.chat(
        *((f"第{n}步。" + "".join(f"把按钮{m}移到左边。" for m in range(200)), "好。") for n in range(2))
    )
    for key, value in {"enabled": True, "base_url": endpoint.url, "model": "x", "context": 2048}.items():
        rig.store.configure(f"ai.{key}", value)

    def run():
        return list(tidy.with_model(rig.app, rig.project, rig.app.config, 100, lambda warning: None))

    endpoint.reply = lambda data: "Sorry." if "T1\n  user: 第0步" in data else "none"
    with pytest.raises(GitmemError, match="still due"):
        run()
    endpoint.reply = "none"
    rig.store.configure("ai.daily_cap", len(endpoint.heard))
    with pytest.raises(GitmemError, match="daily cap"):
        run()
    rig.store.configure("ai.daily_cap", 40)
    assert len(run()) == 2 and "T1\n  user: 第0步" in endpoint.heard[-2].data
    endpoint.close()
    for heard in endpoint.heard:
        assert sum(context.tokens(each["content"]) for each in json.loads(heard.body)["messages"]) <= 1536


def test_a_named_agent_is_asked_unless_the_project_is_local(machine, shop, imported, tmp_path):
    agent = Agent(tmp_path / "bin", "cursor-agent")
    agent.will(say=f"T1 fact: {FACT}")
    machine.environment["PATH"] = agent.path
    machine.ok("privacy", "local")
    assert "stays on this machine" in machine.fails("tidy", "--agent", "cursor-agent", "--yes")
    assert "cursor-agent" in machine.fails("tidy", "--agent", "clippy", "--yes") and agent.calls == []
    machine.ok("privacy", "synced")
    machine.ok("tidy", "--agent", "cursor-agent", "--yes")
    assert FACT in machine.rules(shop) and machine.json("config")["ai.enabled"] is False
