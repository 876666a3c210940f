"""The MCP server.

`server` declares the tools, `session` finds the project that a call means, and
`read_tools` and `write_tools` call the operations of `gitmem.app` and word their answers.
"""
