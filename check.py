"""Runs the tests in .venv, which it first makes or brings up to date.

usage: python3 check.py [--all] [arguments for pytest]

Without --all, it leaves out the tests that are marked `slow` or `editors`.
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from pathlib import Path

from install import CHECKOUT, install_packages, make_environment, program, require_tools, works


def fingerprint(checkout: Path) -> str:
    """Returns a hash of all that decides what belongs in the environment."""
    # The path counts too: an editable install points at it.
    inputs = [(checkout / name).read_bytes() for name in ("requirements.lock", "pyproject.toml")]
    return hashlib.sha256(b"\0".join([os.fsencode(checkout), *inputs])).hexdigest()


def prepare(checkout: Path) -> Path:
    """Returns .venv, after installing the locked packages into it if they have changed."""
    environment = checkout / ".venv"
    make_environment(environment)
    stamp, wanted = environment / "installed.sha256", fingerprint(checkout)
    if stamp.exists() and stamp.read_text() == wanted:
        return environment
    print(f"Installing the locked packages into {environment} ...", flush=True)
    stamp.unlink(missing_ok=True)
    install_packages(environment, "--require-hashes", "-r", checkout / "requirements.lock")
    install_packages(environment, "--no-deps", "-e", checkout)
    stamp.write_text(wanted)
    return environment


def provide_model(python: Path) -> None:
    """Some tests need the embedding model. Where its package has no wheel, its files go in that package's place."""
    if not works(python, "-c", "import importlib.util; assert importlib.util.find_spec('wordllama')"):
        ask = [str(python), "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]
        folder = Path(subprocess.check_output(ask, text=True).strip(), "wordllama")
        download = [str(python), "-m", "gitmem", "embeddings", "download"]
        subprocess.run(download, env=os.environ | {"GITMEM_EMBEDDINGS": str(folder)}, check=True)


def pytest_arguments(arguments: list[str]) -> list[str]:
    # The caller's own -m comes later, and so wins.
    selection = [] if "--all" in arguments else ["-m", "not slow and not editors"]
    return ["-n", "auto", *selection, *(word for word in arguments if word != "--all")]


def main(arguments: list[str]) -> int:
    require_tools()
    python = program(prepare(CHECKOUT), "python")
    provide_model(python)
    return subprocess.run([python, "-m", "pytest", *pytest_arguments(arguments)], cwd=CHECKOUT).returncode


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
