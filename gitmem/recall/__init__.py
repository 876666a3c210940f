"""Recall: choosing the memories and passages that the agent is given with a prompt, or when a command fails.

`choice` is the place to start. The hooks import this package, so apart from `preview` it keeps to the modules
that `gitmem.answers` allows.
"""
