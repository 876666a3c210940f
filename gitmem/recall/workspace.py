"""From a folder to its project and its rules, by what the worker left in state/workspaces.json."""

import os
import sys

from gitmem import quick_json
from gitmem.project.position import has_moved, read
from gitmem.rules.saved import fingerprint, rules_copy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

SURVEY_SECONDS = 4
_MOST_ROOTS = 12
_NO_WINDOW = 0x08000000


class Workspace:
    def __init__(self, folder: str, entry: "dict[str, Any]", rules: str) -> None:
        self.folder = folder
        self._rules = rules
        self.branch: str = entry["branch"]
        self.name: str = entry["name"]
        self.heads: dict[str, str | None] = entry["heads"]
        self.in_rules: list[str] = entry["in_rules"]
        self.left_out: list[str] = entry["left_out"]
        self.searchable: bool = entry.get("searchable", True)

    @property
    def rules(self) -> str:
        return self._rules


class _Moved(Workspace):
    """Its checkout has moved since the worker judged it, so all that depends on the code is held back.

    Only a chat that needs the rules themselves, as at its first prompt, waits for them to be made.
    """

    def __init__(self, home: str, folder: str, entry: "dict[str, Any]", rules: str) -> None:
        anchored = entry.get("anchored", "").split()
        endings = tuple(f"[{name[:8]}]" for name in anchored)
        kept = (line for line in rules.split("\n") if not line.endswith(endings))
        super().__init__(folder, entry, "\n".join(kept))
        self.left_out = anchored
        self._home = home
        self._is_surveyed = False

    @property
    def rules(self) -> str:
        if not self._is_surveyed:
            self._is_surveyed = True
            for now in _surveyed(self._home, [self.folder]):
                self._rules, self.in_rules, self.left_out = now.rules, now.in_rules, now.left_out
        return self._rules


def workspaces_at(home: str, roots: list[str]) -> list[Workspace]:
    """Without those that are no project or are kept out of gitmem."""
    known = quick_json.read_object(read(os.path.join(home, "state", "workspaces.json")))
    known = {os.path.normcase(folder): entry for folder, entry in known.items()}
    found: list[Workspace] = []
    unknown: list[str] = []
    usable = (root for root in roots[:_MOST_ROOTS] if os.path.isabs(root) and os.path.isdir(root))
    for folder in dict.fromkeys(map(os.path.realpath, usable)):
        entry = known.get(os.path.normcase(folder), {})
        if entry.get("fingerprint") != fingerprint(home, folder):
            unknown += [folder] if _may_be_project(folder) else []
        elif not entry["off"]:
            rules = read(rules_copy(home, entry.get("copy", ""))).decode(errors="replace")
            if not rules:
                unknown.append(folder)
            elif entry.get("follows_code") and has_moved(folder, entry["position"]):
                from gitmem.background import start_worker

                start_worker(home)
                found.append(_Moved(home, folder, entry, rules))
            else:
                found.append(Workspace(folder, entry, rules))
    return found + _surveyed(home, unknown) if unknown else found


def _may_be_project(folder: str) -> bool:
    return folder not in (os.path.dirname(folder), os.path.realpath(os.path.expanduser("~")))


def _surveyed(home: str, folders: list[str]) -> list[Workspace]:
    """The slow way, by git and the store, in a process that can be ended at the deadline."""
    import subprocess

    try:
        printed = subprocess.run(
            [sys.executable, "-E", "-P", "-m", "gitmem.recall.survey", home, *folders],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            timeout=SURVEY_SECONDS,
            check=True,
            creationflags=_NO_WINDOW if sys.platform == "win32" else 0,
        ).stdout
    except subprocess.TimeoutExpired as late:
        printed = late.stdout or b""
    latest = {entry["folder"]: entry for entry in map(quick_json.read_object, printed.splitlines()) if entry}
    return [Workspace(folder, entry, entry["rules"]) for folder, entry in latest.items()]
