"""A proven fix at the moment that its error comes back."""

import json

import pytest

from gitmem.failures import signatures

ERROR = "E   DeadlockDetected: deadlock detected in /srv/app{0}/queue.py:{0}\n{0} failed, 9 passed in 0.{0}s"
FIX = "The cause was that two workers took the same row. I fixed it by using FOR UPDATE SKIP LOCKED."


def run(output, code=1):
    return {"shell": "pytest -q", "output": output, "exit": code}


def told(editor, output, code=1):
    result = json.dumps({"output": output, "exitCode": code})
    (reply,) = editor.send(
        "postToolUse", tool_name="Shell", tool_input={"command": "make test"}, tool_output=result
    )
    return reply.get("additional_context", "")


def test_the_fix_is_handed_over_once_and_never_after_it_is_forgotten(machine, shop):
    steps = [run(ERROR.format(1)), {"edit": "queue.py", "new": "x"}, run("10 passed", 0)]
    machine.say("The queue test is failing, please fix it.", FIX, steps)
    editor = machine.chat(shop)
    assert (
        told(editor, ERROR.format(7), code=0)
        == told(editor, "KeyError: 'deadlock' in queue.py\n1 failed")
        == ""
    )
    assert "SKIP LOCKED" in told(editor, ERROR.format(7))
    assert told(editor, ERROR.format(8)) == ""
    (reply,) = machine.chat(shop).send("postToolUseFailure", tool_name="Shell", error_message=ERROR.format(2))
    assert "SKIP LOCKED" in reply["additional_context"]
    assert told(machine.chat(machine.checkout("code/web")), ERROR.format(7)) == ""
    machine.ok("forget", machine.json("list")[0]["id"])
    assert told(machine.chat(shop), ERROR.format(7)) == ""


def test_only_a_fix_that_a_run_proved_is_handed_over(machine, shop):
    missing = "ModuleNotFoundError: No module named '{}'"
    machine.say(
        "Run it.",
        "I added a retry.",
        [run(ERROR.format(1)), {"edit": "a.py", "new": "x"}, run(ERROR.format(1))],
    )
    install = {"shell": "uv add pyyaml", "output": "", "exit": 0}
    machine.say("Run the tests.", "Done.", [run(missing.format("yaml")), install, run("3 passed", 0)])
    editor = machine.chat(shop)
    assert told(editor, ERROR.format(1)) == told(editor, missing.format("redis")) == ""
    assert "uv add pyyaml" in told(editor, missing.format("yaml"))


@pytest.mark.parametrize(
    "line",
    [
        "error Command failed with exit code 1.",
        " ELIFECYCLE  Test failed. See above for more details.",
        "make: *** [Makefile:12: test] Error 2",
        "===== 3 failed, 41 passed, 2 warnings in 1.52s =====",
        "E   AssertionError: assert 3 == 4",
    ],
)
def test_what_every_failure_prints_identifies_none(line):
    assert signatures(line) == []
