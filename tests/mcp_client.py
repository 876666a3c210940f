"""The SDK's client, talking over stdio to the server that `gitmem init` registered."""

import json
import sys
from contextlib import contextmanager

from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.types import ListRootsResult, Root

from tests.fork_server import SERVER


class Agent:
    """A blocking MCP client. Tools are named without their `memory_` prefix."""

    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def result(self, tool, **arguments):
        return self._portal.call(self._client.call_tool, f"memory_{tool}", arguments)

    def ok(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        return result.content[0].text

    def fails(self, tool, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text

    def found(self, query, **arguments):
        return self.result("search", query=query, **arguments).structured_content["results"]


@contextmanager
def connected(machine, roots=None, mode="auto", **variables):
    """Starts the registered server and yields an Agent that is connected to it."""
    entry = json.loads((machine.folder / ".cursor" / "mcp.json").read_bytes())["mcpServers"]["gitmem"]
    environment = machine.environment | entry["env"] | variables
    is_forked = entry["command"] == sys.executable and SERVER.serves(environment)
    command = SERVER.python() if is_forked else entry["command"]
    server = StdioServerParameters(command=command, args=entry["args"], env=environment, cwd=machine.folder)

    async def list_roots(context):
        return ListRootsResult(roots=[Root(uri=root.as_uri()) for root in roots])

    client = Client(server, list_roots_callback=list_roots if roots else None, mode=mode)
    with start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Agent(portal, client)
