"""Works out which project a tool call means. It refuses rather than guesses."""

from pathlib import Path

from gitmem.app.core import App, LazyApp
from gitmem.app.projects import has_memory
from gitmem.errors import GitmemError
from gitmem.home import Home
from gitmem.mcp.roots import folders_in_environment
from gitmem.project.projects import Project

MOST_REMEMBERED_IDS = 10_000


class ToolCall:
    """One tool call, with what it and its client say about the project."""

    def __init__(self, app: App, printed: dict[str, Project], named: str, roots: list[Path]) -> None:
        self.app = app
        self._printed = printed
        self._named = named.strip()
        self._roots = roots

    def project(self, *ids: str) -> Project:
        """Return the project that is named, or else that of an id printed earlier, or else the only one open."""
        if self._named:
            return self._allowed(self.app.project_named(self._named))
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
        """List the projects that the client has open."""
        if self._named:
            return [self.project()]
        found = [self.app.project_around(folder) for folder in self._roots or folders_in_environment()]
        if not found:  # some editors start the server in the workspace, others in the home folder
            here = self.app.project_around(Path.cwd())
            if (
                here
                and here.checkout
                and (here.doubt or here.checkout.git_folder or has_memory(self.app, here))
            ):
                found = [here]
        return list({project.branch: project for project in found if project}.values())

    def note_printed(self, project: Project, ids: list[str]) -> None:
        """Remember the project of these ids, so that a later call can give an id alone."""
        if len(self._printed) > MOST_REMEMBERED_IDS:
            self._printed.clear()
        self._printed.update(dict.fromkeys(filter(None, ids), project))

    def _allowed(self, project: Project) -> Project:
        if self.app.privacy(project) == "off":
            raise GitmemError(f"The user keeps {project.name} out of gitmem. Carry on without memory.")
        return project


class Session:
    """One client's connection: the open store, and the ids that it has been shown."""

    def __init__(self, home: Home) -> None:
        self._printed: dict[str, Project] = {}
        self._app = LazyApp(home)

    def begin_call(self, named: str, roots: list[Path]) -> ToolCall:
        """Open the store for a tool call. `named` is the call's `project` argument."""
        app = self._app.get()
        app.resume_abandoned_work()
        return ToolCall(app, self._printed, named, roots)
