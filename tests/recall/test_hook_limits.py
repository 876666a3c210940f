"""What keeps the prompt hook quick."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from gitmem.recall.lookup import open_index


def test_a_search_is_interrupted_at_the_deadline(tmp_path):
    file = tmp_path / "odd 100%#.db"
    sqlite3.connect(file).close()
    endless = "WITH RECURSIVE n(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM n) SELECT count(*) FROM n"
    with (
        closing(open_index(str(file), deadline=0)) as db,
        pytest.raises(sqlite3.OperationalError, match="interrupt"),
    ):
        db.execute(endless)


def test_the_hook_imports_nothing_slow(request):
    code = (
        "import sys; sys.path.append(sys.argv[1]); import gitmem.index.location;"
        "import gitmem.answers.prompt, gitmem.recall.choice, gitmem.recall.citations;"
        "import gitmem.recall.chats, gitmem.search.memory_vectors; print(*sys.modules)"
    )
    loaded = subprocess.check_output(
        [sys.executable, "-I", "-S", "-c", code, request.config.rootpath], text=True
    )
    assert not {"typing", "dataclasses", "pathlib", "subprocess"} & set(loaded.split())
