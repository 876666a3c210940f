"""One client's connection: the open store, and which project each call means. It never guesses."""

import os
from pathlib import Path

from gitmem.app.core import Core
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.index.index import Index
from gitmem.project.projects import Project
from gitmem.store.store import Store

MOST_REMEMBERED_IDS = 10_000


class Call:
    """What a tool call and its client say of the project."""

    def __init__(self, session: "Session", named: str, roots: list[Path]) -> None:
        self.core = session.open()
        self._printed = session.printed
        self._named = named.strip()
        self._roots = roots

    def project(self, *ids: str) -> Project:
        """An id that this server printed tells its project, where nothing else does."""
        projects = self.core.projects
        if self._named:
            return self._allowed(projects.named(self._named, relative=False))
        known = {self._printed[name].branch: self._printed[name] for name in ids if name in self._printed}
        candidates = list(known.values()) or self.open_projects()
        if len(candidates) == 1:
            return self._allowed(candidates[0])
        if candidates:
            folders = ", ".join(
                str(each.checkout.folder if each.checkout else each.branch) for each in candidates[:10]
            )
            raise GitmemError(
                f"Several projects are open: {folders}. Call again with one of them as `project`."
            )
        raise GitmemError(
            "Which project is this for? Call again with the workspace's absolute path as `project`."
        )

    def open_projects(self) -> list[Project]:
        projects = self.core.projects
        if self._named:
            return [self.project()]
        found = [projects.around(folder) for folder in self._roots or folders_in_environment()]
        if not found:  # some editors start the server in the workspace, others in the home folder
            here = projects.around(Path.cwd())
            if (
                here
                and here.checkout
                and (here.doubt or here.checkout.git_folder or self.core.store.repo.head(here.branch))
            ):
                found = [here]
        return list({project.branch: project for project in found if project}.values())

    def index(self, project: Project) -> Index:
        return self.core.indexes.of(project.branch)

    def note_printed(self, project: Project, ids: list[str]) -> None:
        if len(self._printed) > MOST_REMEMBERED_IDS:
            self._printed.clear()
        self._printed.update(dict.fromkeys(filter(None, ids), project))

    def _allowed(self, project: Project) -> Project:
        if self.core.projects.privacy(project) == "off":
            raise GitmemError(f"The user keeps {project.name} out of gitmem. Carry on without memory.")
        return project


class Session:
    def __init__(self, home: Home) -> None:
        self.printed: dict[str, Project] = {}
        self._home = home
        self._core: Core | None = None

    def open(self) -> Core:
        """Late, so that a server started before `gitmem init` works once that has run."""
        if self._core is None or not self._home.repository.exists():
            self._core = Core(Store(self._home))
        self._core.store.reread_config()
        self._core.resume_abandoned_work()
        return self._core


def folders_in_environment() -> list[Path]:
    listed = os.environ.get("WORKSPACE_FOLDER_PATHS", "")
    named = [listed] if os.path.isdir(listed) else listed.split(",")
    named = [name for name in named if name] or [
        os.environ.get(variable, "") for variable in ("CURSOR_PROJECT_DIR", "CLAUDE_PROJECT_DIR")
    ]
    return [Path(name) for name in named if os.path.isabs(name) and os.path.isdir(name)]
