"""The MCP server: `server` declares the tools, `session` finds their project, `reading` and `writing` answer."""
