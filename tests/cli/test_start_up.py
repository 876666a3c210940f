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
