"""The SQLite index of a project: its memories, chat passages, docs and commit messages. It is derived from git.

`items` says what is indexed, `tables` how it is stored, `index` keeps it current, and `bm25` ranks it by words.
"""
