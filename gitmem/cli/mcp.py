"""The command `mcp`. An editor waits for it to start, so it imports nothing that opens the store."""

from gitmem.home import Home


def mcp() -> None:
    """Serve memory to an agent over stdio. Your editor starts this; `gitmem init` registers it.

    Example: npx @modelcontextprotocol/inspector gitmem mcp
    """
    from gitmem.mcp.server import serve

    serve(Home.from_environment())
