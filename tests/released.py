"""The released gitmem, taken from this repository's history, for tests of what it stored and registered."""

import io
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

RELEASE = "8a7b2b0"
CHECKOUT = Path(__file__).parents[1]
SHIPPED = ("gitmem", "hooks", "templates")


def install(folder):
    """Makes an environment with the release and our libraries. Returns its Python and the release's folder."""
    archive = subprocess.run(
        ["git", "archive", "--format=zip", RELEASE, *SHIPPED],
        cwd=CHECKOUT,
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


def lay_out_as_wheel(source):
    """A wheel has the hooks and templates inside the package, and a checkout has them beside it."""
    for name in SHIPPED[1:]:
        (source / name).rename(source / "gitmem" / name)


def replace_code(source):
    """Puts today's code where the release's was, as `git pull` or `pip install --upgrade` does."""
    shutil.rmtree(source)
    for name in SHIPPED:
        shutil.copytree(CHECKOUT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))


def run_release(machine, python):
    """Makes the machine run the release's commands, and so register its hooks, until `upgrade`."""
    machine.gitmem = lambda *args, cwd=None: subprocess.run(
        [python, "-P", "-m", "gitmem", *map(str, args)],
        cwd=cwd or machine.folder,
        env=machine.environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
    )


def upgrade(machine):
    """Makes the machine run today's commands and hooks."""
    machine.settle()
    del machine.gitmem
    machine.ok("install")
