"""What the model receives when a file is read, a command is run or fails, and a subagent starts."""

import json

import pytest

from gitmem import instruction
from tests.real_editors import shop
from tests.real_editors.scripted_model import Call

PNPM = "Use pnpm here, never npm."
REFUNDS = "Refunds round half down, because finance requires it."
BILLING = "Amounts are integer cents in this folder."
WEBHOOKS = "Webhook retries back off exponentially, since the carrier throttles bursts."
BRIEF = "Look into why the webhook retries to the carrier are throttled."
STEP = "Handle recurring appointments."
ERROR = "LookupError: the currency table is empty"
WARNING = "<gitmem-warning>"


@pytest.fixture
def machine(machine):
    """The rules have room for the general rule, and none for the memories that are bound to files."""
    (machine.cwd / "check.sh").write_text(f"echo '{ERROR}'; exit 3\n")
    (machine.cwd / "billing").mkdir()
    for file in ("billing/refunds.py", "billing/tax.py", "hooks.py"):
        (machine.cwd / file).write_text("pass\n")
    machine.ok("config", "set", "context_budget", "200")
    machine.remember(PNPM)
    machine.remember("Always keep " + "it very tidy, " * 5 + "please.")
    machine.ok("next", STEP)
    for text, place in ((REFUNDS, "billing/refunds.py"), (BILLING, "billing"), (WEBHOOKS, "hooks.py")):
        machine.remember(text + " That was settled in a long meeting." * 3, "--file", place)
    steps = [
        {"shell": shop.CHECK, "output": ERROR, "exit": 3},
        {"shell": "make seed-totals", "output": "", "exit": 0},
        {"shell": shop.CHECK, "output": "1 passed", "exit": 0},
    ]
    machine.say("Run the check.", "Done.", steps)
    return machine


def added(requests):
    """What of gitmem's each request has that the one before it had not."""
    texts = (REFUNDS, BILLING, WEBHOOKS, WARNING, "make seed-totals")
    counts = [[request.text.count(text) for text in texts] for request in requests]
    return [
        [text for text, old, new in zip(texts, before, after, strict=True) for _ in range(new - old)]
        for before, after in zip([[0] * len(texts), *counts], counts, strict=False)
    ]


def check_subagent(request):
    assert request.text.count(PNPM) == request.text.count(WEBHOOKS) == 1
    page = request.text.partition("<gitmem-rules>")[2].partition("</gitmem-rules>")[0]
    assert PNPM in page and REFUNDS not in page and "memory_" not in page
    assert STEP not in request.text and not instruction.found_in(request.text)


def test_claude_code(editors, machine):
    def bash(command):
        return Call("Bash", {"command": command})

    read = Call("Read", {"file_path": str(machine.cwd / "billing/refunds.py")})
    other = Call("Agent", {"description": "Look", "prompt": "Count the lines.", "run_in_background": False})
    requests = editors.claude(
        machine,
        "Hello.",
        bash("echo npm install; grep -c npm check.sh; ls billing"),
        bash("cd billing && cat tax.py"),
        read,
        bash("sed -n 1p refunds.py; cd .."),
        bash("npm install || true"),
        bash("npm install || true"),
        bash(shop.CHECK),
        Call("Agent", {"description": "Look", "prompt": BRIEF, "run_in_background": False}),
        read,
        "The subagent has no remarks.",
        other,
        "Nor has this one.",
        "Done.",
    )
    expected = [[], [], [BILLING], [REFUNDS], [], [WARNING], [], ["make seed-totals"]]
    assert added(requests[:8]) == expected and added([requests[7], requests[-1]])[1] == []
    check_subagent(requests[8])
    assert added(requests[8:10]) == [[WEBHOOKS], [REFUNDS, BILLING]]
    assert added(requests[11:12]) == [[]] and PNPM in requests[11].text


@pytest.mark.parametrize("fork_turns", ["none", "all"])
def test_codex(editors, machine, fork_turns):
    def run(command, **options):
        return shop.in_code_mode("exec_command", {"cmd": command, **options})

    def is_subagents(request):
        return any(item.get("recipient") == "/root/look" for item in request.body["input"])

    def answer_each_agent(request):
        return "No remarks." if is_subagents(request) else Call("wait_agent", {}, "collaboration")

    patch = "*** Begin Patch\n*** Update File: billing/refunds.py\n@@\n-pass\n+x = 1\n*** End Patch"
    spawn = {"task_name": "look", "message": BRIEF, "fork_turns": fork_turns}
    requests = editors.codex(
        machine,
        "Hello.",
        run("echo npm install; grep Error check.sh; ls billing"),
        run("cat tax.py", workdir=str(machine.cwd / "billing")),
        shop.in_code_mode("apply_patch", patch),
        run("sed -n 1p billing/refunds.py"),
        run("npm install || true"),
        run("npm install || true"),
        run(shop.CHECK),
        Call("spawn_agent", spawn, "collaboration"),
        answer_each_agent,
        answer_each_agent,
        "Done.",
    )
    expected = [[], [], [BILLING], [REFUNDS], [], [WARNING], [], ["make seed-totals"]]
    assert added(requests[:8]) == expected and added([requests[7], requests[-1]])[1] == []
    (subagents,) = filter(is_subagents, requests)
    if fork_turns == "none":
        check_subagent(subagents)
    else:  # it has a copy of the chat, with the rules
        assert subagents.text.count(PNPM) == requests[7].text.count(PNPM)
        assert added([requests[7], subagents])[1] == [WEBHOOKS]


def test_calls_and_subagents_that_claude_code_runs_side_by_side(editors, machine):
    def answer_subagent(request):
        return "No remarks." if "echo begun" in request.text else Call("Bash", {"command": "echo begun"})

    briefs = {"Review billing/refunds.py.": [REFUNDS, BILLING], BRIEF: [WEBHOOKS], "Count the lines.": []}
    requests = editors.claude(
        machine,
        "Hello.",
        [
            Call("Read", {"file_path": str(machine.cwd / "billing" / name)})
            for name in ("tax.py", "refunds.py")
        ],
        [
            Call("Agent", {"description": "Look", "prompt": brief, "run_in_background": False})
            for brief in briefs
        ],
        *[answer_subagent] * 6,
        "Done.",
    )
    assert added(requests[:2]) == [[], [REFUNDS, BILLING]]
    for brief, expected in briefs.items():
        _, last = (request.text for request in requests[2:8] if brief in request.text)
        assert {
            text: last.count(text) for text in (PNPM, REFUNDS, BILLING, WEBHOOKS) if text in last
        } == dict.fromkeys([PNPM, *expected], 1)


def test_the_hooks_that_the_last_release_registered_give_all_that_they_can(editors, machine):
    settings = machine.folder / ".claude/settings.json"
    registered = json.loads(settings.read_text())
    del registered["hooks"]["PreToolUse"], registered["hooks"]["SubagentStart"]
    settings.write_text(json.dumps(registered))
    requests = editors.claude(
        machine,
        "Hello.",
        Call("Bash", {"command": "cat billing/tax.py; npm install || true"}),
        Call("Agent", {"description": "Look", "prompt": BRIEF, "run_in_background": False}),
        Call("Bash", {"command": "sleep 0.3"}),  # Claude Code writes its transcripts a moment late
        "No remarks.",
        "Done.",
    )
    assert added(requests[:2]) == [[], [BILLING, WARNING]]
    check_subagent(requests[3])
