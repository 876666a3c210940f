"""The workspaces on this machine, and keeping each one's rules file in step with the branch heads."""

from pathlib import Path

from gitmem import health
from gitmem.errors import GitmemError
from gitmem.files import read_state, write_state
from gitmem.hosts.cursor.rules_file import remove_rules, write_rules
from gitmem.model import digest
from gitmem.project.projects import Project, Projects
from gitmem.recall import rules
from gitmem.store import layout


class Workspaces:
    """Callers that change anything hold the store's lock."""

    def __init__(self, projects: Projects) -> None:
        self._projects = projects
        self._store = projects.store
        self._file = self._store.home.state / "workspaces.json"
        self._uninstalled = self._store.home.state / "uninstalled"
        self._visited: dict[str, Project] = {}

    def folders(self) -> list[Path]:
        return [Path(folder) for folder in read_state(self._file)]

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
        texts: dict[str, str] = {}
        current = {}
        for folder, entry in known.items():
            if folder not in self._visited and entry["written"] == self._inputs(entry["branch"]):
                current[folder] = entry
            elif not Path(folder).is_dir():
                health.clear(self._store.home, f"rules {folder}")
            elif project := self._visited.get(folder) or self._projects.at(Path(folder)):
                done = self._write(Path(folder), self._projects.register(project), texts)
                current[folder] = {
                    "branch": project.branch,
                    "written": self._inputs(project.branch) if done else "",
                }
        self._visited.clear()
        if current != known:
            write_state(self._file, current)

    def forget(self, folder: Path) -> bool:
        """Remove its rules file. True if it had one."""
        removed = remove_rules(folder)
        health.clear(self._store.home, f"rules {folder}")
        write_state(
            self._file, {at: entry for at, entry in read_state(self._file).items() if Path(at) != folder}
        )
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
        return digest(repr(heads), repr(self._store.config))

    def _write(self, folder: Path, project: Project, texts: dict[str, str]) -> bool:
        try:
            if self._projects.privacy(project) == "off":
                remove_rules(folder)
            else:
                if project.branch not in texts:
                    texts[project.branch] = rules.render(
                        self._store.catalog, project, self._store.config
                    ).text
                write_rules(folder, texts[project.branch])
        except GitmemError as refusal:
            health.report(self._store.home, f"rules {folder}", refusal)
            return False
        health.clear(self._store.home, f"rules {folder}")
        return True
