"""The optional language model, which refines what the language rules found. docs/memory.md is its manual.

A `call` takes a chat from distill.queue and builds a `prompt`. The `connection` sends that to an `endpoint`, or to an
agent's command line (`agent_cli`). The `answer` is parsed, and the `distiller` stores as much of it as the chat
supports. Tidy asks its questions through the same `connection`.
"""
