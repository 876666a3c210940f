"""Tidy, in which a model writes up past chats and weeds memory. docs/importing.md is its manual.

The `planner` fills a `batch` with an `excerpt` of each turn and the memories that need a look. A model reads it
under the `instruction`, as the chat's agent or through gitmem.llm. Its `answers` are parsed, and `apply` stores what
the gate allows, in one commit that also records the `progress`.
"""
