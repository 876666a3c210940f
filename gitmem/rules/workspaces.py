"""The workspaces on this machine, and keeping each one's rules file in step with the branch heads and its checkout."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from gitmem import health
from gitmem.code.judge import Judge
from gitmem.editors.rules_file import packaging_has_changed, remove_rules, write_rules
from gitmem.errors import GitmemError
from gitmem.files import read_state, write_atomically, write_state
from gitmem.model import digest
from gitmem.project.checkout import Checkout
from gitmem.project.position import position
from gitmem.project.projects import Project, Projects
from gitmem.rules import render
from gitmem.rules.saved import fingerprint, rules_copy
from gitmem.store import layout
from gitmem.store.catalog import Catalog


def describe(catalog: Catalog, project: Project, rendered: render.Rules) -> dict[str, Any]:
    """What the prompt hook needs to know of a workspace's rules. It recalls no memory in either list of ids."""
    return {
        "branch": project.branch,
        "name": project.name,
        "heads": {name: catalog.head_of(name) for name in (project.branch, layout.GLOBAL)},
        "in_rules": [entry.id for entry in rendered.given],
        "left_out": rendered.absent,
        "anchored": " ".join(rendered.anchored),  # one string is quicker for the hook to pass over
        "follows_code": rendered.follows_code,
    }


class Workspaces:
    """Callers that change anything hold the store's lock."""

    def __init__(self, projects: Projects) -> None:
        self._projects = projects
        self._store = projects.store
        self._file = self._store.home.state / "workspaces.json"
        self._uninstalled = self._store.home.state / "uninstalled"
        self._visited: dict[str, Project] = {}

    def folders(self, branch: str | None = None) -> list[Path]:
        return [Path(at) for at, entry in read_state(self._file).items() if branch in (None, entry["branch"])]

    def branch_by_folder(self) -> dict[Path, str]:
        return {Path(folder): entry["branch"] for folder, entry in read_state(self._file).items()}

    def branches(self) -> set[str]:
        return {entry["branch"] for entry in read_state(self._file).values()}

    def add(self, project: Project | None) -> None:
        """Its rules file is checked at the next refresh, even if no head has moved: it may have been deleted."""
        if project and project.checkout and project.checkout.folder.is_dir():
            folder = str(project.checkout.folder)
            self._visited[folder] = project
            known = read_state(self._file)
            if folder not in known:
                write_state(self._file, known | {folder: {"branch": project.branch, "written": ""}})

    def refresh(self) -> None:
        if self._uninstalled.exists():
            return
        known = read_state(self._file)
        current = {}
        for folder, entry in known.items():
            mark = fingerprint(str(self._store.home.path), folder)
            if folder not in self._visited and self._is_current(Path(folder), entry, mark):
                current[folder] = entry
            elif not Path(folder).is_dir():
                health.clear(self._store.home, f"rules {folder}")
            elif project := self._visited.get(folder) or self._projects.at(Path(folder)):
                project = self._projects.register(project)
                top = str(project.checkout.top) if project.checkout else folder
                # Taken first, so that a change during the writing is noticed afterwards.
                marks = {"position": position(folder), "top": top, "code": self._code(project.branch, top)}
                current[folder] = self._write(Path(folder), project) | marks | {"fingerprint": mark}
        self._visited.clear()
        if current != known:
            self._save(current)

    def forget(self, folder: Path) -> bool:
        """Remove its rules file. True if it had one."""
        removed = remove_rules(folder)
        health.clear(self._store.home, f"rules {folder}")
        self._save({at: entry for at, entry in read_state(self._file).items() if Path(at) != folder})
        return removed

    def set_installed(self, installed: bool) -> None:
        """After an uninstall, no command brings rules files back."""
        if installed:
            self._uninstalled.unlink(missing_ok=True)
        else:
            self._uninstalled.touch()

    def _inputs(self, branch: str) -> str:
        repo = self._store.repo
        heads = (repo.head(self._projects.current(branch).branch), repo.head(layout.GLOBAL))
        return digest(repr(heads), repr(self._store.config), render.health_line(self._store.home))

    def _code(self, branch: str, top: str) -> str:
        project = Project(branch, "", checkout=Checkout(Path(top), Path(top)))
        return Judge(self._store.catalog, project).signature()

    def _is_current(self, folder: Path, entry: dict[str, Any], mark: str) -> bool:
        if entry.get("fingerprint") != mark or entry["written"] != self._inputs(entry["branch"]):
            return False
        if entry.get("position") != position(str(folder)):
            return False
        if entry.get("code") != self._code(entry["branch"], entry.get("top", "")):
            return False
        return bool(entry["off"]) or (
            self._copy(entry["copy"]).exists() and not packaging_has_changed(folder)
        )

    def _write(self, folder: Path, project: Project) -> dict[str, Any]:
        """Its new entry. The prompt hook gets a copy of the rules even where the file is refused."""
        entry: dict[str, Any] = {"branch": project.branch, "off": self._projects.privacy(project) == "off"}
        try:
            if entry["off"]:
                remove_rules(folder)
            else:
                store = self._store
                rendered = render.render(store.catalog, project, store.config, render.health_line(store.home))
                text = rendered.text
                entry |= describe(store.catalog, project, rendered)
                entry["copy"] = digest(text)
                if not self._copy(entry["copy"]).exists():
                    self._store.home.cache.mkdir(0o700, exist_ok=True)
                    write_atomically(self._copy(entry["copy"]), text)
                write_rules(folder, text)
        except GitmemError as refusal:
            health.report(self._store.home, f"rules {folder}", refusal)
            return entry | {"written": ""}
        health.clear(self._store.home, f"rules {folder}")
        return entry | {"written": self._inputs(project.branch)}

    def _save(self, entries: dict[str, Any]) -> None:
        """Copies are named by their text, so that the hook never pairs one with another's ids."""
        write_state(self._file, entries)
        needed = {entry.get("copy") for entry in entries.values()}
        for copy in self._copy("any").parent.glob("*"):
            if copy.name not in needed:
                with suppress(OSError):  # Windows refuses while a hook reads it
                    copy.unlink()

    def _copy(self, name: str) -> Path:
        return Path(rules_copy(str(self._store.home.path), name))
