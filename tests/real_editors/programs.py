"""Installs the pinned versions of Claude Code and Codex from npm into a cache folder."""

import os
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock

PACKAGES = {"@anthropic-ai/claude-code": "2.1.358", "@openai/codex": "0.177.4"}
_EXECUTABLES = {
    "claude": "node_modules/@anthropic-ai/claude-code-*/claude",
    "codex": "node_modules/@openai/codex-*/vendor/*/bin/codex",
}
# Both are read on import, before a test replaces HOME: npm needs the user's own registry settings.
_NPM_ENVIRONMENT = dict(os.environ)
_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "gitmem-test-editors")


class Unavailable(Exception):
    """The real editors cannot be run safely on this machine."""


def install():
    """Returns the path of each editor's executable. A copy that is on PATH is never used."""
    folder = _CACHE / "+".join(PACKAGES.values())
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "install.lock"):
        if not (folder / "complete").exists():
            _npm_install(folder)
            (folder / "complete").touch()
    return {name: min(folder.glob(pattern)) for name, pattern in _EXECUTABLES.items()}


def _npm_install(folder):
    if not (npm := shutil.which("npm")):
        raise Unavailable("npm is not installed")
    pinned = [f"{name}@{version}" for name, version in PACKAGES.items()]
    command = [npm, "install", "--ignore-scripts", "--no-audit", "--no-fund", "--prefix", folder, *pinned]
    done = subprocess.run(command, env=_NPM_ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        raise Unavailable(f"npm install failed: {done.stderr[-500:]}")
    # The executables come in optional packages, whose failure npm does not report.
    if missing := [name for name, pattern in _EXECUTABLES.items() if not any(folder.glob(pattern))]:
        raise Unavailable(f"npm installed no executable for {' or '.join(missing)}")
