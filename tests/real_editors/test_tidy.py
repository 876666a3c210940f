"""The real editors find the tool that tidies, and hand a full batch to their model whole."""

import json
import re

from tests.machines import write_transcript
from tests.real_editors import shop
from tests.real_editors.scripted_model import Call

ASIDE = "ugh, the warehouse scanners choke on barcodes longer than twelve digits, can you look?"
FACT = "The warehouse scanners choke on barcodes longer than twelve digits."
FILLER = " ".join(f"Move widget {number} to the left." for number in range(50))


def import_a_full_batch(machine):
    turns = [(ASIDE, "Looking."), *((f"Part {number}. {FILLER}", "Moved.") for number in range(9))]
    machine.ok("import", write_transcript(machine.folder / "old.jsonl", *turns), "--project", machine.cwd)


def answers(request):
    return {"batch": re.search(r'batch=\\?"(\w+)', request.text)[1], "answers": f"T1 fact: {FACT}"}


def assert_tidied(machine, requests):
    assert all(f"Part {number}. {FILLER}" in requests[-2].text for number in range(9))
    assert "Nothing is left to tidy" in requests[-1].text
    assert FACT in machine.texts()


def test_claude_code(editors, machine):
    import_a_full_batch(machine)
    # Claude Code does not wait for a slow server unless it is told to, and would then search without it.
    machine.environment |= {
        "ENABLE_TOOL_SEARCH": "true",
        "MCP_CONNECTION_NONBLOCKING": "false",
        "MCP_CONNECT_TIMEOUT_MS": "60000",
        "CLAUDE_CODE_MCP_STARTUP_WAIT_MS": "60000",
    }
    requests = editors.claude(
        machine,
        "Tidy my memory.",
        Call("ToolSearch", {"query": "tidy memory", "max_results": 1}),
        Call("mcp__gitmem__memory_tidy", {}),
        lambda request: Call("mcp__gitmem__memory_tidy", answers(request)),
        "Tidied.",
    )
    found = re.findall(r'"tool_reference", "tool_name": "(\w+)"', json.dumps(requests[1].body["messages"]))
    assert found == ["mcp__gitmem__memory_tidy"]
    assert_tidied(machine, requests)


def test_codex(editors, machine):
    import_a_full_batch(machine)
    requests = editors.codex(
        machine,
        "Tidy my memory.",
        shop.in_code_mode("mcp__gitmem__memory_tidy", {}),
        lambda request: shop.in_code_mode("mcp__gitmem__memory_tidy", answers(request)),
        "Tidied.",
        flags=[
            "--config=mcp_servers.gitmem.required=true",
            "--config=mcp_servers.gitmem.startup_timeout_sec=120",
        ],
    )
    assert_tidied(machine, requests)
