"""Says where a project's index file is. It is apart from `index` so that the hooks can import it."""

import os


def index_file(home: str, branch: str) -> str:
    return os.path.join(home, "cache", "index", branch.replace("/", ".") + ".db")
