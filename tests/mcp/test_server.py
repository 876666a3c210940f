import json
import re

import pytest

from tests.machines import made_up
from tests.mcp_client import connected

PNPM = "Use pnpm here, never npm."
RUN = {"shell": "pnpm migrate", "output": "Error: relation orders is locked", "exit": 1}


@pytest.fixture
def agent(machine, shop):
    with connected(machine, [shop]) as agent:
        yield agent


def saved(answer):
    return re.search(r"as ([0-9a-f]{12})", answer)[1]


def test_the_three_steps_accept_each_others_ids(machine, agent):
    editor = machine.say(f"{PNPM} Run the migration.", "It is locked. " + "The lock is held. " * 400, [RUN])
    assert "memory_timeline" in agent.ok("important")
    hits = agent.found("pnpm migration")
    assert {"preference", "prompt", "shell"} <= {hit["kind"] for hit in hits}
    assert len(agent.ok("search", query="pnpm migration")) < 400 * len(hits)
    for name in [editor.chat, editor.chat[:8], *(hit["id"] for hit in hits), hits[0]["id"][:8]]:
        assert agent.ok("timeline", anchor=name).count(">>>") == 1
        assert editor.chat in agent.ok("get", ids=[name])
    (command,) = agent.found("relation orders", type="shell")
    before, anchor, after = agent.ok(
        "timeline", anchor=command["id"], depth_before=1, depth_after=1
    ).splitlines()[2:]
    assert "Run the migration" in before and "shell (failed)" in anchor and "It is locked" in after
    long = agent.ok("get", ids=[after.split()[1], "ffffffff"])
    assert "cut at 2,000 characters" in long and "ffffffff" in long and len(long) < 2500
    assert "Run the migration" in agent.ok("timeline", session_id=editor.chat) and ">>>" in agent.ok(
        "timeline", query="lock"
    )
    assert agent.found("pnpm", dateEnd="2001-01-01") == []
    assert "no type" in agent.fails("search", query="x", type="recipe")
    assert len(agent.ok("search", query='"lock* (', limit=10**9, project=None)) < 20_000


def test_tools_say_whether_they_write(agent):
    tools = agent.tools()
    writers = {name for name, tool in tools.items() if not tool.annotations.read_only_hint}
    assert writers == {"memory_remember", "memory_forget", "memory_next_step", "memory_tidy"}
    assert [name for name, tool in tools.items() if tool.annotations.destructive_hint] == ["memory_forget"]
    assert all(
        {"project", "roots"} & set(tool.input_schema["properties"]) == {"project"} for tool in tools.values()
    )


def test_what_the_agent_saves_is_marked_redacted_merged_and_can_be_undone(machine, shop, agent):
    token = "ghp_" + made_up(36)
    text = f"The release job signs with {token} from the vault."
    name = saved(agent.ok("remember", text=text, kind="fact"))
    assert agent.ok("remember", text=text).startswith(f"Already known as {name}")
    (memory,) = machine.json("list")
    assert (memory["by"], memory["strength"]) == ("agent", 1) and token.encode() not in machine.every_byte()
    assert "from the vault. (agent's note)" in machine.rules(shop)
    newer = saved(agent.ok("remember", text="Releases are signed by the build server.", supersedes=name))
    assert [memory["id"] for memory in machine.json("list")] == [newer]
    machine.ok("revert", "HEAD")
    assert [memory["id"] for memory in machine.json("list")] == [name]
    assert "removed from memory" in agent.fails("remember", text="Releases are signed by the build server.")
    agent.ok("forget", id=name)
    assert (
        machine.texts() == []
        and agent.found("release vault") == []
        and "forgotten" in agent.fails("get", ids=[name])
    )


def test_the_agent_never_replaces_the_users_words(machine, shop, agent):
    mine = machine.remember("Deploys happen on Tuesdays.")
    machine.ok("next", "Finish the export.")
    assert "cannot replace" in agent.ok("remember", text="Deploy whenever tests pass.", supersedes=[mine])
    agent.ok("next_step", text="Rename the columns.")
    rules = machine.rules(shop)
    assert "Tuesdays. (Disputed" in rules and "whenever" not in rules  # no chat bears it out
    assert "the export" in rules
    assert {memory["status"] for memory in machine.json("list")} == {"disputed"}
    agent.ok("next_step", text="")
    assert "the export" in machine.rules(shop) and "the columns" not in machine.rules(shop)
    machine.ok("pin", mine)
    assert "pinned" in agent.fails("forget", id=mine)


def test_reverting_a_chat_undoes_what_its_agent_saved(machine, agent):
    answer = agent.ok("remember", text="The cache is warmed at midnight.")
    call = {"mcp": "memory_remember", "input": {}, "result": {"content": [{"type": "text", "text": answer}]}}
    editor = machine.say("Look at the cache.", steps=[call])
    machine.ok("revert", "--chat", editor.chat)
    assert machine.texts() == []


def test_forgetting_a_passage_hides_its_turn(machine, agent):
    editor = machine.say(PNPM)
    editor.turn("Explain the checkout page.")
    machine.settle()
    agent.ok("forget", id=agent.found("pnpm", type="prompt")[0]["id"])
    assert machine.texts() == [] and "pnpm" not in json.dumps(agent.found("pnpm")) and agent.found("checkout")


def test_privacy_holds_for_the_agent_too(machine, agent):
    machine.ok("privacy", "local")
    assert "private" in agent.fails("remember", text="The user likes tabs.", scope="global")
    machine.ok("pause")
    assert "paused" in agent.fails("remember", text="The merger closes in May.")
    machine.ok("privacy", "off")
    assert "out of gitmem" in agent.fails("search", query="merger")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_with_several_roots_it_asks_and_an_id_tells(machine, shop, mode):
    web = machine.checkout("code/web", "git@example.com:acme/web.git")
    machine.remember(PNPM, cwd=web)
    with connected(machine, [shop, web], mode) as agent:
        assert str(web) in agent.fails("search", query="pnpm")
        assert agent.found("pnpm", project=str(shop)) == []
        (hit,) = agent.found("pnpm", project="web")
        assert PNPM in agent.ok("get", ids=[hit["id"]])


def test_the_project_comes_from_the_environment_or_is_asked_for(machine, shop):
    machine.remember(PNPM)
    with connected(machine) as agent:
        assert "Which project" in agent.fails("search", query="pnpm")
        assert "neither" in agent.fails("search", query="pnpm", project="code")
        agent.ok("remember", text="The user prefers short answers.", scope="global")
    with connected(machine, WORKSPACE_FOLDER_PATHS=str(shop)) as agent:
        assert agent.found("pnpm") and agent.found("short answers")


def test_registering_keeps_the_rest_of_mcp_json(new_machine):
    machine = new_machine("fresh")
    file = machine.folder / ".cursor" / "mcp.json"
    file.parent.mkdir()
    theirs = b'\xef\xbb\xbf{\r\n  // mine\r\n  "mcpServers": {"db": {"command": "db"}}\r\n}\r\n'
    file.write_bytes(theirs)
    machine.ok("init")
    assert b"// mine" in file.read_bytes() and b"GITMEM_HOME" in file.read_bytes()
    machine.ok("uninstall")
    assert file.read_bytes() == theirs
    for refused in ('{"mcpServers": {"gitmem": {"command": "npx"}}}', "{"):
        file.write_text(refused)
        assert "left alone" in machine.fails("init") and file.read_text() == refused
        assert (machine.folder / ".cursor" / "hooks.json").exists()


def test_the_user_settles_a_dispute_by_saying_what_the_agent_saved(machine, agent):
    said = "The default branch is develop."
    agent.ok("remember", text=said, supersedes=[machine.remember("Work is merged into trunk.")])
    machine.say(said)
    assert [(memory["text"], memory["status"]) for memory in machine.json("list")] == [(said, "active")]
