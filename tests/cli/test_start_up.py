"""The commands that are run most often import only what they need."""

import subprocess
import sys

import pytest


@pytest.mark.parametrize("name", ["status", "list", "log"])
def test_they_import_nothing_heavy(rig, name):
    command = [sys.executable, "-X", "importtime", "-m", "gitmem", name]
    done = subprocess.run(
        command, env=rig.environment, cwd=rig.cwd, capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pygit2" in imported and imported.isdisjoint({"rich", "git", "filelock", "numpy", "mcp"})


def test_the_mcp_server_answers_before_it_loads_the_store():
    code = "import sys, gitmem.cli.mcp, gitmem.mcp.server; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert {"mcp", "pygit2", "numpy", "gitmem.app.core"} & set(done.stdout.split()) == {"mcp"}
