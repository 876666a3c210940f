"""What a subagent starts with."""

import json
from pathlib import Path

import pytest

from gitmem.answers.subagents import FORKED
from gitmem.app import changes, context
from gitmem.editors.folder_names import name_of

RULE = "Never add a dependency unasked."
WEBHOOKS = "Webhook retries back off exponentially, since the carrier throttles bursts."
BRIEF = "Find out why the carrier throttles our webhook retries."
REFUNDS = "Refunds round half down."


@pytest.fixture(autouse=True)
def memory(rig):
    changes.remember(rig.app, rig.project, RULE, "preference")
    for text, file in ((WEBHOOKS, "hooks.py"), (REFUNDS, "money.py")):
        (rig.cwd / file).touch()
        changes.remember(rig.app, rig.project, text, "decision", files=[Path(file)])


def hand_over(parent, call, brief):
    assert parent.tool("Agent", {"prompt": brief}, has_run=False, tool_use_id=call) == ""


def has(page):
    return [text for text in (RULE, WEBHOOKS, REFUNDS) if text in page]


def write_row(file, **row):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(row) + "\n")


def test_subagents_that_start_together_never_get_each_others(rig, chat):
    parent = chat(transcript_path=str(rig.folder / "chat.jsonl"))
    parent.start()
    hand_over(parent, "first", BRIEF)
    hand_over(parent, "second", "Review `money.py:12`, please.")
    assert has(parent.subagent("b")) == has(parent.subagent("a")) == [RULE]
    hand_over(parent, "third", BRIEF)
    assert has(parent.subagent("c")) == [RULE, WEBHOOKS]
    moments = [each["moment"] for each in context.of_chat(rig.app, parent.id)["occasions"]]
    assert moments == ["start", *["subagent"] * 3]

    for name, call in (("a", "first"), ("b", "second"), ("c", "third")):
        write_row(rig.folder / f"chat/subagents/agent-{name}.meta.json", toolUseId=call)
    assert [has(parent.run("ls", agent_id=name)) for name in "abcab"] == [[WEBHOOKS], [REFUNDS], [], [], []]
    assert parent.subagent("a") == parent.read("hooks.py", agent_id="a") == ""
    assert b"carrier" not in (rig.home.state / "given" / f"{parent.id}.jsonl").read_bytes()


def test_under_the_hooks_of_an_earlier_release_the_first_tool_call_gives_the_page(rig, chat):
    parent = chat(transcript_path=str(rig.folder / "chat.jsonl"))
    parent.start()
    write_row(rig.folder / "chat/subagents/agent-a.jsonl", type="user", message={"content": BRIEF})
    assert has(parent.run("ls", agent_id="a")) == [RULE, WEBHOOKS]
    assert parent.run("ls", agent_id="a") == parent.run("ls") == ""


def test_cursors_subagent_gets_what_its_rules_file_lacks(rig, chat):
    rig.store.configure("context_budget", 105)
    rig.app.write_rules()
    assert WEBHOOKS not in rig.rules(rig.cwd) and RULE in rig.rules(rig.cwd)
    one, folder = chat("cursor"), rig.folder / ".cursor/projects" / name_of(rig.cwd) / "agent-transcripts"
    assert one.run("ls") == ""  # its transcript may lag
    block = {"type": "text", "text": f"<user_query>\n{BRIEF}\n</user_query>"}
    write_row(folder / f"parent/subagents/{one.id}.jsonl", role="user", message={"content": [block]})
    assert has(one.run("ls")) == [WEBHOOKS]
    assert one.read("hooks.py") == ""


@pytest.mark.parametrize(("turns", "expected"), [("all", [FORKED]), ("2", [RULE])])
def test_a_fork_has_the_rules_only_if_it_copies_the_whole_chat(rig, chat, turns, expected):
    parent, rollout = chat("codex"), rig.folder / "rollout.jsonl"
    parent.start()
    parent.tool(
        "spawn_agent", {"task_name": "count", "message": "Count.", "fork_turns": turns}, has_run=False
    )
    write_row(rollout, payload={"agent_path": "/root/count", "forked_from_id": parent.id})
    page = parent.subagent("a", transcript_path=str(rollout))
    assert [text for text in (FORKED, RULE) if text in page] == expected


def test_a_compacted_subagent_gets_its_rules_again_and_its_parent_does_not(chat):
    parent = chat()
    parent.start()
    parent.subagent("a")
    parent.compact(agent_id="a")
    assert RULE in parent.run("ls", agent_id="a")
    assert parent.run("ls", agent_id="a") == parent.say("Go on.") == ""


def test_the_page_is_short_in_any_script(rig, chat):
    for number in range(12):
        text = "".join(chr(0x4E00 + 100 * number + at) for at in range(90))
        changes.remember(rig.app, rig.project, text, "preference")
    assert 1200 < len(chat().subagent("a").encode()) <= 1800


def test_forks_that_start_together_get_their_briefs_later(rig, chat):
    parent = chat(transcript_path=str(rig.folder / "chat.jsonl"))
    parent.start()
    changes.remember(rig.app, rig.project, "Payouts are weekly.", "decision", files=[Path("payouts.py")])
    hand_over(parent, "first", "Write payouts.py.")
    hand_over(parent, "second", "Count the lines.")
    assert "weekly" not in parent.subagent("a", agent_type="fork")
    write_row(rig.folder / "chat/subagents/agent-a.meta.json", toolUseId="first")
    assert "weekly" in (late := parent.run("ls", agent_id="a", agent_type="fork")) and RULE not in late
