"""Distilling turns a chat into memories. docs/memory.md says what is remembered.

chat            the `Distiller` protocol, and the function that runs one and commits
language_rules  the default distiller; `extract` holds its rules, as pure functions
closing_lines   reads the agent's lines; `written` stores them, and `next_line` takes the next step from them
gate            decides whether a chat supports what an agent or a model wrote
reconcile       matches a distiller's findings with what the same chat gave before
changes         adds a memory, for every writer; `same` says when two statements are one
queue           the turns that wait for a second, slower distiller
"""
