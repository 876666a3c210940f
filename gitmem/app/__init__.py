"""The operations that the fronts (command line, MCP server and viewer) call.

An operation is a function that takes an `App`, the open store of `core.py`. It exists once, and it owns its
locking, refreshing and pushing, so a front only parses a request, calls the operation and presents the result.
The operations are grouped in modules so that a command imports only those that it needs.
"""
