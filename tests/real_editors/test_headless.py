"""`claude -p` and `codex exec`: what the model receives, and what is stored through the hooks and by importing."""

import pytest

from gitmem.editors.events import UNPROMPTED
from tests.real_editors import shop, stored
from tests.real_editors.scripted_model import Call

PNPM = "Use pnpm here, never npm."
BRIEF = "Fix the cart total. Always answer in JSON only."
SUBAGENTS_BRIEF = "Never modify files in this repo."
FIX = [(shop.CHECK, "failed", 3), ("cart.py", "unknown", None), (shop.CHECK, "ok", 0)]
SEARCH = ("memory_search", "ok", None)


@pytest.fixture
def machine(machine):
    shop.add_check(machine.cwd)
    machine.remember(PNPM)
    return machine


def rules(machine):
    return [memory["text"] for memory in machine.json("list") if memory["kind"] in ("rule", "preference")]


def test_claude_code(editors, machine):
    machine.environment["CLAUDE_CODE_ENABLE_TODO_TOOLS"] = "1"
    requests = editors.claude(
        machine,
        BRIEF,
        Call("TaskCreate", {"subject": "Round the total", "description": "In the cart."}),
        Call("TaskCreate", {"subject": "Document the rounding", "description": "In the README."}),
        *shop.claude_fixes_it(machine.cwd),
        Call("TaskUpdate", {"taskId": "1", "status": "completed"}),
        Call("Bash", {"command": shop.SLOW, "timeout": 200}),
        Call("Agent", {"description": "Review", "prompt": SUBAGENTS_BRIEF, "run_in_background": False}),
        "The subagent has no remarks.",
        Call("ToolSearch", {"query": "select:mcp__gitmem__memory_search"}),
        Call("mcp__gitmem__memory_search", {"query": "pnpm"}),
        lambda request: shop.end_slow_command(machine.cwd) or shop.REPLY,
        "It has ended.",
    )
    assert requests[0].text.count(PNPM) == 1 and requests[-1].text.count(PNPM) == 2
    chat = stored.chat_of(machine, BRIEF)

    (resumed,) = editors.claude(machine, "Go on.", "Went on.", flags=["--resume", chat])
    (forked,) = editors.claude(
        machine, "Try it otherwise.", "Tried.", flags=["--resume", chat, "--fork-session"]
    )
    editors.claude(machine, "/compact", "A summary.", flags=["--resume", chat])
    (compacted,) = editors.claude(machine, "Finish.", "Finished.", flags=["--resume", chat])
    assert BRIEF in resumed.text and BRIEF in forked.text and BRIEF not in compacted.text
    assert resumed.text.count(PNPM) == 2 and compacted.text.count(PNPM) == 1
    editors.claude(machine, "Never write tests here.", "Right.", flags=["--no-session-persistence"])
    fork = stored.chat_of(machine, "Try it otherwise.")

    for look_again in (lambda: None, lambda: stored.import_afresh(machine)):
        look_again()
        assert stored.work(machine, chat) == [*FIX, (shop.SLOW, "unknown", None), SEARCH]
        assert stored.texts(machine, chat, "todos") == [
            "[completed] Round the total\n[pending] Document the rounding"
        ]
        assert stored.texts(machine, chat, "say") == [shop.REPLY, "It has ended.", "Went on.", "Finished."]
        assert stored.texts(machine, chat, "brief") == [BRIEF, UNPROMPTED, "Go on.", "Finish."]
        assert stored.texts(machine, fork, "say") == ["Tried."]
        assert not any(stored.prompts(machine, chat)) and set(rules(machine)) <= {PNPM}


def test_codex(editors, machine):
    def answer_each_agent(request):
        """The subagent and its parent ask at the same time, in either order."""
        if any(item.get("recipient") == "/root/review" for item in request.body["input"]):
            return "The subagent has no remarks."
        return Call("wait_agent", {}, "collaboration")

    requests = editors.codex(
        machine,
        BRIEF,
        *shop.codex_fixes_it(),
        shop.in_code_mode("exec_command", {"cmd": shop.SLOW, "yield_time_ms": 250}),
        Call("spawn_agent", {"task_name": "review", "message": SUBAGENTS_BRIEF}, "collaboration"),
        answer_each_agent,
        answer_each_agent,
        shop.in_code_mode("mcp__gitmem__memory_search", {"query": "pnpm"}),
        shop.REPLY,
        # Otherwise Codex begins without the server if that is slow to start.
        flags=[
            "--config=mcp_servers.gitmem.required=true",
            "--config=mcp_servers.gitmem.startup_timeout_sec=120",
        ],
    )
    assert requests[0].text.count(PNPM) == 1 and requests[-1].text.count(PNPM) > 1
    chat = stored.chat_of(machine, shop.REPLY)

    (resumed,) = editors.codex(machine, "Go on.", "Went on.", flags=["resume", chat])
    (forked,) = editors.codex(machine, "Try it otherwise.", "Tried.", flags=["fork", chat])
    assert BRIEF in resumed.text and BRIEF in forked.text and PNPM in forked.text
    editors.codex(machine, "Never write tests here.", "Right.", flags=["--ephemeral"])
    fork = stored.chat_of(machine, "Try it otherwise.")

    for look_again in (lambda: None, lambda: stored.import_afresh(machine)):
        look_again()
        assert stored.work(machine, chat) == [*FIX, SEARCH]
        assert stored.texts(machine, chat, "say") == [shop.REPLY, "Went on."]
        assert stored.texts(machine, chat, "brief") == [BRIEF, "Go on."]
        assert stored.texts(machine, fork, "say") == ["Tried."]
        assert not any(stored.prompts(machine, chat)) and set(rules(machine)) <= {PNPM}
