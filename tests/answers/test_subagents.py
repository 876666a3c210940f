"""What a subagent starts with."""

import json
from pathlib import Path

import pytest

from gitmem.app import changes, context

RULE = "Never add a dependency unasked."
WEBHOOKS = "Webhook retries back off exponentially, since the carrier throttles bursts."
REFUNDS = "Refunds round half down."


@pytest.fixture(autouse=True)
def memory(rig):
    changes.remember(rig.app, rig.project, RULE, "preference")
    for text, file in ((WEBHOOKS, "hooks.py"), (REFUNDS, "money.py")):
        (rig.cwd / file).touch()
        changes.remember(rig.app, rig.project, text, "decision", files=[Path(file)])


def hand_over(parent, call, brief):
    assert parent.tool("Agent", {"prompt": brief}, has_run=False, tool_use_id=call) == ""


def test_subagents_that_start_together_each_get_their_own(rig, chat):
    parent = chat(transcript_path=str(rig.folder / "chat.jsonl"))
    parent.start()
    hand_over(parent, "first", "Find out why the carrier throttles our webhook retries.")
    hand_over(parent, "second", "Review `money.py:12`, please.")
    pages = [parent.subagent(name) for name in "abc"]
    assert [[text in page for text in (RULE, WEBHOOKS, REFUNDS)] for page in pages] == [
        [True, True, False],
        [True, False, True],
        [True, False, False],
    ]
    moments = [each["moment"] for each in context.of_chat(rig.app, parent.id)["occasions"]]
    assert moments == ["start", *["subagent"] * 3]

    (rig.folder / "chat/subagents").mkdir(parents=True)
    for name in "ac":  # the first guess was right, and the third was not
        (rig.folder / f"chat/subagents/agent-{name}.meta.json").write_text(json.dumps({"toolUseId": "first"}))
    assert parent.subagent("a") == parent.read("hooks.py", agent_id="a") == ""
    assert WEBHOOKS in (late := parent.run("ls", agent_id="c")) and RULE not in late
    assert parent.run("ls", agent_id="c") == ""
    assert b"carrier" not in (rig.home.state / "given" / f"{parent.id}.jsonl").read_bytes()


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
