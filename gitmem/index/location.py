"""Where a project's index is. The prompt hook imports this."""

import os


def index_file(home: str, branch: str) -> str:
    return os.path.join(home, "cache", "index", branch.replace("/", ".") + ".db")
