"""The SQLite index of a project: its memories, chat passages, docs and commit messages. It is derived from git."""
