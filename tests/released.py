"""The released gitmem, taken from this repository's history, for tests of what it stored and registered."""

import io
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

RELEASE = "8a7b2b0"


def install(folder):
    """An environment that has the release and this one's libraries. Returns its Python and the release's folder."""
    archive = subprocess.run(
        ["git", "archive", "--format=zip", RELEASE, "gitmem", "hooks", "templates"],
        cwd=Path(__file__).parents[1],
        capture_output=True,
    )
    if archive.returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this clone lacks commit {RELEASE}")
    zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder / "source")
    venv.create(folder / "environment", symlinks=os.name != "nt")
    paths = sysconfig.get_paths(vars=dict.fromkeys(["base", "platbase"], str(folder / "environment")))
    libraries = f"{folder / 'source'}\n{sysconfig.get_path('purelib')}\n"
    Path(paths["purelib"], "release.pth").write_text(libraries, encoding="utf-8")
    return Path(paths["scripts"], Path(sys.executable).name), folder / "source"


def run_release(machine, python):
    """Until `upgrade`, this machine's commands are the release's, and so are the hooks that they register."""
    machine.gitmem = lambda *args, cwd=None: subprocess.run(
        [python, "-P", "-m", "gitmem", *map(str, args)],
        cwd=cwd or machine.folder,
        env=machine.environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )


def upgrade(machine):
    machine.settle()
    del machine.gitmem
    machine.ok("install")
