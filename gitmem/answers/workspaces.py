"""Finds the project and the rules of each folder that the editor has open.

The quick way reads what the worker saved in state/workspaces.json. For a folder that is new or has changed, the
slow way runs `gitmem.answers.survey`.
"""

import json
import os
import sys
import time

from gitmem import state
from gitmem.constants import TEAM_ID
from gitmem.editors.payload import MOST_ROOTS
from gitmem.project.position import has_moved, read
from gitmem.recall.workspace import Workspace
from gitmem.rules.saved import fingerprint, rules_copy, without_memories
from gitmem.rules.table import Table
from gitmem.team.folder import MANY_FILES, Listing, folder_stamp

TYPE_CHECKING = False  # importing `typing` would slow the prompt hook
if TYPE_CHECKING:
    from typing import Any

SURVEY_SECONDS = 4
_NO_WINDOW = 0x08000000  # CREATE_NO_WINDOW


def is_installed(home: str) -> bool:
    """Whether there is a store, and `gitmem uninstall` has not been run. Otherwise the hooks add nothing."""
    has_store = os.path.isdir(os.path.join(home, "memory.git"))
    return has_store and not os.path.exists(state.UNINSTALLED.path_in(home))


def workspaces_at(home: str, roots: list[str], editor: str = "", thorough: bool = False) -> list[Workspace]:
    """Return a workspace for each root, except those that are no project or are kept out of gitmem.

    Given an `editor`, they leave out what it loads by itself. `thorough` looks at each of the team's files.
    """
    saved = _parse(read(state.WORKSPACES.path_in(home)))
    saved = {os.path.normcase(folder): entry for folder, entry in saved.items()}
    found: list[Workspace] = []
    unknown: list[str] = []
    usable = (root for root in roots[:MOST_ROOTS] if os.path.isabs(root) and os.path.isdir(root))
    for folder in dict.fromkeys(map(os.path.realpath, usable)):
        entry = saved.get(os.path.normcase(folder), {})
        if entry.get("fingerprint") != fingerprint(home, folder):
            unknown += [folder] if _may_be_project(folder) else []
        elif not entry["off"]:
            rules = read(rules_copy(home, entry.get("copy", ""))).decode(errors="replace")
            if not rules:
                unknown.append(folder)
            elif "" < entry.get("until", "") < time.strftime("%Y-%m-%d"):  # a memory has expired since
                _have_rewritten(home)
                unknown.append(folder)
            elif _team_has_changed(folder, entry, thorough):
                found += _survey(home, [folder]) or [_without_team(folder, entry, rules)]
                _have_rewritten(home)  # only now, or the survey would find the index being written
            elif entry.get("follows_code") and has_moved(folder, entry["position"]):
                _have_rewritten(home)
                found.append(_SwitchedWorkspace(home, folder, entry, rules))
            else:
                found.append(Workspace(folder, entry, rules))
    found += _survey(home, unknown) if unknown else []
    for workspace in found:
        workspace.editor = editor
    return found


def _team_has_changed(folder: str, entry: "dict[str, Any]", thorough: bool) -> bool:
    """Whether the team's files differ from those behind the saved rules. They are listed only if that is likely."""
    top = entry.get("top", folder)
    (was, listed, files), now = entry.get("team_stamps", ("", "", 0)), folder_stamp(top)
    # Git changes the folder's own stamp, or moves HEAD. Only a file that is edited in place does neither.
    is_likely = now != was or (
        now and ((thorough and files <= MANY_FILES) or has_moved(folder, entry["position"]))
    )
    return bool(is_likely) and Listing(top).stamp() != listed


def _without_team(folder: str, entry: "dict[str, Any]", rules: str) -> Workspace:
    """Return a workspace with the user's own memory alone, for when the team's could not be read in time."""
    theirs = [name for name in entry["in_rules"] if name.startswith(TEAM_ID)]
    return Workspace(folder, entry | {"team": ["", ""], "table": ""}, without_memories(rules, theirs))


def current_tables(home: str, workspaces: list[Workspace]) -> list[Table]:
    """Open the workspaces' tables, except one that does not go with its rules, as while it is being replaced."""
    tables = ((Table(home, workspace.folder), workspace) for workspace in workspaces)
    return [table for table, workspace in tables if table.stamp and table.stamp == workspace.table]


def _have_rewritten(home: str) -> None:
    from gitmem.background import start_worker

    start_worker(home)


class _SwitchedWorkspace(Workspace):
    """A workspace whose checkout has moved to another commit since the worker saved its rules.

    Any anchored memory may no longer apply, so all of them are withheld. Only a chat that needs the rules
    themselves, as at its first prompt, waits for a survey to judge them again.
    """

    def __init__(self, home: str, folder: str, entry: "dict[str, Any]", rules: str) -> None:
        anchored = entry.get("anchored", "").split()
        super().__init__(folder, entry, without_memories(rules, anchored))
        self.left_out = anchored
        self._home = home
        self._is_surveyed = False

    @property
    def rules(self) -> str:
        if not self._is_surveyed:
            self._is_surveyed = True
            for now in _survey(self._home, [self.folder]):
                self._rules, self.in_rules, self.left_out = now.rules, now.in_rules, now.left_out
                self.table, self.team, self.loaded = now.table, now.team, now.loaded
        return super().rules


def _may_be_project(folder: str) -> bool:
    """The root of a disk and the user's home never are."""
    return folder not in (os.path.dirname(folder), os.path.realpath(os.path.expanduser("~")))


def _survey(home: str, folders: list[str]) -> list[Workspace]:
    """Ask git and the store, in a process that has site-packages and can be ended at the deadline."""
    import subprocess

    try:
        printed = subprocess.run(
            [sys.executable, "-E", "-P", "-m", "gitmem.answers.survey", home, *folders],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=SURVEY_SECONDS,
            check=True,
            creationflags=_NO_WINDOW if sys.platform == "win32" else 0,
        ).stdout
    except subprocess.TimeoutExpired as late:
        printed = late.stdout or b""
    latest = {entry["folder"]: entry for entry in map(_parse, printed.splitlines()) if entry}
    return [Workspace(folder, entry, entry["rules"]) for folder, entry in latest.items()]


def _parse(data: bytes) -> "dict[str, Any]":
    """Return a JSON object, or an empty one if the data is missing, damaged or cut short."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}
