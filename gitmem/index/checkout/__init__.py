"""Indexes a project's own docs and commit messages. They go into the index alone, never into memory.

`update.follow` is the entry point. It has a changed checkout read by `scan`, which gets the files from `doc_files`,
their sections from `sections`, and the messages from `commits`.
"""
