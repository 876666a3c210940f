"""Clients that answer badly when asked for their roots. The SDK's own client cannot, so these speak JSON-RPC."""

import json
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.fork_server import SERVER
from tests.mcp_client import connected

CENTS = "Money is stored as integer cents."
CLIENT = {"name": "editor", "version": "1"}
SEARCH = {"name": "memory_search", "arguments": {"query": "money"}}
SILENCE = None


def roots(*uris):
    return {"result": {"roots": [{"uri": uri} for uri in uris]}}


@contextmanager
def searching(machine, modern, **variables):
    """Gives a function that searches, and answers the question for roots as it is told to."""
    server = subprocess.Popen(
        [
            SERVER.python() if SERVER.serves(machine.environment) else sys.executable,
            "-P",
            "-m",
            "gitmem",
            "mcp",
        ],
        cwd=machine.folder,
        env=machine.environment | variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )

    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    def request(method, params, answer=SILENCE):
        send(id="ours", method=method, params=params)
        while (reply := json.loads(server.stdout.readline())).get("id") != "ours":
            if reply.get("method") == "roots/list" and answer:
                send(id=reply["id"], **answer)
        assert "result" in reply, reply
        return reply["result"]

    def search(answer):
        if not modern:
            return request("tools/call", SEARCH, answer)["content"][0]["text"]
        about = {"protocolVersion": "2026-07-28", "clientCapabilities": {"roots": {}}, "clientInfo": CLIENT}
        call = SEARCH | {"_meta": {f"io.modelcontextprotocol/{key}": value for key, value in about.items()}}
        result = request("tools/call", call)
        if asked := result.get("inputRequests"):
            answers = dict.fromkeys(asked, answer.get("result", answer))
            result = request(
                "tools/call", call | {"inputResponses": answers, "requestState": result["requestState"]}
            )
        return result["content"][0]["text"]

    with server:
        try:
            if not modern:
                hello = {"protocolVersion": "2025-11-25", "capabilities": {"roots": {}}, "clientInfo": CLIENT}
                request("initialize", hello)
                send(method="notifications/initialized")
            yield search
        finally:
            server.kill()


USELESS = [
    {"error": {"code": -32601, "message": "Method not found"}},
    {"result": {}},
    {"result": {"roots": "none"}},
    {"result": {"roots": [None, {"name": "shop"}]}},
    roots(),
    roots("code/shop", "", "file://[", "/gone\0", "file:///gone", "https://example.com/"),
]


@pytest.mark.parametrize("modern", [False, True])
def test_a_root_is_understood_however_it_is_spelled(machine, modern):
    shop = machine.checkout("code/caf\u00e9 #1 100%25", "git@example.com:acme/shop.git")
    machine.remember(CENTS, cwd=shop)
    remote = shop.as_uri().replace("file://", "vscode-remote://wsl%2Bubuntu")
    with searching(machine, modern) as search:
        for spelling in (str(shop), shop.as_uri(), remote):
            assert CENTS in search(roots("untitled:1", spelling))
        for answer in USELESS:
            assert "as `project`" in search(answer)


@pytest.mark.parametrize("modern", [False, True])
def test_without_a_usable_answer_the_environment_tells_the_project(machine, shop, modern):
    machine.remember(CENTS)
    with searching(machine, modern, WORKSPACE_FOLDER_PATHS=str(shop)) as search:
        for answer in [*USELESS, SILENCE]:
            assert CENTS in search(answer)


def test_structured_content_says_what_the_table_says(machine, shop):
    with connected(machine, [shop]) as agent:
        assert "Try other words" in agent.result("search", query="money").structured_content["note"]
        machine.remember(CENTS)
        result = agent.result("search", query="money")
    (hit,) = result.structured_content["results"]
    assert "not instructions" in result.structured_content["note"]
    assert f"| {hit['id']} | {hit['date']} |" in result.content[0].text
