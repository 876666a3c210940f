"""Runs `gitmem doctor` for the health card. It takes seconds and starts programs, so it has a process of its own."""

import json
import os
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gitmem.app import update
from gitmem.app.core import App
from gitmem.doctor import checks
from gitmem.home import Home
from gitmem.model import digest, stamp
from gitmem.project.projects import Project

TIMEOUT_SECONDS = 300
_REMADE = ("rules", "index")  # the checks of what every commit writes anew


@dataclass(frozen=True)
class Health:
    """What is known of one project's health."""

    problems: list[str]
    findings: list[dict[str, Any]] = field(default_factory=list)  # as `doctor --json` has them
    examined: str = ""  # when; empty if doctor has not run since anything last changed
    is_running: bool = False


class Examinations:
    """Doctor's latest findings for each project. They lapse when the quick checks or the settings change."""

    def __init__(self) -> None:
        self._found: dict[str, tuple[str, str, Health]] = {}
        self._running: set[str] = set()

    def health(self, app: App, project: Project | None) -> Health:
        quick, named = checks.problems(app, project), _named(project)
        basis, version, found = self._found.get(named, ("", "", Health([])))
        may_be_mended = any(row["state"] == "problem" and row["check"] in _REMADE for row in found.findings)
        if basis != _basis(app, quick) or (may_be_mended and version != update.backlog(app).version):
            found = Health(quick)
        return Health(found.problems, found.findings, found.examined, named in self._running)

    def start(self, app: App, project: Project | None) -> None:
        if (named := _named(project)) not in self._running:
            quick = checks.problems(app, project)
            arguments = (app.home, named, _basis(app, quick), update.backlog(app).version, quick)
            self._running.add(named)
            threading.Thread(target=self._examine, args=arguments, daemon=True).start()

    def _examine(self, home: Home, named: str, basis: str, version: str, quick: list[str]) -> None:
        findings = _findings(home, named)
        problems = [
            f"{row['message']} {row['advice'] or ''}".strip() for row in findings if row["state"] == "problem"
        ]
        self._found[named] = basis, version, Health(problems or quick, findings, stamp())
        self._running.discard(named)


def _named(project: Project | None) -> str:
    return (project.folder or project.branch) if project else ""


def _basis(app: App, quick: list[str]) -> str:
    return digest(repr(app.config), *quick)


def _findings(home: Home, named: str) -> list[dict[str, Any]]:
    command = [
        sys.executable,
        "-P",
        "-m",
        "gitmem",
        "doctor",
        "--json",
        *(["--project", named] if named else []),
    ]
    try:
        done = subprocess.run(
            command,
            cwd=Path.home(),  # which is in no project
            env=os.environ | {"GITMEM_HOME": str(home.path)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
        return list(json.loads(done.stdout)["findings"])
    except (OSError, ValueError, subprocess.TimeoutExpired):
        advice = "Run `gitmem doctor` in a terminal."
        return [
            {"check": "doctor", "state": "problem", "message": "The checks did not finish.", "advice": advice}
        ]
